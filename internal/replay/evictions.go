package replay

import (
	"time"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/reason"
)

// evict ends some victims at once, and makes their pods anew. A job that is past its maxRuntime is over instead.
func (r *replay) evict(batch engine.Evictions) {
	hit := map[*job]bool{}
	for _, victim := range batch.Victims {
		p := r.pods[victim.Pod]
		if p == nil || p.UID != victim.UID {
			continue
		}
		if !hit[p.job] {
			hit[p.job] = true
			r.evictions++
		}
		if victim.Why.Rule == reason.PastMaxRuntime {
			r.stop(p.job)
			continue
		}
		r.loseWork(p)
		r.deletePod(p)
		r.createPod(p.job, p.index)
	}
}

func (r *replay) stop(j *job) {
	for _, p := range j.pods {
		r.loseWork(p)
	}
	r.end(j, overran)
}

// loseWork takes back what a pod has done since it started, or since its job's last checkpoint.
func (r *replay) loseWork(p *pod) {
	if p.NodeName == "" {
		return
	}
	unsaved := min(r.now.Sub(p.Scheduled), r.now.Sub(p.job.lastCheckpoint(r.now)))
	p.job.done -= scale(unsaved, 1, p.job.Pods)
	lost := float64(p.gpus()) * float64(unsaved) / float64(time.Hour)
	r.lostGPUHours += lost
	r.timeline.lose(r.now, lost)
}
