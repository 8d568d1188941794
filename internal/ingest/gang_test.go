package ingest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
)

func TestNoDialectsGroupGetsAClassThatAQuotaDenies(t *testing.T) {
	const (
		quota = `{apiVersion: v1, kind: ResourceQuota, metadata: {name: none, namespace: b},
  spec: {hard: {pods: 0}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [inference]}]}}}`
		named = "metadata: {name: g, namespace: b}, spec: {priorityClassName: inference, "
	)
	for _, group := range []string{
		`{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, ` + named + `queue: b, minMember: 1}}`,
		`{apiVersion: scheduling.run.ai/v2alpha2, kind: PodGroup, ` + named + `queue: b}}`,
		`{apiVersion: scheduling.k8s.io/v1beta1, kind: PodGroup, ` + named + `schedulingPolicy: {gang: {minCount: 1}}}}`,
	} {
		for _, isDenied := range []bool{false, true} {
			c, manifests := newCluster(t), group
			if isDenied {
				manifests += "\n---\n" + quota
			}
			victim, claimant := newPod("b", 0, 6), newPod("b", 1, 6)
			victim.Spec.Priority = new(int32(99))
			c.create(victim)
			c.wait(time.Minute)
			if err := c.apply(manifests); err != nil {
				t.Fatal(err)
			}
			switch {
			case strings.Contains(group, "volcano"):
				claimant.Annotations["scheduling.k8s.io/group-name"] = "g"
			case strings.Contains(group, "run.ai"):
				claimant.Annotations["pod-group-name"] = "g"
			default:
				claimant.Spec.SchedulingGroup = &corev1.PodSchedulingGroup{PodGroupName: new("g")}
			}
			c.create(claimant)
			if reasons := c.wait(time.Hour); c.running[model.Key{Namespace: "b", Name: victim.Name}] != isDenied {
				t.Errorf("%s\nleaves running %v: %s", manifests, c.running, reasons)
			}
		}
	}
}

func TestAGangThatOutlivesManyJobsRemembersOnlyWhatItsMinimumNeeds(t *testing.T) {
	c := newCluster(t)
	if err := c.apply(`{apiVersion: scheduling.berth.dev/v1alpha1, kind: Gang, metadata: {name: g, namespace: a}, spec: {minMember: 2}}`); err != nil {
		t.Fatal(err)
	}
	server := newPod("a", 0, 1)
	server.Labels[v1alpha1.GangLabel] = "g"
	c.create(server)
	for i := 1; i <= 20; i++ {
		c.wait(time.Minute)
		pod, job := newPod("a", i, 1), fmt.Sprint("job-", i)
		pod.Labels, pod.OwnerReferences = server.Labels, []metav1.OwnerReference{{Kind: "Job", Name: job, UID: types.UID(job), Controller: new(true)}}
		c.create(pod)
		c.wait(time.Minute)
		pod.Spec.NodeName, pod.Status.Phase = "n0", corev1.PodSucceeded
		c.create(pod)
		c.wait(time.Minute)
		c.Remove(&model.PodSpec{Key: model.Key{Namespace: "a", Name: pod.Name}, UID: pod.UID})
	}
	c.wait(time.Minute)
	gang, _ := c.Gang(model.GangKey{Key: model.Key{Namespace: "a", Name: "g"}})
	if kept := gang.Record.Succeeded; gang.Record.Phase != v1alpha1.GangRunning || len(kept) != 2 || kept[0].Owner != "job-19" || kept[1].Owner != "job-20" {
		t.Errorf("it is %s, and remembers %v", gang.Record.Phase, kept)
	}
}
