// Package replay drives the engine with a trace of jobs, on a virtual clock. It stands in for the API server,
// the jobs' controllers and the kubelets, of which only the last take any time.
package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/heap"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/trace"
)

// epoch is the time of the first submission. It is a Monday's midnight, for plugins that mind the clock.
var epoch = time.Date(2030, time.January, 7, 0, 0, 0, 0, time.UTC)

// patience is how long jobs wait on an idle cluster after the last event, since a voter may put them off for ever.
const patience = 31 * 24 * time.Hour

// Input is what is replayed.
type Input struct {
	Trace  *trace.Trace
	Nodes  []trace.Node
	Queues []*v1alpha1.Queue
	Pools  []*v1alpha1.Pool
	// RestartTime is how long a pod takes on its node before it works.
	RestartTime time.Duration
	// Faults, if set, says when nodes are down.
	Faults *trace.Faults
	// Runs, if set, gets each run of a pod.
	Runs *Runs
	// Finished, if set, is called as each job ends.
	Finished func()
}

type replay struct {
	Input
	engine      *engine.Engine
	offered     corev1.ResourceList
	gpusByModel map[string]int
	now         time.Time
	// lastEvent is when a job last came or went, and lastHeld when GPUs last were in use. That is later if a fault strands a job.
	lastEvent, lastHeld time.Time

	// jobs are those submitted so far.
	jobs    []*job
	running heap.Heap[*job]
	// news and answers hold the running jobs' cues.
	news, answers heap.Heap[*cue]
	pods          map[model.Key]*pod
	// starting holds the pods that are not ready yet, in the order that they were bound.
	starting []*pod

	use      usage
	timeline timeline
	faults   faults
	tolls    map[outcome]*toll
}

// usage adds up the GPUs in use over time.
type usage struct {
	// asked counts the GPUs of all pods, and busy those of the pods on nodes.
	asked, busy float64
	gpus        int
	seconds     float64
	// whileSubmitting is the part of seconds before the last submission.
	whileSubmitting float64
}

// Run plays a trace through a new engine, until every job has finished or none can.
func Run(e *engine.Engine, input Input) *Report {
	r := newReplay(e, input)
	for more := true; more; more = r.advance() {
		r.step()
	}
	r.timeline.book(epoch.Add(r.makespan()))
	defer r.withdraw()
	return r.report()
}

func (r *replay) makespan() time.Duration { return max(r.lastEvent.Sub(epoch), r.lastHeld.Sub(epoch)) }

// step has all happen that is due now.
func (r *replay) step() {
	r.finishStarts()
	for r.running.Len() > 0 && !r.running.First().ends.After(r.now) {
		r.end(r.running.First(), finished)
	}
	for at, due := r.nextSubmission(); due && !at.After(r.now); at, due = r.nextSubmission() {
		r.submit(&r.Trace.Jobs[len(r.jobs)])
	}
	r.turnNodes()
	r.schedule()
	r.timeline.level(r.now, r.use.busy, r.use.asked-r.use.busy)
}

func newReplay(e *engine.Engine, input Input) *replay {
	r := &replay{
		Input: input, engine: e, offered: corev1.ResourceList{}, now: epoch, lastEvent: epoch, pods: map[model.Key]*pod{},
		faults: newFaults(&input),
		news:   newCues(), answers: newCues(), gpusByModel: map[string]int{}, tolls: map[outcome]*toll{evicted: {}, moved: {}, overran: {}},
		running: heap.New(func(a, b *job) int { return cmp.Or(a.ends.Compare(b.ends), a.key.Compare(b.key)) }),
	}
	for _, n := range input.Nodes {
		node := nodeObject(n)
		maps.Copy(r.offered, node.Status.Allocatable)
		r.use.gpus += n.GPUs
		r.gpusByModel[node.Labels[modelLabel]] += n.GPUs
		e.Set(translator.Translate(node))
	}
	for _, p := range input.Pools {
		e.Set(translator.Translate(p))
	}
	for _, q := range queueObjects(input.Queues, input.Trace.Jobs) {
		e.Set(translator.Translate(q))
	}
	return r
}

// withdraw takes out the jobs that never ran, so that plugins bring nothing of this replay to another.
func (r *replay) withdraw() {
	r.Finished = nil
	for _, j := range r.jobs {
		if j.outcome == undecided {
			r.end(j, failed) // only a fault leaves pods of such a job on nodes
		}
	}
	r.engine.Schedule(r.now)
}

func (r *replay) nextSubmission() (time.Time, bool) {
	if len(r.jobs) == len(r.Trace.Jobs) {
		return time.Time{}, false
	}
	return epoch.Add(r.Trace.Jobs[len(r.jobs)].Submit), true
}

// advance moves the clock to the next thing that happens, or reports false if nothing will.
func (r *replay) advance() bool {
	times := make([]time.Time, 0, 5)
	if at, due := r.nextSubmission(); due {
		times = append(times, at)
	}
	if r.running.Len() > 0 {
		times = append(times, r.running.First().ends)
	}
	if len(r.starting) > 0 {
		times = append(times, r.starting[0].readyAt())
	}
	if r.answers.Len() > 0 {
		times = append(times, r.answers.First().at)
	}
	if turns := r.faults.turns; len(turns) > 0 && len(times)+len(r.pods) > 0 {
		times = append(times, turns[0].at)
	}
	if at, due := r.engine.Deadline(); due && (len(times) > 0 || at.Sub(r.lastEvent) <= patience) {
		times = append(times, at)
	}
	if len(times) == 0 {
		return false
	}
	next := slices.MinFunc(times, time.Time.Compare)
	r.use.seconds += r.use.busy * next.Sub(r.now).Seconds()
	r.faults.pass(next.Sub(r.now).Seconds())
	if r.now = next; r.use.busy > 0 {
		r.lastHeld = next
	}
	return true
}

// schedule carries out the engine's decisions, until it has no more at this time.
func (r *replay) schedule() {
	for again := true; again; {
		r.signal()
		decisions := r.engine.Schedule(r.now)
		for _, b := range decisions.Bindings {
			r.bind(r.pods[b.Pod], b)
		}
		r.finishStarts()
		for _, asked := range decisions.Pods {
			if p := r.pods[asked]; p != nil {
				r.cueAnswer(p.job)
			}
		}
		for _, batch := range decisions.Evictions {
			r.evict(batch)
		}
		at, due := r.engine.Deadline()
		again = len(decisions.Evictions) > 0 || (due && !at.After(r.now))
	}
}

func (r *replay) submit(row *trace.Job) {
	// The number keeps jobs of one instant in the order of the file, and those of one name apart.
	name := fmt.Sprintf("%07d-%s", len(r.jobs), row.Name)
	j := &job{Job: row, key: model.GangKey{Key: model.Key{Namespace: metav1.NamespaceDefault, Name: name}}, since: r.now, pods: make([]*pod, row.Pods)}
	j.gang, j.news.job, j.answer.job = translator.Translate(gangObject(j, r.now)).(*model.GangSpec), j, j
	r.engine.Set(j.gang)
	r.createPods(j)
	r.jobs, r.lastEvent, r.use.whileSubmitting = append(r.jobs, j), r.now, r.use.seconds
}

func (r *replay) end(j *job, how outcome) {
	for _, p := range j.pods {
		r.deletePod(p, how)
	}
	r.engine.Remove(j.gang)
	j.outcome, j.gang, j.pods, r.lastEvent = how, nil, nil, r.now
	if r.Finished != nil {
		r.Finished()
	}
}
