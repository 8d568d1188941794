package engine

import "berth.dev/berth/internal/model"

// An Outcome says what came of all the evictions for one claimant since its last.
type Outcome struct {
	For model.GangKey
	// Started is false if it stopped waiting with no pod placed, so that its victims went in vain unless it has an heir.
	Started bool
	// Heir is the stronger gang that took over its hold, if that is why. The heir's own outcome counts the victims again.
	Heir model.GangKey
	// Victims counts the pods. Those from before a restart count as one.
	Victims int
}

// conclude reports the outcome of a gang's evictions, if it had any.
func (e *Engine) conclude(w *entry, started bool) {
	if w.victims > 0 {
		e.out.Outcomes = append(e.out.Outcomes, Outcome{For: w.gang.Key, Started: started, Victims: w.victims})
		w.victims = 0
	}
}

// AwaitOutcome has one reported for a gang that had victims before a restart, and may have no claim to show for it.
func (e *Engine) AwaitOutcome(key model.GangKey) {
	if w := e.entries[e.cluster.Gang(key)]; w != nil {
		w.victims = max(w.victims, 1)
	}
}
