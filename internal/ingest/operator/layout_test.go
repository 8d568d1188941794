package operator_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/kai"
	"berth.dev/berth/internal/ingest/wave"
	"berth.dev/berth/internal/model"
)

const (
	ray      = "apiVersion: ray.io/v1, kind: RayCluster"
	jobSet   = "apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet"
	lws      = "apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet"
	pyTorch  = "apiVersion: kubeflow.org/v1, kind: PyTorchJob"
	inRack   = "kai.scheduler/topology: site, kai.scheduler/topology-required-placement: rack"
	segments = "kai.scheduler/topology: site, kai.scheduler/segment-topology-required-placement: rack"
)

func lwsPod(index, size int) string {
	return fmt.Sprintf(`labels: {%[1]sname: w, %[1]sgroup-key: k, %[1]sworker-index: "%[2]d"}, annotations: {%[1]ssize: "%[3]d"}`, "leaderworkerset.sigs.k8s.io/", index, size)
}

func TestOwnersShapeTheirGangs(t *testing.T) {
	for _, c := range []struct{ name, owner, pod, want string }{
		{
			"Ray needs its head and each group's least workers",
			ray + `, spec: {workerGroupSpecs: [{groupName: a, replicas: 5, minReplicas: 2, numOfHosts: 2, template: {metadata: {annotations: {` + inRack + `}}}},
				{groupName: b, replicas: 3}, {groupName: c, replicas: 3, suspend: true}]}`,
			`labels: {ray.io/group: a}, annotations: {` + inRack + `}`,
			"a in 4(headgroup:1 a:4@rack b:3 c:0)",
		},
		{
			"a JobSet needs every Job",
			jobSet + `, metadata: {annotations: {` + inRack + `}}, spec: {replicatedJobs: [{name: a}, {name: b, replicas: 2, template: {spec: {parallelism: 4}}}]}`,
			`labels: {jobset.sigs.k8s.io/replicatedjob-name: b, jobset.sigs.k8s.io/job-index: "1"}`,
			"b-replica-1 in 2@rack(a:1(a-replica-0:1) b:2(b-replica-0:4 b-replica-1:4))",
		},
		{
			"a JobSet does not wait for Jobs that are created later",
			jobSet + `, spec: {replicatedJobs: [{name: a}, {name: b, dependsOn: [{name: a}]}]}`,
			`labels: {jobset.sigs.k8s.io/replicatedjob-name: a, jobset.sigs.k8s.io/job-index: "0"}`,
			"a-replica-0 in 1(a:1(a-replica-0:1) b:1(b-replica-0:1))",
		},
		{"a JobSet may not be endless", jobSet + `, spec: {replicatedJobs: [{name: a, replicas: 2000000000}]}`, "", "JobSet's spec: it makes more than 1024 subgroups"},
		{"a field of the wrong type is named", ray + `, spec: {workerGroupSpecs: [{replicas: many}]}`, "", "workerGroupSpecs.0.replicas"},
		{"a replica is one group", lws + `, spec: {leaderWorkerTemplate: {size: 4}}`, lwsPod(1, 4), " in 4"},
		{"a replica from before a resize keeps its size", lws + `, spec: {leaderWorkerTemplate: {size: 4}}`, lwsPod(1, 2), " in 2"},
		{
			"a leader is one more in the first segment where the workers divide evenly",
			lws + `, metadata: {annotations: {` + segments + `}}, spec: {leaderWorkerTemplate: {size: 5, subGroupPolicy: {subGroupSize: 2}}}`,
			lwsPod(2, 5), "segment-0 in 2(segment-0:3@rack segment-1:2@rack)",
		},
		{
			"a leader counts toward the first segment otherwise",
			lws + `, metadata: {annotations: {kai.scheduler/segment-size: "2"}}, spec: {leaderWorkerTemplate: {size: 4}}`,
			lwsPod(2, 4), "segment-1 in 2(segment-0:2 segment-1:2)",
		},
		{
			"a leader may be in no segment",
			lws + `, spec: {leaderWorkerTemplate: {size: 3, subGroupPolicy: {subGroupSize: 2, subGroupPolicyType: LeaderExcluded}}}`,
			lwsPod(0, 3), "leader in 2(leader:1 segment-0:2)",
		},
		{
			"an elastic PyTorchJob needs its master and enough segments",
			pyTorch + `, spec: {elasticPolicy: {minReplicas: 4}, pytorchReplicaSpecs: {Master: {},
				Worker: {replicas: 5, template: {metadata: {annotations: {kai.scheduler/segment-size: "2", ` + segments + `}}}}}}`,
			`labels: {training.kubeflow.org/replica-type: worker, training.kubeflow.org/replica-index: "4"}`,
			"segment-2 in 2(master:1 worker:2(segment-0:2@rack segment-1:2@rack segment-2:1@rack))",
		},
		{
			"an MPIJob counts a launcher that comes late, for which room is held",
			`apiVersion: kubeflow.org/v2beta1, kind: MPIJob, spec: {launcherCreationPolicy: WaitForWorkersReady, mpiReplicaSpecs: {Launcher: {}, Worker: {replicas: 3}}}`,
			"", " in 4",
		},
		{
			"what Ray's autoscaler asks for is surplus",
			ray + `, spec: {enableInTreeAutoscaling: true, workerGroupSpecs: [{groupName: a, replicas: 5}]}`, `labels: {ray.io/group: a}`, "a in 2(headgroup:1 a:0)",
		},
		{
			"Ray has no more than maxReplicas",
			ray + `, spec: {workerGroupSpecs: [{groupName: a, replicas: 5, maxReplicas: 2}]}`, `labels: {ray.io/group: a}`, "a in 2(headgroup:1 a:2)",
		},
		{"any other owner has a minimum of one", `apiVersion: tekton.dev/v1, kind: TaskRun`, "", " in 1"},
		{"an owner that KAI shapes in another way is left to it", `apiVersion: grove.io/v1alpha1, kind: PodCliqueSet`, "", "waits for KAI's pod-grouper"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := describe(translate(t, c.owner, c.pod))
			if isShape := strings.Contains(c.want, " in "); got != c.want && (isShape || !strings.Contains(got, c.want)) {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestALeaderThatMustBeReadyFirstSaysWhatItsWorkersNeed(t *testing.T) {
	leader := translate(t, lws+`, spec: {startupPolicy: LeaderReady,
		leaderWorkerTemplate: {size: 3, workerTemplate: {spec: {containers: [{resources: {limits: {nvidia.com/gpu: 8}}}]}}}}`, lwsPod(0, 3))
	if got := leader.Implied.Expected[""].Amounts.List()["nvidia.com/gpu"]; wave.Of(leader).First != 1 || got.Value() != 8 {
		t.Errorf("the first wave is %d, and a worker needs %s GPUs; want 1 and 8", wave.Of(leader).First, &got)
	}
}

// translate takes the fields of an owner, and the metadata of a pod of its.
func translate(t *testing.T, ownerFields, podMetadata string) *model.PodSpec {
	t.Helper()
	var owner unstructured.Unstructured
	pod := &corev1.Pod{Spec: corev1.PodSpec{SchedulerName: kai.SchedulerName}}
	for text, object := range map[string]any{ownerFields: &owner, podMetadata: &pod.ObjectMeta} {
		if err := yaml.Unmarshal([]byte("{"+strings.ReplaceAll(text, "\t", " ")+"}"), object); err != nil {
			t.Fatal(err)
		}
	}
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(&owner, owner.GroupVersionKind())}
	spec, _ := ingest.Translator{
		SchedulerNames: []string{kai.SchedulerName},
		Owners:         func(string, *metav1.OwnerReference) (*dialect.Owner, error) { return ingest.ReadOwner(&owner), nil },
	}.Translate(pod).(*model.PodSpec)
	return spec
}

func describe(pod *model.PodSpec) string {
	if pod.Blocked != nil {
		return pod.Blocked.String()
	}
	return pod.SubGroup + " in " + strings.TrimPrefix(sketch(pod.Implied.Root), ":")
}

// sketch writes a group as name:minimum@level(children).
func sketch(g *model.GroupSpec) string {
	text := fmt.Sprintf("%s:%d", g.Name, g.Min)
	if g.Required == "rack of topology site" {
		text += "@rack"
	}
	var children []string
	for _, child := range g.Children {
		children = append(children, sketch(child))
	}
	if children != nil {
		text += "(" + strings.Join(children, " ") + ")"
	}
	return text
}
