package engine

import (
	"time"

	"berth.dev/berth/internal/model"
)

// Model is for reading, between passes.
func (e *Engine) Model() *model.Cluster { return e.cluster }

// Expect puts a forecast's starts in the gangs' statuses, and names those that it changes. It decides nothing by them.
// An estimate that has moved by less than a twentieth of the wait is not worth a write.
func (e *Engine) Expect(starts map[model.GangKey]time.Time, now time.Time) (changed []model.GangKey) {
	for g, w := range e.byGang {
		if at := starts[g.Key]; at.Sub(w.expected).Abs() > max(at.Sub(now)/20, time.Second) {
			w.expected, changed = at, append(changed, g.Key)
		}
	}
	return changed
}

// expectedStart is zero for a gang that is not in line to start, whatever a forecast said a while ago.
func (w *entry) expectedStart() time.Time {
	if w.Line == nil || w.Gang.IsRunning() {
		return time.Time{}
	}
	return w.expected
}
