package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/test/faults/observer"
)

const (
	// A run's stream takes at least leastSteps, and goes on until its last fault is over.
	leastSteps = 16
	stepPeriod = 300 * time.Millisecond
	pollPeriod = 50 * time.Millisecond
	// runLabel marks a run's nodes and Queues.
	runLabel = "faults.example.com/run"
)

// A plan is what a seed decides. The order in which processes then act is the machine's.
type plan struct {
	seed   uint64
	faults []fault
	// replicas is 1 for a berth with no lease.
	replicas int
	reserves bool
	// hasTaint is for one node. With pools, each rack is one. Oversold promises add up to half as much again as there is.
	hasTaint, hasPools, isOversold bool
}

// planOf leads with the seed's own fault, so that a range of seeds covers them all evenly, and adds up to two more.
func planOf(seed uint64) plan {
	dice := rand.New(rand.NewPCG(seed, 0))
	p := plan{seed: seed, faults: []fault{catalogue[seed%uint64(len(catalogue))]}, replicas: min(1+dice.IntN(3), 2), reserves: dice.IntN(3) == 0}
	for _, i := range dice.Perm(len(catalogue))[:dice.IntN(3)] {
		if f := catalogue[i]; f.name != p.faults[0].name && !f.isOutage() {
			p.faults = append(p.faults, f)
		}
	}
	if slices.ContainsFunc(p.faults, func(f fault) bool { return f.needsStandby }) {
		p.replicas = 2
	}
	p.hasTaint, p.hasPools, p.isOversold = dice.IntN(3) == 0, dice.IntN(3) == 0, dice.IntN(3) == 0
	return p
}

func (p plan) hasOutage() bool { return p.faults[0].isOutage() }

func (p plan) String() string {
	var names []string
	for _, f := range p.faults {
		names = append(names, f.name)
	}
	return fmt.Sprintf("seed %d, %d replicas, reservations %t, a taint %t, pools %t, oversold %t: %s",
		p.seed, p.replicas, p.reserves, p.hasTaint, p.hasPools, p.isOversold, strings.Join(names, "; "))
}

// A run is one plan being played.
type run struct {
	plan
	plane *plane
	// joinOutage returns when the outage is over. It is nil in a run that has none.
	joinOutage func() error
	namespace  string
	ctx        context.Context
	// fail ends the run.
	fail context.CancelCauseFunc

	// rounds counts those of the controllers. It is a clock that slows down with the machine.
	rounds   atomic.Int64
	replicas []*replica
	network  network
	// onProcesses and onNodes each let one fault at a time act on those.
	onProcesses, onNodes sync.Mutex
	epochs               int
	drawn                int32 // random jobs

	mu       sync.Mutex
	observer *observer.Observer
	world    world
	journal  []string
	// heirsRead counts the heirs that have been read from each life's log.
	heirsRead map[*life]int
}

func (p *plane) play(t *testing.T, plan plan, joinOutage func() error) {
	t.Helper()
	r := &run{
		plan: plan, plane: p, joinOutage: joinOutage, namespace: fmt.Sprint("r", p.started.Add(1)),
		observer: observer.New(plan.reserves), world: newWorld(), heirsRead: map[*life]int{},
	}
	r.ctx, r.fail = context.WithCancelCause(t.Context())
	p.runs.Store(r.namespace, r)
	var background sync.WaitGroup
	background.Go(r.control)
	r.furnish()
	r.startReplicas(t.TempDir(), &background)
	r.stream()
	r.awaitRest()
	r.refill()
	r.awaitRest()

	r.fail(errOver)
	background.Wait()
	p.runs.Delete(r.namespace)
	r.report(t)
	r.clear(t)
}

var errOver = errors.New("the run is over")

// stream submits and withdraws jobs, while the faults strike.
func (r *run) stream() {
	dice := rand.New(rand.NewPCG(r.seed, 1))
	for range usualJobs {
		r.submit(r.randomJob(dice))
	}
	r.await("berth to start", func() bool { return r.network.leader.Load() != nil })
	var striking atomic.Int32
	for i, f := range r.faults {
		striking.Add(1)
		go func() {
			defer striking.Add(-1)
			dice := rand.New(rand.NewPCG(r.seed, uint64(2+i)))
			r.step(dice.IntN(leastSteps / 2))
			r.note("fault: %s", f.name)
			f.strike(r, dice)
			r.note("over: %s", f.name)
		}()
	}
	for step := 0; step < leastSteps || striking.Load() > 0; step++ {
		// With no leader there is next to no churn, so that the next one finds what the last one left.
		if r.network.hasWritten.Swap(false) || dice.IntN(8) == 0 {
			r.churn(dice)
		}
		r.step(1)
		if r.ctx.Err() != nil && striking.Load() == 0 {
			return
		}
	}
}

// awaitRest waits until all that must hold in the end does.
func (r *run) awaitRest() {
	r.await("the cluster to come to rest", func() bool { return len(r.unrest()) == 0 })
	r.note("at rest")
}

func (r *run) unrest() (unrest []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if chores := r.chores(); len(chores) > 0 || r.world.isEnding() {
		return []string{"pods still come and go"}
	}
	r.readHeirs()
	for _, v := range r.observer.Unrest() {
		unrest = append(unrest, v.String())
	}
	return unrest
}

// refill replaces all jobs by some that need every node and all of a limit, so that whatever is still held shows.
func (r *run) refill() {
	r.locked(func() { clear(r.world.jobs) })
	r.submit(&job{Terms: observer.Terms{Queue: r.queue(capped), Min: 1, Tolerates: true}, pods: cappedLimit / 4, gpus: 4})
	r.submit(&job{Terms: observer.Terms{Queue: r.queue(open), Min: 1, Tolerates: true}, pods: 4, gpus: 2})
}

func (r *run) record(object client.Object, gone bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if news := r.world.record(object, gone); news != "" {
		r.journal = append(r.journal, stamped(news))
	}
	if _, isPod := object.(*corev1.Pod); isPod {
		r.readHeirs()
	}
	r.observer.Record(object, gone)
	if len(r.observer.Violations()) > 0 {
		r.fail(errOver)
	}
}

var heirsInLog = regexp.MustCompile(`msg="(?:room inherited|claimant displaced)" gang=\S*/(\S+) (heir|by)=\S*/(\S+)\s`)

// readHeirs tells the observer whom berth has named. It logs that before it acts on it, so no crash can lose it.
func (r *run) readHeirs() {
	for life, read := range r.heirsRead {
		named := heirsInLog.FindAllStringSubmatch(life.WholeLog(), -1)
		for _, names := range named[read:] {
			if names[2] == "heir" {
				r.observer.Inherited(names[1], names[3])
			} else {
				r.observer.Displaced(names[1], names[3])
			}
		}
		r.heirsRead[life] = len(named)
	}
}

func (r *run) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *run) note(format string, args ...any) {
	r.locked(func() { r.journal = append(r.journal, stamped(fmt.Sprintf(format, args...))) })
}

// stamped starts a line as berth's log does, so that the two sort together.
func stamped(line string) string {
	return "time=" + time.Now().Format("2006-01-02T15:04:05.000Z07:00") + " " + line
}

func (r *run) sleep(d time.Duration) {
	select {
	case <-r.ctx.Done():
	case <-time.After(d):
	}
}

// step lets the stream move on by so many steps, at the pace that the controllers can keep.
func (r *run) step(count int) {
	for range count {
		rounds := r.rounds.Load()
		r.sleep(stepPeriod)
		r.await("the controllers", func() bool { return r.rounds.Load() >= rounds+3 })
	}
}

// await fails the run if something does not come true. Like every wait, it returns at once if the run has ended.
func (r *run) await(what string, isTrue func() bool) {
	for last := r.rounds.Load() + int64(*patience/pollPeriod); r.ctx.Err() == nil && !isTrue(); r.sleep(pollPeriod) {
		if r.rounds.Load() > last {
			r.fail(fmt.Errorf("gave up waiting for %s; at present: %q", what, r.unrest()))
		}
	}
}

// insist repeats a request until the API server has taken it.
func (r *run) insist(request func() error) {
	r.await("the API server to take a request", func() bool {
		err := client.IgnoreAlreadyExists(request())
		if err != nil {
			r.note("a request of the test's failed: %v", err)
		}
		return err == nil
	})
}

func (r *run) report(t *testing.T) {
	t.Helper()
	for _, v := range r.observer.Violations() {
		t.Error(v)
	}
	if err := context.Cause(r.ctx); !errors.Is(err, errOver) {
		t.Error(err)
	}
	lines := r.journal
	for _, replica := range r.replicas {
		for _, life := range replica.lives {
			log := life.WholeLog()
			if _, report, found := strings.Cut(log, "WARNING: DATA RACE"); found {
				t.Errorf("a data race in %s:%.8000s", life, report)
			}
			for line := range strings.Lines(log) {
				if at, rest, _ := strings.Cut(strings.TrimSpace(line), " "); strings.HasPrefix(at, "time=") {
					lines = append(lines, fmt.Sprint(at, " ", life, " ", rest))
				}
			}
		}
	}
	t.Logf("%s (%d bindings, and evictions by kind: %v)", r.plan, r.network.bindings.Load(), r.world.evictions)
	if !t.Failed() {
		return
	}
	slices.SortStableFunc(lines, func(a, b string) int { return strings.Compare(strings.Fields(a)[0], strings.Fields(b)[0]) })
	t.Logf("the end of the history, with berth's log:\n%s", strings.Join(lines[max(0, len(lines)-150):], "\n"))
	if *keepLogs != "" {
		if err := os.WriteFile(filepath.Join(*keepLogs, fmt.Sprint("seed-", r.seed, ".log")), []byte(strings.Join(lines, "\n")), 0o644); err != nil {
			t.Error(err)
		}
	}
}

// furnish makes the run's namespace, nodes and Pools. Its Queues are chores.
func (r *run) furnish() {
	r.insist(func() error {
		return r.plane.Create(r.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.namespace}})
	})
	for i := range nodes + 1 {
		r.insist(func() error { return r.plane.Create(r.ctx, r.node(i)) })
	}
	for _, pool := range r.pools() {
		r.insist(func() error { return r.plane.Create(r.ctx, pool.DeepCopy()) })
		r.locked(func() { r.observer.Record(pool, false) })
	}
}

// clear keeps the control plane from slowing down as runs go by.
func (r *run) clear(t *testing.T) {
	t.Helper()
	for _, kind := range []client.Object{&corev1.Pod{}, &v1alpha1.Gang{}} {
		if err := r.plane.DeleteAllOf(t.Context(), kind, client.InNamespace(r.namespace), client.GracePeriodSeconds(0)); err != nil {
			t.Log(err)
		}
	}
	for _, kind := range []client.Object{&corev1.Node{}, &v1alpha1.Queue{}, &v1alpha1.Pool{}, &v1alpha1.Window{}} {
		if err := r.plane.DeleteAllOf(t.Context(), kind, client.MatchingLabels{runLabel: r.namespace}); err != nil {
			t.Log(err)
		}
	}
}
