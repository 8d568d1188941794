package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

func TestUserHoldsBumpsAndReleasesJobs(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth()
	s.addPod("busy", gpus(8))
	busy := s.expectRunning("busy", 1)
	s.addJob("first", 2, 2, gpus(4), label(v1alpha1.MinMemberLabel, "2"))
	s.expectWaiting("first", 2, unschedulable)
	s.addJob("second", 1, 1, gpus(8))
	s.addJob("third", 1, 1, gpus(8))
	s.expectWaiting("third", 1, unschedulable)

	user := s.admin()
	s.tenant("reader", "pods", "jobs", "gangs").expectRefusal("hold job/first", "forbidden")
	user.expectRefusal("hold busy", "nothing of", "waits to start")
	user.expect("hold job/first", "held")
	user.expect("bump third", "bumped")
	user.expect("explain first", "OnHold", "berth release")
	user.expect("explain third", "Place: 1 in")
	s.finish(busy...)
	third := s.expectRunning("third", 1)

	user.expect("release first", "released")
	user.expectRefusal("release first", "has the annotation berth.dev/hold")
	s.expectWaiting("first", 2, unschedulable)
	s.finish(third...)
	s.expectRunning("first", 2)
}

func TestEveryGangInLineIsToldWhenItShouldStart(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addQueue("default", `{defaultRuntime: 1d}`)
	s.startBerth()
	for i := range 4 {
		name := fmt.Sprint("g", i)
		s.addGang(name, `{}`)
		s.addMembers(name, 1, gpus(8))
		s.expectRunning("g0", 1)
	}
	s.eventually(func() error {
		wait := s.gang("g3").Status.ExpectedStart.Sub(s.gang("g0").Status.StartedAt.Time)
		return equal("the last one's wait", wait.Round(time.Hour), 72*time.Hour)
	})
	s.admin().expect("explain g2", "Expected:", "if no other work comes")
}

// clientOf takes the flag that story.as returns.
func (s *story) clientOf(kubeconfig, impersonated string) client.Client {
	s.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", strings.TrimPrefix(kubeconfig, "--kubeconfig="))
	s.must(err)
	config.QPS, config.Impersonate.UserName = -1, impersonated
	c, err := client.New(config, client.Options{Scheme: s.cluster.Scheme(), Log: klog.Background()})
	s.must(err)
	return client.NewNamespacedClient(client.NewDryRunClient(c), s.namespace)
}

func TestChartsPoliciesBindTenants(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.neighbour().installChart("--take-ownership", "--set=replicas=0,policies.user=true,policies.placement=true,policies.signals=true")
	s.add(s.parse(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: submit},
  rules: [{apiGroups: ["", batch, scheduling.berth.dev], resources: [pods, jobs, cronjobs, gangs], verbs: [create, patch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: submit}, roleRef: {kind: Role, name: submit},
  subjects: [{kind: ServiceAccount, name: ada}, {kind: User, name: "https://id.example#cy+lab"}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: signal}, rules: [{apiGroups: [""], resources: [pods], verbs: [patch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: signal}, roleRef: {kind: Role, name: signal}, subjects: [{kind: ServiceAccount, name: trainer}]}`)...)
	s.grant("trainer")
	trainer := testbed.Pod("trainer", label(v1alpha1.UserLabel, "bo"), func(pod *corev1.Pod) { pod.Spec.ServiceAccountName = "trainer" })
	s.add(trainer)
	own, err := s.cluster.KubeconfigOf(s.Context(), trainer)
	s.must(err)
	ada, pod := s.clientOf(s.as(s.grant("ada"), s.cluster.Kubeconfig), ""), s.clientOf(own, "")
	expect := func(refusal string, try func() error) {
		t.Helper()
		s.eventually(func() error {
			err := try()
			if refusal == "" {
				return err
			} else if err == nil {
				return errors.New("it is let through")
			}
			return mentions("the refusal", err.Error(), refusal)
		})
	}
	create := func(manifest string) func() error {
		return func() error { return ada.Create(s.Context(), s.parse(manifest)[0]) }
	}
	patch := func(c client.Client, patch string) func() error {
		return func() error {
			return c.Patch(s.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "trainer"}}, client.RawPatch("application/merge-patch+json", []byte(patch)))
		}
	}
	podOf := func(user, more string) string {
		return fmt.Sprintf(`metadata: {name: x, labels: {berth.dev/user: %s}}, spec: {restartPolicy: Never, %s,
  containers: [{name: main, image: busybox, resources: {limits: {nvidia.com/gpu: 1}}}]}`, user, more)
	}
	self := s.namespace + ".ada"
	for _, kind := range []string{
		`{apiVersion: v1, kind: Pod, %s}`,
		`{apiVersion: batch/v1, kind: Job, metadata: {name: x}, spec: {template: {%s}}}`,
		`{apiVersion: batch/v1, kind: CronJob, metadata: {name: x}, spec: {schedule: "@daily", jobTemplate: {spec: {template: {%s}}}}}`,
	} {
		expect("must then be "+self, create(fmt.Sprintf(kind, podOf("bo", "schedulerName: berth"))))
		expect("spec.nodeName", create(fmt.Sprintf(kind, podOf(self, "schedulerName: berth, nodeName: a-0"))))
		expect("schedulerName in ['berth']", create(fmt.Sprintf(kind, podOf(self, "schedulerName: other"))))
		expect("", create(fmt.Sprintf(kind, podOf(self, "schedulerName: berth"))))
	}
	expect("", create(`{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: main, image: busybox}]}}`))
	expect("", create(`{apiVersion: scheduling.berth.dev/v1alpha1, kind: Gang, metadata: {name: x}, spec: {minMember: 1}}`))
	expect("must then be", create(`{apiVersion: scheduling.berth.dev/v1alpha1, kind: Gang, metadata: {name: x, labels: {berth.dev/user: bo}}}`))
	expect("", func() error {
		return s.clientOf(s.cluster.Kubeconfig, "https://id.example#cy+lab").Create(s.Context(), testbed.Pod("x", label(v1alpha1.UserLabel, "https.id.example.cy.lab")))
	})
	expect("set once", patch(ada, `{"metadata": {"labels": {"berth.dev/user": null}}}`))
	expect("", patch(ada, `{"metadata": {"annotations": {"berth.dev/hold": "true"}}}`))
	expect("may change only", patch(pod, `{"spec": {"activeDeadlineSeconds": 1}}`))
	expect("may change only", patch(pod, `{"metadata": {"annotations": {"berth.dev/bump": "true"}}}`))
	expect("", patch(pod, `{"metadata": {"annotations": {"berth.dev/busy-until": "2030-01-31T12:00:00Z"}}}`))
}
