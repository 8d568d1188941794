package engine_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/status"
)

// outlook prints what a gang's own namespace is told.
func (s *story) outlook(c call) {
	s.settle("")
	all := s.world.engine.Gangs()
	for _, name := range c.words {
		at := slices.IndexFunc(all, func(key model.GangKey) bool { return key.Key == keyOf(name) })
		s.require(at >= 0, "there is no gang %s", name)
		gang, _ := s.world.engine.Gang(all[at])
		gang.Reason = reason.ForTenant(gang.Reason, all[at].Namespace)
		told := status.OfGang(gang)
		s.printf("%s: %s", name, told.Message)
		if s.printf("  place %d, starts when %s", told.Place, told.Remedy); !told.ExpectedStart.IsZero() {
			s.printf("  expected at %s", told.ExpectedStart.Format(time.TimeOnly))
		}
	}
}

// listen runs the engine for a while, as a driver that asks about each gang that it names. It returns their places.
func (s *story) listen(length time.Duration) (places map[string]int) {
	places, end := map[string]int{}, s.world.now.Add(length)
	for due := true; due && !s.world.now.After(end); {
		decisions := s.world.engine.Schedule(s.world.now)
		for _, key := range decisions.Gangs {
			gang, _ := s.world.engine.Gang(key)
			places[key.Name] = gang.Place
		}
		for _, b := range decisions.Bindings {
			s.world.land(b)
		}
		if len(decisions.Bindings) == 0 {
			s.world.now, due = s.world.engine.Deadline()
		}
	}
	s.world.now = end
	return places
}

func TestOneChangeRewordsFewOfALongLine(t *testing.T) {
	const backlog = 3000
	s := newStory(t)
	s.do("node n0 {gpu: 8}")
	s.do("pods old 4 {gpu: 1, lone: true}")
	s.do("pods big 1 {gpu: 4, lone: true}")
	s.listen(time.Second)
	s.do("pods next %d {gpu: 4, lone: true}", backlog)
	if named := s.listen(time.Hour); len(named) < backlog {
		t.Fatalf("only %d gangs were named at first", len(named))
	}
	for _, step := range []struct {
		event string
		most  int
	}{
		{"node n1 {gpu: 1, cpu: 4}", 101}, // the amount in their reason changes
		{"pods etl 1 {cpu: 1, lone: true}", 1},
		{"pods next 1 {gpu: 4, lone: true}", 1},
		{"delete pod next-3000", 1},
		{"delete pod next-1", 25},
		{"delete pod big-0", 30},
	} {
		s.do("%s", step.event)
		if named := s.listen(time.Hour); len(named) == 0 || len(named) > step.most {
			t.Errorf("%q named %d gangs, want 1 to %d", step.event, len(named), step.most)
		}
	}
	if named := s.listen(time.Hour); len(named) > 0 {
		t.Errorf("%d gangs were named at rest", len(named))
	}
}

// TestPlacesAgainstASortedList holds what a driver hears to the plain order of each queue: by priority, then by age.
func TestPlacesAgainstASortedList(t *testing.T) {
	type waiter struct {
		name, queue string
		priority    int
	}
	rapid.Check(t, func(t *rapid.T) {
		s, heard := newStory(t), map[string]int{}
		s.do("node n0 {gpu: 8}")
		s.do("queue a {}")
		s.do("queue b {}")
		s.do("pods blocker 1 {gpu: 8, lone: true, labels: {berth.dev/queue: a}}")
		s.do("configure {eviction: {paused: true}}")
		s.listen(time.Second)
		var waiting []waiter
		for round := range 2 {
			for i := range rapid.IntRange(0, 20).Draw(t, "arrivals") {
				w := waiter{fmt.Sprint("g", round, "x", i), rapid.SampledFrom([]string{"a", "a", "b"}).Draw(t, "queue"), rapid.IntRange(0, 2).Draw(t, "priority")}
				s.do("pods %s 1 {gpu: %d, lone: true, priority: %d, labels: {berth.dev/queue: %s}}", w.name, 1+i%2, w.priority, w.queue)
				w.name += "-0"
				waiting = append(waiting, w)
			}
			for range rapid.IntRange(0, min(len(waiting), 4)).Draw(t, "departures") {
				at := rapid.IntRange(0, len(waiting)-1).Draw(t, "who")
				s.do("delete pod %s", waiting[at].name)
				waiting = slices.Delete(waiting, at, at+1)
			}
			maps.Copy(heard, s.listen(10*time.Second))
			slices.SortStableFunc(waiting, func(a, b waiter) int { return cmp.Compare(b.priority, a.priority) })
			ahead := map[string]int{}
			for _, w := range waiting {
				ahead[w.queue]++
				if want, _ := v1alpha1.PlaceRange(ahead[w.queue]); heard[w.name] != want {
					t.Fatalf("%s has place %d, want %d\n%s", w.name, heard[w.name], want, s.transcript.String())
				}
			}
		}
	})
}
