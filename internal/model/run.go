package model

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// A Run is the pods of one leaf and one owner that have succeeded. They count toward the leaf's minimum
// also after they are deleted, but not for a later Job that uses the same Gang.
type Run struct {
	SubGroup string
	Owner    types.UID
	Ended    time.Time
	// Pods are names, in order.
	Pods []string
}

// runs are in order of subgroup and owner.
type runs []Run

// Runs returns the successes that count, which the gang's status must keep.
func (g *Gang) Runs() []Run { return g.runs }

func (rs *runs) add(run Run) {
	at, found := slices.BinarySearchFunc(*rs, run, func(a, b Run) int {
		return cmp.Or(cmp.Compare(a.SubGroup, b.SubGroup), cmp.Compare(a.Owner, b.Owner))
	})
	if !found {
		*rs = slices.Insert(*rs, at, Run{SubGroup: run.SubGroup, Owner: run.Owner})
	}
	known := &(*rs)[at]
	if run.Ended.After(known.Ended) {
		known.Ended = run.Ended
	}
	for _, name := range run.Pods {
		if i, has := slices.BinarySearch(known.Pods, name); !has {
			known.Pods = slices.Insert(known.Pods, i, name)
		}
	}
}

// noteSuccess records a pod's success. One that exits cleanly because it is being deleted has not done its work.
func (g *Gang) noteSuccess(p *Pod) {
	if p.Outcome == Succeeded && !p.Deleting && !p.doomed {
		g.runs.add(Run{SubGroup: g.leafOf(p), Owner: p.Owner, Ended: p.Ended, Pods: []string{p.Name}})
	}
}

// creditRuns counts the successes at their leaves, and forgets those that are of no more use.
func (g *Gang) creditRuns(leafNamed func(string) *Group) {
	for _, p := range g.Pods {
		g.noteSuccess(p)
	}
	if len(g.runs) == 0 {
		return
	}
	live := slices.DeleteFunc(slices.Clone(g.Pods), func(p *Pod) bool { return !p.IsLive() })
	g.runs.dropEarlier(live, leafNamed)
	liveNames := make(map[string]bool, len(live))
	for _, p := range live {
		liveNames[p.Name] = true
	}
	for i := range g.runs {
		run := &g.runs[i]
		run.Pods = slices.DeleteFunc(run.Pods, func(name string) bool { return liveNames[name] })
		if leaf := leafNamed(run.SubGroup); leaf != nil {
			run.Pods = run.Pods[:min(len(run.Pods), max(leaf.Spec.Min, g.rosterTotal(), 1))]
			leaf.Succeeded += len(run.Pods)
		}
	}
	g.runs = slices.DeleteFunc(g.runs, func(run Run) bool { return len(run.Pods) == 0 })
}

// rosterTotal is how many successes of one role may count, if they count toward a total.
func (g *Gang) rosterTotal() int {
	if g.Spec.Roster == nil {
		return 0
	}
	return g.Spec.Root.Min
}

// dropEarlier forgets the runs that were over before the live pods began, if those have taken the place of any.
func (rs *runs) dropEarlier(live []*Pod, leafNamed func(string) *Group) {
	isOver := func(run Run) bool {
		// Bare pods have no owner to tell one run from the next, so theirs goes on only while it is short of its minimum.
		leaf := leafNamed(run.SubGroup)
		goesOn := run.Owner != "" || leaf == nil || len(run.Pods) < leaf.Spec.Min
		return !slices.ContainsFunc(live, func(p *Pod) bool { return (goesOn && p.Owner == run.Owner) || p.Created.Before(run.Ended) })
	}
	isReplaced := func(run Run) bool {
		return isOver(run) && slices.ContainsFunc(live, func(p *Pod) bool { return p.Gang.leafOf(p) == run.SubGroup && p.Created.After(run.Ended) })
	}
	if slices.ContainsFunc(*rs, isReplaced) {
		*rs = slices.DeleteFunc(*rs, isOver)
	}
}
