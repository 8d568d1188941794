package e2e

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

// A foreignKind is another scheduler's, as far as a CRD with no schema can say.
type foreignKind struct {
	group, version, kind, scope string
	hasStatus                   bool
}

var (
	volcanoGroup = foreignKind{"scheduling.volcano.sh", "v1beta1", "PodGroup", "Namespaced", false}
	volcanoQueue = foreignKind{"scheduling.volcano.sh", "v1beta1", "Queue", "Cluster", true}
	rayCluster   = foreignKind{"ray.io", "v1", "RayCluster", "Namespaced", false}
	kaiGroup     = foreignKind{"scheduling.run.ai", "v2alpha2", "PodGroup", "Namespaced", true}
)

// define installs a CRD until the test ends.
func (s *story) define(k foreignKind) {
	s.Helper()
	subresources := "{}"
	if k.hasStatus {
		subresources = "{status: {}}"
	}
	crd := s.parse(fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: %[3]s
  names: {kind: %[4]s, plural: %[1]s}
  versions:
    - {name: %[5]s, served: true, storage: true, subresources: %[6]s, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`, strings.ToLower(k.kind)+"s", k.group, k.scope, k.kind, k.version, subresources))[0]
	s.add(crd)
	s.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		s.must(s.cluster.Delete(ctx, crd))
		s.must(s.cluster.Await(ctx, func() error {
			if err := s.cluster.Get(ctx, client.ObjectKeyFromObject(crd), crd); err != nil {
				return client.IgnoreNotFound(err)
			}
			return fmt.Errorf("%s is still there", crd.GetName())
		}))
	})
}

// addForeign waits until the kind is served.
func (s *story) addForeign(k foreignKind, name, spec string) client.Object {
	s.Helper()
	object := s.parse(fmt.Sprintf("{apiVersion: %s/%s, kind: %s, metadata: {name: %s, namespace: %s}, spec: %s}", k.group, k.version, k.kind, name, s.namespace, spec))[0]
	s.eventually(func() error { return s.cluster.Create(s.Context(), object) })
	return object
}

// expectField waits until a field of an object, as it prints, mentions a phrase.
func (s *story) expectField(object client.Object, phrase string, path ...string) {
	s.Helper()
	s.eventually(func() error {
		var now unstructured.Unstructured
		now.SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
		s.must(s.cluster.Get(s.Context(), client.ObjectKeyFromObject(object), &now))
		value, _, _ := unstructured.NestedFieldNoCopy(now.Object, path...)
		return mentions(object.GetName()+"'s "+strings.Join(path, "."), fmt.Sprint(value), phrase)
	})
}

func (s *story) addForeignMember(name, scheduler, annotation, group string, count int64) {
	s.Helper()
	s.addPod(name, gpus(count), testbed.ForScheduler(scheduler), func(pod *corev1.Pod) { metav1.SetMetaDataAnnotation(&pod.ObjectMeta, annotation, group) })
}

func (s *story) addVolcanoMember(name, group string, count int64) {
	s.Helper()
	s.addForeignMember(name, "volcano", "scheduling.k8s.io/group-name", group, count)
}

func TestVolcanoJobGoesThroughItsPhasesWithCRDsThatCameLate(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth("--scheduler-name=volcano")
	s.define(volcanoQueue)
	queue := s.addForeign(volcanoQueue, "main", `{capability: {nvidia.com/gpu: 4}, dequeueStrategy: fifo}`)
	s.expectField(queue, "spec.dequeueStrategy", "metadata", "annotations", v1alpha1.WarningsAnnotation)

	s.define(volcanoGroup)
	train := s.addForeign(volcanoGroup, "train", `{queue: main, minMember: 2, minResources: {nvidia.com/gpu: 4}, unknownToBerth: kept}`)
	s.expectField(train, "Inqueue", "status", "phase")
	next := s.addForeign(volcanoGroup, "next", `{queue: main, minMember: 1, minResources: {nvidia.com/gpu: 4}}`)
	s.expectField(next, "Pending", "status", "phase")

	s.addVolcanoMember("train-0", "train", 2)
	s.addVolcanoMember("train-1", "train", 2)
	pods := s.expectRunning("train", 2)
	s.expectField(train, "Running", "status", "phase")
	s.expectField(train, "2", "status", "running")
	s.expectField(queue, "nvidia.com/gpu:4 pods:2", "status", "allocated")
	s.expectField(queue, `"runningGangs":1`, "metadata", "annotations", v1alpha1.RecordAnnotation)

	s.finish(pods...)
	s.expectField(train, "Completed", "status", "phase")
	s.expectField(train, "2", "status", "succeeded")
	s.expectField(train, "kept", "spec", "unknownToBerth")
	s.expectField(next, "Inqueue", "status", "phase")
	s.expectField(queue, "map[]", "status", "allocated")
}

func TestForeignQueueKeepsItsPastUseAcrossARestart(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.define(volcanoQueue)
	busy := s.addForeign(volcanoQueue, "busy", `{}`)
	s.addForeign(volcanoQueue, "quiet", `{}`)
	s.addPod("past", gpus(8), inQueue("busy"))
	berth := s.startBerth("--scheduler-name=berth", "--scheduler-name=volcano")
	past := s.expectRunning("past", 1)
	s.expectField(busy, `"used":{`, "metadata", "annotations", v1alpha1.RecordAnnotation)
	s.finish(past...)
	s.expectField(busy, `"runningGangs":0,"waitingGangs":0,"pastUse":{"average":{`, "metadata", "annotations", v1alpha1.RecordAnnotation)

	berth.Kill()
	s.addPod("earlier", gpus(8), inQueue("busy"))
	s.addPod("later", gpus(8), inQueue("quiet"))
	s.must(berth.Restart())
	s.expectWaiting("earlier", 1, unschedulable)
	s.expectRunning("later", 1)
}

func TestForeignGroupKeepsItsSuccessesAcrossARestart(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.define(kaiGroup)
	s.addQueue("default-queue", `{}`)
	train := s.addForeign(kaiGroup, "train", `{minMember: 2}`)
	berth := s.startBerth("--scheduler-name=kai-scheduler")
	addMember := func(name string) { s.addForeignMember(name, "kai-scheduler", "pod-group-name", "train", 1) }
	addMember("train-0")
	s.expectField(train, "TooFewPods", "status", "schedulingConditions")
	addMember("train-1")
	pods := s.expectRunning("train", 2)

	s.finish(pods[0])
	s.expectField(train, `"pods":["train-0"]`, "metadata", "annotations", v1alpha1.RecordAnnotation)
	berth.Kill()
	s.remove(pods...)
	addMember("train-replacement")
	s.must(berth.Restart())
	s.expectRunning("train-replacement", 1)
}

func TestKAIJobIsGroupedByWhatItsOwnerSays(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addQueue("vision", `{}`)
	s.startBerth("--scheduler-name=kai-scheduler")
	pod := testbed.Pod("", gpus(8), testbed.ForScheduler("kai-scheduler"))
	s.add(&batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Name: "train", Labels: map[string]string{"kai.scheduler/queue": "vision"}, Annotations: map[string]string{"kai.scheduler/batch-min-member": "2"},
		},
		Spec: batchv1.JobSpec{Parallelism: new(int32(2)), Template: corev1.PodTemplateSpec{Spec: pod.Spec}},
	})
	s.expectWaiting("train", 2, unschedulable)
	s.addRack("b", 1)
	s.expectRunning("train", 2)
}

func TestKAIOwnerThatCannotBeReadHoldsOnlyItsOwnPodsAndOnlyUntilItCan(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addQueue("default-queue", `{}`)
	s.define(rayCluster)
	ray := s.addForeign(rayCluster, "ray", `{workerGroupSpecs: [{groupName: gpu, replicas: 2}]}`)
	var isDown atomic.Bool
	isDown.Store(true)
	s.startBerth("--scheduler-name=kai-scheduler", s.through(func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		switch {
		case isDown.Load() && strings.Contains(r.URL.Path, "/rayclusters/"):
			w.WriteHeader(http.StatusBadGateway)
		case strings.HasSuffix(r.URL.Path, "/rayclusters"): // with only the right to get it, a change to a pod has it read again
			w.WriteHeader(http.StatusForbidden)
		default:
			pass.ServeHTTP(w, r)
		}
	}))
	addMember := func(name, group string) {
		s.addPod(name, gpus(1), testbed.ForScheduler("kai-scheduler"), label("ray.io/group", group), func(pod *corev1.Pod) {
			pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(ray, ray.GetObjectKind().GroupVersionKind())}
		})
	}
	addMember("ray-head", "headgroup")
	addMember("ray-worker", "gpu")
	s.expectWaiting("ray", 2, "Invalid", "cannot read its RayCluster")
	s.addPod("other", gpus(1), testbed.ForScheduler("kai-scheduler"))
	s.expectRunning("other", 1)

	isDown.Store(false)
	s.expectWaiting("ray", 2, "TooFewPods")
	s.patch(ray, `{"spec": {"workerGroupSpecs": [{"groupName": "gpu", "replicas": 1}]}}`)
	s.patch(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "ray-worker"}}, `{"metadata": {"labels": {"scaled": "down"}}}`)
	s.expectRunning("ray", 2)
}

func TestVolcanosFirstQueuesAreCreatedAndItsGateIsLifted(t *testing.T) {
	const gate = "scheduling.volcano.sh/queue-allocation-gate"
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth("--scheduler-name=volcano")
	s.define(volcanoQueue)
	for name, reclaimable := range map[string]string{"root": "false", "default": "true"} {
		queue := s.parse("{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: " + name + "}}")[0]
		s.eventually(func() error { return s.cluster.Get(s.Context(), client.ObjectKeyFromObject(queue), queue) })
		s.expectField(queue, reclaimable, "spec", "reclaimable")
	}

	addGated := func(name string, gates ...corev1.PodSchedulingGate) {
		s.addPod(name, gpus(1), testbed.ForScheduler("volcano"), func(pod *corev1.Pod) {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, gate, "true")
			pod.Spec.SchedulingGates = slices.Concat(gates, []corev1.PodSchedulingGate{{Name: gate}})
		})
	}
	addGated("twice", corev1.PodSchedulingGate{Name: "example.com/other"})
	addGated("once")
	s.expectRunning("once", 1)
	twice := s.parse("{apiVersion: v1, kind: Pod, metadata: {name: twice, namespace: " + s.namespace + "}}")[0]
	s.expectField(twice, "[map[name:example.com/other]]", "spec", "schedulingGates")
}

func TestTakeoverFromVolcanoEvictsNothingWhilePaused(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.define(volcanoGroup)
	s.addQueue("default", `{evictionsPaused: true}`)
	old := s.addForeign(volcanoGroup, "old", `{minMember: 1}`)
	s.addPod("old-0", gpus(8), testbed.OnNode("a-0"), testbed.ForScheduler("volcano"), func(pod *corev1.Pod) {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "scheduling.k8s.io/group-name", "old")
	})
	running := s.expectRunning("old", 1)
	s.priority(10)
	s.addForeign(volcanoGroup, "urgent", `{minMember: 1, priorityClassName: priority-10}`)
	s.addVolcanoMember("urgent-0", "urgent", 8)

	s.startBerth("--scheduler-name=volcano")
	s.expectField(old, "Running", "status", "phase")
	s.expectWaiting("urgent", 1, unschedulable, "pause")
	s.must(equal("evicted pods", len(s.evicted(running)), 0))

	s.patch(s.object("Queue", "default", `{}`), `{"spec": {"evictionsPaused": false}}`)
	s.expectRunning("urgent", 1)
	s.expectField(old, `"evictions":1`, "metadata", "annotations", v1alpha1.RecordAnnotation)
}

// Volcano's webhook refuses updates to a queue that is closing, and to one that is older than a rule which it breaks.
func TestVolcanoQueueThatRefusesUpdatesStillHasItsUseWritten(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.define(volcanoQueue)
	queue := s.addForeign(volcanoQueue, "main", `{}`)
	s.must(s.cluster.Status().Patch(s.Context(), queue, client.RawPatch(types.MergePatchType, []byte(`{"status": {"state": "Closing"}}`))))
	s.addPod("work", gpus(2), inQueue("main"), testbed.OnNode("a-0"))
	old := s.addForeign(volcanoQueue, "old", `{guarantee: {resource: {nvidia.com/gpu: 1}}}`)
	s.addPod("other", gpus(1), inQueue("old"), testbed.OnNode("a-0"))
	s.startBerth("--scheduler-name=berth", "--scheduler-name=volcano", s.through(func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		if r.Method == http.MethodPatch && strings.HasSuffix(path.Dir(r.URL.Path), "/queues") {
			w.WriteHeader(http.StatusBadRequest)
		} else {
			pass.ServeHTTP(w, r)
		}
	}))
	s.expectField(queue, "nvidia.com/gpu:2", "status", "allocated")
	s.expectField(old, "nvidia.com/gpu:1", "status", "allocated")
}
