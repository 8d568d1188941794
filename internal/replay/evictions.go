package replay

import (
	"time"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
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
		if !hit[p.job] && how != failed {
			hit[p.job] = true
			r.tolls[how].evictions++
		}
		if how == overran {
			r.stop(p.job)
			continue
		}
		r.loseWork(p, how)
		r.replace(p, how)
	}
}

func (r *replay) replace(p *pod, how outcome) {
	r.deletePod(p, how)
	r.createPod(p.job, p.Index, *p.PodSpec)
}

func outcomeFor(victim engine.Eviction) outcome {
	switch {
	case victim.Why.Rule == reason.PastMaxRuntime:
		return overran
	case victim.Why.Rule == reason.NodeFailed:
		return failed
	case victim.Kind == plugin.Move:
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

// loseWork books what an eviction costs a pod. The time that it spent on starting is lost too, since another pod must
// spend it again.
func (r *replay) loseWork(p *pod, how outcome) {
	if p.NodeName == "" || p.isIdle {
		return
	}
	lost := (r.forfeit(p) + p.gpus()*min(r.now.Sub(p.startedAt), p.Startup).Seconds()) / 3600
	r.tolls[how].lostGPUHours += lost
	r.timeline.lose(r.now, lost)
}

// forfeit takes back what a pod has done since it was ready, or since its job's last checkpoint, and returns that in
// GPU-seconds.
func (r *replay) forfeit(p *pod) float64 {
	var unsaved time.Duration
	if p.isReady && !p.IsStateless {
		unsaved = min(r.now.Sub(p.readyAt()), r.now.Sub(p.job.lastCheckpoint(r.now)))
	}
	p.job.done -= scale(unsaved, 1, p.job.Pods)
	lost := p.gpus() * unsaved.Seconds()
	r.faults.unsaved += lost
	return lost
}
