package engine

import (
	"time"

	"berth.dev/berth/internal/heap"
)

// A timer fires in the first pass at or after its time. Those of one time fire in no order.
type timer struct {
	heap.Position
	at   time.Time
	fire func()
}

type timers struct{ heap.Heap[*timer] }

func newTimers() timers {
	return timers{heap.New(func(a, b *timer) int { return a.at.Compare(b.at) })}
}

func (ts *timers) setUnlessSooner(t *timer, at time.Time) {
	if !t.InHeap() || at.Before(t.at) {
		t.at = at
		ts.Put(t)
	}
}

func (ts *timers) fireDue(now time.Time) {
	for ts.Len() > 0 && !ts.First().at.After(now) {
		t := ts.First()
		ts.Remove(t)
		t.fire()
	}
}

func (ts *timers) next() (time.Time, bool) {
	if ts.Len() == 0 {
		return time.Time{}, false
	}
	return ts.First().at, true
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
