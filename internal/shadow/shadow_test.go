package shadow

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

func TestBerthDecidesForItselfHoweverSoonPodsAreBound(t *testing.T) {
	s := newScene(2).start()
	for i, name := range []string{"a", "b"} { // the real scheduler spreads them, before berth has had a pass
		s.create(name, 4)
		s.change(name, on(fmt.Sprint("n", i)))
	}
	s.wait(time.Minute)
	s.create("large", 8)
	s.wait(time.Hour)

	s.expect(t, Comparison{Gangs: 3, Sooner: 1, Same: 2, Berth: Side{Started: 3}, Actual: Side{Started: 2, Waiting: 1, WaitSecondsMax: 3600}},
		`msg="would bind" pod=ns/b node=n0`, `msg="would start" gang=ns/large`)
}

func TestAGangThatIsPartlyBoundHasNotStarted(t *testing.T) {
	s := newScene(2).start()
	for i := range 3 {
		s.create(fmt.Sprint("train-", i), 8, inGang("train", 3))
	}
	s.change("train-0", on("n0"))
	s.change("train-1", on("n1"))
	s.wait(time.Minute)

	s.expect(t, Comparison{Gangs: 1, Same: 1, Berth: Side{Waiting: 1, WaitSecondsMax: 60}, Actual: Side{Waiting: 1, InPart: 1, WaitSecondsMax: 60}},
		`msg="would wait" gang=ns/train`)
}

func TestAPodThatBerthStartsLateRunsAsLongAsItReallyDid(t *testing.T) {
	limited := translator.Translate(&v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: "default"}, Spec: v1alpha1.QueueSpec{Limit: gpus(8)}})
	s := newScene(2, limited).start()
	s.set(&v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: "default"}}) // the cluster's own has no limit
	for i, name := range []string{"a", "b"} {
		s.create(name, 8)
		s.change(name, on(fmt.Sprint("n", i)))
	}
	s.wait(10 * time.Minute)
	if held := s.summary().HeldBack; held[reason.CodeQueueLimit] != 1 {
		t.Errorf("the limit should hold one gang back, but got %v", held)
	}
	s.change("a", succeeded)
	s.wait(20 * time.Minute)
	s.change("b", succeeded)
	s.delete("b")
	s.create("c", 8)
	s.change("c", on("n0"))
	s.wait(time.Hour)

	s.expect(t, Comparison{Gangs: 3, Same: 1, Later: 2, Berth: Side{Started: 3, WaitSecondsMax: 600}, Actual: Side{Started: 3}},
		`gang=ns/c queue=default berthStarted=true berthWaitSeconds=600 actualStarted=true actualWaitSeconds=0`)
}

func TestAGangThatEndsBeforeBerthStartsItCountsAgainstBerth(t *testing.T) {
	s := newScene(2).start()
	s.create("alone", 8, inGang("pair", 2))
	s.change("alone", on("n0"))
	s.create("other", 8, inGang("pair", 2), func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{"no": "node"} })
	s.change("other", on("n1"))
	s.wait(time.Minute)
	s.change("alone", succeeded)
	s.change("other", succeeded)

	s.expect(t, Comparison{Gangs: 1, Later: 1, Berth: Side{NeverStarted: 1, WaitSecondsMax: 60}, Actual: Side{Started: 1}})
}

func TestEachSideIsChargedForItsOwnVictims(t *testing.T) {
	s := newScene(2)
	s.create("large", 8, on("n0"))
	s.create("small", 2, on("n1"))
	s.start().wait(time.Hour)

	s.create("urgent", 8, priority(10))
	s.change("large", preempted)
	s.wait(time.Minute)
	s.delete("large")
	s.change("urgent", on("n0"))

	// berth's victim takes its 30 seconds, and runs again once there is room.
	s.expect(t, Comparison{
		Gangs: 1, Sooner: 1, SparedGPUs: 8,
		Berth:  Side{Started: 1, WaitSecondsMax: 30, EvictedPods: 1, EvictedGPUs: 2, LostGPUHours: 2},
		Actual: Side{Started: 1, WaitSecondsMax: 60, EvictedPods: 1, EvictedGPUs: 8, LostGPUHours: 8},
	}, `msg="would evict" pod=ns/small node=n1 gpus=2`, `msg="would bind" pod=ns/small node=n0`)
}

func TestAVictimThatHasReallyEndedMakesRoomAtOnce(t *testing.T) {
	s := newScene(1).start()
	for _, name := range []string{"a", "b"} { // berth has room for only one at a time
		s.create(name, 8)
		s.change(name, on("n0"))
	}
	s.wait(time.Hour)
	s.change("a", succeeded)
	s.wait(time.Minute)
	s.change("b", succeeded)
	s.delete("b")
	s.create("urgent", 8, priority(10))
	s.wait(0)

	if got := s.shadow.Summary(s.now).Berth; got.Started != 3 || got.EvictedPods != 1 {
		t.Errorf("got %+v\n%s", got, &s.log)
	}
}

func TestPodsLeaveANodeThatIsRemoved(t *testing.T) {
	s := newScene(2).start()
	s.create("a", 8)
	s.change("a", on("n1"))
	s.wait(time.Minute)
	s.shadow.Remove(translator.Translate(node(0)), s.now)

	s.expect(t, Comparison{Gangs: 1, Same: 1, Berth: Side{Started: 1}, Actual: Side{Started: 1}}, "pod=ns/a node=n0", "pod=ns/a node=n1")
}

func TestBerthChoosesItsOwnDevices(t *testing.T) {
	s := newScene(2)
	s.set(&resourcev1.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: "nic"}})
	for _, name := range []string{"n0", "n1"} {
		s.set(&resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: resourcev1.ResourceSliceSpec{
			Driver: "nic", NodeName: &name, Pool: resourcev1.ResourcePool{Name: name, ResourceSliceCount: 1}, Devices: []resourcev1.Device{{Name: "only"}},
		}})
	}
	claim := func(pod, node string) {
		c := &resourcev1.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: pod}}
		c.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Name: "nic", Exactly: &resourcev1.ExactDeviceRequest{
			DeviceClassName: "nic", AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: 1,
		}}}
		if node != "" {
			c.Status.ReservedFor = []resourcev1.ResourceClaimConsumerReference{{Resource: "pods", Name: pod, UID: s.pods[pod].UID}}
			c.Status.Allocation = &resourcev1.AllocationResult{Devices: resourcev1.DeviceAllocationResult{
				Results: []resourcev1.DeviceRequestAllocationResult{{Request: "nic", Driver: "nic", Pool: node, Device: "only"}},
			}}
		}
		s.set(c)
	}
	withClaim := func(p *corev1.Pod) {
		p.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "nic", ResourceClaimName: &p.Name}}
	}
	s.start()
	claim("a", "")
	s.create("a", 0, withClaim)
	claim("a", "n1")
	s.change("a", on("n1"))
	s.wait(time.Minute)
	claim("b", "")
	s.create("b", 0, withClaim)
	claim("b", "n0")
	s.change("b", on("n0"))

	s.expect(t, Comparison{Gangs: 2, Same: 2, Berth: Side{Started: 2}, Actual: Side{Started: 2}}, "pod=ns/a node=n0", "pod=ns/b node=n1")
}

func TestPercentilesAreWithinTwoPercent(t *testing.T) {
	var h histogram
	for i := range 1000 {
		h.add(time.Duration(i+1) * time.Minute)
	}
	for percent, want := range map[int]float64{50: 500 * 60, 99: 990 * 60, 100: 1000 * 60} {
		if got := h.percentile(percent); got < want || got > want*bucketGrowth {
			t.Errorf("percentile %d is %v, want %v", percent, got, want)
		}
	}
}

// Beside itself, berth must come out neither better nor worse.
func TestBerthIsAsGoodAsItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, scheduler := newScene(3).start(), engine.New(config.Default())
		scheduler.Set(&model.Namespace{Name: "ns"})
		for i := range 3 {
			scheduler.Set(translator.Translate(node(i)))
		}
		var running [][]string
		for i := range 30 {
			if len(running) > 0 && rapid.Bool().Draw(t, "ends") {
				for _, name := range running[0] {
					s.change(name, succeeded)
					scheduler.Set(translator.Translate(s.pods[name]))
				}
				running = running[1:]
			} else {
				size, each := rapid.IntRange(1, 3).Draw(t, "pods"), rapid.Int64Range(1, 8).Draw(t, "GPUs")
				for j := range size {
					name := fmt.Sprint("g", i, "-", j)
					s.create(name, each, inGang(fmt.Sprint("g", i), size))
					scheduler.Set(translator.Translate(s.pods[name]))
				}
			}
			bound := map[string][]string{}
			for _, b := range scheduler.Schedule(s.now).Bindings {
				s.change(b.Pod.Name, on(b.Node))
				bound[b.Gang.Name] = append(bound[b.Gang.Name], b.Pod.Name)
			}
			for _, gang := range slices.Sorted(maps.Keys(bound)) {
				running = append(running, bound[gang])
			}
			s.wait(1500 * time.Millisecond) // all within a minute, so that no timer falls between the events
		}
		if got := s.summary(); got.Gangs == 0 || got.Same != got.Gangs || got.Berth.Started != got.Actual.Started {
			t.Fatalf("got %+v\n%s", got.Comparison, &s.log)
		}
	})
}

// Whatever the cluster's scheduler does, the twin's nodes are never overfull, and nothing outlasts the pods.
func TestNothingIsLeftOfPodsThatAreGone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newScene(2).start()
		for range 60 {
			number := rapid.IntRange(0, 7).Draw(t, "pod")
			name := fmt.Sprint("p", number)
			switch pod, act := s.pods[name], rapid.IntRange(0, 3).Draw(t, "act"); {
			case pod == nil || act == 0:
				options := []option{priority(int32(number / 2))}
				if number < 4 {
					options = append(options, inGang(fmt.Sprint("g", number/2), 2))
				}
				s.create(name, rapid.Int64Range(1, 8).Draw(t, "GPUs"), options...)
			case pod.Spec.NodeName == "" && act < 3:
				s.change(name, on("n0"))
			case act == 1:
				s.change(name, succeeded)
			case act == 2:
				s.change(name, preempted)
			default:
				s.delete(name)
			}
			s.wait(time.Duration(rapid.IntRange(0, 100).Draw(t, "seconds")) * time.Second)
			used := map[string]int64{}
			for key, p := range s.shadow.pods {
				if used[p.node] += s.shadow.engine.Accelerators(key); p.node != "" && used[p.node] > 8 {
					t.Fatalf("%s is overfull\n%s", p.node, &s.log)
				}
			}
		}
		for name := range s.pods {
			s.delete(name)
		}
		s.wait(2 * time.Hour)
		if sh := s.shadow; len(sh.pods)+len(sh.gangs)+len(sh.changed)+sh.due.Len()+len(sh.engine.Gangs()) > 0 {
			t.Fatalf("left: pods %v, gangs %v, and in the engine %v", sh.pods, sh.gangs, sh.engine.Gangs())
		}
	})
}
