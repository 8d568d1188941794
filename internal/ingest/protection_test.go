package ingest_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/model"
)

func translatePod(pod *corev1.Pod) *model.PodSpec {
	spec, _ := ingest.Translator{SchedulerNames: schedulers}.Translate(pod).(*model.PodSpec)
	return spec
}

func TestAPodIsStatelessAndMovableByItsOwnerAndLabels(t *testing.T) {
	for _, each := range []struct {
		owner, key, value         string
		stateless, movable, warns bool
	}{
		{owner: ""},
		{owner: "Job", movable: true},
		{owner: "ReplicaSet", stateless: true, movable: true},
		{owner: "ReplicaSet", key: v1alpha1.StatelessKey, value: "false", movable: true},
		{owner: "ReplicaSet", key: v1alpha1.StatelessKey, value: "maybe", movable: true, warns: true},
		{owner: "", key: v1alpha1.StatelessKey, value: "true", stateless: true},
		{owner: "Job", key: v1alpha1.MovableKey, value: "false"},
		{owner: "Job", key: v1alpha1.MovableKey, value: "never", warns: true},
		{owner: "", key: v1alpha1.MovableKey, value: "true", warns: true},
	} {
		pod := newPod("a", 0, 1)
		if pod.Labels[each.key] = each.value; each.owner != "" {
			pod.OwnerReferences = []metav1.OwnerReference{{Kind: each.owner, Name: "owner", Controller: new(true)}}
		}
		if p := translatePod(pod); p.IsStateless != each.stateless || p.IsMovable != each.movable || (p.Signals.Warning != nil) != each.warns {
			t.Errorf("%+v: stateless %t, movable %t, warning %v", each, p.IsStateless, p.IsMovable, p.Signals.Warning)
		}
	}
}

func TestAPodsStartupIsNotItsLaterRecovery(t *testing.T) {
	scheduled := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	readyAfter := func(took time.Duration) *model.PodSpec {
		pod := newPod("a", 0, 1)
		pod.Spec.NodeName, pod.Status.Conditions = "n0", []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(scheduled)},
			{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(scheduled.Add(took))},
		}
		return translatePod(pod)
	}
	cluster, first := model.New(), readyAfter(time.Minute)
	cluster.Set(first)
	cluster.Set(readyAfter(20 * time.Minute))
	if took := cluster.Pod(first.Key).Startup; took != time.Minute {
		t.Errorf("a pod that was ready after a minute, and again later, took %v", took)
	}
	if took := readyAfter(24 * time.Hour).Startup; took != 0 {
		t.Errorf("a pod that is first seen after a recovery took %v", took)
	}
}

func TestTheNextCheckpointFollowsTheLastGap(t *testing.T) {
	start := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	cluster := model.New()
	for _, each := range []struct{ saved, now, next time.Duration }{
		{saved: -time.Hour, now: time.Minute}, // in an earlier run
		{saved: 10 * time.Minute, now: 11 * time.Minute, next: 20 * time.Minute},
		{saved: 10 * time.Minute, now: 21 * time.Minute}, // it has missed its time
		{saved: 40 * time.Minute, now: 41 * time.Minute, next: 70 * time.Minute},
	} {
		pod := newPod("a", 0, 1)
		pod.Spec.NodeName, pod.CreationTimestamp = "n0", metav1.NewTime(start)
		pod.Annotations[v1alpha1.CheckpointedAnnotation] = start.Add(each.saved).Format(time.RFC3339)
		spec := translatePod(pod)
		cluster.Set(spec)
		cluster.Settle()
		if next, isKnown := cluster.Gang(spec.GangKey).NextCheckpoint(start.Add(each.now)); isKnown != (each.next != 0) || (isKnown && next.Sub(start) != each.next) {
			t.Errorf("%+v: got %v, %t", each, next.Sub(start), isKnown)
		}
	}
}

func TestAPromisedEndOutlastsTheGangsSpecAndARestart(t *testing.T) {
	start := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	promised, key := start.Add(time.Minute), model.GangKey{Key: model.Key{Namespace: "a", Name: "g"}}
	pod := newPod("a", 0, 1)
	pod.Spec.NodeName, pod.CreationTimestamp, pod.Labels[v1alpha1.GangLabel] = "n0", metav1.NewTime(start), "g"
	for _, spec := range []v1alpha1.GangSpec{
		{}, {MaxRuntime: new(intstr.FromString("1h"))}, {MaxRuntime: new(intstr.FromString("1m")), Preemptibility: v1alpha1.NonPreemptible},
	} {
		object := &v1alpha1.Gang{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "g"}, Spec: spec}
		for _, isRestarted := range []bool{false, true} {
			cluster := model.New()
			cluster.Set(ingest.Translator{}.Translate(object))
			cluster.Set(translatePod(pod))
			cluster.Settle()
			g := cluster.Gang(key)
			if !isRestarted {
				cluster.PromiseEnd(g, promised)
			}
			if end, ends := g.End(start); !ends || !end.Equal(promised) {
				t.Errorf("%+v, restarted %t: it ends at %v, %t", spec, isRestarted, end, ends)
			}
			object.Status.GangRecord = g.NewRecord()
		}
	}
}
