package ingest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/manifest"
	"berth.dev/berth/internal/model"
)

var schedulers = []string{"berth", "volcano", "kai-scheduler", "yunikorn"}

// twoTenants share a node of 8 GPUs. Each has a namespace and a queue of its name.
const twoTenants = `
{apiVersion: v1, kind: Node, metadata: {name: n0, labels: {rack: r, kubernetes.io/hostname: n0}}, status: {allocatable: {nvidia.com/gpu: 8, cpu: 64, pods: 20000}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {team: a}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: b, labels: {team: b}}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: inference}, value: 125}
---
{apiVersion: scheduling.berth.dev/v1alpha1, kind: Queue, metadata: {name: a}, spec: {deserved: {nvidia.com/gpu: 2}, limit: {nvidia.com/gpu: 6}, namespaceSelector: {matchLabels: {team: a}}}}
---
{apiVersion: scheduling.berth.dev/v1alpha1, kind: Queue, metadata: {name: b}, spec: {deserved: {nvidia.com/gpu: 6}, namespaceSelector: {matchLabels: {team: b}}}}
`

// A cluster is the real engine behind ingest, on a clock of its own. Victims end at once.
type cluster struct {
	*engine.Engine
	t   *testing.T
	now time.Time
	// running holds the pods that were bound and not evicted.
	running map[model.Key]bool
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	c := &cluster{Engine: engine.New(config.Default()), t: t, now: time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC), running: map[model.Key]bool{}}
	if err := c.apply(twoTenants); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *cluster) apply(text string) error {
	set, err := manifest.Read([]string{"-"}, strings.NewReader(text))
	if err != nil {
		return err
	}
	for _, object := range set.Objects {
		if namespace, is := object.(*corev1.Namespace); !is || namespace.Labels["team"] != "" { // others are only implied
			c.create(object)
		}
	}
	return nil
}

func (c *cluster) create(object runtime.Object) {
	if meta, is := object.(metav1.Object); is {
		meta.SetCreationTimestamp(metav1.NewTime(c.now))
		meta.SetUID(types.UID(meta.GetName()))
	}
	if o := (ingest.Translator{SchedulerNames: schedulers}).Translate(object); o != nil {
		c.Set(o)
	}
}

func newPod(namespace string, number int, gpus int64) *corev1.Pod {
	requests := corev1.ResourceList{"nvidia.com/gpu": *resource.NewQuantity(gpus, resource.DecimalSI)}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("pod-", number), Labels: map[string]string{}, Annotations: map[string]string{}},
		Spec:       corev1.PodSpec{SchedulerName: "berth", Containers: []corev1.Container{{Name: "main", Resources: corev1.ResourceRequirements{Requests: requests}}}},
	}
}

// wait schedules now, and at each of the engine's deadlines for so long. It returns all that waiting gangs then say.
func (c *cluster) wait(length time.Duration) (reasons string) {
	end := c.now.Add(length)
	for passes := 0; ; passes++ {
		if passes > 1000 {
			c.t.Fatal("the cluster does not come to rest")
		}
		decisions := c.Schedule(c.now)
		for _, b := range decisions.Bindings {
			c.running[b.Pod] = true
		}
		for _, batch := range decisions.Evictions {
			for _, victim := range batch.Victims {
				delete(c.running, victim.Pod)
				c.Remove(&model.PodSpec{Key: victim.Pod, UID: victim.UID})
			}
		}
		if len(decisions.Evictions) > 0 {
			continue
		}
		at, due := c.Deadline()
		if !due || at.After(end) {
			break
		}
		c.now = at
	}
	for _, key := range c.Gangs() {
		if gang, _ := c.Gang(key); gang.Reason != nil {
			reasons += fmt.Sprintf("%s: %s: %s\n", key, gang.Reason.Code(), gang.Reason)
		}
	}
	c.now = end
	return reasons
}

func (c *cluster) runningIn(namespace string) (pods int) {
	for key := range c.running {
		if key.Namespace == namespace {
			pods++
		}
	}
	return pods
}

// requireFairness holds that tenant a, whose pods have a GPU each, stays within its limit, and that b gets what it
// deserves once a's protections have run out.
func (c *cluster) requireFairness() {
	c.t.Helper()
	reasons := c.wait(time.Minute)
	if b, _ := c.Queue("b"); c.runningIn("a") > 6 || len(b.Used) > 0 || len(reasons) > 16<<10 {
		c.t.Fatalf("a runs %d pods, and b's queue is charged %v:\n%.2000s", c.runningIn("a"), b.Used, reasons)
	}
	c.create(newPod("b", 0, 6))
	if reasons := c.wait(model.DefaultMaxProtection + time.Minute); c.runningIn("b") == 0 {
		c.t.Fatalf("b does not get what it deserves:\n%s", reasons)
	}
}
