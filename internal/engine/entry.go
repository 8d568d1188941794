package engine

import (
	"maps"
	"slices"
	"time"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/timer"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
)

// An entry is all that the engine keeps for one gang.
type entry struct {
	hold.Owner
	admission
	account
	claimant
	health
	refusals
	provisioning
	// guest is nil while there is no Window.
	guest *guest
	// expected is when a forecast has it start, or zero.
	expected time.Time
	// alarm is the next time at which something about it changes by itself.
	alarm     timer.Timer
	isTouched bool
}

// entries holds them all, and those that some duty has to go through.
type entries struct {
	byGang map[*model.Gang]*entry
	// touched lists those to refile before the next turn.
	touched []*entry
	// blanks are for the first pass.
	blanks []*entry
	// releases holds the gangs that are broken, or due for release, and wantCore those whose queues lack room for all of their core.
	releases, wantCore set[*entry]
	// owing holds those that use up a limit with room that they have yet to find.
	owing set[*entry]
	// declaring holds those whose minResources count, by those and by isVast, so that a change in capacity costs a look at few.
	declaring map[string]map[*entry]struct{}
}

func newEntries() entries {
	return entries{
		byGang: map[*model.Gang]*entry{}, releases: set[*entry]{}, wantCore: set[*entry]{}, owing: set[*entry]{},
		declaring: map[string]map[*entry]struct{}{},
	}
}

func (es *entries) preallocate(gangs int) {
	if gangs > 2*len(es.blanks) {
		es.byGang = make(map[*model.Gang]*entry, gangs)
	}
	for len(es.blanks) < gangs {
		es.blanks = append(es.blanks, &entry{})
	}
}

func (es *entries) firstOf(l *turn.Line) *entry { return es.byGang[l.First().Gang] }

// touch has a gang refiled before the next turn. Whatever changes an entry does this, and nothing more.
func (es *entries) touch(w *entry) {
	if !w.isTouched {
		w.isTouched, es.touched = true, append(es.touched, w)
	}
}

// touchAll touches some gangs in an order that does not depend on a map's.
func (es *entries) touchAll(some []*entry) {
	slices.SortFunc(some, func(a, b *entry) int { return a.Gang.Compare(b.Gang) })
	for _, w := range some {
		es.touch(w)
	}
}

func byRank(some set[*entry]) []*entry {
	return slices.SortedFunc(maps.Keys(some), func(a, b *entry) int { return a.Rank.Compare(&b.Rank) })
}

// entryOf returns a gang's entry, which it makes if there is none.
func (e *Engine) entryOf(g *model.Gang) *entry {
	w := e.byGang[g]
	if w != nil {
		return w
	}
	if len(e.blanks) > 0 {
		w, e.blanks = e.blanks[0], e.blanks[1:]
	} else {
		w = &entry{}
	}
	w.Gang, w.admission, w.claimedAt, w.alarm.Fire = g, e.recall(g), recallClaim(g), func() { e.touch(w) }
	e.recallGang(w)
	e.byGang[g] = w
	return w
}

// refile works out all that follows from a gang, its holds and the time: its admission, charge, rank and line.
func (e *Engine) refile(w *entry) {
	g, isNew := w.Gang, w.Rank.Key == nil
	e.pass.out.Gangs = append(e.pass.out.Gangs, g.Key)
	e.timers.Remove(&w.alarm)
	e.turns.Leave(&w.Waiter)
	if w.isRequested = e.isRequested(w); e.goesAhead(g) && !e.awaitsRequest(w) {
		g.CountLatePods(false)
	}
	e.joinCohort(w)
	if w.Cohort != nil { // with thousands of kinds of pod, this is most of what a step costs
		e.budget.Spend(2 * len(w.Cohort.Shapes))
	}
	e.reviewAdmission(w)
	e.followQueue(w)
	e.reviewVacancies(w, isNew)
	e.reviewClaims(w, isNew)
	e.reviewHealth(w, isNew)
	e.reviewCore(w, isNew)
	e.measure(w)
	if w.isCandidate(e.pass.now) && (g.Rights >= model.RequiredNode || (e.committee.IsFormality(e.request(w)) && w.coreNeed == nil && w.shut() == nil)) {
		e.admit(w)
		e.reviewAdmission(w) // for the time at which it lapses
		e.measure(w)
	}
	e.rerank(w)
	e.holdForRefused(w)
	e.holdForLatePods(w)
	e.reviewSpares(w)
	e.enterLine(w)
	if e.teller.Note(&w.Waiter); g.Gone {
		delete(e.byGang, g)
	}
}

// joinCohort also ends the holds that were for a step which the gang no longer has.
func (e *Engine) joinCohort(w *entry) {
	g, old := w.Gang, w.Cohort
	var pools []*model.Pool
	if g.Root != nil && g.Root.Waiting > 0 {
		pools = e.cluster.PoolsFor(g)
	}
	if w.Work.InAnyPool = pools != nil; e.turns.Join(&w.Waiter, pools) && e.isHopeless(w.Cohort) {
		e.turns.SetHopeless(w.Cohort, true)
	}
	if old == w.Cohort {
		return
	}
	w.isExplained, w.HasPlanned = false, false
	if e.drop(w.Hold(hold.Reservation)); len(w.Claims) > 0 && (w.Cohort == nil || !g.Root.IsFormed() || !slices.Equal(old.Shapes, w.Cohort.Shapes)) {
		e.drop(w.Claims...)
		w.resumes = true
	}
}

// followQueue moves a gang's holds to the priority that it has now. Those that rested on another queue's rights end.
func (e *Engine) followQueue(w *entry) {
	g := w.Gang
	queue := e.tree.Of(g.Queue)
	user := w.User
	if !g.Gone {
		user = e.tree.User(queue, g.User)
	}
	isMoved := queue != w.Work.Queue || user != w.User
	if isChanged := isMoved || g.Priority != w.Work.Priority; !isChanged {
		return
	}
	if isMoved || g.Gone {
		e.drop(append(slices.Clip(w.Claims), w.Hold(hold.Reservation))...)
	}
	w.Work.Queue, w.User, w.Work.Priority = queue, user, g.Priority
	e.ledger.Follow(&w.Owner)
}

func (e *Engine) rerank(w *entry) {
	g := w.Gang
	w.Rank, w.WasEvicted = turn.Rank{Priority: g.Priority, Since: g.Created, Key: &g.Key}, w.hadHeir || e.evictions.hasHit(g)
	switch r := &w.Rank; {
	case g.Problem != nil || g.Gone:
		return
	case g.Rights >= model.RequiredNode:
		r.Stage = turn.Required
		return
	case !w.admitted:
		if r.Stage = turn.Admitting; w.lapses > 0 && w.Cohort == nil { // it has had its turn
			r.Since = w.admittedAt
			return
		}
	case g.Root.IsFormed() && g.IsLoose() && len(g.Root.Batches) > 0:
		r.Stage, r.Since = turn.Starting, g.Root.Batches[0].Pods[0].Created
		return
	case g.Root.IsFormed():
		r.Stage, r.Dominant = turn.Growing, e.cluster.Dominant(g.Used)
		return
	case w.resumes:
		r.Stage = turn.Resuming
	case g.Root.Placed > 0 || len(w.Claims) > 0 || g.HasVacancies():
		r.Stage = turn.Completing
	default:
		r.Stage = turn.Starting
	}
	if deadline, has := g.Deadline(); has && e.hasCome(w, deadline) {
		w.Rank.Overdue = deadline
	}
}

func (e *Engine) enterLine(w *entry) {
	g := w.Gang
	key := turn.Key{Queue: w.Work.Queue, Stage: w.Rank.Stage, Priority: w.Rank.Priority, NeverPreempts: g.NeverPreempts, WasEvicted: w.WasEvicted}
	switch {
	case w.isCandidate(e.pass.now):
		key.Class, key.IsOverdue = e.committee.Class(e.request(w)), !w.Rank.Overdue.IsZero()
	case w.mayStep():
		key.Cohort, key.IsEvictable = w.Cohort, key.Stage == turn.Starting && e.filter.IsAtOnceEvictable(g)
		if w.HasHolds() || g.Spec.Staged || w.chosen > 0 || g.AwaitsReplacements() {
			key.Alone = &w.Waiter
		}
	default:
		return
	}
	if key.Delay, key.Patience = g.Spec.EvictionDelay, g.Spec.Patience; w.coreNeed != nil {
		if key.Core = string(w.coreHolds.AppendKey(w.coreNeed.AppendKey(nil))); w.Work.InAnyPool && w.Cohort != nil {
			key.Core += w.Cohort.Signature // which has its pools
		}
	}
	if key.Queue.LimitsUsers() {
		key.Limited = w.User
	}
	w.KeepsTurn = w.KeepsTurn && w.Hold(hold.Reservation) != nil
	var runtime time.Duration
	if !e.sureEnd(g).IsZero() {
		runtime = g.MaxRuntime
	}
	// Its cohort knows nothing of the room that is held for it.
	if e.turns.Enter(&w.Waiter, key, runtime); w.isInDoubt || (w.Hold(hold.LatePods) != nil && g.HasLateArrivals()) {
		e.turns.Call(w.Line)
	}
}

// mayStep reports whether the gang is admitted, and has the pods for a step that is not hopeless.
func (w *entry) mayStep() bool { return w.admitted && w.Cohort != nil && !w.Cohort.IsHopeless }

// hasCome reports whether a time has come. If it has not, the gang is looked at again when it does.
func (e *Engine) hasCome(w *entry, at time.Time) bool {
	if at.After(e.pass.now) {
		e.timers.Start(&w.alarm, at)
	}
	return !at.After(e.pass.now)
}

func (w *entry) phase() v1alpha1.GangPhase {
	switch {
	case w.finished:
		return v1alpha1.GangFinished
	case w.Gang.IsRunning():
		return v1alpha1.GangRunning
	case w.admitted:
		return v1alpha1.GangAdmitted
	default:
		return v1alpha1.GangPending
	}
}
