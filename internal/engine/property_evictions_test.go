package engine_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine/evict"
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
	t.Run("as a small cluster", func(t *testing.T) { holdPlansAgainstBruteForce(t, false) })
	t.Run("as a large cluster", func(t *testing.T) { holdPlansAgainstBruteForce(t, true) })
}

func holdPlansAgainstBruteForce(t *testing.T, asLarge bool) {
	t.Helper()
	var total gap
	eachScene(t, *scenes, func(s *story, d dice) {
		sc := d.newScene()
		d.addClaimant(sc)
		if _, err := sc.judge(sc.steps(), 0); err == nil {
			return
		}
		victims := playClaim(s, sc, asLarge)
		plans := sc.plans()
		if total.scenes++; victims == 0 {
			s.require(len(plans) == 0, "no plan is found, though there are %d, such as %v", len(plans), sc.names(plans))
			return
		}
		chosen, err := sc.judge(sc.steps(), victims)
		s.check(err)
		s.require(slices.ContainsFunc(plans, func(pl *plan) bool { return pl.victims == victims }), "a victim could be spared: %v", sc.names(plans))
		total.add(sc, chosen, plans)
	})
	t.Logf("%+v: %.4f times the least work", total, total.work/total.leastWork)
	percent := 1
	if asLarge { // it begins with one node for each pod, and never searches exhaustively for a cheaper plan
		percent = 8
	}
	misses := total.worseTier + total.higher + total.dearer
	if total.plans < total.scenes/4 || 100*misses > percent*total.plans || 100*total.work > float64(100+percent)*total.leastWork {
		t.Errorf("want a plan for a quarter of the scenes, with all but %d%% the best, and at most that much more work lost", percent)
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
func playClaim(s *story, sc *scene, asLarge bool) (victims podSet) {
	sc.stage(s)
	s.do("configure {eviction: {paused: true}}")
	s.do("restart")
	if asLarge {
		*s.world.engine.Thresholds() = evict.Thresholds{}
	}
	s.do("schedule")
	for _, q := range sc.queues {
		status, _ := s.world.engine.Queue(q.name)
		shares := status.Share.List()
		q.share = shares.Name(gpu, "").AsApproximateFloat64()
		s.printf("%s has a share of %v", q.name, q.share)
	}
	s.do("configure {}")
	if s.do("schedule"); len(s.nominations()) > 0 {
		s.do("wait 15s") // for checkpoints
	}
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

// TestEvictionsComeToRest brings every victim back as a pending pod, after a few rounds in which things go wrong.
func TestEvictionsComeToRest(t *testing.T) {
	const unsettledRounds, mostRounds = 4, 25
	eachScene(t, *scenes/4, func(s *story, d dice) {
		sc := d.newScene()
		sc.asksCPUs = d.oneIn(2)
		for i := range d.between(1, 4) {
			g := d.newGang(sc, fmt.Sprint("w", i))
			g.priority, g.inOneRack = d.between(0, 3), d.oneIn(4)
			g.asksNoGPUs = sc.asksCPUs && d.oneIn(3)
			d.protect(sc, g)
			sc.gangs = append(sc.gangs, g)
		}
		sc.stage(s)
		if len(sc.queues) > 1 && d.oneIn(3) {
			s.do("queue org {deserved: {gpu: %d}}", d.between(0, 12))
			s.do("patch queue q0 q1 {spec: {parent: org}}")
		}
		s.do("configure {eviction: {stuckAfter: 24h}}")
		s.do("restart")
		for round, quiet := 0, 0; quiet < 2; round++ {
			s.require(round < mostRounds, "the evictions or the nominations do not end")
			before := len(s.evicted)
			s.do("wait %s", []string{"6s", "2h"}[quiet])
			if round < unsettledRounds {
				d.disturb(s)
			} else {
				clear(s.refusals)
			}
			recreateAndCheckHolds(s, round >= unsettledRounds)
			if quiet++; len(s.evicted) > before || len(s.nominations()) > 0 || round < unsettledRounds {
				quiet = 0
			}
		}
		requireNothingHeld(s, sc)
	})
}

// recreateAndCheckHolds ends the victims. If all has gone well, each gang that had room held starts pods or waits on,
// or has a stronger heir of which that is true.
func recreateAndCheckHolds(s *story, wentWell bool) {
	before := s.storedPods()
	clear(s.heirs)
	s.do("recreate")
	isNominated := func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" && pod.Status.NominatedNodeName != "" }
	for _, claimant := range those(before, func(pod *corev1.Pod) bool { return wentWell && isNominated(pod) && pod.DeletionTimestamp == nil }) {
		gang := claimant.Labels[v1alpha1.GangLabel]
		for s.heirs[gang] != "" && s.heirs[s.heirs[gang]] != gang {
			gang = s.heirs[gang]
		}
		s.require(slices.ContainsFunc(s.storedPods(), func(pod *corev1.Pod) bool {
			wasBound := slices.ContainsFunc(before, func(old *corev1.Pod) bool { return old.UID == pod.UID && old.Spec.NodeName != "" })
			return pod.Labels[v1alpha1.GangLabel] == gang && !wasBound && (pod.Spec.NodeName != "" || isNominated(pod))
		}), "room was made for %s in vain", claimant.Name)
	}
}

// disturb has one thing go wrong, most likely while claims are open.
func (d dice) disturb(s *story) {
	pods := s.storedPods()
	if len(pods) == 0 {
		return
	}
	switch pod := pods[d.IntN(len(pods))]; d.IntN(7) {
	case 0, 1:
		s.do("restart")
	case 2:
		s.do("refuse %s", pod.Name)
	case 3:
		s.do("delete pod %s", pod.Name)
	case 4:
		s.do("terminate pod %s", pod.Name)
	case 5:
		s.do("patch pod %s {metadata: {annotations: {berth.dev/busy-until: %q}}}", pod.Name, ago(-time.Minute))
	default:
		s.do("patch node n%d {spec: {unschedulable: true}}", d.IntN(2))
	}
	s.do("schedule")
}

func requireNothingHeld(s *story, sc *scene) {
	s.require(s.world.engine.Claims() == 0, "claims are left")
	for _, q := range sc.queues {
		account := s.world.engine.Account(q.name)
		s.require(account.Claimed.Equal(nil) && account.Leaving.Equal(nil), "%s is left with %+v", q.name, account)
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
