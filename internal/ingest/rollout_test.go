package ingest_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
)

// replica returns a pod of some revision of the Deployment web.
func replica(revision string, number int, gpus int64) *corev1.Pod {
	pod := newPod("b", number, gpus)
	pod.Labels["pod-template-hash"] = revision
	pod.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Name: "web-" + revision, UID: types.UID(revision), Controller: new(true)}}
	return pod
}

func (c *cluster) delete(pod *corev1.Pod) {
	key := model.Key{Namespace: pod.Namespace, Name: pod.Name}
	delete(c.running, key)
	c.Remove(&model.PodSpec{Key: key, UID: pod.UID})
}

func TestARolloutGoesPodByPodThoughEachRevisionHasAGroup(t *testing.T) {
	for _, dialect := range []struct {
		group string
		join  func(pod *corev1.Pod, group string)
	}{
		{
			`{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: %s, namespace: b}, spec: {minMember: 3, queue: b}}`,
			func(pod *corev1.Pod, group string) { pod.Annotations["scheduling.k8s.io/group-name"] = group },
		},
		{ // as Volcano's controller writes it
			`{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: %s, namespace: b}, spec: {minMember: 3, queue: b, minResources: {nvidia.com/gpu: 6, pods: 3}}}`,
			func(pod *corev1.Pod, group string) { pod.Annotations["scheduling.k8s.io/group-name"] = group },
		},
		{
			`{apiVersion: scheduling.run.ai/v2alpha2, kind: PodGroup, metadata: {name: %s, namespace: b}, spec: {minMember: 3, queue: b}}`,
			func(pod *corev1.Pod, group string) { pod.Annotations["pod-group-name"] = group },
		},
		{
			`{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: %s, namespace: b}, spec: {minMember: 3}}`,
			func(pod *corev1.Pod, group string) { pod.Labels["scheduling.x-k8s.io/pod-group"] = group },
		},
		{
			`{apiVersion: scheduling.k8s.io/v1beta1, kind: PodGroup, metadata: {name: %s, namespace: b}, spec: {schedulingPolicy: {gang: {minCount: 3}}}}`,
			func(pod *corev1.Pod, group string) {
				pod.Spec.SchedulingGroup = &corev1.PodSchedulingGroup{PodGroupName: &group}
			},
		},
	} {
		c := newCluster(t)
		if err := c.apply(fmt.Sprintf(dialect.group+"\n---\n"+dialect.group, "old", "new")); err != nil {
			t.Fatal(err)
		}
		var pods []*corev1.Pod
		add := func(revision string, want int) {
			t.Helper()
			pod := replica(revision, len(pods), 2)
			dialect.join(pod, revision)
			c.create(pod)
			pods = append(pods, pod)
			if reasons := c.wait(time.Hour); c.runningIn("b") != want {
				t.Fatalf("%s\nwith %s, %d pods run, want %d:\n%s", dialect.group, pod.Name, c.runningIn("b"), want, reasons)
			}
		}
		add("old", 0)
		add("old", 0)
		add("old", 3)
		for i := range 3 {
			add("new", 4)
			c.delete(pods[i])
			c.wait(time.Hour)
		}
	}
}

func TestANewRevisionChangesRacksOnlyIfItMust(t *testing.T) {
	const node = "{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {rack: %[1]s}}, status: {allocatable: {nvidia.com/gpu: %d}}}\n---\n"
	for _, each := range []struct {
		gpus int64
		want string
	}{{2, "n0"}, {4, "large"}} {
		c := newCluster(t)
		add := func(revision string, number int, node string) *corev1.Pod {
			pod := replica(revision, number, each.gpus)
			pod.Labels[v1alpha1.MinMemberLabel], pod.Annotations[v1alpha1.RequiredTopologyAnnotation], pod.Spec.NodeName = "2", "rack", node
			c.create(pod)
			return pod
		}
		old := []*corev1.Pod{add("old", 0, "n0"), add("old", 1, "n0")}
		if err := c.apply(fmt.Sprintf(node, "small", each.gpus) + fmt.Sprintf(node, "large", 8)); err != nil {
			t.Fatal(err)
		}
		for i, gone := range old {
			add("new", 2+i, "")
			if got := c.Schedule(c.now).Bindings; len(got) != 1 || got[0].Node != each.want {
				t.Fatalf("with %d GPUs each, the new pod %d is bound as %v, want on %s", each.gpus, i, got, each.want)
			}
			c.delete(gone)
		}
	}
}
