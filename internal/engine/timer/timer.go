// Package timer keeps the engine's timers. It has no clock: they fire when it is told the time.
package timer

import (
	"time"

	"berth.dev/berth/internal/heap"
)

// A Timer fires in the first pass at or after its time. Those of one time fire in no order.
type Timer struct {
	heap.Position
	// Fire may be nil, for a timer that only brings about a pass.
	Fire func()
	at   time.Time
}

// At returns when it fires, or zero if it is not running.
func (t *Timer) At() time.Time {
	if !t.InHeap() {
		return time.Time{}
	}
	return t.at
}

// Set is the timers that are running.
type Set struct{ heap.Heap[*Timer] }

// NewSet returns an empty set.
func NewSet() *Set {
	return &Set{heap.New(func(a, b *Timer) int { return a.at.Compare(b.at) })}
}

// Start sets a timer to a time, unless it is running and would fire sooner.
func (s *Set) Start(t *Timer, at time.Time) {
	if !t.InHeap() || at.Before(t.at) {
		t.at = at
		s.Put(t)
	}
}

// FireDue fires the timers whose time has come.
func (s *Set) FireDue(now time.Time) {
	for s.Len() > 0 && !s.First().at.After(now) {
		t := s.First()
		if s.Remove(t); t.Fire != nil {
			t.Fire()
		}
	}
}

// Next returns when the first timer fires, if any is running.
func (s *Set) Next() (time.Time, bool) {
	if s.Len() == 0 {
		return time.Time{}, false
	}
	return s.First().at, true
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// A Pacer keeps work that may come to nothing to about a tenth of the time. It lets any amount through while the
// clock stands still, so that it changes nothing that a simulation finds.
type Pacer struct {
	Timer
	paidBy, lastAllowed time.Time
}

const (
	// restPerStep is ten times what a step takes.
	restPerStep = time.Microsecond
	burst       = time.Second
)

// Spend notes some steps of such work.
func (p *Pacer) Spend(steps int, now time.Time) {
	p.paidBy = Later(p.paidBy, now).Add(time.Duration(steps) * restPerStep)
}

// Allows reports whether there may be more now. If not, a pass follows when there may.
func (p *Pacer) Allows(timers *Set, now time.Time) bool {
	if at := p.paidBy.Add(-burst); at.After(now) && now.After(p.lastAllowed) {
		timers.Start(&p.Timer, at)
		return false
	}
	p.lastAllowed = now
	return true
}
