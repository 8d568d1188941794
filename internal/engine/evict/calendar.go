package evict

import (
	"cmp"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
)

// A calendar lists what is known of the time ahead, in order.
type calendar struct {
	ends []ending
	// openings are the times at which a plan could get better: those ends, checkpoints, and the ends of windows.
	openings []time.Time
	built    time.Time
}

// An ending is when a pod will go, whatever a claimant does. Its cause is worded as what a claimant waits for.
type ending struct {
	*model.Pod
	at    time.Time
	cause string
}

// nextOpening returns the first that is after a time, or zero.
func (p *Planner) nextOpening(after time.Time) (next time.Time) {
	all := p.calendar.openings
	if i, _ := slices.BinarySearchFunc(all, after, func(a, b time.Time) int { return cmp.Or(a.Compare(b), -1) }); i < len(all) {
		next = all[i]
	}
	return next
}

// readCalendar fills it afresh, in a large cluster only as often as an index.
func (p *Planner) readCalendar(now time.Time) {
	if len(p.cluster.Nodes()) > p.FewNodes && now.Sub(p.calendar.built).Abs() <= indexLife {
		return
	}
	c := calendar{built: now}
	add := func(g *model.Gang, pods []*model.Pod, askedAt time.Time, cause string) {
		if at := askedAt.Add(g.CheckpointTimeout()); len(pods) > 0 && at.Sub(now) <= longestWait+indexLife {
			c.openings = append(c.openings, at)
			for _, pod := range pods {
				c.ends = append(c.ends, ending{pod, at, cause})
			}
		}
	}
	for g := range p.tree.Root.Gangs(share.Everything) {
		if !g.IsRunning() {
			continue
		}
		if end, ends := g.End(now); ends && p.filter.MayBeAskedAfter(g, end.Sub(g.Started)) {
			add(g, g.Pods, end, "a gang to reach its maxRuntime")
		}
		if at := askAt(g, now); at.After(now) {
			c.openings = append(c.openings, at)
		}
	}
	for _, w := range p.cluster.Windows() {
		if w.Nodes == nil {
			continue
		}
		if c.openings = append(c.openings, w.End); !w.IsOpen && w.Start.Sub(now) <= longestWait {
			for _, f := range p.Foresee(w, now, func(*model.Gang) time.Time { return time.Time{} }) {
				if f.At.After(now) {
					add(f.InWay[0].Gang, PodsOf(f.Victims), f.At, "a Window to clear its nodes")
				}
			}
		}
	}
	slices.SortFunc(c.openings, time.Time.Compare)
	slices.SortStableFunc(c.ends, func(a, b ending) int { return cmp.Or(a.at.Compare(b.at), a.Gang.Compare(b.Gang)) })
	p.calendar = c
}

// askAt returns when a gang can first be chosen so that it goes at its next checkpoint, or zero.
func askAt(g *model.Gang, now time.Time) time.Time {
	if next, isDue := g.NextCheckpoint(now); isDue {
		return next.Add(-g.CheckpointTimeout())
	}
	return time.Time{}
}
