package ingest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest"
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

func TestAGangsPatienceIsItsOwnOrElseTheNearestQueues(t *testing.T) {
	written := func(text string) *v1alpha1.Duration {
		if text == "" {
			return nil
		}
		return new(intstr.Parse(text))
	}
	for _, each := range []struct {
		parent, queue, gang string
		want                model.Span
	}{
		{},
		{parent: "1h", want: model.Span{Length: time.Hour, IsSet: true}},
		{parent: "1h", queue: "0", want: model.Span{IsSet: true}},
		{queue: "1h", gang: "5m", want: model.Span{Length: 5 * time.Minute, IsSet: true}},
		{queue: "1h", gang: "0", want: model.Span{IsSet: true}},
	} {
		cluster, pod := model.New(), newPod("a", 0, 1)
		if pod.Labels[v1alpha1.QueueLabel] = "leaf"; each.gang != "" {
			pod.Labels[v1alpha1.PatienceLabel] = each.gang
		}
		for _, object := range []runtime.Object{
			&v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: "top"}, Spec: v1alpha1.QueueSpec{Patience: written(each.parent)}},
			&v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: "leaf"}, Spec: v1alpha1.QueueSpec{Parent: "top", Patience: written(each.queue)}},
			&v1alpha1.Gang{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "g"}, Spec: v1alpha1.GangSpec{Queue: "leaf", Patience: written(each.gang)}},
			pod,
		} {
			cluster.Set(ingest.Translator{SchedulerNames: schedulers}.Translate(object))
		}
		cluster.Settle()
		for _, key := range []model.GangKey{{Key: model.Key{Namespace: "a", Name: "g"}}, translatePod(pod).GangKey} {
			if got := cluster.Gang(key).Patience(); got != each.want {
				t.Errorf("%+v: %s has %+v", each, key, got)
			}
		}
	}
}
