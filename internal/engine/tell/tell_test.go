package tell_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/tell"
	"berth.dev/berth/internal/engine/timer"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// A world is one queue, whose gangs all wait for the same reason.
type world struct {
	*tell.Teller
	turns  *turn.Turns
	timers *timer.Set
	queue  *share.Queue
	why    reason.Reason
	now    time.Time
	gangs  int
}

func newWorld() *world {
	tree := share.New(model.New())
	w := &world{turns: turn.New(tree), timers: timer.NewSet(), queue: tree.Root, now: time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)}
	w.Teller = tell.New(w.turns, w.timers, func(waiter *turn.Waiter) { w.Post(waiter, w.why) })
	return w
}

func (w *world) enter(priority int32) *turn.Waiter {
	w.gangs++
	g := &model.Gang{Key: model.GangKey{Key: model.Key{Name: fmt.Sprintf("g%04d", w.gangs)}}}
	waiter := &turn.Waiter{Gang: g, Rank: turn.Rank{Stage: turn.Starting, Priority: priority, Key: &g.Key}}
	w.turns.Enter(waiter, turn.Key{Queue: w.queue, Stage: turn.Starting, Priority: priority}, 0)
	w.Note(waiter)
	return waiter
}

// settle ends a pass, and those that the teller asks for. It returns the gangs that were told anything.
func (w *world) settle() []model.GangKey {
	told := w.Flush(nil, w.now)
	for at, runs := w.timers.Next(); runs; at, runs = w.timers.Next() {
		w.now = at
		w.timers.FireDue(at)
		told = w.Flush(told, at)
	}
	return told
}

func TestPlacesFollowALineAndEachChangeIsTold(t *testing.T) {
	w, random := newWorld(), rand.New(rand.NewPCG(1, 0))
	var line []*turn.Waiter
	places := map[*turn.Waiter]int{}
	for range 600 {
		if at := random.IntN(3*len(line) + 1); at < len(line) {
			w.turns.Leave(line[at])
			w.Note(line[at])
			line = slices.Delete(line, at, at+1)
		} else {
			line = append(line, w.enter(random.Int32N(3)))
		}
		told := w.settle()
		slices.SortFunc(line, turn.ByRank)
		for i, waiter := range line {
			want, _ := v1alpha1.PlaceRange(i + 1)
			if got, before := w.Place(waiter), places[waiter]; got != want || (before != 0 && got != before && !slices.Contains(told, waiter.Gang.Key)) {
				t.Fatalf("%v has gone from place %d to %d, want %d; those told are %v", waiter.Gang.Key, before, got, want, told)
			}
			places[waiter] = want
		}
	}
}

func TestWhoHearsOfANewReason(t *testing.T) {
	short := func(free int64) reason.Reason {
		return reason.NoRoom{Wanted: model.Amount{Resource: "nvidia.com/gpu", Value: 8}, Free: free}
	}
	for name, c := range map[string]struct {
		why  reason.Reason
		told int
	}{
		"no one of the same":       {short(1), 0},
		"the front of new amounts": {short(2), 100},
		"all of a new cause":       {reason.InLine{Queue: "team"}, 300},
	} {
		w := newWorld()
		for range 300 {
			w.Post(w.enter(0), short(1))
		}
		w.Begin()
		w.why = c.why
		if w.Soon(w.now); len(w.settle()) != c.told {
			t.Errorf("%s: want %d gangs told", name, c.told)
		}
	}
}

func TestNothingIsKeptCurrentUntilAStatusIsAskedFor(t *testing.T) {
	w := newWorld()
	w.enter(0)
	if w.Soon(w.now); w.timers.Len() > 0 {
		t.Error("it has asked for a pass")
	}
}
