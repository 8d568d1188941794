package evict

import (
	"slices"
	"testing"
	"time"

	"berth.dev/berth/internal/model"
)

// TestManyClaimantsLoseLittleByTheIndex holds each of a run of plans against a search of the whole cluster.
func TestManyClaimantsLoseLittleByTheIndex(t *testing.T) {
	for name, claimant := range map[string]job{
		"one small pod": {pods: 1, gpus: 1}, "small pods": {pods: 6, gpus: 2}, "half nodes": {pods: 2, gpus: 4}, "whole nodes": {pods: 3, gpus: 8},
		"small pods in one rack": {pods: 12, gpus: 1, inOneRack: true}, "whole nodes in one rack": {pods: 3, gpus: 8, inOneRack: true},
	} {
		t.Run(name, func(t *testing.T) {
			var lost, least float64
			for seed := range uint64(2) {
				w := newWorld(t, 400)
				w.scatter(seed, mixed...)
				for range 12 {
					c, thresholds := w.claim(w.add(claimant)), w.Thresholds
					w.FewNodes = 400
					whole, _ := w.plan(c)
					w.Thresholds = thresholds
					result, _ := w.plan(c)
					if breaksAny(result) && !breaksAny(whole) {
						t.Errorf("seed %d: it breaks a gang, though surplus would do", seed)
					}
					lost, least = lost+w.lost(result), least+w.lost(whole)
					w.carryOut(result)
				}
			}
			t.Logf("%.3f times the work", lost/least)
			if lost > 1.05*least {
				t.Errorf("the plans lose %.3f times the work", lost/least)
			}
		})
	}
}

func breaksAny(result Result) bool {
	return slices.ContainsFunc(result.Victims, func(v Victim) bool { return v.Breaks })
}

// withOneGangToANode returns those gangs, the youngest first.
func withOneGangToANode(w *world, nodes int) (gangs []*model.Gang) {
	for n := range nodes {
		gangs = append(gangs, w.add(job{gpus: 8, on: []int{n}, age: time.Hour + time.Duration(n)*time.Minute}))
	}
	return gangs
}

func (w *world) expectVictims(c *Claim, gangs ...*model.Gang) {
	w.t.Helper()
	var names []string
	for _, g := range gangs {
		names = append(names, g.Key.Name)
	}
	if result, _ := w.plan(c); !slices.Equal(victimsOf(result), names) {
		w.t.Fatalf("the victims are %v, want %v", victimsOf(result), names)
	}
}

func TestTheIndexFollowsTheNodes(t *testing.T) {
	w := newWorld(t, 300)
	gangs := withOneGangToANode(w, 300)
	claimant := w.add(job{pods: 1, gpus: 8})
	w.expectVictims(w.claim(claimant), gangs[0])

	w.cluster.Remove(gangs[299].Pods[0].PodSpec)
	newest := w.add(job{gpus: 8, on: []int{299}})
	w.expectVictims(w.claim(claimant), newest)
}

func TestACheckpointCountsWithinSeconds(t *testing.T) {
	w := newWorld(t, 300)
	gangs := withOneGangToANode(w, 300)
	claimant := w.add(job{pods: 1, gpus: 8})
	w.expectVictims(w.claim(claimant), gangs[0])

	saved := *gangs[299].Spec
	saved.Signals.Checkpointed = w.now
	w.cluster.Set(&saved)
	w.now = w.now.Add(indexLife + time.Second)
	w.expectVictims(w.claim(claimant), gangs[299])
}

func TestAVetoThatHasEndedIsNoObstacle(t *testing.T) {
	w := newWorld(t, 300)
	for n := range 299 {
		w.add(job{gpus: 8, on: []int{n}, cooldown: time.Second})
	}
	last := w.add(job{gpus: 8, on: []int{299}, cooldown: time.Minute})
	claimant := w.add(job{pods: 1, gpus: 8})
	if result, _ := w.plan(w.claim(claimant)); !result.Wake.Equal(w.now.Add(time.Second)) || !result.Veto.Until.Equal(result.Wake) {
		t.Fatalf("want to hear of the first cooldown to end, and not %+v", result)
	}

	freed := *last.Pods[0].PodSpec
	freed.OwnCooldown.Length = 0
	w.cluster.Set(&freed)
	w.expectVictims(w.claim(claimant), last)
}

func TestPlansThatOpenLaterKeepRanksOfTheirOwn(t *testing.T) {
	w := newWorld(t, 300)
	gangs := withOneGangToANode(w, 299)
	young := w.add(job{gpus: 8, on: []int{299}, cooldown: time.Minute})
	now := w.claim(w.add(job{pods: 1, gpus: 8}))
	later := *now
	later.Now, later.Ahead = w.now.Add(time.Minute), time.Minute
	for range 2 {
		w.expectVictims(now, gangs[0])
		w.expectVictims(&later, young)
	}
	for _, c := range []*Claim{now, &later} {
		if _, spent := w.plan(c); spent > 1000 {
			t.Errorf("a plan that opens in %v takes %d steps, as if its index were gone", c.Ahead, spent)
		}
	}
}

func TestSurplusThatIsNotEnoughHidesNoSmallGang(t *testing.T) {
	w := newWorld(t, 600)
	var most []int
	for n := range 598 {
		most = append(most, n)
	}
	w.add(job{gpus: 8, on: most, surplus: 1, age: time.Hour})
	small := w.add(job{gpus: 8, on: []int{598, 599}, age: time.Minute})
	w.expectVictims(w.claim(w.add(job{pods: 2, gpus: 8})), small)
}
