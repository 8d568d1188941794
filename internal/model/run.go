package model

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
)

// A run is the pods of one leaf and one owner that have succeeded, in order of name. They count toward the leaf's
// minimum also after they are deleted, but not for a later Job that uses the same Gang.
type run = v1alpha1.SucceededPods

// runs are in order of subgroup and owner.
type runs []run

// Runs returns the successes that count, which the gang's status must keep.
func (g *Gang) Runs() []v1alpha1.SucceededPods { return g.runs }

func compareRuns(a, b run) int {
	return cmp.Or(cmp.Compare(a.SubGroup, b.SubGroup), cmp.Compare(a.Owner, b.Owner))
}

func (rs *runs) add(r run) {
	at, found := slices.BinarySearchFunc(*rs, r, compareRuns)
	if !found {
		*rs = slices.Insert(*rs, at, run{SubGroup: r.SubGroup, Owner: r.Owner})
	}
	known := &(*rs)[at]
	if r.EndedAt.After(known.EndedAt.Time) {
		known.EndedAt = r.EndedAt
	}
	for _, name := range r.Pods {
		if i, has := slices.BinarySearch(known.Pods, name); !has {
			known.Pods = slices.Insert(known.Pods, i, name)
		}
	}
}

// noteSuccess records a pod's success. One that exits cleanly because it is being deleted has not done its work.
func (g *Gang) noteSuccess(p *Pod) {
	if p.Outcome == Succeeded && !p.Deleting && !p.doomed {
		leaf, _ := g.leafOf(p)
		g.runs.add(run{SubGroup: leaf, Owner: p.Owner, EndedAt: metav1.NewTime(p.Ended), Pods: []string{p.Name}})
	}
}

// creditRuns counts the successes at their leaves, and forgets those that are of no more use.
// A leaf may have as many as its own minimum needs, or a total that it counts toward.
func (g *Gang) creditRuns(leaves map[string]*Group, total int) {
	if len(g.runs) == 0 {
		return
	}
	live := slices.DeleteFunc(slices.Clone(g.Pods), func(p *Pod) bool { return !p.IsLive() })
	g.runs.dropEarlier(live, leaves)
	liveNames, liveOwners := map[string]bool{}, map[types.UID]bool{}
	for _, p := range live {
		liveNames[p.Name], liveOwners[p.Owner] = true, true
	}
	// An owner that is done counts only while its leaf is short, the latest first. Otherwise a gang that outlives
	// many Jobs would remember them all.
	slices.SortStableFunc(g.runs, func(a, b run) int { return b.EndedAt.Compare(a.EndedAt.Time) })
	var unknown Group
	for i := range g.runs {
		r := &g.runs[i]
		leaf, most := &unknown, 1
		if known := leaves[r.SubGroup]; known != nil {
			leaf, most = known, max(known.Spec.Min, total, 1)
		}
		r.Pods = slices.DeleteFunc(r.Pods, func(name string) bool { return liveNames[name] })
		if !liveOwners[r.Owner] {
			most = max(most-leaf.Succeeded, 0)
		}
		r.Pods = r.Pods[:min(len(r.Pods), most)]
		leaf.Succeeded += len(r.Pods)
	}
	g.runs = slices.DeleteFunc(g.runs, func(r run) bool { return len(r.Pods) == 0 })
	slices.SortFunc(g.runs, compareRuns)
}

// dropEarlier forgets the runs that were over before the live pods began, if those have taken the place of any.
func (rs *runs) dropEarlier(live []*Pod, leaves map[string]*Group) {
	isOver := func(r run) bool {
		// Bare pods have no owner to tell one run from the next, so theirs goes on only while it is short of its minimum.
		leaf := leaves[r.SubGroup]
		goesOn := r.Owner != "" || leaf == nil || len(r.Pods) < leaf.Spec.Min
		return !slices.ContainsFunc(live, func(p *Pod) bool { return (goesOn && p.Owner == r.Owner) || p.Created.Before(r.EndedAt.Time) })
	}
	isReplaced := func(r run) bool {
		return isOver(r) && slices.ContainsFunc(live, func(p *Pod) bool { return p.Group == leaves[r.SubGroup] && p.Created.After(r.EndedAt.Time) })
	}
	if slices.ContainsFunc(*rs, isReplaced) {
		*rs = slices.DeleteFunc(*rs, isOver)
	}
}
