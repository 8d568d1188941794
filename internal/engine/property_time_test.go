package engine_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/engine/evict"
)

// A resident is a single pod on one of some nodes of 8 GPUs, in two racks.
type resident struct {
	name       string
	node, size int
	age        time.Duration
	owner      string
	cooldown   time.Duration
}

// lossAfter is in seconds of one GPU.
func (r resident) lossAfter(wait time.Duration) float64 {
	if r.owner == "ReplicaSet" {
		return float64(r.size) * time.Minute.Seconds()
	}
	return float64(r.size) * (r.age + wait + time.Minute).Seconds()
}

// A smallCluster is some nodes with their residents, and a claimant of equal pods.
type smallCluster struct {
	nodes      int
	residents  []resident
	pods, size int
	inOneRack  bool
}

func (d dice) newSmallCluster(leastUsed, mostUsed int) smallCluster {
	c := smallCluster{nodes: d.between(3, 5), pods: d.between(1, 2), size: d.between(5, 8), inOneRack: d.oneIn(2)}
	for node := range c.nodes {
		for left, count := d.between(leastUsed, mostUsed), 0; left > 0; count++ {
			size := left
			if count == 0 {
				size = d.between(1, left)
			}
			c.residents = append(c.residents, resident{name: fmt.Sprint("p", len(c.residents)), node: node, size: size})
			left -= size
		}
	}
	return c
}

func (c smallCluster) stage(s *story, priority int, waited time.Duration, asLarge bool) {
	for node := range c.nodes {
		s.do("node n%d {gpu: 8, rack: r%d}", node, node%2)
	}
	for _, r := range c.residents {
		body := fields{fmt.Sprintf("lone: true, gpu: %d, on: [n%d], status: {startTime: %q}", r.size, r.node, ago(r.age))}
		body.add(r.owner != "", "owner: %s/%s", r.owner, r.name)
		body.add(r.cooldown > 0, "labels: {berth.dev/cooldown: %s}", r.cooldown)
		s.do("pods %s 1 %s", r.name, body)
	}
	spec := fields{fmt.Sprint("minMember: ", c.pods)}
	spec.add(c.inOneRack, "topology: {required: rack}")
	s.do("skip %s", -waited)
	s.do("gang claimant %s", spec)
	s.do("pods claimant %d {gpu: %d, priority: %d}", c.pods, c.size, priority)
	s.do("skip %s", waited)
	if s.do("restart"); asLarge {
		*s.world.engine.Thresholds() = evict.Thresholds{}
	}
}

// eachPlan tries every set of victims, with every choice of nodes on which the claimant then fits and needs them all.
func (c smallCluster) eachPlan(visit func(victims []resident, free []int)) {
	for set := range 1 << len(c.residents) {
		free := slices.Repeat([]int{8}, c.nodes)
		var victims []resident
		for i, r := range c.residents {
			if set&(1<<i) != 0 {
				victims = append(victims, r)
			} else {
				free[r.node] -= r.size
			}
		}
		for first := range c.nodes {
			for last := first; last < c.nodes; last++ {
				if (first == last) != (c.pods == 1) || min(free[first], free[last]) < c.size || (c.inOneRack && first%2 != last%2) ||
					slices.ContainsFunc(victims, func(r resident) bool { return r.node != first && r.node != last }) {
					continue
				}
				left := slices.Clone(free)
				left[first], left[last] = free[first]-c.size, free[last]-c.size
				visit(victims, left)
			}
		}
	}
}

func (c smallCluster) evictedIn(s *story) []resident {
	return those(c.residents, func(r resident) bool {
		return slices.ContainsFunc(s.evicted, func(e engine.Eviction) bool { return e.Pod.Name == r.name+"-0" })
	})
}

func lossOf(victims []resident, wait time.Duration) (lost float64) {
	for _, r := range victims {
		lost += r.lossAfter(wait)
	}
	return lost
}

func canHouse(pods []resident, free []int) bool {
	for node := 0; len(pods) > 0 && node < len(free); node++ {
		if free[node] >= pods[0].size {
			left := slices.Clone(free)
			if left[node] -= pods[0].size; canHouse(pods[1:], left) {
				return true
			}
		}
	}
	return len(pods) == 0
}

// isAsCheap allows for the second that the planner adds to each pod's work. It may do better, by moving a pod out of
// the way of another that moves.
func isAsCheap(got, least float64) bool { return got <= least+16 }

func TestMovesAgainstBruteForce(t *testing.T) {
	moves := 0
	eachScene(t, *scenes/2, func(s *story, d dice) {
		c, waited := d.newSmallCluster(2, 6), time.Duration(d.between(0, 4))*30*time.Minute+time.Second
		for i := range c.residents {
			r := &c.residents[i]
			r.age, r.owner = time.Duration(d.between(2, 90))*time.Minute, []string{"", "ReplicaSet", "ReplicaSet", "Job", "Job", "Job"}[d.IntN(6)]
		}
		least, worth := math.Inf(1), float64(c.pods*c.size)*max(waited, 5*time.Minute).Seconds()
		c.eachPlan(func(victims []resident, free []int) {
			if lost := lossOf(victims, 0); lost <= worth && canHouse(victims, free) && !slices.ContainsFunc(victims, func(r resident) bool { return r.owner == "" }) {
				least = min(least, lost)
			}
		})
		asLarge := d.oneIn(3)
		c.stage(s, 0, waited, asLarge)
		s.do("schedule")
		s.do("recreate")
		lost := lossOf(c.evictedIn(s), 0)
		s.require(lost <= worth, "the moves lose %v, and are worth %v", lost, worth)
		if s.waitingIn("claimant") > 0 {
			s.require(lost == 0, "pods are moved in vain")
			lost = math.Inf(1)
		}
		if asLarge { // its index promises a plan where there is one, and only a cheap one
			least *= 1.25
		}
		s.require(isAsCheap(lost, least), "the moves lose %v, and the cheapest %v", lost, least)
		for _, victim := range s.evicted {
			moves++
			s.require(s.world.pod(victim.Pod).Spec.NodeName != "", "%s is moved, and does not run again", victim.Pod)
		}
	})
	if moves < int(*scenes/10) {
		t.Errorf("only %d pods were moved", moves)
	}
}

// TestPartsOfGPUsAreNotMovedInVain leaves holes in shared GPUs, and asks for more than any one of them.
func TestPartsOfGPUsAreNotMovedInVain(t *testing.T) {
	moves := 0
	eachScene(t, *scenes/5, func(s *story, d dice) {
		nodes, each := d.between(1, 3), d.between(2, 3)
		s.do("nodes n %d {gpu: %d}", nodes, each)
		for i := range 3 * nodes * each {
			s.do(`pods p%d 1 {lone: true, owner: ReplicaSet/p%[1]d, annotations: {gpu-fraction: "0.%d"}}`, i, d.between(2, 6))
		}
		s.do("schedule")
		for _, pod := range s.storedPods() {
			if pod.Spec.NodeName == "" || d.oneIn(3) {
				s.do("delete pod %s", pod.Name)
			}
		}
		s.do("skip 1h")
		s.do("pods claimant 1 {lone: true, %s}", []string{"gpu: 1", "gpu: 2", `annotations: {gpu-fraction: "0.9"}`}[d.IntN(3)])
		s.do("schedule")
		moved := len(s.evicted)
		s.do(`pods other 2 {lone: true, annotations: {gpu-fraction: "0.%d"}}`, d.between(1, 6))
		if d.oneIn(3) {
			s.do("restart")
		}
		s.do("schedule")
		s.do("recreate")
		for _, victim := range s.evicted[:moved] {
			moves++
			s.require(s.world.pod(victim.Pod).Spec.NodeName != "", "%s is moved, and does not run again", victim.Pod)
			s.require(s.world.pod(keyOf("claimant-0")).Spec.NodeName != "", "%s is moved in vain", victim.Pod)
		}
	})
	if moves < int(*scenes/20) {
		t.Errorf("only %d pods were moved", moves)
	}
}

func TestWaitsAgainstBruteForce(t *testing.T) {
	waits := 0
	eachScene(t, *scenes/2, func(s *story, d dice) {
		c := d.newSmallCluster(8, 8)
		for i := range c.residents {
			r := &c.residents[i]
			if r.age = time.Duration(d.between(1, 900)) * time.Minute; d.oneIn(2) {
				r.age, r.cooldown = time.Duration(d.between(1, 20))*time.Minute, time.Duration(d.between(1, 40))*time.Minute
			}
		}
		price := func(victims []resident, wait time.Duration) float64 {
			return lossOf(victims, wait) + 10*float64(c.pods*c.size)*wait.Seconds()
		}
		opens := func(victims []resident) (wait time.Duration) {
			for _, r := range victims {
				wait = max(wait, r.cooldown-r.age)
			}
			return wait
		}
		least := math.Inf(1)
		c.eachPlan(func(victims []resident, _ []int) { least = min(least, price(victims, opens(victims))) })
		c.stage(s, 9, 0, false)
		var waited time.Duration
		for s.do("schedule"); len(s.evicted) == 0; waited += time.Minute {
			s.require(waited < time.Hour, "it does not stop waiting")
			s.do("wait 1m")
		}
		got := price(c.evictedIn(s), waited)
		s.require(isAsCheap(got, least), "after %s, the price is %v, and the least %v", waited, got, least)
		if waited > 0 {
			waits++
		}
	})
	if waits < int(*scenes/10) {
		t.Errorf("only %d claimants waited", waits)
	}
}
