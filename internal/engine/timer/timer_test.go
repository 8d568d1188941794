package timer_test

import (
	"slices"
	"testing"
	"time"

	"berth.dev/berth/internal/engine/timer"
)

var noon = time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)

func after(minutes int) time.Time { return noon.Add(time.Duration(minutes) * time.Minute) }

func TestTimersFireOnceAndInOrder(t *testing.T) {
	var fired []int
	timers := timer.NewSet()
	for _, minutes := range []int{3, 1, 2} {
		timers.Start(&timer.Timer{Fire: func() { fired = append(fired, minutes) }}, after(minutes))
	}
	timers.FireDue(after(2))
	timers.FireDue(after(2))
	if next, _ := timers.Next(); !slices.Equal(fired, []int{1, 2}) || !next.Equal(after(3)) {
		t.Errorf("%v have fired, and the next is at %v", fired, next)
	}
}

func TestStartingARunningTimerNeverPutsItOff(t *testing.T) {
	timers, alarm := timer.NewSet(), &timer.Timer{}
	for _, minutes := range []int{5, 2, 9} {
		timers.Start(alarm, after(minutes))
	}
	if next, _ := timers.Next(); !next.Equal(after(2)) {
		t.Errorf("it fires at %v", next)
	}
	timers.FireDue(after(2))
	if _, runs := timers.Next(); runs {
		t.Error("it is still running")
	}
}

func TestAPacerRestsOnlyOnceTheClockMoves(t *testing.T) {
	var pacer timer.Pacer
	timers := timer.NewSet()
	for range 3 {
		if !pacer.Allows(timers, noon) {
			t.Fatal("it rests while the clock stands still")
		}
		pacer.Spend(1_000_000, noon)
	}
	if pacer.Allows(timers, noon.Add(time.Millisecond)) {
		t.Fatal("it does not rest")
	}
	if next, runs := timers.Next(); !runs || !pacer.Allows(timers, next) {
		t.Error("no pass follows at the end of its rest")
	}
}
