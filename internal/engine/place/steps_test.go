package place

import (
	"fmt"
	"testing"

	"berth.dev/berth/internal/model"
)

// segments is a gang of so many subgroups of four pods, each for one rack.
func (w *world) segments(count, needed int) *model.Gang {
	root := model.GroupSpec{Min: needed}
	for i := range count {
		root.Children = append(root.Children, &model.GroupSpec{Name: fmt.Sprint(i), Min: 4, Required: rack})
	}
	return w.gang("g", root, each(4*count, func(i int) pod { return pod{gpus: 1, subgroup: fmt.Sprint(i / 4)} })...)
}

// fragment leaves no two nodes alike.
func (w *world) fragment() *world {
	for i, n := range w.Nodes() {
		w.pod(fmt.Sprint("other-", i), "", pod{gpus: int64(i % 3), megabytes: int64(1 + i), on: n.Name})
	}
	return w
}

func whole(pods int) model.GroupSpec { return model.GroupSpec{Min: pods} }

// workloads each place work in proportion to the nodes, and no step may take more than the placer asks for.
var workloads = map[string]func(w *world, nodes int){
	"a shape for each gang, and a reason for those that find no room": func(w *world, nodes int) {
		for i := range nodes * 5 / 2 {
			g := w.gang(fmt.Sprint("g", i), whole(4), times(4, pod{gpus: 1, megabytes: int64(1000 + i)})...)
			if _, outcome := w.step(g); (outcome == Placed) != (i < 2*nodes) || (outcome != Placed && w.placer.Explain(g).Wanted.Value != 4*model.Whole) {
				w.t.Fatalf("gang %d has the outcome %d", i, outcome)
			}
		}
	},
	"gangs whose pods avoid each other": func(w *world, nodes int) {
		for i := range nodes / 2 {
			w.start(w.gang(fmt.Sprint("g", i), whole(8), times(8, pod{gpus: 1, app: fmt.Sprint(i), avoids: host})...))
		}
	},
	"a spread over nodes and racks": func(w *world, nodes int) {
		w.fragment().start(w.gang("g", whole(2*nodes), times(2*nodes, pod{app: "g", spreads: []string{host, rack}})...))
	},
	"a spread over nodes and zones, pod by pod": func(w *world, nodes int) {
		w.fragment().start(w.gang("g", whole(1), times(nodes/2, pod{app: "g", spreads: []string{host, zone}})...))
	},
	"segments that are all needed": func(w *world, nodes int) { w.start(w.segments(nodes, nodes)) },
	"segments one by one":          func(w *world, nodes int) { w.start(w.segments(nodes, 1)) },
	"pods that all differ": func(w *world, nodes int) {
		w.start(w.gang("g", whole(2*nodes), each(2*nodes, func(i int) pod { return pod{megabytes: int64(100 + i)} })...))
	},
	"pods that all differ, one by one": func(w *world, nodes int) {
		w.start(w.gang("g", whole(1), each(2*nodes, func(i int) pod { return pod{megabytes: int64(100 + i)} })...))
	},
	"pods that each seek the next": func(w *world, nodes int) {
		pods := each(nodes/2, func(i int) pod { return pod{app: fmt.Sprint(i), peers: fmt.Sprint(i + 1), seeks: rack} })
		w.start(w.gang("g", whole(len(pods)+1), append(pods, pod{app: fmt.Sprint(len(pods))})...))
	},
	"a gang that prefers one rack and needs many": func(w *world, nodes int) {
		w.start(w.gang("g", model.GroupSpec{Min: 4 * nodes, Preferred: rack}, times(4*nodes, pod{gpus: 1})...))
	},
	"a gang that grows within one zone": func(w *world, nodes int) {
		w.start(w.gang("g", model.GroupSpec{Min: 1, Required: zone}, times(2*nodes, pod{gpus: 1})...))
	},
	"a new node for each gang": func(w *world, nodes int) {
		for i := range nodes / 2 {
			w.node(fmt.Sprint("new", i), 8, labels{rack: fmt.Sprint("new", i/20)})
			w.start(w.gang(fmt.Sprint("g", i), model.GroupSpec{Min: 2, Required: rack}, times(2, pod{gpus: 4})...))
		}
	},
	"gangs of pods that differ a little, with one too many for a rack": func(w *world, nodes int) {
		for i := range nodes / 10 {
			pods := each(21+i%2, func(j int) pod { return pod{milliCPUs: int64(49_000 + 22*i + j)} })
			if _, outcome := w.step(w.gang(fmt.Sprint("g", i), model.GroupSpec{Min: 21, Required: rack}, pods...)); outcome != NoRoom {
				w.t.Fatalf("gang %d has the outcome %d", i, outcome)
			}
		}
	},
}

func TestStepsFollowWork(t *testing.T) {
	for name, work := range workloads {
		t.Run(name, func(t *testing.T) {
			stepsOn := func(nodes int) int {
				w := withRacks(t, nodes)
				work(w, nodes)
				return w.budget.Spent()
			}
			small, large := stepsOn(240), stepsOn(2400)
			if large > 12*small {
				t.Errorf("%d steps grew to %d with ten times the nodes and the work", small, large)
			}
		})
	}
}

func TestMoreNodesNeverFailAnEasyGang(t *testing.T) {
	w := withRacks(t, 20_000).fragment()
	pods := append(times(16, pod{gpus: 4, app: "g", avoids: host}), pod{milliCPUs: 1000}, pod{gpus: 8})
	w.start(w.gang("g", model.GroupSpec{Min: len(pods), Required: rack}, pods...))
}

func TestPodsThatAreEachBoundToANodeCostLittleForTheOthers(t *testing.T) {
	w := withRacks(t, 5_000)
	w.start(w.gang("g", whole(16), each(16, func(i int) pod { return pod{gpus: 1, selects: labels{host: fmt.Sprint("n", i)}} })...))
}

func TestAQuestionCostsLessThanAPlan(t *testing.T) {
	for name, gangIn := range map[string]func(*world) *model.Gang{
		"segments": func(w *world) *model.Gang { return w.segments(200, 200) },
		"pods that differ": func(w *world) *model.Gang {
			return w.gang("g", model.GroupSpec{Min: 200, Preferred: rack}, each(200, func(i int) pod { return pod{gpus: 4, megabytes: int64(100 + i)} })...)
		},
	} {
		w := withRacks(t, 200)
		step := Step{Group: gangIn(w).Root}
		w.budget.Allow(1 << 30)
		w.placer.Fits(step, nil)
		w.Try(WaitingShapes(step.Group.Gang)[0], w.Nodes()[0], 1)
		before := w.budget.Spent()
		if outcome := w.placer.Fits(step, nil); outcome != Placed || w.budget.Spent()-before > 200 {
			t.Errorf("%s: asked again after one change, it takes %d steps to say %d", name, w.budget.Spent()-before, outcome)
		}
	}
}

// Each of these pods needs a node of its own, which no count shows.
func hardPods(count int, subgroup string) []pod {
	return each(count, func(i int) pod {
		return pod{gpus: int64(3 + i%2*3), milliCPUs: int64(70_000 - i%2*40_000 + i), subgroup: subgroup}
	})
}

func TestASearchStopsWhenItsStepsRunOut(t *testing.T) {
	for _, allowed := range []int{0, 1_000, 100_000} {
		for _, root := range []model.GroupSpec{{Min: 41}, {Min: 21, Required: rack}, {Min: 41, Preferred: rack}} {
			w := withRacks(t, 40)
			g := w.gang("g", root, hardPods(root.Min, "")...)
			w.budget.Allow(allowed)
			if outcome := w.placer.Next(g, []Allowance{{Resource: model.CPU, Left: 1 << 40}}).Outcome; outcome != OutOfSteps || w.budget.Left() < -2_000 {
				t.Errorf("%+v with %d steps: the outcome is %d, and %d are left", root, allowed, outcome, w.budget.Left())
			}
		}
	}
}

func TestAHardSubgroupHoldsUpNoOtherStep(t *testing.T) {
	w := withRacks(t, 40)
	root := model.GroupSpec{Min: 1, Children: []*model.GroupSpec{{Name: "easy", Min: 1}, {Name: "hard", Min: 41}}}
	g := w.gang("g", root, append(times(100, pod{subgroup: "easy"}), hardPods(41, "hard")...)...)
	for i := range 100 {
		if _, outcome := w.step(g); outcome != Placed {
			t.Fatalf("pod %d has the outcome %d", i, outcome)
		}
	}
	if _, outcome := w.step(g); outcome != OutOfSteps || w.budget.Spent() > w.placer.StepsFor(g) {
		t.Fatalf("the hard subgroup has the outcome %d, after %d steps in all", outcome, w.budget.Spent())
	}
	before := w.budget.Spent()
	w.budget.Allow(2 * w.placer.StepsFor(g))
	if w.placer.Next(g, nil); w.budget.Spent() < before+w.placer.StepsFor(g)/4 {
		t.Error("with twice the steps, it was not searched again")
	}
}
