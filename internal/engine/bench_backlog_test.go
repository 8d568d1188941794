package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

type backlogKind struct {
	// limited queues can have twice their part of the cluster. Podless gangs get their pod once they are admitted.
	isLimited, isPodless bool
}

// A backlog is a full cluster with a tree of queues, in which gangs of one pod wait.
type backlog struct {
	backlogKind
	tb     testing.TB
	engine *engine.Engine
	now    time.Time
	random *rand.Rand

	leaves    []string
	jobs      map[model.GangKey]*job
	submitted int
	// podless need a pod, as they were just admitted or evicted. running is in the order that they started.
	podless, running []*job
}

type job struct {
	gang, pod model.Object
	hasPod    bool
}

func newBacklog(tb testing.TB, kind backlogKind, fanOut []int, nodes, waiting int) *backlog {
	tb.Helper()
	b := &backlog{
		backlogKind: kind, tb: tb, engine: engine.New(config.Default()), now: epoch,
		random: rand.New(rand.NewPCG(1, 1)), jobs: map[model.GangKey]*job{},
	}
	for _, node := range benchNodes(nodes) {
		b.engine.Set(node)
	}
	b.leaves = addQueues(b.engine, "", fanOut, nodes*gpusPerNode, kind.isLimited)
	for len(b.jobs)-len(b.running) < waiting {
		for range waiting - len(b.jobs) + len(b.running) {
			b.submit(b.newJob())
		}
		b.schedule()
		b.makePods()
	}
	return b
}

// addQueues makes a tree that promises so many GPUs, and returns its leaves.
func addQueues(e *engine.Engine, parent string, fanOut []int, total int, isLimited bool) (leaves []string) {
	if len(fanOut) == 0 {
		return []string{parent}
	}
	for i := range fanOut[0] {
		part := total / fanOut[0]
		queue := &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(parent, "q", i)}, Spec: v1alpha1.QueueSpec{Parent: parent, Deserved: gpus(part)}}
		if isLimited {
			queue.Spec.Limit = gpus(max(2*part, gpusPerNode))
		}
		e.Set(translator.Translate(queue))
		leaves = append(leaves, addQueues(e, queue.Name, fanOut[1:], part, isLimited)...)
	}
	return leaves
}

func (b *backlog) newJob() *job {
	b.submitted++
	name, requests := fmt.Sprint("g", b.submitted), gpus(1<<b.random.IntN(4))
	spec := v1alpha1.GangSpec{Queue: b.leaves[b.random.IntN(len(b.leaves))]}
	if b.isPodless {
		spec.MinResources = requests
	}
	j := &job{gang: benchGang(name, spec, b.now), pod: benchPod(name, 0, requests)}
	b.jobs[model.GangKey{Key: keyOf(name)}] = j
	return j
}

func (b *backlog) submit(j *job) {
	if b.engine.Set(j.gang); !b.isPodless {
		b.engine.Set(j.pod)
	}
}

func (b *backlog) schedule() {
	b.now = b.now.Add(time.Nanosecond)
	decisions := b.engine.Schedule(b.now)
	for _, binding := range decisions.Bindings {
		b.running = append(b.running, b.jobs[binding.Gang])
	}
	for _, key := range decisions.Admitted {
		if j := b.jobs[key]; b.isPodless && !j.hasPod {
			b.podless = append(b.podless, j)
		}
	}
	for _, batch := range decisions.Evictions {
		for _, victim := range batch.Victims {
			j := b.jobs[victim.Gang]
			b.podless, b.running = append(b.podless, j), slices.DeleteFunc(b.running, func(other *job) bool { return other == j })
		}
	}
}

func (b *backlog) makePods() {
	for len(b.podless) > 0 {
		for _, j := range b.podless {
			b.engine.Remove(j.pod)
			b.engine.Set(j.pod)
			j.hasPod = true
		}
		b.podless = nil
		b.schedule()
	}
}

// turnOver ends the oldest gang that runs, and has a new one arrive.
func (b *backlog) turnOver() {
	if len(b.running) == 0 {
		b.tb.Fatal("gangs wait, and none runs")
	}
	b.engine.Remove(b.running[0].pod)
	b.engine.Remove(b.running[0].gang)
	b.running, b.now = b.running[1:], b.now.Add(110*time.Millisecond)
	b.schedule()
	b.makePods()
	b.submit(b.newJob())
	b.schedule()
	b.makePods()
}

// play has four gangs wait for each of its size, in 48 queues that are four levels deep, for 30 nodes.
func (kind backlogKind) play(tb testing.TB, size int, c *cost) {
	tb.Helper()
	const turnovers = 800 // a few that evict cost as much as all the others
	b := newBacklog(tb, kind, []int{2, 2, 3, 4}, 30, 4*size)
	c.measure(b.engine, turnovers, func() {
		for range turnovers {
			b.turnOver()
		}
	})
}
