package replay

import (
	"cmp"
	"time"

	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/heap"
	"berth.dev/berth/internal/model"
)

// A cue is a time at which a job has something to tell the engine.
type cue struct {
	job *job
	at  time.Time
	heap.Position
}

func newCues() heap.Heap[*cue] {
	return heap.New(func(a, b *cue) int { return cmp.Or(a.at.Compare(b.at), a.job.key.Compare(b.job.key)) })
}

func (j *job) checkpointEvery() time.Duration { return ptr.Deref(j.CheckpointEvery, 0) }

// lastCheckpoint is when a running job last saved its work, or else when it started.
func (j *job) lastCheckpoint(now time.Time) time.Time {
	if every := j.checkpointEvery(); every > 0 {
		return j.started.Add(max(now.Sub(j.started), 0).Truncate(every))
	}
	return j.started
}

// signals returns what a running job has said by now, and when that next changes, if ever.
func (j *job) signals(now time.Time) (said model.Signals, next time.Time) {
	if every := j.checkpointEvery(); every > 0 {
		last := j.lastCheckpoint(now)
		if next = last.Add(every); last.After(j.started) {
			said.Checkpointed = last
		}
	}
	switch from := j.ends.Add(-ptr.Deref(j.Busy, 0)); {
	case from.Equal(j.ends) || j.ready == 0:
	case !from.After(now):
		said.BusyUntil = j.ends
	case next.IsZero() || from.Before(next):
		next = from
	}
	return said, next
}

// cueSignals follows a change to how many pods a job has.
func (r *replay) cueSignals(j *job) {
	if j.bound == 0 {
		r.news.Remove(&j.news)
		r.answers.Remove(&j.answer)
	} else if j.CheckpointEvery != nil || j.Busy != nil {
		j.news.at = r.now
		r.news.Put(&j.news)
	}
}

// cueAnswer stops the clock at the next checkpoint of a job that may have been asked for one.
func (r *replay) cueAnswer(j *job) {
	if every := j.checkpointEvery(); every > 0 && j.bound > 0 {
		j.answer.at = j.lastCheckpoint(r.now).Add(every)
		r.answers.Put(&j.answer)
	}
}

// signal brings the engine up to date. Only an answer stops the clock: other signals matter to no one before the next pass.
func (r *replay) signal() {
	for r.answers.Len() > 0 && !r.answers.First().at.After(r.now) {
		r.answers.Remove(r.answers.First())
	}
	for r.news.Len() > 0 && !r.news.First().at.After(r.now) {
		j := r.news.First().job
		gang := *j.gang // the engine owns the old one
		if gang.Signals, j.news.at = j.signals(r.now); j.news.at.IsZero() {
			r.news.Remove(&j.news)
		} else {
			r.news.Put(&j.news)
		}
		if gang.Signals != j.gang.Signals {
			j.gang = &gang
			r.engine.Set(j.gang)
		}
	}
}
