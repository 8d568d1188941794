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

// A rival is a gang that waits for its minimum, or soon will.
type rival struct {
	queue    *share.Queue
	priority int32
	shape    *model.Shape
	// lacksQuota is whether a victim from its own queue could help it from any node.
	lacksQuota bool
}

// postponeExposed turns such placements into claims. It comes after the pass's evictions. The claims that it has spared
// victims of count as if it had evicted those, unless their own gangs' placements are in question.
func (e *Engine) postponeExposed(eased []*hold.Hold) {
	p := &e.pass
	claims := slices.DeleteFunc(eased, func(h *hold.Hold) bool { return !h.IsKept() || e.byGang[h.Owner.Gang].placedIn == p.number })
	for _, batch := range p.out.Evictions {
		if batch.hold != nil {
			claims = append(claims, batch.hold)
		}
	}
	if len(claims) == 0 || len(p.placed) == 0 {
		return
	}
	from, postponed := e.exposedSteps(), map[*share.Queue][]model.GangKey{}
	p.placed = slices.DeleteFunc(p.placed, func(b Binding) bool {
		if first, waits := from[b.Gang]; !waits || b.Surplus < first {
			return false
		}
		w := e.entryFor(b)
		if w.follows = claims; w.seats == nil {
			w.seats, postponed[w.Work.Queue] = map[model.Key]string{}, append(postponed[w.Work.Queue], b.Gang)
		}
		w.seats[b.Pod] = b.Node
		e.drop(w.Claims...) // they were for later steps
		e.cluster.Unassume(e.cluster.Pod(b.Pod))
		return true
	})
	e.nameGrounds(postponed)
	e.absorb() // so that they are seen to wait, and no victim to have gone in vain
}

// exposedSteps returns the first of each gang's steps that is to wait.
func (e *Engine) exposedSteps() map[model.GangKey]uint64 {
	rivals, charges := e.rivals()
	for _, charge := range charges { // a queue may borrow once they run
		e.tree.Book(charge, 1)
		defer e.tree.Book(charge, -1)
	}
	from, firm := map[model.GangKey]uint64{}, set[model.GangKey]{}
	for _, b := range e.pass.placed {
		if !e.canWait(b) {
			firm[b.Gang] = struct{}{}
		}
	}
	for _, b := range e.pass.placed {
		_, isFirm := firm[b.Gang]
		if _, waits := from[b.Gang]; !isFirm && !waits && e.isExposed(b, rivals) && e.entryFor(b).mayPostpone(e.pass.now) {
			from[b.Gang] = b.Surplus
		}
	}
	return from
}

// nameGrounds tells each reclaim of the gangs that were postponed in its victims' queues. Their room may be what makes
// those victims borrowed.
func (e *Engine) nameGrounds(postponed map[*share.Queue][]model.GangKey) {
	for i := range e.pass.out.Evictions {
		batch, seen := &e.pass.out.Evictions[i], set[*share.Queue]{}
		for _, victim := range batch.units {
			q := e.tree.Of(victim.Gang.Queue)
			if _, isSeen := seen[q]; !isSeen && victim.Context.IsReclaim() {
				seen[q], batch.Grounds = struct{}{}, append(batch.Grounds, postponed[q]...)
			}
		}
	}
}

func (e *Engine) entryFor(b Binding) *entry { return e.byGang[e.cluster.Gang(b.Gang)] }

// canWait reports whether a claim could stand for a placement, and nothing would be lost by a later start.
func (e *Engine) canWait(b Binding) bool {
	w := e.entryFor(b)
	g, isGrowth := w.Gang, b.Surplus != 0
	isAwaited := g.IsExempt() || (!b.starts && !isGrowth) || w.chosen > 0 // its victims may be surplus only beside these pods
	if isAwaited || b.Prepare != nil || slices.ContainsFunc(w.Claims, func(h *hold.Hold) bool { return h.HasCost || len(h.Victims) > 0 }) {
		return false
	}
	hasMoreThanSeats := g.IsIncomplete() || w.Hold(hold.MinResources) != nil || (isGrowth && place.HasRequirement(g.Root))
	isTimed := (b.isJustInTime && !w.postponedUntil.After(e.pass.now)) || (w.guest != nil && g.MaxRuntime > 0)
	return !b.starts || (!hasMoreThanSeats && !isTimed)
}

// rivals returns the first gang of each line that has no claim, and the victims that will be back. It also returns
// what those victims would be charged, and the gangs in the queues that have had placements.
func (e *Engine) rivals() (all set[rival], charges []*share.Charge) {
	all = set[rival]{}
	charge := func(w *entry, need model.Vector) {
		charges = append(charges, &share.Charge{Queue: w.Work.Queue, Priority: w.Work.Priority, Account: share.Account{Claimed: need}})
	}
	add := func(w *entry, shape *model.Shape) {
		if shape != nil && !w.Gang.NeverPreempts {
			isBlocked := w.Line != nil && w.Line.Block != nil && w.Line.Block.Yields
			all[rival{w.Work.Queue, w.Gang.Priority, shape, isBlocked || w.Work.Queue.HasBorrowerBeside()}] = struct{}{}
		}
	}
	hasPlaced := map[*share.Queue]bool{}
	for _, b := range e.pass.placed {
		hasPlaced[e.entryFor(b).Work.Queue] = true
	}
	for l := range e.turns.Lines() {
		if w := e.firstOf(l); len(w.Claims) == 0 && l.Stage != turn.Growing {
			if add(w, w.shape); hasPlaced[l.Queue] {
				charge(w, w.Work.Need)
			}
		}
	}
	for _, batch := range e.pass.out.Evictions {
		for _, victim := range batch.units {
			if w := e.byGang[victim.Gang]; victim.IsGang && comesBack(victim) {
				add(w, victim.Pods[0].Shape.Plain())
				charge(w, victim.Request())
			}
		}
	}
	return all, charges
}

// isExposed reports whether a rival has a use for a placed pod's room or quota, and it is borrowed or of lower rank.
// It does not ask for the rival's rights, since evictions change those.
func (e *Engine) isExposed(b Binding, rivals set[rival]) bool {
	w, n := e.entryFor(b), e.cluster.Node(b.Node)
	g, q := w.Gang, w.Work.Queue
	work := &share.Work{Queue: q, Priority: g.Priority, Leads: q.AppendLeads(nil, g.Used, nil)}
	mayBeSurplus := !b.starts || g.Root.Waiting > 0                        // any pod or subgroup is, once another has started
	isWithheld := slices.ContainsFunc(work.Leads, e.tree.HasIdleGuarantee) // room anywhere then frees more for a rival
	for r := range rivals {
		isWeaker := r.priority > g.Priority || (r.priority == g.Priority && mayBeSurplus)
		if _, branch := share.Branches(r.queue, q); branch != nil {
			isWeaker = len(work.AppendLoans(nil, branch, share.Running)) > 0
		}
		if isWeaker && ((r.queue == q && r.lacksQuota) || isWithheld || e.cluster.Admits(r.shape, n)) {
			return b.Surplus != 0 || !e.filter.IsProtectedAfter(g, 0)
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
