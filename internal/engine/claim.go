package engine

import (
	"slices"
	"time"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// A claim is victims and a hold on their room, which are committed together. It ends when its gang takes the step
// that it is for, there or elsewhere, or no longer can.
type claim struct {
	// holder is the claimant or, for a release, the gang that is released. A release has no hold.
	holder *entry
	hold   *model.Hold
	step   stepKey
	seats  []seat
	need   model.Vector
	// awaited holds every pod that must be gone.
	awaited []*model.Pod
	// isServed is whether its step has been taken.
	isServed bool

	// pending holds the victims that have yet to be evicted, since some were asked to checkpoint first.
	pending      []evict.Victim
	checkpointBy time.Time
	alarm        timer
	rule         reason.Rule // for a release
}

// claimant is where a gang stands with making room for itself.
type claimant struct {
	claims []*claim
	// nominated holds the node of each pod that has a seat.
	nominated map[model.Key]string
	// claimedAt is when it first found victims for its next step, or found them protected for a time.
	claimedAt time.Time
	// resumes is whether it had a claim that it must make again.
	resumes bool
	// victims counts the pods that were evicted for it, and whose outcome is yet to be told.
	victims int

	// planned is whether it has looked for victims since it was last called to, and plannedAt at which stir.
	planned   bool
	plannedAt uint64
	replan    timer
	// blockedBy and outOfSteps say why it found none.
	blockedBy  *reason.Veto
	outOfSteps bool
}

// recallClaim returns when a gang's status says that it first wanted room. Others' leases run out from then, so it
// counts as no earlier than the gang.
func recallClaim(g *model.Gang) time.Time {
	if g.Record.ClaimedAt.IsZero() {
		return time.Time{}
	}
	return later(g.Record.ClaimedAt.Time, g.Created)
}

func (w *entry) chargeClaims(charge *share.Charge) {
	for _, c := range w.claims {
		charge.Nominated.AddVector(c.need, 1)
	}
	charge.Owed = slices.Clone(charge.Owed)
	charge.Owed.Raise(charge.Nominated)
	charge.Core = slices.Clone(charge.Core)
	if w.isStepAllCore() {
		charge.Core.AddVector(charge.Nominated, 1)
	} else {
		charge.Core.AddVector(w.coreNeed, len(w.claims))
	}
}

// A stepKey names a step in a way that outlasts changes to its gang. Its shape is nil for a group's minimum.
type stepKey struct {
	group string
	shape *model.Shape
}

// A seat is room for some pods of one leaf and shape on one node.
type seat struct {
	stepKey
	node  *model.Node
	count int
}

func keyOfStep(step place.Step) stepKey {
	if step.Batch == nil {
		return stepKey{group: step.Group.Spec.Name}
	}
	return stepKey{step.Group.Spec.Name, step.Batch.Shape}
}

// stake holds the room of a plan for a gang, until some pods are gone from it.
func (e *Engine) stake(w *entry, step stepKey, plan place.Plan, victims []*model.Pod) *claim {
	c := &claim{holder: w, hold: plan.Hold(), step: step, awaited: victims}
	for _, move := range plan {
		c.seats = append(c.seats, seat{stepKey{move.Batch.Group.Spec.Name, move.Batch.Shape}, move.Node, move.Count})
		c.need.Add(move.Batch.Shape.Request, move.Count)
	}
	isVictim := set[*model.Pod]{}
	for _, p := range victims {
		isVictim[p] = struct{}{}
	}
	for _, part := range c.hold.Claims {
		for _, p := range part.Node.Pods {
			if _, is := isVictim[p]; !is && p.IsLeaving() {
				c.awaited = append(c.awaited, p)
			} else if !is {
				continue
			}
			part.Awaited = append(part.Awaited, p.Identity())
		}
	}
	c.hold.For, w.claims = w.gang, append(w.claims, c)
	e.cluster.Keep(c.hold)
	return c
}

// resume takes up the claims that were made before a restart, from the nodes that a gang's pods are nominated to.
func (e *Engine) resume(w *entry) {
	if w.cohort == nil {
		return
	}
	for step := range place.Steps(w.gang) {
		plan := e.nominations(step)
		switch {
		case step.Batch != nil:
			for i := range plan {
				e.stake(w, keyOfStep(step), plan[i:i+1], nil)
			}
		case len(plan) > 0:
			e.stake(w, keyOfStep(step), plan, nil)
		}
	}
	w.resumes = len(w.claims) > 0
	if w.resumes {
		w.victims = 1 // at least
	}
	if w.resumes && !w.admitted {
		e.enrol(w)
	}
}

// nominations returns a move for each pod that could take a step and is nominated to a node.
func (e *Engine) nominations(step place.Step) (plan place.Plan) {
	for group := range step.Group.All() {
		for _, b := range group.Batches {
			for _, p := range b.Pods {
				if n := e.cluster.Node(p.Nominated); n != nil && (step.Batch == nil || step.Batch == b) {
					plan = append(plan, place.Move{Batch: b, Node: n, Count: 1})
				}
			}
		}
	}
	return plan
}

// dropClaim ends a claim. Victims that have not been evicted are left to run. Its caller books the change.
func (e *Engine) dropClaim(c *claim) {
	w := c.holder
	if c.hold != nil {
		e.cluster.Release(c.hold)
		w.claims = slices.DeleteFunc(w.claims, func(other *claim) bool { return other == c })
	} else {
		w.releasing = nil
	}
	for _, victim := range c.pending {
		e.ask(victim.Pods, time.Time{})
	}
	e.setPending(c, nil)
}

// dropServed ends a claim for a minimum that has found other room. A gang's growth has no right to those victims.
func (e *Engine) dropServed(w *entry) {
	for _, c := range slices.Clone(w.claims) {
		if root := w.gang.Root; root.IsFormed() && c.step == (stepKey{group: root.Spec.Name}) {
			c.isServed = true
			e.dropClaim(c)
		}
	}
}

func (e *Engine) dropClaims(w *entry) {
	for len(w.claims) > 0 {
		e.dropClaim(w.claims[0])
	}
}

func (c *claim) podsLeft() (left int) {
	for _, p := range c.awaited {
		if p.Node != nil {
			left++
		}
	}
	return left
}

// hasTerms reports whether pods on other nodes may bear on the claim.
func (c *claim) hasTerms() bool {
	return slices.ContainsFunc(c.seats, func(s seat) bool { return s.shape.HasTerms() })
}

// isSound reports whether a claim still waits for something, and will have its room once that is gone.
func (e *Engine) isSound(c *claim) bool {
	if slices.ContainsFunc(c.seats, func(s seat) bool { return e.devices.IsReleasing(s.node.Name) }) {
		return true // its victims are gone, and their devices are about to follow
	}
	defer e.cluster.Undo(e.cluster.Mark())
	e.cluster.TryLifting(c.hold)
	for _, r := range e.reservations {
		e.cluster.TryLifting(r.Hold)
	}
	waits := false
	for _, p := range c.awaited {
		if p.IsLeaving() {
			e.cluster.Lift(p, true)
			defer e.cluster.Lift(p, false)
			waits = true
		}
	}
	for _, s := range c.seats {
		if s.node.Spec == nil || e.cluster.Slots(s.shape, s.node) < s.count {
			return false
		}
		e.cluster.Try(s.shape, s.node, s.count)
	}
	return waits && c.holder.need.Beyond(c.need) == nil
}

// awaitAfar has a new claim wait for pods that are leaving other nodes, if its plan counted on that: one may hold its
// volume, or keep it out of a zone. The claim would otherwise be dropped and made again without end.
func (e *Engine) awaitAfar(c *claim) {
	if !c.hasTerms() || e.isSound(c) {
		return
	}
	for p := range e.cluster.Leaving() {
		if slices.ContainsFunc(c.seats, func(s seat) bool { return s.shape.IsRepelledBy(p.Shape) }) && !slices.Contains(c.awaited, p) {
			c.awaited = append(c.awaited, p)
		}
	}
}

// awaitQuota has a gang's claims wait for the pods that are leaving a queue, if only those keep it from its limit.
// They are the victims of later claims, which are charged already.
func (e *Engine) awaitQuota(w *entry, b *block) {
	willPass := func(bound share.Bound) bool {
		return bound.IsLimit() && bound.Queue == b.under && bound.Resource == b.lacks &&
			bound.LeftAfter(bound.Queue.Freeing(b.lacks, w.charge.Queue)) >= w.need.Of(b.lacks)
	}
	if len(w.claims) == 0 || !slices.ContainsFunc(e.boundsOf(w), willPass) {
		return
	}
	for _, c := range w.claims {
		if c.podsLeft() > 0 {
			continue
		}
		for p := range e.cluster.Leaving() {
			if p.Gang != nil && b.under.Contains(e.tree.Of(p.Gang.Queue)) {
				c.awaited = append(c.awaited, p)
			}
		}
	}
}

// dropUnsound ends those of a gang's claims that will not come good, and reports whether there were any.
func (e *Engine) dropUnsound(w *entry) bool {
	unsound := slices.DeleteFunc(slices.Clone(w.claims), e.isSound)
	for _, c := range unsound {
		e.dropClaim(c)
	}
	if len(unsound) > 0 {
		w.resumes, w.planned = true, false // it keeps its place at the front while it plans again
		e.refile(w.gang)
	}
	return len(unsound) > 0
}

// tryClaim places a gang with the help of the claim that is nearest to coming good.
func (e *Engine) tryClaim(w *entry) (placed bool) {
	c := slices.MinFunc(w.claims, func(a, b *claim) int { return a.podsLeft() - b.podsLeft() })
	mark := e.cluster.Mark()
	e.cluster.TryLifting(c.hold)
	for _, r := range e.reservations { // a claim comes before any reservation that was made over it
		if c.podsLeft() == 0 || e.mayUse(w, r) {
			e.cluster.TryLifting(r.Hold)
		}
	}
	e.placer.Reconsider()
	result := e.placer.Next(w.gang, allowances(e.boundsOf(w)))
	if e.cluster.Undo(mark); result.Outcome != place.Placed {
		return false
	}
	c.isServed = true
	e.dropClaim(c)
	e.bind(w, result.Plan)
	return true
}

// nominate deals out a gang's seats to its pods.
func (w *entry) nominate() {
	if w.nominated = nil; len(w.claims) == 0 {
		return
	}
	w.nominated = map[model.Key]string{}
	pods := map[stepKey][]*model.Pod{}
	for group := range w.gang.Root.All() {
		for _, b := range group.Batches {
			pods[stepKey{group.Spec.Name, b.Shape}] = b.Pods
		}
	}
	for _, c := range w.claims {
		for _, s := range c.seats {
			seated := pods[s.stepKey][:min(s.count, len(pods[s.stepKey]))]
			for _, p := range seated {
				w.nominated[p.Key] = s.node.Name
			}
			pods[s.stepKey] = pods[s.stepKey][len(seated):]
		}
	}
}

// reviewClaims follows a change to a gang that has claims, or may have had some before a restart.
func (e *Engine) reviewClaims(w *entry, isNew bool) {
	switch {
	case isNew && e.pass == 1:
		e.resume(w)
		e.recallCounted(w.gang)
	case w.cohort == nil || w.cohort.hopeless:
		w.resumes, w.claimedAt, w.blockedBy, w.outOfSteps = false, time.Time{}, nil, false
		e.timers.Remove(&w.replan)
	}
	if w.cohort == nil || w.cohort.hopeless || !w.admitted {
		e.dropClaims(w)
	}
	for len(w.claims) > 0 && len(w.claims) > w.gang.Root.Waiting { // pods that it would have grown by are gone
		e.dropClaim(w.claims[len(w.claims)-1])
	}
	if w.cohort == nil && (w.gang.Gone || w.gang.Root == nil || w.gang.Root.Waiting == 0) {
		e.conclude(w, false)
	}
	w.nominate()
}
