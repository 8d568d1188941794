package engine_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/runtime"
	"pgregory.net/rapid"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/status"
)

// TestMain makes random runs repeatable. To explore, add -rapid.seed=0 -rapid.checks=100000.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		runtime.Must(flag.Set(name, value))
	}
	os.Exit(m.Run())
}

// TestRandomRuns tells random stories and audits every pass. A failure prints its story, ready for testdata.
func TestRandomRuns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := &randomRun{story: newStory(t), paused: map[types.UID]bool{}}
		r.place = "the last pass"
		defer func() { t.Log("\n" + r.transcript.String()) }()
		// The twin knows room, not queues: it expects every gang that fits to start, unless evictions hold some.
		r.world.config.Reservations.Policy = config.None
		r.world.restart()
		introduceGPUs(r.world.engine)
		r.habits = rapid.Custom(drawHabits).Draw(t, "habits")
		for range rapid.IntRange(1, len(nodeNames)).Draw(t, "nodes") {
			r.addNode(t)
		}
		if rapid.Bool().Draw(t, "window") { // it has no nodes, but every gang is given its access
			r.do("window later {in: 1000h, for: 1h, rack: none}")
		}
		t.Repeat(r.events())
		r.do("land")
		r.rest(t)
	})
}

// A randomRun is a story that is made up as it goes.
type randomRun struct {
	*story
	habits habits
	// paused holds the pods that were refused, until enough time has passed for any retry.
	paused map[types.UID]bool
}

// audit runs a pass, and holds it against the twin and against a new engine that reads the same objects in another order.
// While room is held or being made, which neither can know of, it checks only what is bound, and returns nil.
func (r *randomRun) audit(t *rapid.T) (rebuilt *engine.Engine) {
	objects := r.snapshot(r.inFlight)
	rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "order"), 0)).Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
	rebuilt = engine.New(r.world.config)
	show(rebuilt, objects...)
	introduceGPUs(rebuilt)

	earlier, evicted, wasHeld := len(r.inFlight), len(r.evicted), r.world.engine.IsMakingRoom()
	r.do("decide")
	bindings := r.inFlight[earlier:]
	twin := newTwin(r.snapshot(r.inFlight[:earlier])) // with the successes that this pass has published
	r.check(twin.apply(bindings))
	again := rebuilt.Schedule(r.world.now)
	if wasHeld || r.world.engine.IsMakingRoom() || rebuilt.IsMakingRoom() || len(again.Evictions) > 0 || len(r.evicted) > evicted {
		return nil
	}
	r.check(twin.missed())
	r.requireSame("decisions", spell(again.Bindings), spell(bindings))
	r.requireSame("models", dumpModel(rebuilt), dumpModel(r.world.engine))
	r.world.publish(r.world.engine.Schedule(r.world.now).Gangs)
	r.requirePublished()
	return rebuilt
}

// requirePublished makes sure that the pass has named each gang whose status changed. New words for the same reason
// come in rounds, so those may wait for a deadline.
func (r *randomRun) requirePublished() {
	_, mayReword := r.world.engine.Deadline()
	for _, key := range r.world.engine.Gangs() {
		state, _ := r.world.engine.Gang(key)
		if gang, want := r.world.gang(key.Key), status.OfGang(state); gang != nil && !key.Lone && state.Spec != nil {
			if mayReword {
				want.Message, want.Outlook = gang.Status.Message, gang.Status.Outlook
			}
			r.require(equality.Semantic.DeepEqual(gang.Status, want), "the pass did not name %s, whose status changed:\n%s", key, cmp.Diff(gang.Status, want))
		}
	}
}

// introduceGPUs evens out the one thing that a model remembers: a resource's name outlives the nodes that offered it.
func introduceGPUs(e *engine.Engine) {
	passing := &model.NodeSpec{Name: "passing", Allocatable: model.Amounts{model.Count(gpu, 1)}}
	e.Set(passing)
	e.Remove(passing)
}

// rest lets every pause, eviction and hold end, and every reason catch up.
func (r *randomRun) rest(t *rapid.T) {
	var rebuilt *engine.Engine
	for round, quiet := 0, 0; quiet < 3; round++ {
		r.require(round < 30, "evictions or holds do not end")
		if quiet++; r.world.engine.IsMakingRoom() {
			r.do("land")
			r.endTerminating()
		}
		if rebuilt = r.audit(t); rebuilt == nil {
			quiet = 0
		}
		r.do("skip 1h")
		clear(r.paused)
	}
	r.requireSame("reasons", dumpReasons(rebuilt), dumpReasons(r.world.engine))
}

// snapshot returns the objects as the engine should see them: bindings in flight have landed, and paused pods are gated.
func (r *randomRun) snapshot(inFlight []engine.Binding) []object {
	objects := r.world.all()
	for i, o := range objects {
		if pod, is := o.(*corev1.Pod); is && pod.Spec.NodeName == "" {
			pod = pod.DeepCopy()
			if at := slices.IndexFunc(inFlight, func(b engine.Binding) bool { return b.UID == pod.UID }); at >= 0 {
				pod.Spec.NodeName = inFlight[at].Node
			} else if r.paused[pod.UID] {
				pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "paused"}}
			}
			objects[i] = pod
		}
	}
	return objects
}

func (r *randomRun) requireSame(what string, rebuilt, running []string) {
	if !slices.Equal(rebuilt, running) {
		r.require(false, "the %s differ (-rebuilt +running):\n%s", what, cmp.Diff(rebuilt, running))
	}
}

func spell(bindings []engine.Binding) (lines []string) {
	for _, b := range bindings {
		lines = append(lines, b.Pod.String()+" on "+b.Node)
	}
	return lines
}

func dumpReasons(e *engine.Engine) (lines []string) {
	for _, key := range e.Gangs() {
		gang, _ := e.Gang(key)
		lines = append(lines, fmt.Sprint(key, " ", inWords(gang.Reason)))
		for _, pod := range gang.Pending {
			lines = append(lines, fmt.Sprint(pod, " ", inWords(e.PodReason(pod))))
		}
	}
	return lines
}

// dumpModel spells out all that decisions depend on, without the ids that depend on the order of events.
func dumpModel(e *engine.Engine) (lines []string) {
	c := e.Cluster()
	add := func(facts ...any) { lines = append(lines, strings.TrimSpace(fmt.Sprintln(facts...))) }
	pods, queues := map[*model.Pod]bool{}, map[*model.Queue]bool{}
	for _, n := range c.Nodes() {
		add("node", n.Name, c.Resources.Amounts(n.Allocatable), c.Resources.Amounts(n.Free), c.Resources.Amounts(n.Ceiling), len(n.Pods))
		for _, p := range n.Pods {
			pods[p] = true
		}
	}
	for g := range c.Gangs() {
		add("gang", g.Key, g.Key.Lone, g.IsRunning(), g.Priority, g.Problem, c.Resources.Amounts(g.Used), g.Runs())
		for rank, p := range g.Pods {
			add("member", g.Key, rank, p.Key)
			pods[p] = p.Shape != nil
		}
		if g.Root != nil {
			add("created", g.Key, g.Created)
			for group := range g.Root.All() {
				add("group", g.Key, group.Spec.Name, group.Placed, group.Succeeded, group.Waiting, group.Lacks, group.CanForm, len(group.Batches))
			}
		}
		queues[g.Queue] = g.Queue != nil
	}
	maps.DeleteFunc(pods, func(_ *model.Pod, hasShape bool) bool { return !hasShape })
	for p := range pods {
		add("pod", p.Key, len(p.Shape.Seeks), len(p.Shape.Avoids), len(p.Shape.SelectedBy))
		for _, n := range c.Nodes() {
			if p.Node == n || p.IsPending() {
				add("pod", p.Key, n.Name, p.Node == n)
			}
			if p.IsPending() {
				add("slots", p.Key, n.Name, c.Slots(p.Shape, n), c.Obstacle(p.Shape, n))
			}
		}
	}
	for q, exists := range queues {
		if exists {
			status, _ := e.Queue(q.Spec.Name)
			add("queue", q.Spec.Name, status.RunningGangs, status.Used, status.Waiting, status.Share, c.Resources.Amounts(c.Capacity()))
		}
	}
	slices.Sort(lines)
	return lines
}
