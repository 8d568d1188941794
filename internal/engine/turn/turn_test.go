package turn_test

import (
	"slices"
	"testing"
	"time"

	"berth.dev/berth/internal/engine/enginetest"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
)

var noon = enginetest.Noon

type world struct {
	*enginetest.World
	*turn.Turns
}

func newWorld() *world {
	w := enginetest.New()
	return &world{w, turn.New(w.Tree)}
}

// enter puts a gang in line, younger than those before it.
func (w *world) enter(name, queue string, stage turn.Stage, priority int32) *turn.Waiter {
	g, work := w.Add(name, queue, priority, 0)
	waiter := &turn.Waiter{Gang: g, Work: work, Rank: turn.Rank{Stage: stage, Priority: priority, Since: noon.Add(time.Duration(w.Gangs)), Key: &g.Key}}
	w.Join(waiter, nil)
	w.Enter(waiter, turn.Key{Queue: work.Queue, Stage: stage, Priority: priority, Cohort: waiter.Cohort}, 0)
	return waiter
}

// expectTurns has each line that has a turn wait, and compares their first gangs with some names.
func (w *world) expectTurns(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for l := w.Next(noon); l != nil; l = w.Next(noon) {
		got = append(got, l.First().Gang.Key.Name)
		l.First().HasPlanned = true
		w.Wait(l, nil)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the turns go to %v, want %v", got, want)
	}
}

func TestTurnsGoByStageThenPromiseThenPriority(t *testing.T) {
	w := newWorld()
	w.enter("surplus", "a", turn.Growing, 9)
	w.enter("borrower", "guest", turn.Starting, 9)
	w.enter("low", "a", turn.Starting, 0)
	w.enter("high", "a", turn.Starting, 1)
	w.enter("partly bound", "guest", turn.Completing, 0)
	w.expectTurns(t, "partly bound", "high", "low", "borrower", "surplus")
}

func TestOnlyTheFirstOfALineIsTried(t *testing.T) {
	w := newWorld()
	first := w.enter("first", "a", turn.Starting, 0)
	w.enter("second", "a", turn.Starting, 0)
	w.expectTurns(t, "first")
	w.enter("third", "a", turn.Starting, 0)
	w.expectTurns(t)
	w.Leave(first)
	w.Enter(first, turn.Key{Queue: first.Work.Queue, Stage: turn.Starting, Cohort: first.Cohort}, 0)
	w.expectTurns(t, "first") // it has changed
}

func TestACohortIsWokenAsOneInEveryQueue(t *testing.T) {
	w := newWorld()
	w.enter("guest", "guest", turn.Starting, 0)
	cohort := w.enter("owner", "a", turn.Starting, 0).Cohort
	w.expectTurns(t, "owner", "guest")
	w.SetRoom(cohort, turn.NoRoom)
	w.expectTurns(t)
	for _, parked := range w.Parked(func(*model.Shape) bool { return true }) {
		w.SetRoom(parked, turn.Untried)
	}
	w.expectTurns(t, "owner", "guest")
}

func TestABlockedLineIsLookedAtOnlyForRoomBelowItsQueue(t *testing.T) {
	w := newWorld()
	l := w.enter("limited", "a", turn.Starting, 0).Line
	w.Wait(l, &turn.Block{Under: l.Queue})
	if w.NoteReleased(w.Tree.Named("guest")); len(w.TakeUnblocked()) > 0 {
		t.Error("another queue's room has it looked at")
	}
	if w.NoteReleased(l.Queue); !slices.Equal(w.TakeUnblocked(), []*turn.Line{l}) {
		t.Error("its own queue's room does not have it looked at")
	}
	w.expectTurns(t)
	w.Reblock(l, nil)
	w.expectTurns(t, "limited")
}

func TestAHardSearchWaitsBehindEveryEasyOne(t *testing.T) {
	w := newWorld()
	hard := w.enter("hard", "a", turn.Starting, 9)
	w.enter("easy", "guest", turn.Starting, 0)
	w.Defer(hard.Line)
	w.expectTurns(t, "easy")
	if w.NextDeferred() != hard.Line || w.HasDeferred() {
		t.Error("it is not the one line that was put off")
	}
	w.expectTurns(t, "hard")
}
