package engine

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/timer"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/rules"
)

// moves holds the room of each pod that is moved, until a pod that replaces it has claimed that.
type moves struct {
	holds []*destination
	lapse timer.Timer
}

// A destination is such a hold, with what is stored of it.
type destination struct {
	*hold.Hold
	stored model.Destination
	// isTaken marks one that a replacement has claimed. It stays stored until its end, or a restart could take that pod
	// for the replacement of another.
	isTaken bool
}

func (m *moves) of(p *model.Pod) *hold.Hold {
	if at := slices.IndexFunc(m.holds, func(d *destination) bool { return d.Pod == p && d.IsKept() }); at >= 0 {
		return m.holds[at].Hold
	}
	return nil
}

// holdReplacements holds the room that a claim's victims are moved to. They must be leaving.
func (e *Engine) holdReplacements(claim *hold.Hold) {
	for _, victim := range claim.Victims {
		for _, p := range victim.Pods {
			if n := e.cluster.Node(victim.To[p.Key].Node); n != nil && e.moves.of(p) == nil {
				owner := &e.byGang[p.Gang].Owner
				e.holdDestination(claim, owner, p, n, model.Destination{
					Pod: p.UID, Lineage: p.Lineage(), Node: n.Name, Queue: owner.Work.Queue.Spec.Name, Priority: owner.Work.Priority,
					Requests: p.Needs.Amounts.List(), Part: p.Needs.Part, Since: metav1.NewTime(e.pass.now),
				}, victim.To[p.Key].Cards...)
			}
		}
	}
}

func (e *Engine) holdDestination(claim *hold.Hold, owner *hold.Owner, p *model.Pod, n *model.Node, stored model.Destination, cards ...string) *destination {
	d := &destination{Hold: hold.NewReplacement(claim, owner, p, e.cluster.ShapeOn(p.Shape, n), n, cards), stored: stored}
	e.ledger.Keep(d.Hold)
	e.moves.holds = append(e.moves.holds, d)
	return d
}

// destinationsOn returns what one of a claimant's pods is to store: the first that is nominated, and any that has a list
// already. A moved pod cannot, since it may be gone by the time of a restart.
func (e *Engine) destinationsOn(w *entry, p *model.Pod) model.Destinations {
	isNominated := func(p *model.Pod) bool { return w.nominatedNodes()[p.Key] != "" }
	if len(e.moves.holds) == 0 || (p.Destinations == "" && (!isNominated(p) || w.Gang.Pods[slices.IndexFunc(w.Gang.Pods, isNominated)] != p)) {
		return ""
	}
	var all []model.Destination
	for _, d := range e.moves.holds {
		if (d.IsKept() || d.isTaken) && d.For.Taker() == w.Gang {
			all = append(all, d.stored)
		}
	}
	return model.JoinDestinations(all)
}

// A lineage is the pods of one owner in one queue.
type lineage struct {
	id    types.UID
	queue string
}

// recallMoves holds again the room of the pods that were moved before a restart. Nothing is written to a pod once it is
// bound, so what came of each move since is read from the other pods of its lineage.
func (e *Engine) recallMoves() {
	if e.pass.number > 1 {
		return
	}
	claimants := set[*entry]{}
	for g, w := range e.byGang {
		claimants.put(w, slices.ContainsFunc(g.Pods, func(p *model.Pod) bool { return p.Destinations != "" }))
	}
	if len(claimants) == 0 {
		return
	}
	kin, isRecalled := e.lineages(), map[types.UID]bool{}
	for _, w := range byRank(claimants) {
		claim := &hold.Hold{Kind: hold.Claim, Owner: &w.Owner} // for one that has come good
		if len(w.Claims) > 0 {
			claim = w.Claims[0]
		}
		for _, lister := range w.Gang.Pods {
			for _, stored := range lister.Destinations.Split() {
				// With no end, it would be held at every restart for as long as the claimant runs.
				if !isRecalled[stored.Pod] && (lister.IsPending() || !stored.Until.IsZero()) {
					isRecalled[stored.Pod] = e.recallDestination(claim, stored, kin)
				}
			}
		}
	}
	e.absorb()
	e.reviewMoves()
}

func (e *Engine) lineages() map[lineage][]*model.Pod {
	kin := map[lineage][]*model.Pod{}
	for _, g := range slices.SortedFunc(maps.Keys(e.byGang), (*model.Gang).Compare) {
		for _, p := range g.Pods {
			if p.Owner != "" && p.Shape != nil && g.Problem == nil {
				key := lineage{p.Lineage(), queueName(g)}
				kin[key] = append(kin[key], p)
			}
		}
	}
	return kin
}

// recallDestination reports whether a stored hold is still of concern. A pod that still runs is left to its claimant's
// next plan. A replacement that has taken the room is removed from its lineage, so that it counts once.
func (e *Engine) recallDestination(claim *hold.Hold, stored model.Destination, lineages map[lineage][]*model.Pod) bool {
	key, since, until := lineage{stored.Lineage, stored.Queue}, stored.Since.Time, stored.Until.Time
	kin, n, q := lineages[key], e.cluster.Node(stored.Node), e.tree.Named(stored.Queue)
	cameInTime := func(p *model.Pod) bool { return p.IsPending() && !p.Created.Before(since) && !p.Created.After(until) }
	if n == nil || q == nil || (!until.IsZero() && !until.After(e.pass.now) && !slices.ContainsFunc(kin, cameInTime)) {
		return false
	}
	moved, owner := e.movedPod(&stored, q, kin)
	if moved.IsRunning() {
		return false
	}
	d := e.holdDestination(claim, owner, moved, n, stored)
	d.HasCost, d.End = !until.IsZero(), until
	e.awaitReplacement(d)
	at := slices.IndexFunc(kin, func(p *model.Pod) bool {
		return p != moved && d.isFor(p) && cmp.Or(p.NodeName, p.Nominated) == n.Name && (p.IsPending() || !p.Scheduled.Before(since))
	})
	if d.isTaken = at >= 0; d.isTaken {
		lineages[key] = slices.Delete(kin, at, at+1)
	}
	if d.isTaken || !e.ledger.HasRoom(d.Hold) {
		e.drop(d.Hold)
		return d.isTaken
	}
	for _, p := range kin {
		if p.IsPending() {
			e.touch(e.byGang[p.Gang])
		}
	}
	return true
}

// movedPod returns the pod that a stored hold is for, or one that stands for it if it is gone.
func (e *Engine) movedPod(stored *model.Destination, q *share.Queue, kin []*model.Pod) (*model.Pod, *hold.Owner) {
	if at := slices.IndexFunc(kin, func(p *model.Pod) bool { return p.UID == stored.Pod }); at >= 0 {
		return kin[at], &e.byGang[kin[at].Gang].Owner
	}
	p := e.cluster.Departed(stored, rules.Amounts(stored.Requests))
	rank := turn.Rank{Priority: stored.Priority, Since: stored.Since.Time, Key: &p.Gang.Key}
	return p, &hold.Owner{Waiter: turn.Waiter{Gang: p.Gang, Rank: rank, Work: share.Work{Queue: q, Priority: stored.Priority}}}
}

// isFor reports whether a pod could be the replacement.
func (d *destination) isFor(p *model.Pod) bool {
	return p.Replaces(d.Moved) && queueName(p.Gang) == d.stored.Queue
}

// isHomeless reports whether a victim was to be moved, and has lost its room.
func (e *Engine) isHomeless(victim evict.Victim) bool {
	return victim.Rule == reason.Moved && slices.ContainsFunc(victim.Pods, func(p *model.Pod) bool {
		h := e.moves.of(p)
		return h == nil || !e.ledger.HasRoom(h)
	})
}

// awaitReplacement sets the end of a hold whose pod has been told to go.
func (e *Engine) awaitReplacement(d *destination) {
	if p := d.Pod; !d.HasCost && (p.Node == nil || !p.IsLive()) {
		most, _ := p.GraceCap()
		d.HasCost, d.End = true, e.pass.now.Add(min(p.Grace, most)+backWithin)
		d.stored.Until.Time = d.End
	}
}

// reviewMoves ends the holds of pods that stay after all, and of those whose replacements have not come in time.
func (e *Engine) reviewMoves() {
	e.timers.Remove(&e.moves.lapse)
	e.moves.holds = slices.DeleteFunc(e.moves.holds, func(d *destination) (isOver bool) {
		p := d.Pod
		if isOver = !p.IsLeaving(); p.Node == nil || !p.IsLive() {
			e.awaitReplacement(d)
			if isOver = !d.End.After(e.pass.now); !isOver && d.IsKept() {
				e.timers.Start(&e.moves.lapse, d.End)
			}
		}
		if isOver && d.IsKept() {
			e.drop(d.Hold)
		}
		if isOver = isOver || (!d.IsKept() && !d.isTaken); isOver {
			e.pass.out.Gangs = append(e.pass.out.Gangs, d.For.Taker().Key)
		}
		return isOver
	})
}

// takeReplacements gives a gang's new pods the room that is held for those that they replace.
func (e *Engine) takeReplacements(w *entry) {
	if len(e.moves.holds) == 0 || !w.hasPods {
		return
	}
	seated, taken := w.Nominations(), map[*model.Group]int{}
	for _, p := range w.Gang.Pods {
		if seated[p.Key] != "" {
			taken[p.Group]++
		}
	}
	e.claimSeats(w, func(p *model.Pod) *model.Node {
		if !p.Group.IsFormed() && taken[p.Group] >= p.Group.Lacks { // a claim for a minimum ends with its start, so surplus waits for that
			return nil
		}
		at := slices.IndexFunc(e.moves.holds, func(d *destination) bool {
			return d.IsKept() && d.HasCost && seated[p.Key] == "" && d.isFor(p) && e.cluster.Admits(p.Shape, d.Seats[0].Node)
		})
		if at < 0 {
			return nil
		}
		d := e.moves.holds[at]
		e.drop(d.Hold)
		d.isTaken = true
		taken[p.Group]++
		return d.Seats[0].Node
	})
}
