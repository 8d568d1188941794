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
	// latestNotice is how long after a gap berth's events about it are looked for.
	latestNotice = 5 * time.Minute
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
	gap     gap
	// counted is when the loans last were.
	counted                  Millis
	reviewed, pruned, listed time.Time
	hasNewNodes              bool
}

// A gap is the last time at which no recorder was looking.
type gap struct {
	began, ended Millis
	// vanished holds the runs whose pods went in it, and evicted the times in berth's events. Either may be known first.
	vanished map[model.Key]*run
	evicted  map[model.Key]Millis
}

// A run is a Run that is being followed.
type run struct {
	Run
	// pod is nil until it is seen after a restart.
	pod *model.PodSpec
	// bound and gone are when that was seen, or 0, and seen is when the pod was last told of before it went.
	bound, gone, seen Millis
	// wasRunning is whether this recorder has seen it run, and known until when an earlier one saw it.
	wasRunning bool
	known      Millis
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
		r.noteGap(at)
		r.describeChanged() // the model holds one pod of a name
	}
	open := r.open[pod.UID]
	if open == nil {
		open = &run{Run: Run{UID: string(pod.UID), Namespace: pod.Namespace, Pod: pod.Name}}
		r.open[pod.UID] = open
	}
	if open.pod, r.changed[pod.Key] = pod, open; pod.NodeName != "" {
		open.bound, open.wasRunning = cmp.Or(open.bound, at), open.wasRunning || !isOver
	}
	if pod.IsDisrupted && pod.Deleting && open.Evicted == 0 {
		open.Evicted = r.refine(pod.DeleteBy.Add(-pod.Grace), at)
		r.next.runs = append(r.next.runs, &open.Run)
	}
	if !isOver {
		open.seen = at
	} else {
		open.gone = at
		live := *pod // the model knows no size of a pod that has ended
		live.Outcome, pod = model.Unfinished, &live
	}
	r.cluster.Set(pod)
}

// refine returns when something happened that the API dates to a whole second. A watch narrows that down, however
// late it is. Of what the first list shows, it is only known that no earlier recorder saw it.
func (r *Recorder) refine(dated time.Time, seen Millis) Millis {
	latest := min(millis(dated)+999, seen)
	if !r.reviewed.IsZero() {
		return latest
	}
	return (min(max(millis(dated), r.next.from), latest) + latest) / 2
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
		if open.describe(r.cluster.Pod(key), r.refine); open.Started > 0 {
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
	mayBeLate := open.seen <= r.gap.began && (open.gone-r.gap.ended).duration() < shortestGap
	switch {
	case pod == nil || (mayBeLate && pod.Outcome == model.Unfinished):
		open.Ended, open.Outcome = r.gap.began, Unknown
	case pod.Outcome != model.Unfinished && (mayBeLate || !open.wasRunning):
		open.Ended, open.Outcome = max(r.refine(pod.Ended, open.gone), min(open.known, open.gone)), outcomes[pod.Outcome]
	default:
		open.Ended, open.Outcome = open.gone, outcomes[pod.Outcome]
	}
	open.Ended = max(open.Ended, open.Started, open.Submitted, 1)
	delete(r.open, types.UID(open.UID))
	switch {
	case open.Evicted > 0:
		open.evict(open.Evicted, saved)
	case pod != nil && pod.IsDisrupted && pod.Outcome != model.Succeeded: // by its kubelet, or by force
		open.evict(open.Ended, saved)
	case open.Outcome == Unknown && r.gap.vanished != nil:
		r.gap.vanished[model.Key{Namespace: open.Namespace, Name: open.Pod}] = open
	}
	if open.Started > 0 {
		open.Borrowed = r.borrowedBy(open, open.Ended)
		r.loans.of(open.Queue).used -= open.GPUs
	}
}

// evict makes an eviction of a run that has ended.
func (r *run) evict(at Millis, saved time.Time) {
	r.Outcome, r.Evicted = Evicted, max(at, r.Started, r.Submitted)
	if r.Ended = max(r.Ended, r.Evicted); r.Started > 0 && (r.pod == nil || !r.pod.IsStateless) {
		r.Lost = max(r.Ended-max(r.Started, millis(saved)), 0)
	}
}

// recallEvictions goes by berth's events for the pods that went in the last gap.
func (r *Recorder) recallEvictions() {
	if (r.next.to - r.gap.ended).duration() > latestNotice {
		r.gap.vanished, r.gap.evicted = nil, nil
		return
	}
	for _, n := range r.next.notices {
		if key, at := (model.Key{Namespace: n.Namespace, Name: n.Pod}), millis(n.Time.Time); n.Role == v1alpha1.VictimNotice && at <= r.gap.ended {
			r.gap.evicted[key] = max(r.gap.evicted[key], at)
		}
	}
	for key, open := range r.gap.vanished {
		if at := r.gap.evicted[key]; at >= max(open.Started, open.Submitted).wholeSecond() {
			open.evict(at, time.Time{})
			r.next.runs = append(r.next.runs, &open.Run)
			delete(r.gap.vanished, key)
		}
	}
}

func (r *Recorder) borrowedBy(open *run, until Millis) float64 {
	return min(max(open.borrowedFor+r.loans.of(open.Queue).count, 0)/float64(max(until-open.Started, 1)), 1)
}

// Flush stores what has changed, as of a time up to which the cluster is known to have been in sight.
func (r *Recorder) Flush(ctx context.Context, now time.Time) error {
	b, isFirst := &r.next, r.reviewed.IsZero()
	b.to = max(millis(now), b.from)
	r.noteGap(b.to)
	if r.counted > 0 {
		r.loans.advance(b.to - r.counted)
	}
	r.counted = b.to
	if r.describeChanged(); now.Sub(r.reviewed) >= reviewPeriod {
		r.review(now)
	}
	if r.recallEvictions(); r.hasNewNodes && now.Sub(r.listed) >= Heartbeat {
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

// noteGap finds out whether the time since the file's end is one.
func (r *Recorder) noteGap(now Millis) {
	b := &r.next
	if !b.isGap && b.from > 0 && (r.reviewed.IsZero() || (now-b.from).duration() > shortestGap) {
		b.isGap, r.gap = true, gap{began: b.from, vanished: map[model.Key]*run{}, evicted: map[model.Key]Millis{}}
	}
	if b.isGap {
		r.gap.ended = now
	}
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
