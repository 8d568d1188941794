package engine

import (
	"berth.dev/berth/internal/model"
)

// A gang with maxEvictions has each eviction counted in its status before any pod goes, or a restart could lose the
// count. The status also names those pods, so that the next leader can finish that eviction without counting it again.

// IsRecorded reports whether all that a restart must know of an eviction has been seen stored.
func (e *Engine) IsRecorded(victim Eviction) bool {
	p := e.cluster.Pod(victim.Pod)
	return p == nil || !p.IsCounted || !p.Gang.CanKeepRecord() || p.Gang.RecordsEviction(victim.UID)
}

// recallCounted takes up an eviction that the last leader did not finish.
func (e *Engine) recallCounted(g *model.Gang) {
	for _, p := range g.Pods {
		if g.RecordsEviction(p.UID) {
			p.IsCounted, e.counted = true, append(e.counted, p)
		}
	}
}

// forgetCounted protects again the pods that no claimant has come back for.
func (e *Engine) forgetCounted() {
	for _, p := range e.counted {
		if p.IsLive() {
			p.IsCounted, e.out.Gangs = false, append(e.out.Gangs, p.GangKey)
		}
	}
	e.counted = nil
}
