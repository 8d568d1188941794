package engine_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

var scenes = flag.Uint64("scenes", 1000, "how many random clusters the tests of eviction draw")

// eachScene plays a story for each seed. A failure prints its story, ready for testdata.
func eachScene(t *testing.T, count uint64, play func(*story, dice)) {
	t.Helper()
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := newStory(t)
			defer func() {
				if t.Failed() {
					t.Log("\n" + s.transcript.String())
				}
			}()
			play(s, dice{rand.New(rand.NewPCG(seed, 0))})
		})
	}
}

// A gap is how far some plans are from the best.
type gap struct {
	scenes, plans int
	// worseTier counts the plans that are in a worse tier than the best, higher those with a priority that could
	// have been spared, and dearer those that only lose more work.
	worseTier, higher, dearer int
	work, leastWork           float64
}

// TestPlansAgainstBruteForce holds each plan to every rule, and measures its gap to the optimum.
func TestPlansAgainstBruteForce(t *testing.T) {
	var total gap
	eachScene(t, *scenes, func(s *story, d dice) {
		sc := d.newScene()
		d.addClaimant(sc)
		if sc.fits(sc.steps(), 0, false) {
			return
		}
		victims := playClaim(s, sc)
		plans := sc.plans()
		if total.scenes++; victims == 0 {
			s.require(len(plans) == 0, "no plan is found, though there are %d, such as %v", len(plans), sc.names(plans))
			return
		}
		chosen, err := sc.judge(victims)
		s.check(err)
		s.require(sc.fits(sc.steps(), victims, chosen.reclaims), "the claimant has no room or no right to it")
		s.require(slices.ContainsFunc(plans, func(pl *plan) bool { return pl.victims == victims }), "a victim could be spared: %v", sc.names(plans))
		total.add(sc, chosen, plans)
	})
	t.Logf("%+v: %.4f times the least work", total, total.work/total.leastWork)
	if misses := total.worseTier + total.higher + total.dearer; total.plans < total.scenes/4 || misses > total.plans/100 || total.work > 1.01*total.leastWork {
		t.Errorf("want a plan for a quarter of the scenes, 99%% of them the best, and at most 1.01 times the least work")
	}
}

func (g *gap) add(sc *scene, chosen *plan, plans []*plan) {
	best := sc.optimum(plans)
	g.plans, g.work, g.leastWork = g.plans+1, g.work+max(chosen.work, best.work), g.leastWork+best.work
	switch {
	case chosen.tier != best.tier:
		g.worseTier++
	case slices.ContainsFunc(plans, func(pl *plan) bool { return pl.tier == best.tier && sc.spares(pl, chosen) }):
		g.higher++
	case chosen.work > best.work:
		g.dearer++
	}
}

// playClaim returns the victims of the claimant's first step, once it has taken that.
func playClaim(s *story, sc *scene) (victims podSet) {
	sc.stage(s)
	s.do("configure {eviction: {paused: true}}")
	s.do("restart")
	s.do("schedule")
	for _, q := range sc.queues {
		status, _ := s.world.engine.Queue(q.name)
		shares := status.Share.List()
		q.share = shares.Name(gpu, "").AsApproximateFloat64()
		s.printf("%s has a share of %v", q.name, q.share)
	}
	s.do("configure {}")
	s.do("wait 15s") // for checkpoints
	for _, victim := range s.evicted {
		victims |= first(sc.running, func(p *scenePod) bool { return p.name == victim.Pod.Name }).bit
	}
	if victims != 0 {
		waiting := s.waitingIn("claimant")
		s.do("end")
		s.require(s.waitingIn("claimant") < waiting, "pods were evicted in vain")
	}
	return victims
}

func (s *story) waitingIn(gang string) (waiting int) {
	for _, pod := range s.storedPods() {
		if pod.Spec.NodeName == "" && pod.Name[:len(pod.Name)-2] == gang {
			waiting++
		}
	}
	return waiting
}

func (sc *scene) names(plans []*plan) (names [][]string) {
	for _, pl := range plans {
		var pods []string
		for _, p := range among(sc.running, pl.victims) {
			pods = append(pods, p.name)
		}
		names = append(names, pods)
	}
	return names
}

// TestEvictionsComeToRest brings every victim back as a pending pod, and now and then restarts.
func TestEvictionsComeToRest(t *testing.T) {
	const mostRounds = 25
	eachScene(t, *scenes/4, func(s *story, d dice) {
		sc := d.newScene()
		for i := range d.between(1, 4) {
			g := d.newGang(sc, fmt.Sprint("w", i))
			g.priority, g.inOneRack = d.between(0, 3), d.oneIn(4)
			d.protect(sc, g)
			sc.gangs = append(sc.gangs, g)
		}
		sc.stage(s)
		s.do("configure {eviction: {stuckAfter: 24h}}")
		s.do("restart")
		for round, quiet := 0, 0; quiet < 2; round++ {
			s.require(round < mostRounds, "the evictions do not end")
			before := len(s.evicted)
			s.do("wait %s", []string{"20s", "2h"}[quiet])
			if d.oneIn(4) {
				s.do("restart")
				s.do("schedule")
			}
			s.do("recreate")
			if quiet++; len(s.evicted) > before {
				quiet = 0
			}
		}
		s.do("wait 1m")
		s.do("recreate")
		s.require(len(s.nominations()) == 0, "nominations are left: %v", s.nominations())
		requireNothingHeld(s, sc)
	})
}

func requireNothingHeld(s *story, sc *scene) {
	s.require(s.world.engine.Claims() == 0, "claims are left")
	for _, q := range sc.queues {
		account := s.world.engine.Account(q.name)
		s.require(account.Nominated.Equal(nil) && account.Leaving.Equal(nil), "%s is left with %+v", q.name, account)
	}
	for _, o := range s.world.all() {
		if kind := refTo(o).kind; kind == "pod" || kind == "gang" {
			s.world.remove(o)
		}
	}
	s.do("wait 25h")
	s.require(len(s.world.engine.Leftovers()) == 0, "the engine keeps %v", s.world.engine.Leftovers())
	for _, n := range s.world.engine.Cluster().Nodes() {
		s.require(n.Free.Equal(n.Allocatable), "room is held on %s", n.Name)
	}
}
