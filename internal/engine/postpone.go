package engine

import (
	"slices"
	"time"

	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// Evictions can open a plan for a gang that had none: a queue comes to borrow, a gang to have surplus, a reservation
// moves, or a victim comes back. So a pass that evicts binds no pod that such a gang could evict in turn. The pod's room
// becomes a claim, which a stronger gang inherits at no loss, and it is bound when the claimants are.

// A postponement is what a gang with such a claim waits for.
type postponement struct {
	// follows holds the claims that are to come good first, unless that takes past postponedUntil.
	follows        []*hold.Hold
	postponedUntil time.Time
}

// A rival is a gang that waits for its minimum, or soon will, as far as its rights go.
type rival struct {
	rights   share.Rights
	priority int32
	shape    *model.Shape
}

// postponeExposed turns such placements into claims. It comes after the pass's evictions.
func (e *Engine) postponeExposed() {
	p := &e.pass
	var claims []*hold.Hold
	for _, batch := range p.out.Evictions {
		if batch.hold != nil {
			claims = append(claims, batch.hold)
		}
	}
	if len(claims) == 0 || len(p.placed) == 0 {
		return
	}
	rivals, firm := e.rivals(), set[model.GangKey]{}
	for _, b := range p.placed {
		if !e.canWait(b) {
			firm[b.Gang] = struct{}{}
		}
	}
	from := map[model.GangKey]uint64{} // the first of a gang's steps that waits
	for _, b := range p.placed {
		_, isFirm := firm[b.Gang]
		if _, waits := from[b.Gang]; !isFirm && !waits && e.isExposed(b, rivals) && e.entryFor(b).mayPostpone(p.now) {
			from[b.Gang] = b.Surplus
		}
	}
	p.placed = slices.DeleteFunc(p.placed, func(b Binding) bool {
		if first, waits := from[b.Gang]; !waits || b.Surplus < first {
			return false
		}
		w := e.entryFor(b)
		if w.follows = claims; w.seats == nil {
			w.seats = map[model.Key]string{}
		}
		w.seats[b.Pod] = b.Node
		e.cluster.Unassume(e.cluster.Pod(b.Pod))
		return true
	})
}

func (e *Engine) entryFor(b Binding) *entry { return e.byGang[e.cluster.Gang(b.Gang)] }

// canWait reports whether a claim could stand for a placement, and nothing would be lost by a later start.
func (e *Engine) canWait(b Binding) bool {
	w := e.entryFor(b)
	g, isGrowth := w.Gang, b.Surplus != 0
	isAwaited := g.IsExempt() || (!b.starts && !isGrowth)
	if isAwaited || len(w.Claims) > 0 || b.Prepare != nil {
		return false
	}
	hasMoreThanSeats := g.IsIncomplete() || w.Hold(hold.MinResources) != nil || (isGrowth && place.HasRequirement(g.Root))
	return !b.starts || (!hasMoreThanSeats && !e.endsJustInTime(w, e.cluster.Node(b.Node)))
}

// endsJustInTime reports whether a gang that was let onto a node for its maxRuntime could be in the way if it started later.
func (e *Engine) endsJustInTime(w *entry, n *model.Node) bool {
	now, later := &hold.Bid{End: w.Gang.EndsBy}, &hold.Bid{End: w.Gang.EndsBy.Add(leastRun)}
	isDelayed := func(r *hold.Hold) bool { return r.IsOn(n) && r.Outlasts(now) && !r.Outlasts(later) }
	return (w.guest != nil && w.Gang.MaxRuntime > 0) || slices.ContainsFunc(e.ledger.Reservations(), isDelayed)
}

// rivals returns the gangs near the front of each queue that have no claim, and the victims that will be back.
func (e *Engine) rivals() set[rival] {
	all := set[rival]{}
	add := func(g *model.Gang, work *share.Work, shape *model.Shape) {
		rights := share.RightsOf(work, share.Holding)
		if rights.Share = nil; shape != nil && !g.NeverPreempts { // evening out shares spares a new pod anyway
			all[rival{rights, g.Priority, shape}] = struct{}{}
		}
	}
	for l := range e.turns.Fronts {
		if w := e.firstOf(l); len(w.Claims) == 0 {
			add(w.Gang, &w.Work, w.shape)
		}
	}
	for _, batch := range e.pass.out.Evictions {
		for _, victim := range batch.units {
			if g, p := victim.Gang, victim.Pods[0]; victim.IsGang && victim.To == nil && p.Owner != "" {
				add(g, e.byGang[g].workOf(g.Used), p.Shape.Plain())
			}
		}
	}
	return all
}

// isExposed reports whether a rival that could use a placed pod's node could evict it at once.
func (e *Engine) isExposed(b Binding, rivals set[rival]) bool {
	w, n := e.entryFor(b), e.cluster.Node(b.Node)
	g, q := w.Gang, w.Work.Queue
	work := &share.Work{Queue: q, Priority: g.Priority, Leads: q.AppendLeads(nil, g.Used, nil)}
	mayBeSurplus := !b.starts || (!g.Root.IsLeaf() && g.Root.Waiting > 0) // any subgroup is, once another has started
	for r := range rivals {
		outranks := r.priority > g.Priority || (r.priority == g.Priority && mayBeSurplus)
		if ((r.rights.Queue == q && outranks) || r.rights.Allow(work, share.Running)) && e.cluster.Admits(r.shape, n) {
			return e.filter.IsEvictableAfter(g, 0)
		}
	}
	return false
}

// mayPostpone bounds the delay where evictions never pause: a spell of it is followed by as long a one without.
func (p *postponement) mayPostpone(now time.Time) bool {
	if now.Sub(p.postponedUntil) > leastRun {
		p.postponedUntil = now.Add(leastRun)
	}
	return p.postponedUntil.After(now)
}

// postponed returns what keeps a gang from taking a claim of that kind, or nil.
func (e *Engine) postponed(w *entry) *turn.Block {
	for len(w.follows) > 0 && !w.follows[0].Stands() {
		w.follows = w.follows[1:]
	}
	if len(w.follows) == 0 || len(w.Claims) == 0 || !w.postponedUntil.After(e.pass.now) {
		w.follows = nil
		return nil
	}
	return &turn.Block{Why: reason.MakingRoom{PostponedUntil: w.postponedUntil}, Under: e.tree.Root, Until: w.postponedUntil}
}
