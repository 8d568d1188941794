package evict

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/steps"
	"berth.dev/berth/internal/model"
)

const gpu, rack = "nvidia.com/gpu", "rack"

var noon = time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)

// A world is a planner and its cluster, whose nodes have eight GPUs and stand twenty to a rack.
type world struct {
	*Planner
	t       *testing.T
	now     time.Time
	gangs   int
	charges map[*model.Gang]*share.Charge
}

func newWorld(t *testing.T, nodes int) *world {
	t.Helper()
	cluster, budget := model.New(), &steps.Budget{}
	tree := share.New(cluster)
	for i := range nodes {
		cluster.Set(&model.NodeSpec{Name: nodeName(i), Labels: map[string]string{rack: fmt.Sprint("r", i/20)}, Allocatable: gpus(8)})
	}
	planner := New(cluster, place.New(cluster.Present(), budget), tree, protect.New(cluster, tree, nil), budget)
	w := &world{Planner: planner, t: t, now: noon, charges: map[*model.Gang]*share.Charge{}}
	w.queue("own", 0)
	return w
}

func nodeName(i int) string { return fmt.Sprint("n", i) }

func gpus(count int) model.Amounts { return model.Amounts{model.Count(gpu, int64(count))} }

func (w *world) queue(name string, deserved int) {
	w.cluster.Set(&model.QueueSpec{Name: name, Weight: 1, Deserved: gpus(deserved)})
}

// A job is a gang of equal pods. It runs on some nodes, or else waits with a higher priority than those that do.
type job struct {
	queue      string
	pods, gpus int
	on         []int
	// surplus is how many of its pods it can do without. If segment is set, each so many need one rack.
	surplus, segment int
	inOneRack        bool
	age, cooldown    time.Duration
	filter           model.NodeFilter
}

func (w *world) add(j job) *model.Gang {
	w.gangs++
	key, pods := model.GangKey{Key: model.Key{Name: fmt.Sprint("g", w.gangs)}}, max(j.pods, len(j.on))
	spec := &model.GangSpec{Key: key, Queue: j.queue, Root: &model.GroupSpec{Min: pods - j.surplus}}
	if spec.Queue == "" {
		spec.Queue = "own"
	}
	if j.inOneRack {
		spec.Root.Required = rack
	}
	for i := 0; j.segment > 0 && i < pods/j.segment; i++ {
		spec.Root.Min, spec.Root.Children = i+1, append(spec.Root.Children, &model.GroupSpec{Name: fmt.Sprint(i), Min: j.segment, Required: rack})
	}
	w.cluster.Set(spec)
	for i := range pods {
		p := &model.PodSpec{
			Key: model.Key{Name: fmt.Sprint(key.Name, "-", i)}, Needs: &model.Needs{Key: fmt.Sprint(j.gpus, j.filter), Amounts: gpus(j.gpus), Filter: j.filter}, Priority: 9,
			Membership: model.Membership{GangKey: key}, OwnCooldown: model.Span{Length: j.cooldown, IsSet: true},
		}
		if j.on != nil {
			p.NodeName, p.Priority, p.Scheduled = nodeName(j.on[i]), 0, w.now.Add(-j.age)
		} else if j.segment > 0 {
			p.SubGroup = fmt.Sprint(i / j.segment)
		}
		w.cluster.Set(p)
	}
	return w.cluster.Gang(key)
}

// scatter fills the nodes with jobs of some sizes, of all ages, and with pods wherever there is room.
func (w *world) scatter(seed uint64, kinds ...job) {
	w.settle()
	random := rand.New(rand.NewPCG(seed, 0))
	free := slices.Repeat([]int{8}, len(w.cluster.Nodes()))
	for left := 8 * len(free); left > 0; {
		j := kinds[random.IntN(len(kinds))]
		for range j.pods {
			from := random.IntN(len(free))
			for i := range free {
				if n := (from + i) % len(free); free[n] >= j.gpus {
					free[n], left, j.on = free[n]-j.gpus, left-j.gpus, append(j.on, n)
					break
				}
			}
		}
		if j.age += time.Duration(random.IntN(36_000)) * time.Second; j.on != nil {
			j.pods, j.surplus = 0, min(j.surplus, len(j.on)-1)
			w.add(j)
		}
	}
}

// settle books the gangs that have changed, as the engine would.
func (w *world) settle() {
	changes := w.cluster.Settle()
	if changes.Queues {
		w.tree.Rebuild()
	}
	for _, g := range changes.Gangs {
		charge := &share.Charge{Gang: g, Queue: w.tree.Of(g.Queue), Priority: g.Priority, Account: share.Account{Used: slices.Clone(g.Used), Demand: g.Requested()}}
		if protect.HasSurplus(g) {
			charge.Elastic = charge.Used
		}
		if w.charges[g] == nil {
			w.charges[g] = &share.Charge{}
		}
		w.tree.Replace(w.charges[g], charge)
		w.charges[g] = charge
	}
	w.tree.Refresh()
}

func (w *world) claim(g *model.Gang) *Claim {
	w.settle()
	w.cluster.LiftLeaving(true)
	q, need := w.tree.Of(g.Queue), place.LeastStep(g)
	work := &share.Work{Queue: q, Priority: g.Priority, Need: need, Leads: q.AppendLeads(nil, g.Used, need)}
	return &Claim{Claimant: NewClaimant(g, work, false, false), Step: place.Step{Group: g.Root}, Since: w.now, Now: w.now}
}

// plan allows what the planner asks for, and returns the steps that it took.
func (w *world) plan(c *Claim) (result Result, spent int) { return w.planWithin(w.StepsFor(c.Step), c) }

func (w *world) planWithin(allowed int, c *Claim) (result Result, spent int) {
	w.steps.Allow(allowed)
	before := w.steps.Spent()
	if result = w.Fit(c); result.Plan == nil { // as if it could not wait
		result = w.cheapest(c)
	}
	return result, w.steps.Spent() - before
}

// carryOut ends a plan's victims and starts its claimant, which must then have room.
func (w *world) carryOut(result Result) {
	w.t.Helper()
	if result.Plan == nil {
		w.t.Fatalf("there is no plan: %+v", result)
	}
	for _, victim := range result.Victims {
		for _, p := range victim.Pods {
			w.cluster.Remove(p.PodSpec)
		}
	}
	for _, pods := range result.Plan {
		for range pods.Count {
			if w.cluster.Slots(pods.Batch.Shape, pods.Node) == 0 {
				w.t.Fatalf("%s has no room for the claimant", pods.Node.Name)
			}
			w.cluster.Assume(pods.Batch, pods.Node, w.now)
		}
	}
	w.settle()
}

// lost returns the GPU-seconds that a plan's victims have run.
func (w *world) lost(result Result) (seconds float64) {
	for _, victim := range result.Victims {
		for _, p := range victim.Pods {
			seconds += p.Shape.Accelerators * p.Unsaved(w.now).Seconds()
		}
	}
	return seconds
}

func victimsOf(result Result) (names []string) {
	for _, victim := range result.Victims {
		names = append(names, victim.Gang.Key.Name)
	}
	return names
}
