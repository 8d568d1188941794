// Package tell keeps what waiting gangs are told current: their reasons, places in line and warnings. It decides
// nothing, costs nothing until a status is first asked for, and after that follows lines rather than gangs.
package tell

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/timer"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

const (
	// period is how far a waiting gang's reason and place may lag behind a changing cluster.
	period = 5 * time.Second
	// batch is how many reasons one pass works out again. The next batch follows after a rest, so that on 5,000
	// nodes this takes no more than about a tenth of the time.
	batch = 16
	rest  = 80 * time.Millisecond
	// mostTold is how many gangs of a line are told of new amounts. The rest hear as they move up.
	mostTold = 100
)

// A Teller finds the waiting gangs whose status has gone out of date.
type Teller struct {
	turns  *turn.Turns
	timers *timer.Set
	// reasonOf works out a gang's reason, and must pass it to Post.
	reasonOf func(*turn.Waiter)

	hasBegun, isDue bool
	places          places
	posted          map[audience]*posting
	shortages       map[*turn.Cohort]shortage
	// round holds the audiences whose reasons are yet to be worked out again.
	round       []audience
	next, pause timer.Timer
}

// An audience is the gangs that share a reason: a line, or a cohort that is hopeless and so is in no line.
type audience struct {
	line   *turn.Line
	cohort *turn.Cohort
}

func audienceOf(w *turn.Waiter) audience {
	if w.Line != nil {
		return audience{line: w.Line}
	}
	return audience{cohort: w.Cohort}
}

// first returns a gang that stands for the audience, or nil if it is no more.
func (a audience) first() *turn.Waiter {
	switch {
	case a.line != nil && a.line.Len() > 0:
		return a.line.First()
	case a.cohort != nil && a.cohort.IsHopeless:
		return a.cohort.Sample()
	default:
		return nil
	}
}

// A posting is an audience's reason as it was last given out, and the most that it has changed since all were told.
type posting struct {
	last                   reason.Reason
	newAmounts, isNewCause bool
}

// A shortage is what a cohort lacked at some version of the cluster.
type shortage struct {
	why     reason.Reason
	version uint64
}

// New returns a teller for some turns.
func New(turns *turn.Turns, timers *timer.Set, reasonOf func(*turn.Waiter)) *Teller {
	t := &Teller{
		turns: turns, timers: timers, reasonOf: reasonOf, posted: map[audience]*posting{}, shortages: map[*turn.Cohort]shortage{},
		places: places{queues: map[*share.Queue][]*ticket{}, series: map[series][]*ticket{}, tickets: map[*turn.Waiter]*ticket{}, moved: map[*ticket]struct{}{}},
	}
	t.next.Fire = func() { t.isDue = true }
	return t
}

// Begin is for each status that is asked for. Until the first, there is none to keep current.
func (t *Teller) Begin() {
	if t.hasBegun {
		return
	}
	t.hasBegun = true
	for l := range t.turns.Lines() {
		t.places.changed = append(t.places.changed, l.All()...)
	}
	t.places.update()
	clear(t.places.moved)
}

// Note follows a change to a gang's line or rank.
func (t *Teller) Note(w *turn.Waiter) {
	if t.hasBegun && (w.Line != nil || t.places.tickets[w] != nil) {
		t.places.changed = append(t.places.changed, w)
	}
}

// Place returns a gang's place in its queue as that is published, or zero if it is not in line to start.
func (t *Teller) Place(w *turn.Waiter) int {
	if t.Begin(); t.places.tickets[w] == nil {
		return 0
	}
	return t.places.tickets[w].place
}

// Post notes the reason that a gang shares with those like it.
func (t *Teller) Post(w *turn.Waiter, why reason.Reason) {
	p := t.posted[audienceOf(w)]
	if p == nil {
		t.posted[audienceOf(w)] = &posting{last: why}
		return
	}
	p.isNewCause = p.isNewCause || !reason.Alike(p.last, why)
	p.newAmounts, p.last = p.newAmounts || (!p.isNewCause && !reflect.DeepEqual(p.last, why)), why
}

// Shortage returns what a cohort lacks. It is worked out once a round, or if it must be fresh, once for each version.
func (t *Teller) Shortage(c *turn.Cohort, version uint64, fresh bool, workOut func() reason.Reason) reason.Reason {
	if known, has := t.shortages[c]; !has || (fresh && known.version != version) {
		t.shortages[c] = shortage{workOut(), version}
	}
	return t.shortages[c].why
}

// Soon has every reason worked out again before long.
func (t *Teller) Soon(now time.Time) {
	if t.hasBegun && (!t.turns.IsEmpty() || len(t.posted)+len(t.shortages) > 0) {
		t.timers.Start(&t.next, now.Add(period))
	}
}

// Flush ends a pass. It appends the gangs whose place or reason has changed, as far as this pass's batch shows.
func (t *Teller) Flush(gangs []model.GangKey, now time.Time) []model.GangKey {
	from := len(gangs)
	if t.places.update(); t.isDue {
		gangs = t.beginRound(gangs, now)
	} else if len(t.places.moved) > 0 {
		t.Soon(now)
	}
	for i := 0; i < batch && len(t.round) > 0 && !t.pause.InHeap(); i++ {
		gangs, t.round = t.retell(gangs, t.round[0]), t.round[1:]
	}
	if len(t.round) > 0 {
		t.timers.Start(&t.pause, now.Add(rest))
	}
	slices.SortFunc(gangs[from:], model.GangKey.Compare)
	return gangs
}

func (t *Teller) beginRound(gangs []model.GangKey, now time.Time) []model.GangKey {
	for ticket := range t.places.moved {
		if t.places.renumber(ticket) {
			gangs = append(gangs, ticket.waiter.Gang.Key)
		}
	}
	clear(t.places.moved)
	if t.isDue = false; len(t.round) > 0 { // the last has yet to end
		t.Soon(now)
		return gangs
	}
	clear(t.shortages)
	maps.DeleteFunc(t.posted, func(a audience, _ *posting) bool { return a.first() == nil })
	t.round = slices.SortedFunc(maps.Keys(t.posted), func(a, b audience) int {
		if a.line == nil && b.line == nil {
			return cmp.Compare(a.cohort.Signature, b.cohort.Signature)
		}
		return cmp.Or(model.TrueFirst(a.line != nil, b.line != nil), turn.ByRank(a.first(), b.first()))
	})
	return gangs
}

// retell appends the gangs of an audience that are to hear how its reason has changed.
func (t *Teller) retell(gangs []model.GangKey, a audience) []model.GangKey {
	first, p := a.first(), t.posted[a]
	if first == nil {
		return gangs
	}
	var told []*turn.Waiter
	switch t.reasonOf(first); {
	case !p.isNewCause && !p.newAmounts:
	case a.cohort != nil && (p.isNewCause || a.cohort.Len() <= mostTold):
		told = slices.Collect(a.cohort.Members())
	case a.cohort != nil:
	case p.isNewCause || a.line.Len() <= mostTold:
		told = a.line.All()
	default:
		told = append(told, first)
		front := t.places.queues[a.line.Queue]
		for _, ticket := range front[:min(len(front), mostTold)] {
			if ticket.waiter.Line == a.line && ticket.waiter != first {
				told = append(told, ticket.waiter)
			}
		}
	}
	p.isNewCause, p.newAmounts = false, false
	for _, w := range told {
		gangs = append(gangs, w.Gang.Key)
	}
	return gangs
}
