package engine

import (
	"slices"
	"time"

	"berth.dev/berth/internal/engine/evict"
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
	// lacksQuota is whether a victim from its own queue could help it from any node.
	lacksQuota bool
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
	from := e.exposedSteps()
	e.keepGrounds(from)
	p.placed = slices.DeleteFunc(p.placed, func(b Binding) bool {
		if first, waits := from[b.Gang]; !waits || b.Surplus < first {
			return false
		}
		w := e.entryFor(b)
		if w.follows = claims; w.seats == nil {
			w.seats = map[model.Key]string{}
		}
		w.seats[b.Pod] = b.Node
		e.drop(w.Claims...) // they were for later steps
		e.cluster.Unassume(e.cluster.Pod(b.Pod))
		return true
	})
	e.absorb() // so that they are seen to wait, and no victim to have gone in vain
}

// exposedSteps returns the first of each gang's steps that is to wait.
func (e *Engine) exposedSteps() map[model.GangKey]uint64 {
	rivals, returning := e.rivals()
	for _, charge := range returning { // a queue may borrow once they run again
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

// keepGrounds leaves out the gangs without whose steps a pod that this pass has reclaimed would have been promised.
func (e *Engine) keepGrounds(from map[model.GangKey]uint64) {
	var reclaimed []*share.Work
	for _, batch := range e.pass.out.Evictions {
		for _, victim := range batch.units {
			if work := e.byGang[victim.Gang].workOf(victim.Request()); len(from) > 0 && victim.Context.IsReclaim() && !work.IsPromised() {
				reclaimed = append(reclaimed, work)
			}
		}
	}
	var gangs []*entry
	needs := map[*entry]model.Vector{}
	for _, b := range e.pass.placed {
		if first, waits := from[b.Gang]; waits && b.Surplus >= first {
			w := e.entryFor(b)
			if needs[w] == nil {
				gangs = append(gangs, w)
			}
			needs[w] = needs[w].Plus(e.cluster.Pod(b.Pod).Shape.Request, 1)
		}
	}
	for _, w := range gangs {
		charge := &share.Charge{Queue: w.Work.Queue, Priority: w.Work.Priority, Account: share.Account{Leaving: needs[w]}}
		if e.tree.Book(charge, 1); slices.ContainsFunc(reclaimed, (*share.Work).IsPromised) {
			e.tree.Book(charge, -1)
			delete(from, w.Gang.Key)
		} else {
			defer e.tree.Book(charge, -1)
		}
	}
}

func (e *Engine) entryFor(b Binding) *entry { return e.byGang[e.cluster.Gang(b.Gang)] }

// canWait reports whether a claim could stand for a placement, and nothing would be lost by a later start.
func (e *Engine) canWait(b Binding) bool {
	w := e.entryFor(b)
	g, isGrowth := w.Gang, b.Surplus != 0
	isAwaited := g.IsExempt() || (!b.starts && !isGrowth)
	if isAwaited || b.Prepare != nil || slices.ContainsFunc(w.Claims, func(h *hold.Hold) bool { return h.HasCost || len(h.Victims) > 0 }) {
		return false
	}
	hasMoreThanSeats := g.IsIncomplete() || w.Hold(hold.MinResources) != nil || (isGrowth && place.HasRequirement(g.Root))
	isTimed := (b.isJustInTime && !w.postponedUntil.After(e.pass.now)) || (w.guest != nil && g.MaxRuntime > 0)
	return !b.starts || (!hasMoreThanSeats && !isTimed)
}

// rivals returns the first gang of each line that has no claim, and the victims that will be back. It also returns
// what those victims would be charged.
func (e *Engine) rivals() (all set[rival], returning []*share.Charge) {
	all = set[rival]{}
	add := func(g *model.Gang, work *share.Work, shape *model.Shape, isBlocked bool) {
		if shape == nil || g.NeverPreempts {
			return
		}
		claimant := evict.NewClaimant(g, work, false, true) // evening out shares spares a new pod anyway
		all[rival{claimant.Rights, g.Priority, shape, isBlocked}] = struct{}{}
		for rights := range claimant.RightsAfterVictims() {
			all[rival{rights, g.Priority, shape, true}] = struct{}{}
		}
	}
	for l := range e.turns.Lines() {
		if w := e.firstOf(l); len(w.Claims) == 0 && l.Stage != turn.Growing {
			for work := range e.choices(w) {
				add(w.Gang, work, w.shape, l.Block != nil && l.Block.Yields)
			}
		}
	}
	inPool := map[*model.Pool]*model.Node{}
	for _, b := range e.pass.placed {
		n := e.cluster.Node(b.Node)
		inPool[n.Pool] = n
	}
	for _, batch := range e.pass.out.Evictions {
		for _, victim := range batch.units {
			if g, p := victim.Gang, victim.Pods[0]; victim.IsGang && comesBack(victim) {
				for _, n := range inPool {
					add(g, e.workOnReturn(victim, n), p.Shape.Plain(), false)
				}
				work := e.workOnReturn(victim, p.Node)
				returning = append(returning, &share.Charge{Queue: work.Queue, Priority: work.Priority, Account: share.Account{Claimed: work.Need}})
			}
		}
	}
	return all, returning
}

// workOnReturn returns the least that an evicted gang will ask for in a node's pool.
func (e *Engine) workOnReturn(victim evict.Victim, n *model.Node) *share.Work {
	w, pods := e.byGang[victim.Gang], victim.Pods
	if root := w.Gang.Root; root != nil && root.IsLeaf() {
		pods = pods[:min(len(pods), root.Spec.Min)]
	}
	work := &share.Work{Queue: w.Work.Queue, Priority: w.Work.Priority}
	for _, p := range pods {
		work.Need.Add(e.cluster.ShapeOn(p.Shape, n).Request, 1)
	}
	work.Leads = work.Queue.AppendLeads(nil, nil, work.Need)
	return work
}

// isExposed reports whether a rival that could use a placed pod's room or quota could evict it at once.
func (e *Engine) isExposed(b Binding, rivals set[rival]) bool {
	w, n := e.entryFor(b), e.cluster.Node(b.Node)
	g, q := w.Gang, w.Work.Queue
	work := &share.Work{Queue: q, Priority: g.Priority, Leads: q.AppendLeads(nil, g.Used, nil)}
	mayBeSurplus := !b.starts || (!g.Root.IsLeaf() && g.Root.Waiting > 0)  // any subgroup is, once another has started
	isWithheld := slices.ContainsFunc(work.Leads, e.tree.HasIdleGuarantee) // room anywhere then frees more for a rival
	for r := range rivals {
		outranks := r.priority > g.Priority || (r.priority == g.Priority && mayBeSurplus)
		preempts := r.rights.Queue == q && outranks
		hasUse := (preempts && r.lacksQuota) || isWithheld || e.cluster.Admits(r.shape, n)
		if hasUse && (preempts || r.rights.Allow(work, share.Running)) {
			return b.Surplus != 0 || e.filter.IsEvictableAfter(g, 0)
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
