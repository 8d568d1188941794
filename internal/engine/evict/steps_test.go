package evict

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

var (
	scattered = job{pods: 4, gpus: 2}
	mixed     = []job{{pods: 1, gpus: 1}, {pods: 4, gpus: 1}, {pods: 2, gpus: 2}, {pods: 8, gpus: 2, surplus: 2}, {pods: 4, gpus: 4}, {pods: 2, gpus: 8}}
)

func TestAPlanCostsTheSameInALargerCluster(t *testing.T) {
	for name, test := range map[string]struct {
		claimant job
		reclaims bool
		most     int
	}{
		"small pods":  {job{pods: 2, gpus: 2}, false, 3_000},
		"whole nodes": {job{pods: 2, gpus: 8}, false, 12_000},
		"in one rack": {job{pods: 4, gpus: 8, inOneRack: true}, false, 60_000},
		"reclaim":     {job{pods: 2, gpus: 2}, true, 3_000},
	} {
		t.Run(name, func(t *testing.T) {
			stepsEach := func(nodes int) int {
				w, running, claimants := newWorld(t, nodes), scattered, []*model.Gang{}
				if test.reclaims {
					running.queue = "borrower"
					w.queue("borrower", 0)
					w.queue("own", 8*nodes)
				}
				w.scatter(1, running)
				for range 12 { // the last keeps the borrower above its share
					claimants = append(claimants, w.add(test.claimant))
				}
				total := 0
				for i, g := range claimants[:11] {
					result, spent := w.plan(w.claim(g))
					if w.carryOut(result); i > 0 { // the first builds the index
						total += spent
					}
				}
				return total / 10
			}
			small, large := stepsEach(600), stepsEach(6000)
			t.Logf("%d and %d steps", small, large)
			if large > 2*small || large > test.most { // the placer glances at each rack
				t.Errorf("a plan takes %d steps on 600 nodes and %d on 6,000; want less than double, and at most %d", small, large, test.most)
			}
		})
	}
}

// firstNodes admits so many, as a pool would.
type firstNodes int

func (f firstNodes) Key() string { return fmt.Sprint("first ", int(f)) }

func (f firstNodes) Rejects(n *model.NodeSpec) reason.Cause {
	if i, _ := strconv.Atoi(n.Name[1:]); i >= int(f) {
		return reason.Cordoned
	}
	return reason.None
}

func TestASearchPricesNoVictimOnNodesThatItCannotUse(t *testing.T) {
	const nodes, suited = 1000, 100
	w := newWorld(t, nodes)
	for n := range nodes {
		w.add(job{gpus: 8, on: []int{n}})
	}
	c := w.claim(w.add(job{pods: 1, gpus: 8, filter: firstNodes(suited)}))
	w.steps.Allow(w.StepsFor(c.Step))
	from := slices.Collect(c.sources)[0]
	s := w.newSelection(c, from)
	if result := s.search(c, from); result.Plan == nil || len(s.candidates) > suited {
		t.Errorf("it priced %d gangs, and got %+v; want a plan, and at most %d", len(s.candidates), result, suited)
	}
}

func TestAGangOfSegmentsCostsInProportion(t *testing.T) {
	stepsFor := func(nodes int) int {
		w := newWorld(t, nodes)
		w.scatter(1, scattered)
		result, spent := w.plan(w.claim(w.add(job{pods: 2 * nodes / 5, gpus: 8, segment: 2})))
		w.carryOut(result)
		return spent
	}
	if small, large := stepsFor(300), stepsFor(3000); large > 12*small {
		t.Errorf("ten times the size takes %d steps, against %d", large, small)
	}
}

func TestLikeClaimantsShareTheNewsThatThereIsNoPlan(t *testing.T) {
	for name, test := range map[string]struct {
		borrower job
		veto     string
	}{
		"no node can be emptied": {job{queue: "borrower", gpus: 4}, ""},
		"all are in a cooldown":  {job{queue: "borrower", gpus: 8, cooldown: time.Minute}, "a cooldown"},
	} {
		t.Run(name, func(t *testing.T) {
			const nodes = 2000
			w, claimants := newWorld(t, nodes), []*model.Gang{}
			w.queue("borrower", 0)
			w.queue("owner", 4*nodes)
			for n := range nodes {
				test.borrower.on = []int{n}
				if w.add(test.borrower); test.borrower.gpus < 8 {
					w.add(job{queue: "owner", gpus: 4, on: []int{n}})
				}
			}
			for i := range 10 {
				w.queue(fmt.Sprint("q", i), 16)
				claimants = append(claimants, w.add(job{queue: fmt.Sprint("q", i), pods: 2, gpus: 8}))
			}
			for i, g := range claimants {
				result, spent := w.plan(w.claim(g))
				veto := ""
				if result.Veto != nil {
					veto = result.Veto.Protection
				}
				if result.Plan != nil || result.OutOfSteps || veto != test.veto || (i > 0 && spent > 2_000) {
					t.Fatalf("claimant %d takes %d steps to get %+v, with the veto %q", i, spent, result, veto)
				}
			}
		})
	}
}

func TestWithFewStepsThereIsAPlanThatWorksOrNone(t *testing.T) {
	for _, claimant := range []job{{pods: 16, gpus: 8}, {pods: 6, gpus: 8, inOneRack: true}, {pods: 16, gpus: 4, segment: 4}} {
		for _, nodes := range []int{60, 400} {
			var outcomes []bool
			for allowed := 1000; allowed < 2_000_000; allowed *= 4 {
				w := newWorld(t, nodes)
				w.scatter(1, mixed...)
				c := w.claim(w.add(claimant))
				result, _ := w.planWithin(allowed, c)
				if over := -w.steps.Left(); over > 10_000 || result.OutOfSteps == (result.Plan != nil) {
					t.Errorf("%+v on %d nodes goes %d steps past %d, and gets %+v", claimant, nodes, over, allowed, result)
				}
				if slices.ContainsFunc(w.cluster.Nodes(), func(n *model.Node) bool { return !n.Free.Equal(nil) }) {
					t.Fatalf("%+v on %d nodes leaves pods lifted after %d steps", claimant, nodes, allowed)
				}
				if outcomes = append(outcomes, result.Plan != nil); result.Plan != nil {
					w.carryOut(result)
				}
			}
			t.Log(claimant, nodes, outcomes)
			if outcomes[0] || slices.Contains(outcomes[4:], false) {
				t.Errorf("%+v on %d nodes: want no plan in 1,000 steps and one from 256,000 on, not %v", claimant, nodes, outcomes)
			}
		}
	}
}
