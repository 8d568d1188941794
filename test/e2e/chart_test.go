package e2e

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/internal/testbed"
)

// helm runs a command on the release "prod", in the story's namespace.
func (s *story) helm(command string, args ...string) (string, error) {
	s.Helper()
	program, err := testbed.Program("helm")
	s.must(err)
	cmd := exec.CommandContext(context.WithoutCancel(s.Context()), program,
		append([]string{command, "prod", "--namespace=" + s.namespace, "--kubeconfig=" + s.cluster.Kubeconfig}, args...)...)
	cmd.Dir, cmd.Env = filepath.Dir(s.examplesDir()), []string{"HOME=" + s.TempDir()} // away from the user's own settings
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// installChart holds the release's pods to the strictest standard of pod security, and returns its account.
func (s *story) installChart(values ...string) account {
	s.Helper()
	s.patch(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}, `{"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}`)
	s.Cleanup(func() { _, _ = s.helm("uninstall") }) // unless the test has
	if output, err := s.helm("install", append([]string{"charts/berth"}, values...)...); err != nil {
		s.Fatal(output)
	}
	return account{s.namespace, "prod-berth"}
}

// runAsDeployed waits for the release's pods, and runs berth with the arguments and the configuration of one. Only its
// addresses differ, to keep to loopback.
func (s *story) runAsDeployed(replicas int, flags ...string) *testbed.Berth {
	s.Helper()
	s.eventually(func() error { return equal("the release's pods", len(s.pods("prod-berth")), replicas) })
	var settings corev1.ConfigMap
	s.must(s.cluster.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: "prod-berth"}, &settings))
	mount := s.TempDir()
	for name, content := range settings.Data {
		s.must(os.WriteFile(filepath.Join(mount, name), []byte(content), 0o600))
	}
	container := s.pods("prod-berth")[0].Spec.Containers[0]
	var args []string
	for _, arg := range container.Args[1:] {
		if !strings.Contains(arg, "listen=") {
			args = append(args, strings.Replace(arg, container.VolumeMounts[0].MountPath, mount, 1))
		}
	}
	s.patch(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}, `{"metadata": {"labels": null}}`) // for the story's own pods
	berth := s.startBerth(append(args, flags...)...)
	s.expectProbe(berth, container.LivenessProbe.HTTPGet.Path)
	s.expectProbe(berth, container.ReadinessProbe.HTTPGet.Path)
	return berth
}

func TestChartInstallsABerthThatSchedules(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	release := s.installChart("--take-ownership", "--set=config.eviction.paused=true,log.format=json")
	var flows sync.Map // the FlowSchema that the last request for each resource matched
	proxy := s.throughAs(release, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if apiServer.ServeHTTP(w, r); r.Method != http.MethodGet {
			flows.Store(filepath.Base(r.URL.Path), w.Header().Get(flowcontrolv1.ResponseHeaderMatchedFlowSchemaUID))
		}
	})
	berth := s.runAsDeployed(2, proxy, "--leader-elect")

	s.addGang("train", `{minMember: 2}`)
	s.addMembers("train", 2, gpus(4))
	s.expectRunning("train", 2)
	s.addPod("urgent", gpus(8), s.priority(1000))
	s.expectWaiting("urgent", 1, unschedulable, "pause")
	s.expectLog(berth, `"msg":"placed","gang":"`+s.namespace+`/train"`)

	var schema flowcontrolv1.FlowSchema
	s.must(s.cluster.Get(s.Context(), client.ObjectKey{Name: "prod-berth-lease"}, &schema))
	s.eventually(func() error {
		renewal, _ := flows.Load("prod-berth")
		bind, _ := flows.Load("binding")
		return equal("whether renewals and binds match the FlowSchema", []bool{renewal == string(schema.UID), bind == string(schema.UID)}, []bool{true, false})
	})
	s.expectRights(release, false, "get secrets", "list configmaps", "create pods", "delete pods", "update leases.coordination.k8s.io",
		"list podgroups.scheduling.volcano.sh", "list queues.scheduling.run.ai", "patch jobs.batch")

	berth.Kill()
	if output, err := s.helm("uninstall"); err != nil {
		t.Fatal(output)
	}
	s.expectRights(release, false, "create pods/binding")
	s.expectGang("train", gangStatus{Phase: running, Bound: 2}) // the CRDs stay
}

func TestAPIServerAcceptsEveryOptionOfTheChart(t *testing.T) {
	s := newStory(t)
	s.define(foreignKind{"monitoring.coreos.com", "v1", "ServiceMonitor", "Namespaced", false})
	s.define(foreignKind{"monitoring.coreos.com", "v1", "PrometheusRule", "Namespaced", false})
	release := s.installChart("--take-ownership", "--values=test/e2e/testdata/every-option.yaml")
	s.eventually(func() error { return equal("the release's pods", len(s.pods("prod-berth")), 3) })
	s.expectRights(release, true, "patch queues/status.scheduling.volcano.sh", "get jobs.batch", "list podgroups.scheduling.x-k8s.io", "get rayjobs.ray.io")

	output, _ := s.helm("upgrade", "charts/berth", "--set=dialects.vulcano=true,replicaCount=1,config.eviction.pausd=true")
	s.must(mentions("the answer to misspelt values", output, "vulcano", "replicaCount", "pausd"))
}

func TestChartInShadowModeGivesNoRightToWrite(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	release := s.installChart("--set=shadow=true,dialects.volcano=true") // beside CRDs that are not its own
	berth := s.runAsDeployed(1, s.as(release, s.cluster.Kubeconfig))
	s.addPod("watched", gpus(1), testbed.ForScheduler(corev1.DefaultSchedulerName))
	s.expectLog(berth, s.namespace+"/watched")

	s.expectRights(release, true, "list podgroups.scheduling.volcano.sh")
	s.expectRights(release, false, "create pods/binding", "create pods/eviction", "patch pods", "patch pods/status", "create events.events.k8s.io",
		"create leases.coordination.k8s.io", "patch gangs/status.scheduling.berth.dev", "patch podgroups.scheduling.volcano.sh")
}

func TestTenantMaySubmitGangsButNotWriteTheirStatus(t *testing.T) {
	s := newStory(t)
	tenant := s.grant("tenant", "berth-explain", "berth-submit")
	s.expectRights(tenant, true, "create gangs.scheduling.berth.dev", "list pods", "list events")
	s.expectRights(tenant, false, "patch gangs/status.scheduling.berth.dev", "update queues.scheduling.berth.dev", "list nodes")
}

func TestObserverMayTakeAWholeSnapshot(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	observer := s.grantEverywhere("berth-observer")
	s.expectRights(observer, true, "list nodes")
	snapshot := s.outputOf(nil, "snapshot", s.as(observer, s.cluster.Kubeconfig))
	s.must(mentions("the snapshot", string(snapshot), `"a-0"`))
}
