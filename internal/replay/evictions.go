package replay

import (
	"time"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/reason"
)

// A toll is how often jobs lost pods, and the work that went with them.
type toll struct {
	evictions    int
	lostGPUHours float64
}

// evict ends some victims at once, and replaces them. A job that is past its maxRuntime is over instead.
func (r *replay) evict(batch engine.Evictions) {
	hit := map[*job]bool{}
	for _, victim := range batch.Victims {
		p := r.pods[victim.Pod]
		if p == nil {
			continue
		}
		how := outcomeFor(victim)
		if !hit[p.job] {
			hit[p.job] = true
			r.tolls[how].evictions++
		}
		if how == overran {
			r.stop(p.job)
			continue
		}
		r.loseWork(p, how)
		r.deletePod(p, how)
		r.createPod(p.job, p.Index, *p.PodSpec)
	}
}

func outcomeFor(victim engine.Eviction) outcome {
	switch {
	case victim.Why.Rule == reason.PastMaxRuntime:
		return overran
	case victim.To != "":
		return moved
	default:
		return evicted
	}
}

func (r *replay) stop(j *job) {
	for _, p := range j.pods {
		r.loseWork(p, overran)
	}
	r.end(j, overran)
}

// loseWork takes back what a pod has done since it was ready, or since its job's last checkpoint. The time that it
// spent on starting is lost too, since another pod must spend it again.
func (r *replay) loseWork(p *pod, how outcome) {
	if p.NodeName == "" {
		return
	}
	var unsaved time.Duration
	if p.isReady && !p.IsStateless {
		unsaved = min(r.now.Sub(p.readyAt()), r.now.Sub(p.job.lastCheckpoint(r.now)))
	}
	p.job.done -= scale(unsaved, 1, p.job.Pods)
	lost := float64(p.gpus()) * (unsaved + min(r.now.Sub(p.Scheduled), p.Startup)).Hours()
	r.tolls[how].lostGPUHours += lost
	r.timeline.lose(r.now, lost)
}
