package engine

import (
	"slices"

	"berth.dev/berth/internal/model"
)

// watchDeletions sets the time to give up on pods that are being deleted, which is well after their grace periods.
func (e *Engine) watchDeletions(pods []*model.Pod) {
	for _, p := range pods {
		if p.IsLeaving() {
			e.timers.setUnlessSooner(&e.stuck, p.EndsBy().Add(e.config.Eviction.StuckAfter))
		}
	}
}

func (e *Engine) giveUpOnStuckPods() {
	for _, p := range slices.Collect(e.cluster.Leaving()) {
		if at := p.EndsBy().Add(e.config.Eviction.StuckAfter); p.Deleting && at.After(e.now) {
			e.timers.setUnlessSooner(&e.stuck, at)
		} else if p.Deleting {
			e.cluster.GiveUpOn(p)
		}
	}
}
