package engine

import (
	"cmp"
	"time"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/heap"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// A line is gangs of one queue that every rule treats alike. Only its first is ever tried, and what stops
// that one stops them all, so no event costs more for a longer line.
type line struct {
	lineKey
	desk *desk
	// gangs are by rank, and briefest holds those with a maxRuntime, by that.
	gangs    heap.Heap[*entry]
	briefest heap.Heap[*brief]
	rank     rank // the first gang's

	// block is set while something other than room stops it.
	block *block
	retry timer
	// tried is whether it has had its turn since its cohort was woken. due gives it one all the same.
	tried, due bool
	// cannotReserve is whether its first gang found nothing to reserve.
	cannotReserve bool
	bulletin      bulletin

	heap.Position // on the agenda
	atDesk        deskPosition
}

type lineKey struct {
	queue         *share.Queue
	stage         stage
	priority      int32
	neverPreempts bool
	delay         time.Duration
	// evictable is whether its gangs may start in the room of one that could evict them.
	evictable bool
	// core is set for gangs whose next step would add to their queue's core.
	core string
	// A line for room has a cohort. One for admission has a class, and is or is not overdue.
	cohort  *cohort
	class   string
	overdue bool
	// alone is set for a gang that is like no other, since something is held for it.
	alone *entry
}

// A block is what stops a line, other than room.
type block struct {
	why reason.Reason
	// under is the queue below which room must be given up for the line to be worth another look.
	under *share.Queue
	// anyRoom is set if other pods of the gang could pass, so that room anywhere is worth a look.
	anyRoom bool
	// lacks is the resource that it would get if others left it enough.
	lacks model.Resource
	until time.Time
	// yields is whether evictions could lift it.
	yields bool
}

// brief is a gang's place among those of its line that have a maxRuntime.
type brief struct {
	heap.Position
	entry      *entry
	maxRuntime time.Duration
}

type deskPosition struct {
	heap.Position
	line *line
}

// A desk is what the engine keeps for one queue that has gangs waiting.
type desk struct {
	queue   *share.Queue
	lines   int
	blocked set[*line]
	// starting holds the lines that wait for room for a minimum, by rank.
	starting heap.Heap[*deskPosition]
	// barrier is the first gang that waits only for others to leave it enough quota.
	barrier      *entry
	reservations []*reservation
	wantsSlot    bool
}

func (l *line) first() *entry { return l.gangs.First() }

func (l *line) hasTurn() bool { return l.gangs.Len() > 0 && (l.due || (l.block == nil && !l.tried)) }

func (e *Engine) lineKeyOf(w *entry) (key lineKey, waits bool) {
	key = lineKey{queue: w.charge.Queue, stage: w.rank.stage, priority: w.rank.priority, neverPreempts: w.gang.NeverPreempts}
	if w.coreNeed != nil {
		key.core = string(w.coreHolds.AppendKey(w.coreNeed.AppendKey(nil)))
	}
	if w.gang.Spec != nil {
		key.delay = w.gang.Spec.EvictionDelay
	}
	switch {
	case w.isCandidate(e.now):
		key.class, key.overdue = e.committee.Class(e.request(w)), !w.rank.overdue.IsZero()
	case w.admitted && w.cohort != nil && !w.hopeless:
		key.evictable = key.stage == starting && e.filter.IsAtOnceEvictable(w.gang)
		if key.cohort = w.cohort; w.reservation != nil || w.charge.Held != nil || len(w.claims) > 0 || w.gang.Spec.Staged || w.lateRoom != nil {
			key.alone = w
		}
	default:
		return key, false
	}
	return key, true
}

func (e *Engine) enterLine(w *entry) {
	key, waits := e.lineKeyOf(w)
	if w.reservation != nil && (key.cohort == nil || e.desks[key.queue] != w.reservation.desk) {
		e.unreserve(w)
		e.measure(w)
		key, waits = e.lineKeyOf(w)
	}
	if !waits {
		return
	}
	l := e.lines[key]
	if l == nil {
		l = e.newLine(key)
	}
	w.line = l
	l.gangs.Put(w)
	if _, ends := w.gang.End(e.now); ends && e.filter.IsEvictableAfter(w.gang, w.gang.Spec.MaxRuntime) {
		w.brief.maxRuntime = w.gang.Spec.MaxRuntime
		l.briefest.Put(&w.brief)
	}
	if l.first() == w || (w.brief.InHeap() && l.briefest.First() == &w.brief) {
		l.tried = l.cohort != nil && l.cohort.room == noRoom
	}
	e.reorder(l)
}

func (e *Engine) newLine(key lineKey) *line {
	l := &line{
		lineKey: key, desk: e.desks[key.queue],
		gangs: heap.New(func(a, b *entry) int { return a.rank.compare(&b.rank) }),
		briefest: heap.New(func(a, b *brief) int {
			return cmp.Or(cmp.Compare(a.maxRuntime, b.maxRuntime), a.entry.rank.compare(&b.entry.rank))
		}),
	}
	if l.desk == nil {
		l.desk = &desk{queue: key.queue, blocked: set[*line]{}, starting: heap.New(func(a, b *deskPosition) int { return a.line.rank.compare(&b.line.rank) })}
		e.desks[key.queue] = l.desk
	}
	l.desk.lines++
	l.atDesk.line, l.retry.fire, e.lines[key] = l, func() { e.review(l) }, l
	if l.cohort != nil {
		l.cohort.lines[l] = struct{}{}
	}
	return l
}

func (e *Engine) leaveLine(w *entry) {
	l := w.line
	if l == nil {
		return
	}
	w.line = nil
	l.gangs.Remove(w)
	l.briefest.Remove(&w.brief)
	if l.desk.barrier == w {
		l.desk.barrier = nil
		e.stirred[l.queue] = struct{}{}
	}
	e.reorder(l)
}

// reorder follows a change to a line's gangs.
func (e *Engine) reorder(l *line) {
	if l.gangs.Len() == 0 {
		e.dropLine(l)
		return
	}
	if first := l.first(); l.rank != first.rank {
		l.rank, l.cannotReserve = first.rank, false
		e.setBlock(l, nil)
		// Its cohort may have no room, but a new gang has yet to look for victims.
		l.due = l.due || (l.cohort != nil && l.cohort.room == noRoom && (len(first.claims) > 0 || !first.planned))
		if l.stage == starting || l.stage == completing || l.stage == resuming {
			l.desk.starting.Put(&l.atDesk)
			e.reordered[l.queue] = struct{}{}
		}
	}
	e.agenda.update(l)
}

func (e *Engine) dropLine(l *line) {
	e.setBlock(l, nil)
	e.agenda.update(l)
	delete(e.lines, l.lineKey)
	if l.cohort != nil {
		delete(l.cohort.lines, l)
	}
	if l.atDesk.InHeap() {
		l.desk.starting.Remove(&l.atDesk)
		e.reordered[l.queue] = struct{}{}
	}
	l.desk.lines--
	if l.desk.lines == 0 && len(l.desk.reservations) == 0 {
		delete(e.desks, l.queue)
	}
}

func (e *Engine) setBlock(l *line, b *block) {
	if l.block != nil && (b == nil || e.watchedBy(b) != e.watchedBy(l.block)) {
		old := e.watchedBy(l.block)
		if delete(e.blocked[old], l); len(e.blocked[old]) == 0 {
			delete(e.blocked, old)
		}
	}
	e.timers.Remove(&l.retry)
	if l.block = b; b == nil {
		delete(l.desk.blocked, l)
		return
	}
	l.desk.blocked[l] = struct{}{}
	q := e.watchedBy(b)
	if e.blocked[q] == nil {
		e.blocked[q] = set[*line]{}
	}
	e.blocked[q][l] = struct{}{}
	if b.until.After(e.now) {
		e.timers.setUnlessSooner(&l.retry, b.until)
	}
}

func (e *Engine) watchedBy(b *block) *share.Queue {
	if b.anyRoom {
		return e.tree.Root
	}
	return b.under
}
