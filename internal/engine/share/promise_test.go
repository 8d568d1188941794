package share_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
)

// A team is a queue with a written promise, and the GPUs that it runs at each priority.
type team struct {
	name     string
	parent   *team
	children []*team
	deserved int
	runs     [3]int
}

// usedFrom is its use at a priority and above. A parent compares no priorities.
func (q *team) usedFrom(priority int) (used int) {
	for _, child := range q.children {
		used += child.usedFrom(0)
	}
	for _, gpus := range q.runs[priority:] {
		used += gpus
	}
	return used
}

func (q *team) contains(other *team) bool {
	return other != nil && (other == q || q.contains(other.parent))
}

// upTo reports whether something holds at each level from the queue to the one just below where it meets another.
func (q *team) upTo(other *team, holds func(*team) bool) bool {
	return q.contains(other) || (holds(q) && q.parent.upTo(other, holds))
}

// TestRightsOnRandomTrees holds reclaim to its two rules, however small the cluster is and whatever lies idle.
func TestRightsOnRandomTrees(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cluster, teams := model.New(), []*team{{}}
		cluster.Set(&model.NodeSpec{Name: "node", Allocatable: gpus(float64(rapid.IntRange(1, 200).Draw(t, "GPUs")))})
		for i := range rapid.IntRange(2, 7).Draw(t, "queues") {
			q := &team{name: fmt.Sprint("q", i), parent: teams[rapid.IntRange(0, i).Draw(t, "parent")], deserved: rapid.IntRange(1, 16).Draw(t, "deserved")}
			q.parent.children, teams = append(q.parent.children, q), append(teams, q)
			cluster.Set(&model.QueueSpec{Name: q.name, Parent: q.parent.name, Weight: float64(rapid.IntRange(0, 2).Draw(t, "weight")), Deserved: gpus(float64(q.deserved))})
		}
		cluster.Settle()
		tree := share.New(cluster)
		tree.Rebuild()
		vector := func(count int) model.Vector { return cluster.Resources.Vector(gpus(float64(count))) }
		work := func(q *team, priority, need int) *share.Work {
			queue := tree.Named(q.name)
			return &share.Work{Queue: queue, Priority: int32(priority), Need: vector(need), Leads: queue.AppendLeads(nil, vector(1), nil)}
		}
		gang := func(q *team, priority int) *model.Gang {
			return &model.Gang{Key: model.GangKey{Key: model.Key{Name: fmt.Sprint(q.name, "/", priority)}}}
		}
		leaves := slices.DeleteFunc(teams, func(q *team) bool { return len(q.children) > 0 })
		for _, q := range leaves {
			for priority := range q.runs {
				q.runs[priority] = rapid.IntRange(0, 6).Draw(t, "use")
				used := vector(q.runs[priority])
				tree.Replace(&share.Charge{}, &share.Charge{Gang: gang(q, priority), Queue: tree.Named(q.name), Priority: int32(priority), Account: share.Account{Used: used, Demand: used}})
			}
		}
		tree.Refresh()

		ours, need := rapid.SampledFrom(leaves).Draw(t, "claimant"), rapid.IntRange(1, 8).Draw(t, "need")
		rights := share.RightsOf(work(ours, 0, need), share.Holding)
		listed := slices.Collect(rights.Borrowers(false))
		for _, theirs := range leaves {
			for priority := range theirs.runs {
				isBeyond := func(q *team) bool {
					return (q == theirs && q.usedFrom(priority) > q.deserved) || (q != theirs && q.usedFrom(0) > q.deserved)
				}
				isPromised := theirs.upTo(ours, func(q *team) bool { return !isBeyond(q) })
				isOwed := theirs != ours && theirs.upTo(ours, isBeyond) && ours.upTo(theirs, func(q *team) bool { return q.usedFrom(0)+need <= q.deserved })
				switch yields := rights.Allow(work(theirs, priority, 0), share.Running); {
				case yields && isPromised:
					t.Fatalf("%s's promised work of priority %d yields to %s", theirs.name, priority, ours.name)
				case yields && theirs.runs[priority] > 0 && !slices.ContainsFunc(listed, func(g *model.Gang) bool { return g.Key == gang(theirs, priority).Key }):
					t.Fatalf("%s's work of priority %d yields to %s, and is not listed for it", theirs.name, priority, ours.name)
				case isOwed && (!yields || !rights.ReachAny()):
					t.Fatalf("%s's borrowed work of priority %d does not yield to %s, which would be promised", theirs.name, priority, ours.name)
				}
			}
		}
	})
}
