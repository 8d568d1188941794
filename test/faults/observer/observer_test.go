package observer

import (
	"fmt"
	"slices"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

// Each history is played twice: with its one bad step, which must break just that property, and without, which must pass.
func TestObserverTellsBadHistoriesFromGood(t *testing.T) {
	for _, c := range []struct {
		name   string
		breaks Property
		play   func(h *history, bad bool)
	}{
		{"two pods get the same GPUs", NoOvercommit, func(h *history, bad bool) {
			h.run("a", Terms{}, 8, "n0")
			h.run("b", Terms{}, 8, pick(bad, "n0", "n1"))
			h.remove("b-0") // the end state is sound
		}},
		{"a pod is bound before a victim has gone", NoOvercommit, func(h *history, bad bool) {
			h.run("low", Terms{}, 8, "n0")
			h.claim("high", "n0", "low-0")
			h.unless(bad, func() { h.remove("low-0") })
			h.bind("high-0", "n0")
		}},
		{"another scheduler's pod was there before the pod was made", NoOvercommit, func(h *history, bad bool) {
			h.unless(!bad, func() { h.intrude("n0") })
			h.submit("a", Terms{}, 8, 1)
			h.unless(bad, func() { h.intrude("n0") })
			h.bind("a-0", "n0")
		}},
		{"a node is known to be cordoned", NoOvercommit, func(h *history, bad bool) {
			h.cordon("n0")
			h.unless(!bad, h.witness)
			h.run("a", Terms{}, 8, "n0")
		}},
		{"a gang stays half bound", WholeGangs, func(h *history, bad bool) {
			h.run("full", Terms{}, 8, "n1")
			h.submit("a", Terms{Min: 2}, 8, 2)
			h.bind("a-0", "n0")
			h.unless(!bad, func() { h.submit("other", Terms{}, 8, 1) }) // for which its room is of use
		}},
		{"half of a gang stays where it cannot heal", WholeGangs, func(h *history, bad bool) {
			h.run("half", Terms{}, 4, "n0")
			h.unless(bad, func() { h.run("full", Terms{}, 8, "n1") })
			h.submit("a", Terms{Min: 2, OneRack: true}, 4, 2)
			h.bind("a-0", "n0")
		}},
		{"a gang is released although its node is sound", KeptClaims, func(h *history, bad bool) {
			h.run("a", Terms{Min: 2}, 8, "n0", "n1")
			h.unless(bad, func() { h.fail("n1") })
			h.evict("a-0", "")
			h.remove("a-0")
			h.remove("a-1")
		}},
		{"a queue is charged for a pod on a dead node", NoLeak, func(h *history, bad bool) {
			h.run("a", Terms{}, 8, "n1")
			h.fail("n1")
			h.evict("a-0", "")
			h.leaked = pick[int64](bad, 8, 0)
		}},
		{"a pod is bound into a Window", Windows, func(h *history, bad bool) {
			h.book("n0", "capped")
			h.run("a", Terms{Queue: pick(bad, "open", "capped")}, 8, "n0")
			h.remove("a-0")
		}},
		{"a Window's node is not cleared", Windows, func(h *history, bad bool) {
			h.run("a", Terms{Preemptibility: pick(bad, v1alpha1.Preemptible, v1alpha1.NonPreemptible)}, 8, "n0")
			h.book("n0")
		}},
		{"a Window takes a pod that is not in its way", Windows, func(h *history, bad bool) {
			h.run("a", Terms{}, 8, pick(bad, "n1", "n0"))
			h.book("n0")
			h.kind = clearing
			h.evict("a-0", "")
			h.remove("a-0")
		}},
		{"a pod with no controller is moved", Protections, func(h *history, bad bool) {
			h.run("low", Terms{Priority: urgent}, 8, "n0")
			h.unless(bad, func() { h.change("low-0", owned) })
			h.kind = move
			h.preempt("high", "low-0")
		}},
		{"a higher priority is moved", Protections, func(h *history, bad bool) {
			h.run("low", Terms{Priority: pick[int32](bad, urgent+1, urgent)}, 8, "n0")
			h.change("low-0", owned)
			h.kind = move
			h.preempt("high", "low-0")
		}},
		{"a gang starts before it has its pods", WholeGangs, func(h *history, bad bool) {
			h.submit("a", Terms{Min: 2}, 4, pick(bad, 1, 2))
			h.bind("a-0", "n0")
			h.unless(!bad, func() { h.add("a-1", 4) })
			h.bind("a-1", "n0")
		}},
		{"a refused gang is bound and released in a loop", WholeGangs, func(h *history, bad bool) {
			h.submit("a", Terms{Min: 2}, 4, 2)
			h.Refuse("a", true)
			for range pick(bad, 2, 1) {
				h.bind("a-1", "n0")
				h.Answered("a")
				h.evict("a-1", "")
				h.replace("a-1")
			}
		}},
		{"a cooldown is cut short", Protections, func(h *history, bad bool) {
			h.run("low", Terms{Cooldown: time.Minute}, 8, "n0")
			h.now = h.now.Add(pick(bad, 59*time.Second, time.Minute))
			h.preempt("high", "low-0")
		}},
		{"a busy pod is evicted", Protections, func(h *history, bad bool) {
			h.run("low", Terms{}, 8, "n0")
			h.annotate("low-0", v1alpha1.BusyUntilAnnotation, pick(bad, time.Second, 0))
			h.preempt("high", "low-0")
		}},
		{"a checkpoint is older than its request", Protections, func(h *history, bad bool) {
			h.run("low", Terms{Checkpoints: true}, 8, "n0")
			h.annotate("low-0", v1alpha1.CheckpointRequestedAnnotation, 0)
			h.annotate("low-0", v1alpha1.CheckpointedAnnotation, pick(bad, -time.Second, 0))
			h.preempt("high", "low-0")
		}},
		{"a gang is evicted once too often", Protections, func(h *history, bad bool) {
			h.run("low", Terms{MaxEvictions: pick(bad, 1, 2)}, 8, "n0")
			h.preempt("high", "low-0")
			h.add("low-1", 8)
			h.bind("low-1", "n1")
			h.preempt("higher", "low-1")
		}},
		{"a count of evictions is lost", Protections, func(h *history, bad bool) {
			h.run("low", Terms{MaxEvictions: 1}, 8, "n0")
			h.preempt("high", "low-0")
			h.Record(&v1alpha1.Gang{ObjectMeta: metav1.ObjectMeta{Name: "low"}, Status: v1alpha1.GangStatus{GangRecord: v1alpha1.GangRecord{Evictions: pick[int32](bad, 0, 1)}}}, false)
		}},
		{"a non-preemptible gang is evicted", Protections, func(h *history, bad bool) {
			h.run("low", Terms{Preemptibility: pick(bad, v1alpha1.NonPreemptible, v1alpha1.Preemptible)}, 8, "n0")
			h.preempt("high", "low-0")
		}},
		{"a core is cut into", Protections, func(h *history, bad bool) {
			h.run("low", Terms{Preemptibility: v1alpha1.SemiPreemptible}, 8, "n0", "n1")
			h.preempt("high", "low-0")
			h.unless(!bad, func() { h.preempt("higher", "low-1") })
		}},
		{"a gang preempts its equal", Protections, func(h *history, bad bool) {
			h.run("low", Terms{Priority: pick[int32](bad, urgent, 0)}, 8, "n0")
			h.preempt("high", "low-0")
		}},
		{"another scheduler's pod is evicted", Protections, func(h *history, bad bool) {
			h.intrude("n0")
			h.unless(!bad, func() { h.Evicting(h.pods["foreign"].UID, "foreign", "", "") })
		}},
		{"a Job counts an eviction", SparedJobs, func(h *history, bad bool) {
			h.submit("low", Terms{}, 8, 0)
			h.add("low-0", 8, tracked(true))
			h.bind("low-0", "n0")
			h.change("low-0", tracked(bad))
			h.preempt("high", "low-0")
		}},
		{"a Job would not count a spared pod", SparedJobs, func(h *history, bad bool) {
			h.submit("low", Terms{}, 8, 0)
			h.add("low-0", 8, tracked(true))
			h.bind("low-0", "n0")
			h.change("low-0", tracked(false))
			h.change("low-0", tracked(!bad))
		}},
		{"a victim goes before its room is held", KeptClaims, func(h *history, bad bool) {
			h.run("low", Terms{}, 8, "n0")
			h.claim("high", pick(bad, "", "n0"), "low-0")
			h.remove("low-0")
			h.bind("high-0", "n0")
		}},
		{"a victim's replacement gets the claimant's room", KeptClaims, func(h *history, bad bool) {
			h.run("full", Terms{}, 8, "n1")
			h.run("low", Terms{}, 8, "n0")
			h.claim("high", "n0", "low-0")
			h.replace("low-0")
			h.bind(pick(bad, "low-0", "high-0"), "n0")
		}},
		{"a claimant's room goes to a stronger gang that is not named", KeptClaims, func(h *history, bad bool) {
			h.outrank(urgent + 1)
			h.unless(bad, func() { h.Inherited("high", "other") })
			h.bind("other-0", "n0")
		}},
		{"an heir could not have evicted the claimant", KeptClaims, func(h *history, bad bool) {
			h.outrank(pick[int32](bad, urgent, urgent+1))
			h.Inherited("high", "other")
			h.bind("other-0", "n0")
		}},
		{"a victim goes for a deleted claimant before any heir holds the room", KeptClaims, func(h *history, bad bool) {
			h.run("full", Terms{}, 8, "n1")
			h.run("low", Terms{}, 8, "n0")
			for i, claimant := range []string{"first", "second", "third"} {
				h.submit(claimant, Terms{Priority: urgent + int32(i)}, 8, 1)
			}
			h.remove("first-0")
			h.Inherited("first", "second")
			h.Inherited("second", "third")
			h.change("third-0", func(pod *corev1.Pod) { pod.Status.NominatedNodeName = pick(bad, "", "n0") })
			h.evict("low-0", "first")
			h.remove("low-0")
			h.bind("third-0", "n0")
		}},
		{"a claimant evicts twice on its node, and no one is said to have displaced it", KeptClaims, func(h *history, bad bool) {
			h.run("full", Terms{}, 8, "n1")
			h.run("low", Terms{}, 4, "n0")
			h.submit("high", Terms{Priority: urgent}, 4, 1)
			h.change("high-0", func(pod *corev1.Pod) { pod.Status.NominatedNodeName = "n0" })
			h.evict("low-0", "high")
			h.replace("low-0")
			h.bind("low-0", "n0")
			h.submit("other", Terms{Priority: urgent + 1}, 4, 1)
			h.unless(bad, func() { h.Displaced("high", "other") })
			h.bind("other-0", "n0")
			h.evict("low-0", "high")
			h.remove("low-0")
			h.bind("high-0", "n0")
		}},
		{"an heir does not start", KeptClaims, func(h *history, bad bool) {
			h.outrank(urgent + 1)
			h.Inherited("high", "other")
			h.unless(!bad, func() { h.run("third", Terms{}, 8, "n0") })
			h.unless(bad, func() { h.bind("other-0", "n0") })
		}},
		{"an heir gives the room back to a third gang, and not to the one that it was made for", KeptClaims, func(h *history, bad bool) {
			h.outrank(urgent + 1)
			h.Inherited("high", "other")
			h.unless(!bad, func() { h.run("third", Terms{}, 8, "n0") })
			h.unless(bad, func() { h.bind("high-0", "n0") })
		}},
		{"an heir has no use for the room", KeptClaims, func(h *history, bad bool) {
			h.run("half", Terms{}, 4, "n1")
			h.run("low", Terms{}, 8, "n0")
			h.claim("high", "n0", "low-0")
			h.remove("low-0")
			h.submit("other", Terms{Priority: urgent + 1}, 4, 1)
			h.Inherited("high", "other")
			h.bind("other-0", pick(bad, "n1", "n0"))
			h.run("third", Terms{}, pick[int64](bad, 8, 4), "n0")
		}},
		{"a pod is bound only to be evicted", KeptClaims, func(h *history, bad bool) {
			h.run("full", Terms{}, 8, "n1")
			h.run("done", Terms{}, 8, "n0")
			h.submit("low", Terms{}, 8, 1)
			h.unless(!bad, func() { h.submit("high", Terms{Priority: urgent}, 8, 1) })
			h.remove("done-0")
			h.unless(bad, func() { h.submit("high", Terms{Priority: urgent}, 8, 1) }) // which the scheduler may not have heard of
			h.bind("low-0", "n0")
			h.change("high-0", func(pod *corev1.Pod) { pod.Status.NominatedNodeName = "n0" })
			h.evict("low-0", "high")
			h.remove("low-0")
			h.bind("high-0", "n0")
		}},
		{"promised work is reclaimed in an oversold cluster", Promises, func(h *history, bad bool) {
			h.promise("open", 100, nil)
			h.promise("capped", pick[int64](bad, 8, 4), nil)
			h.run("low", Terms{Queue: "capped"}, 8, "n0")
			h.preempt("high", "low-0")
		}},
		{"work that is promised in its pool is reclaimed", Promises, func(h *history, bad bool) {
			h.promise("capped", 8, map[string]int64{"a": pick[int64](bad, 8, 4), "b": 0})
			h.run("low", Terms{Queue: "capped"}, 8, "n0")
			h.preempt("high", "low-0")
		}},
		{"borrowed work does not yield, beside idle room that is of no use", Promises, func(h *history, bad bool) {
			h.taint("n2")
			h.promise("capped", pick[int64](bad, 8, 4), nil)
			h.run("borrower", Terms{}, 8, "n0", "n1")
			h.submit("owner", Terms{Queue: "capped"}, 8, 1)
		}},
		{"work that is borrowed in its pool does not yield", Promises, func(h *history, bad bool) {
			h.promise("open", 16, map[string]int64{"a": 0, "b": 8})
			h.promise("capped", 8, map[string]int64{"a": pick[int64](bad, 8, 0), "b": pick[int64](bad, 0, 8)})
			h.run("borrower", Terms{}, 8, "n0")
			h.run("promised", Terms{}, 8, "n1")
			h.submit("owner", Terms{Queue: "capped"}, 8, 1)
		}},
		{"work does not yield that higher priorities, promised in their own pool, have made borrowed", Promises, func(h *history, bad bool) {
			h.promise("open", 8, map[string]int64{"a": pick[int64](bad, 8, 0), "b": 8})
			h.promise("capped", 8, map[string]int64{"a": 0, "b": 8})
			h.run("high", Terms{Priority: 5}, 8, "n0")
			h.run("low", Terms{}, 8, "n1")
			h.submit("owner", Terms{Queue: "capped"}, 8, 1)
		}},
		{"a pod is bound past a taint", NoOvercommit, func(h *history, bad bool) {
			h.taint("n2")
			h.run("a", Terms{Tolerates: !bad}, 8, "n2")
		}},
		{"room is idle that no waiting gang could be reserving", AllRuns, func(h *history, bad bool) {
			h.reserves = true
			h.taint("n2")
			h.run("busy", Terms{}, 8, "n0", "n1")
			h.submit("large", Terms{Min: 2, Tolerates: !bad}, 8, 2)
			h.submit("small", Terms{Tolerates: true}, 1, 1)
		}},
		{"more room is idle than a waiting gang could be reserving", AllRuns, func(h *history, bad bool) {
			h.reserves = true
			h.run("busy", Terms{}, 4, "n0", "n1")
			h.submit("large", Terms{Min: pick(bad, 1, 2)}, 8, pick(bad, 1, 2))
			h.submit("small", Terms{}, 1, 1)
		}},
		{"the same room is made twice", KeptClaims, func(h *history, bad bool) {
			h.run("low", Terms{}, 8, "n0")
			h.claim("high", "n0", "low-0")
			h.remove("low-0")
			h.unless(!bad, func() { h.run("next", Terms{}, 8, "n0"); h.evict("next-0", "high"); h.remove("next-0") })
			h.bind("high-0", "n0")
		}},
		{"a sound gang is released", KeptClaims, func(h *history, bad bool) {
			h.run("a", Terms{Min: 2}, 4, "n0", "n0")
			h.unless(bad, func() { h.remove("a-1") })
			h.evict("a-0", "")
			h.remove("a-0")
			h.unless(!bad, func() { h.remove("a-1") })
		}},
		{"a queue passes its limit for a while", NoLeak, func(h *history, bad bool) {
			h.run("a", Terms{Queue: "capped"}, 4, "n0")
			h.run("b", Terms{Queue: "capped"}, pick[int64](bad, 8, 4), "n1")
			h.remove("b-0")
		}},
		{"a queue is charged for a pod that is gone", NoLeak, func(h *history, bad bool) {
			h.run("a", Terms{}, 8, "n0")
			h.remove("a-0")
			h.leaked = pick[int64](bad, 8, 0)
		}},
		{"a gang waits beside free room", AllRuns, func(h *history, bad bool) {
			h.submit("a", Terms{Min: 2, OneRack: !bad}, 8, 2)
		}},
		{"surplus waits within its limit", AllRuns, func(h *history, bad bool) {
			h.submit("a", Terms{Queue: "capped"}, pick[int64](bad, 4, 8), 2)
			h.bind("a-0", "n0")
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			for bad, want := range map[bool][]Property{true: {c.breaks}, false: nil} {
				h := newHistory()
				c.play(h, bad)
				found := h.end()
				var got []Property
				for _, v := range found {
					got = append(got, v.Property)
				}
				if !slices.Equal(slices.Compact(got), want) {
					t.Errorf("with bad=%t, found %q; want %q", bad, found, want)
				}
			}
		})
	}
}

func pick[T any](bad bool, ifBad, ifGood T) T {
	if bad {
		return ifBad
	}
	return ifGood
}

func owned(pod *corev1.Pod) { pod.OwnerReferences = []metav1.OwnerReference{{Kind: "Job"}} }

func tracked(is bool) testbed.PodOption {
	return func(pod *corev1.Pod) { pod.Finalizers = pick(is, []string{batchv1.JobTrackingFinalizer}, nil) }
}

const urgent = 100

// A history has two nodes of eight GPUs in two racks, the Queue open, and the Queue capped with a limit of eight.
type history struct {
	*Observer
	now    time.Time
	pods   map[string]*corev1.Pod
	queues map[string]string // by gang
	made   int
	leaked int64
	kind   string // of the evictions to come
	specs  map[string]*v1alpha1.QueueSpec
}

func newHistory() *history {
	h := &history{Observer: New(false), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), pods: map[string]*corev1.Pod{}, queues: map[string]string{}}
	h.specs = map[string]*v1alpha1.QueueSpec{"open": {}, "capped": {Limit: gpus(8)}}
	h.Record(testbed.Node("n0", "a"), false)
	h.Record(testbed.Node("n1", "b"), false)
	h.charge()
	return h
}

func (h *history) end() []Violation {
	h.charge()
	return append(h.Violations(), h.Unrest()...)
}

func gpus(count int64) corev1.ResourceList {
	return corev1.ResourceList{testbed.GPU: *resource.NewQuantity(count, resource.DecimalSI)}
}

// promise gives a queue what it deserves in all, and in some racks, which become pools.
func (h *history) promise(queue string, deserved int64, byRack map[string]int64) {
	spec := h.specs[queue]
	spec.Deserved = gpus(deserved)
	for rack, there := range byRack {
		selector := &metav1.LabelSelector{MatchLabels: map[string]string{testbed.RackLabel: rack}}
		h.Record(&v1alpha1.Pool{ObjectMeta: metav1.ObjectMeta{Name: rack}, Spec: v1alpha1.PoolSpec{NodeSelector: selector}}, false)
		spec.Pools = append(spec.Pools, v1alpha1.QueuePool{Name: rack, Deserved: gpus(there)})
	}
	h.charge()
}

// taint adds a node that has one.
func (h *history) taint(name string) {
	node := testbed.Node(name, "c")
	node.Spec.Taints = []corev1.Taint{{Key: "special", Effect: corev1.TaintEffectNoSchedule}}
	h.Record(node, false)
}

// outrank has the gang other come, once the only room has been made for high.
func (h *history) outrank(priority int32) {
	h.run("full", Terms{}, 8, "n1")
	h.run("low", Terms{}, 8, "n0")
	h.claim("high", "n0", "low-0")
	h.remove("low-0")
	h.submit("other", Terms{Priority: priority}, 8, 1)
}

func (h *history) charge() {
	for name, spec := range h.specs {
		used := h.leaked
		for _, pod := range h.pods {
			if pod.Spec.NodeName != "" && !h.nodes[pod.Spec.NodeName].isDead && h.queues[GangOf(pod.Name)] == name {
				used += pod.Spec.Containers[0].Resources.Limits.Name(testbed.GPU, "").Value()
			}
		}
		h.Record(&v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: *spec, Status: v1alpha1.QueueStatus{Used: gpus(used)}}, false)
	}
}

func (h *history) unless(skip bool, step func()) {
	if !skip {
		step()
	}
}

func (h *history) add(name string, gpus int64, options ...testbed.PodOption) {
	h.made++
	h.pods[name] = testbed.Pod(name, append(options, testbed.GPUs(gpus))...)
	h.change(name, func(pod *corev1.Pod) { pod.UID = types.UID(fmt.Sprint(h.made)) })
}

func (h *history) change(name string, change func(*corev1.Pod)) {
	change(h.pods[name])
	h.Record(h.pods[name].DeepCopy(), false)
}

func (h *history) mark(pod *corev1.Pod, kind corev1.PodConditionType) {
	pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(h.now)})
}

func (h *history) bind(name, node string) {
	h.change(name, func(pod *corev1.Pod) {
		pod.Spec.NodeName = node
		h.mark(pod, corev1.PodScheduled)
	})
}

func (h *history) annotate(name, key string, fromNow time.Duration) {
	h.change(name, func(pod *corev1.Pod) {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, h.now.Add(fromNow).Format(time.RFC3339))
	})
}

func (h *history) evict(name, claimant string) {
	h.Evicting(h.pods[name].UID, name, claimant, h.kind)
	h.change(name, func(pod *corev1.Pod) {
		pod.DeletionTimestamp = new(metav1.NewTime(h.now))
		h.mark(pod, corev1.DisruptionTarget)
	})
}

func (h *history) remove(name string) {
	h.Record(h.pods[name], true)
	delete(h.pods, name)
}

func (h *history) replace(name string) {
	gpus := h.pods[name].Spec.Containers[0].Resources.Limits.Name(testbed.GPU, "").Value()
	h.remove(name)
	h.add(name, gpus)
}

func (h *history) submit(gang string, terms Terms, gpus int64, pods int) {
	if terms.Min = max(terms.Min, 1); terms.Queue == "" {
		terms.Queue = "open"
	}
	h.Declare(gang, terms)
	h.queues[gang] = terms.Queue
	for i := range pods {
		h.add(fmt.Sprint(gang, "-", i), gpus)
	}
}

func (h *history) run(gang string, terms Terms, gpus int64, nodes ...string) {
	h.submit(gang, terms, gpus, len(nodes))
	for i, node := range nodes {
		h.bind(fmt.Sprint(gang, "-", i), node)
	}
}

// claim submits an urgent gang of one, nominates it, and evicts for it.
func (h *history) claim(gang, node, victim string) {
	h.submit(gang, Terms{Priority: urgent}, 8, 1)
	h.change(gang+"-0", func(pod *corev1.Pod) { pod.Status.NominatedNodeName = node })
	h.evict(victim, gang)
}

// preempt is a claim that comes good.
func (h *history) preempt(gang, victim string) {
	node := h.pods[victim].Spec.NodeName
	h.claim(gang, node, victim)
	h.remove(victim)
	h.bind(gang+"-0", node)
}

func (h *history) intrude(node string) {
	h.add("foreign", 8, testbed.ForScheduler(corev1.DefaultSchedulerName))
	h.bind("foreign", node)
}

func (h *history) cordon(name string) {
	node := testbed.Node(name, "a")
	node.Spec.Unschedulable = true
	h.Record(node, false)
}

func (h *history) witness() {
	node := testbed.Node("n1", "b")
	node.Labels[EpochLabel] = "1"
	h.Record(node, false)
	h.add("witness", 0, func(pod *corev1.Pod) { pod.Spec.NodeSelector = map[string]string{EpochLabel: "1"} })
	h.bind("witness", "n1")
}

func (h *history) fail(name string) {
	node := testbed.Node(name, "")
	node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute}}
	h.Record(node, false)
}

// book opens a Window on a node.
func (h *history) book(node string, queues ...string) {
	h.Record(&v1alpha1.Window{
		Spec:   v1alpha1.WindowSpec{NodeSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelHostname: node}}, Queues: queues},
		Status: v1alpha1.WindowStatus{Phase: v1alpha1.WindowOpen},
	}, false)
}
