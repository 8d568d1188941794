package history

import (
	"cmp"
	"context"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules/devices"
)

const (
	// Heartbeat is how often an idle recorder stores that it is still looking. A few that are missed make a gap.
	Heartbeat   = 5 * time.Second
	shortestGap = 6 * Heartbeat
	// reviewPeriod is how often it stores what running pods have borrowed.
	reviewPeriod = time.Minute
	prunePeriod  = time.Hour
)

// A Recorder turns a cluster's changes into runs. It has a model of the cluster, so that a pod's gang, queue and
// GPUs are what the scheduler would take them for. It has no clock, and is not safe for concurrent use.
type Recorder struct {
	file      *File
	retention time.Duration
	cluster   *model.Cluster
	loans     loans

	// open holds the runs whose end is not stored, and changed the pods to look at, by name.
	open    map[types.UID]*run
	changed map[model.Key]*run
	next    batch
	// These are of the last gap.
	gapBegan, gapEnded Millis
	// evicted holds the times of the evictions among the notices to store.
	evicted map[model.Key]Millis
	// counted is when the loans last were.
	counted                  Millis
	reviewed, pruned, listed time.Time
	hasNewNodes              bool
}

// A run is a Run that is being followed.
type run struct {
	Run
	// pod is nil until it is seen after a restart.
	pod *model.PodSpec
	// bound and gone are when that was seen, or 0.
	bound, gone Millis
	// These say what this recorder has seen it do, and until when an earlier one saw it.
	wasWaiting, wasRunning bool
	known                  Millis
	// borrowedFor is how long it has borrowed, less its queue's count as of its start.
	borrowedFor float64
}

// NewRecorder goes on where a file ends. It must be told of the whole cluster before the first Flush.
func NewRecorder(ctx context.Context, file *File, retention time.Duration) (*Recorder, error) {
	r := &Recorder{
		file: file, retention: retention, cluster: model.New(), loans: loans{},
		open: map[types.UID]*run{}, changed: map[model.Key]*run{}, hasNewNodes: true,
	}
	r.cluster.Supply(devices.New(r.cluster))
	_, end, err := file.period(ctx)
	if err != nil {
		return nil, err
	}
	r.next = batch{from: end, notices: map[types.UID]inspect.Notice{}}
	return r, file.eachRun(ctx, func(stored *Run) error {
		open := &run{Run: *stored, known: end}
		if r.open[types.UID(stored.UID)] = open; stored.Started > 0 {
			open.borrowedFor = stored.Borrowed * float64(end-stored.Started)
			r.loans.of(stored.Queue).used += stored.GPUs
		}
		return nil
	}, "WHERE ended = 0")
}

// Change tells of an object as it was and as it is, either of which may be nil, and of when that was seen.
func (r *Recorder) Change(before, after model.Object, at time.Time) {
	was, _ := before.(*model.PodSpec)
	is, _ := after.(*model.PodSpec)
	switch {
	case was != nil && is != nil && was.UID != is.UID:
		r.Change(before, nil, at)
		r.Change(nil, after, at)
	case was != nil && was.Outcome != model.Unfinished: // its end has been told
	case is != nil:
		r.see(is, is.Outcome != model.Unfinished, millis(at))
	case was != nil:
		r.see(was, true, millis(at))
	case after != nil:
		r.cluster.Set(after)
	default:
		r.cluster.Remove(before)
	}
}

// Notice tells of one of berth's events about an eviction.
func (r *Recorder) Notice(uid types.UID, n inspect.Notice) { r.next.notices[uid] = n }

func (r *Recorder) see(pod *model.PodSpec, isOver bool, at Millis) {
	if pod.GangKey == (model.GangKey{}) || pod.Pin.DaemonSet != "" { // it is a node's own
		return
	}
	if other := r.changed[pod.Key]; other != nil && other.pod.UID != pod.UID {
		r.describeChanged() // the model holds one pod of a name
	}
	open := r.open[pod.UID]
	if open == nil {
		open = &run{Run: Run{UID: string(pod.UID), Namespace: pod.Namespace, Pod: pod.Name}}
		r.open[pod.UID] = open
	}
	if open.pod, r.changed[pod.Key] = pod, open; pod.NodeName != "" {
		open.bound, open.wasRunning = cmp.Or(open.bound, at), open.wasRunning || !isOver
	} else {
		open.wasWaiting = true
	}
	if isOver {
		open.gone = at
		live := *pod // the model knows no size of a pod that has ended
		live.Outcome, pod = model.Unfinished, &live
	}
	r.cluster.Set(pod)
}

// describeChanged brings the runs up to date with the model, and queues them to be stored.
func (r *Recorder) describeChanged() {
	changes := r.cluster.Settle()
	if r.hasNewNodes = r.hasNewNodes || changes.Layout || changes.Sizes; changes.Queues {
		r.loans.readPromises(r.cluster)
	}
	for _, g := range changes.Gangs {
		for _, p := range g.Pods {
			if open := r.open[p.UID]; open != nil {
				r.changed[p.Key] = open
			}
		}
	}
	for key, open := range r.changed {
		before := open.Run
		if open.describe(r.cluster.Pod(key)); open.Started > 0 {
			loan := r.loans.of(open.Queue)
			if before.Started == 0 {
				open.borrowedFor, before.GPUs = -loan.count, 0
			}
			loan.used += open.GPUs - before.GPUs
		}
		if open.gone > 0 {
			r.end(open, r.cluster.Pod(key).Gang.SavedAt(open.gone.time()))
		}
		if open.Run != before {
			r.next.runs = append(r.next.runs, &open.Run)
		}
	}
	for _, open := range r.changed {
		if open.gone > 0 {
			r.cluster.Remove(open.pod)
		}
	}
	r.changed = map[model.Key]*run{}
}

var outcomes = map[model.Outcome]Outcome{model.Unfinished: Deleted, model.Succeeded: Succeeded, model.Failed: Failed}

// end gives a run its end and outcome. Saved is its gang's last checkpoint.
func (r *Recorder) end(open *run, saved time.Time) {
	pod := open.pod
	// After a broken watch, what happened in the gap comes with the next list.
	mayBeLate := open.bound < r.gapBegan && (open.gone-r.gapEnded).duration() < shortestGap
	switch {
	case pod == nil || (mayBeLate && pod.Outcome == model.Unfinished && !pod.Deleting):
		open.Ended, open.Outcome = r.gapBegan, Unknown
		r.recallEviction(open)
	case pod.Outcome != model.Unfinished && (mayBeLate || !open.wasRunning):
		open.Ended, open.Outcome = max(refine(pod.Ended, open.gone), min(open.known, open.gone)), outcomes[pod.Outcome]
	default:
		open.Ended, open.Outcome = open.gone, outcomes[pod.Outcome]
	}
	if pod != nil && pod.IsDisrupted && (pod.Deleting || pod.Outcome != model.Succeeded) {
		open.Outcome = Evicted
	}
	open.Ended = max(open.Ended, open.Started, open.Submitted, 1)
	delete(r.open, types.UID(open.UID))
	if open.Started == 0 {
		return
	}
	if open.Outcome == Evicted && (pod == nil || !pod.IsStateless) {
		open.Lost = max(open.Ended-max(open.Started, millis(saved)), 0)
	}
	open.Borrowed = r.borrowedBy(open, open.Ended)
	r.loans.of(open.Queue).used -= open.GPUs
}

// recallEviction goes by berth's event for a pod that went in a gap.
func (r *Recorder) recallEviction(open *run) {
	if at := r.evicted[model.Key{Namespace: open.Namespace, Name: open.Pod}]; at >= open.Started && at > 0 {
		open.Ended, open.Outcome = min(max(at, r.gapBegan), r.gapEnded), Evicted
	}
}

func (r *Recorder) borrowedBy(open *run, until Millis) float64 {
	return min(max(open.borrowedFor+r.loans.of(open.Queue).count, 0)/float64(max(until-open.Started, 1)), 1)
}

// Flush stores what has changed, as of a time up to which the cluster is known to have been in sight.
func (r *Recorder) Flush(ctx context.Context, now time.Time) error {
	b, isFirst := &r.next, r.reviewed.IsZero()
	b.to = max(millis(now), b.from)
	if b.isGap = b.from > 0 && (isFirst || (b.to-b.from).duration() > shortestGap); b.isGap {
		r.gapBegan, r.gapEnded = b.from, b.to
	}
	if r.counted > 0 {
		r.loans.advance(b.to - r.counted)
	}
	r.counted, r.evicted = b.to, map[model.Key]Millis{}
	for _, n := range b.notices {
		if key := (model.Key{Namespace: n.Namespace, Name: n.Pod}); n.Role == v1alpha1.VictimNotice {
			r.evicted[key] = max(r.evicted[key], millis(n.Time.Time))
		}
	}
	if r.describeChanged(); now.Sub(r.reviewed) >= reviewPeriod {
		r.review(now)
	}
	if r.hasNewNodes && now.Sub(r.listed) >= Heartbeat {
		r.hasNewNodes, r.listed, b.nodes = false, now, nodesOf(r.cluster)
	}
	if r.retention > 0 && now.Sub(r.pruned) >= prunePeriod {
		r.pruned, b.cutoff = now, millis(now.Add(-r.retention))
	}
	if !isFirst && len(b.runs)+len(b.notices) == 0 && b.nodes == nil && b.cutoff == 0 && (b.to-b.from).duration() < Heartbeat {
		return nil
	}
	if err := r.file.write(ctx, b); err != nil {
		return err
	}
	*b = batch{from: b.to, notices: map[types.UID]inspect.Notice{}}
	return nil
}

// review ends the runs whose pods went while no recorder ran, and stores what has drifted.
func (r *Recorder) review(now time.Time) {
	const drift = 0.001
	b := &r.next
	for _, open := range r.open {
		switch borrowed := r.borrowedBy(open, b.to); {
		case open.pod == nil:
			r.end(open, time.Time{})
		case open.Started > 0 && math.Abs(borrowed-open.Borrowed) > drift:
			open.Borrowed = borrowed
		default:
			continue
		}
		b.runs = append(b.runs, &open.Run)
	}
	r.reviewed = now
}
