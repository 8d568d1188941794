package place

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

func oneOf[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

func randomPod(r *rand.Rand) pod {
	level := func() string { return oneOf(r, "", "", "", "", "", "", host, rack, zone) }
	p := pod{
		gpus: oneOf[int64](r, 0, 1, 3, 4, 8), milliCPUs: oneOf[int64](r, 0, 20_000, 30_000), app: oneOf(r, "a", "b", "c"), peers: oneOf(r, "", "a"),
		seeks: oneOf(r, "", level()), avoids: oneOf(r, "", level()), shuns: level(), port: oneOf[int32](r, 0, 0, 80),
		selects: oneOf(r, nil, nil, labels{zone: "z0"}, labels{"kind": "k1"}),
	}
	p.spreads = oneOf(r, nil, nil, nil, nil, []string{host}, []string{rack}, []string{zone, host}, []string{zone, rack})
	return p
}

// TestCountsFollowEveryChange holds what one placer has kept against a look at every node, and against a placer that
// has seen the same cluster come about in another order.
func TestCountsFollowEveryChange(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, w := rand.New(rand.NewPCG(seed, 0)), newWorld(t)
			nodes := oneOf(r, 6, 30, 2*fewNodes+8)
			perRack := oneOf(r, 1, 3, 10, nodes/2)
			setNode := func(i int) {
				has := labels{rack: fmt.Sprint("r", i/perRack), zone: fmt.Sprint("z", i/perRack%2), "kind": fmt.Sprint("k", i%2)}
				if r.IntN(nodes) < 2 {
					has[zone] = "z1"
					delete(has, oneOf(r, rack, zone, "kind"))
				}
				w.node(fmt.Sprint("n", i), oneOf[int64](r, 8, 8, 8, 8, 8, 4, 0), has)
			}
			for i := range nodes {
				setNode(i)
			}
			for i := range 6 {
				w.gang(fmt.Sprint("g", i), model.GroupSpec{Min: 1}, randomPod(r))
			}
			for range 12 {
				for range oneOf(r, 1, 1, 3, nodes) {
					const pods = 100 // with many more, the mix lags behind them, and so depends on the order
					switch i, p := r.IntN(nodes), randomPod(r); r.IntN(12) {
					case 0:
						setNode(i)
					case 1:
						w.remove(fmt.Sprint("n", i))
					case 2, 3, 4:
						w.remove(fmt.Sprint("p", i%pods))
					default:
						w.pod(fmt.Sprint("p", i%pods), "", pod{gpus: p.gpus, app: oneOf(r, p.app, "d", "d"), port: p.port, on: fmt.Sprint("n", r.IntN(nodes))})
					}
				}
				w.gang(fmt.Sprint("g", r.IntN(12)), model.GroupSpec{Min: 1}, randomPod(r))
				if kept, fresh := w.audit(), w.rebuilt().audit(); !slices.Equal(kept, fresh) {
					t.Fatalf("the best nodes are %v, and after other events %v", kept, fresh)
				}
			}
		})
	}
}

// audit checks each waiting shape's counts in several scopes, and returns the best nodes.
func (w *world) audit() (best []string) {
	t, s := w.t, &w.placer.search
	for _, g := range slices.SortedFunc(w.Gangs(), (*model.Gang).Compare) {
		shape := g.Root.Batches[0].Shape
		s.begin(Step{Group: g.Root})
		scopes := []*scope{s.everywhere()}
		for _, label := range []string{"kind", zone, rack} {
			if domains := w.Level(label).Domains; len(domains) > 0 {
				scopes = append(scopes, s.within(scopes[0], domains[0]), s.within(scopes[len(scopes)-1], domains[0]))
			}
		}
		for _, in := range scopes {
			got := s.count(shape, in)
			if checkCount(t, s, shape, got, in.nodes()); got.best != nil {
				best = append(best, got.best.Name)
			}
			checkRooms(t, s, shape, in, w.Level(rack))
			checkRejections(t, s, shape, in)
		}
	}
	return best
}

func checkCount(t *testing.T, s *search, shape *model.Shape, got count, nodes []*model.Node) {
	t.Helper()
	want := s.scan(shape, nodes)
	// A term between nodes bounds a domain's slots, which a count of each node's leaves out.
	if got.slots < want.slots || (got.slots > want.slots && (want.slots == 0 || s.widestLevel(shape) == nil)) {
		t.Fatalf("counted %d slots, where the nodes have %d", got.slots, want.slots)
	}
	if want.best != nil && (!slices.Contains(nodes, got.best) || s.cluster.Slots(shape, got.best) == 0 ||
		s.scoreOf(shape, got.best, s.strategy).fit != want.score.fit) {
		t.Fatalf("the best node is %s, which is not as good as %s", got.best.Name, want.best.Name)
	}
}

func checkRooms(t *testing.T, s *search, shape *model.Shape, in *scope, level *model.Level) {
	t.Helper()
	slots := map[*model.Domain]int{}
	for _, r := range s.rooms(shape, 1, in, level) {
		checkCount(t, s, shape, r.count, s.within(in, r.first.domain).nodes())
		for _, pt := range r.class.All() {
			slots[pt.domain] = r.slots
		}
	}
	for _, d := range level.Domains {
		if want := s.scan(shape, s.within(in, d).nodes()).slots; slots[d] < want || (want == 0 && slots[d] > 0) {
			t.Fatalf("counted %d slots in %s, which has %d", slots[d], d.Name, want)
		}
	}
}

func checkRejections(t *testing.T, s *search, shape *model.Shape, in *scope) {
	t.Helper()
	got, want := map[reason.Cause]int{}, map[reason.Cause]int{}
	for _, rejection := range s.rejections(shape, site{in: in}) {
		got[rejection.Cause] += rejection.Nodes
	}
	for _, n := range in.nodes() {
		want[s.cluster.Obstacle(shape, n).Cause]++
	}
	if delete(want, reason.None); !maps.Equal(got, want) {
		t.Fatalf("the nodes' obstacles are told as %v, and are %v", got, want)
	}
}

// TestSearchesAgainstBruteForce tries every node for every pod, with gangs whose pods differ a little or a lot.
func TestSearchesAgainstBruteForce(t *testing.T) {
	outcomes := map[Outcome]int{}
	for seed := range uint64(1500) {
		r, w := rand.New(rand.NewPCG(seed, 1)), newWorld(t)
		for i := range 2 + r.IntN(3) {
			w.node(fmt.Sprint("n", i), oneOf[int64](r, 4, 7, 8), labels{rack: fmt.Sprint("r", r.IntN(2)), productLabel: oneOf(r, "a", "b")})
		}
		topology := func() model.GroupSpec {
			return model.GroupSpec{Required: oneOf(r, "", "", rack, host), Preferred: oneOf(r, "", "", rack, host)}
		}
		root, like, avoids := topology(), pod{gpus: r.Int64N(6), milliCPUs: oneOf[int64](r, 1000, 31_999, 47_999), app: "g"}, oneOf(r, "", "", "", host, rack)
		var pods []pod
		addPods := func(leaf *model.GroupSpec, count int) {
			leaf.Min = max(count-r.IntN(2), 1)
			pods = append(pods, each(count, func(int) pod {
				p := like
				p.gpus, p.milliCPUs, p.subgroup = oneOf(r, p.gpus, p.gpus, p.gpus, r.Int64N(6)), p.milliCPUs+oneOf[int64](r, 0, 0, 1, 2), leaf.Name
				p.avoids, p.selects = oneOf(r, avoids, avoids, avoids, ""), oneOf(r, nil, nil, nil, nil, nil, labels{rack: "r0"})
				return p
			})...)
		}
		for i := range oneOf(r, 0, 2, 3) {
			child := topology()
			child.Name, root.Children, root.Min = fmt.Sprint("s", i), append(root.Children, &child), max(i+r.IntN(2), 1)
			addPods(&child, 1+r.IntN(2))
		}
		if pods == nil {
			addPods(&root, 2+r.IntN(4))
		}
		g := w.gang("g", root, pods...)
		allowances := []Allowance{{Resource: model.CPU, Left: oneOf[int64](r, 1<<40, 1<<40, 96_000)}}
		want := w.fitsSomehow(g, allowances[0].Left, nil)
		w.budget.Allow(1 << 30)
		plan, outcome := w.placer.Fit(Step{Group: g.Root}, allowances)
		if plan != nil && !w.isValid(g, plan, allowances[0].Left) {
			t.Fatalf("seed %d: the plan breaks a rule", seed)
		}
		if answer := w.placer.Fits(Step{Group: g.Root}, allowances); (outcome == Placed) != want || (answer == Placed) != want || (want && !w.placer.HasSlotsFor(g)) {
			t.Fatalf("seed %d: Fit says %d and Fits says %d, and whether it fits is %t", seed, outcome, answer, want)
		}
		outcomes[outcome]++
	}
	if min(outcomes[Placed], outcomes[NoRoom], outcomes[OverAllowance]) < 20 {
		t.Errorf("some outcome is hardly tested: %v", outcomes)
	}
}

// fitsSomehow gives the pod after those that have been seen each node in turn, and then none.
func (w *world) fitsSomehow(g *model.Gang, milliCPUs int64, nodes []*model.Node) bool {
	if len(nodes) == len(g.Pods) {
		placed := map[*model.Pod]*model.Node{}
		for i, n := range nodes {
			placed[g.Pods[i]] = n
		}
		return milliCPUs >= 0 && isFormed(g.Root, placed)
	}
	shape := g.Pods[len(nodes)].Shape
	return slices.ContainsFunc(w.Nodes(), func(n *model.Node) bool {
		defer w.Undo(w.Mark())
		if w.Slots(shape, n) == 0 {
			return false
		}
		w.Try(shape, n, 1)
		return w.fitsSomehow(g, milliCPUs-shape.Request.Of(model.CPU), append(nodes, n))
	}) || w.fitsSomehow(g, milliCPUs, append(nodes, nil))
}

func (w *world) isValid(g *model.Gang, plan Plan, milliCPUs int64) bool {
	defer w.Undo(w.Mark())
	placed, pods := map[*model.Pod]*model.Node{}, plan.Pods(0)
	for _, move := range plan {
		if w.Slots(move.Batch.Shape, move.Node) < move.Count {
			return false
		}
		w.Try(move.Batch.Shape, move.Node, move.Count)
		for range move.Count {
			placed[pods[0]], pods, milliCPUs = move.Node, pods[1:], milliCPUs-move.Batch.Shape.Request.Of(model.CPU)
		}
	}
	return milliCPUs >= 0 && isFormed(g.Root, placed)
}

func isFormed(g *model.Group, placed map[*model.Pod]*model.Node) bool {
	has, domains := 0, map[string]bool{}
	for p, n := range placed {
		if n != nil && g.Contains(p.Group) {
			domains[n.Spec.Labels[cmp.Or(g.Spec.Required, "none")]] = true
			if g.IsLeaf() {
				has++
			}
		}
	}
	for _, child := range g.Children {
		if isFormed(child, placed) {
			has++
		}
	}
	return has >= g.Spec.Min && len(domains) == 1
}
