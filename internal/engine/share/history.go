package share

import (
	"math"
	"time"

	"berth.dev/berth/internal/model"
)

// history is an average of a queue's use in which older use counts for less. It is known at any time from
// its value when the use last changed, so nothing has to be updated or written while the use stays the same.
type history struct {
	average []float64 // by resource
	at      time.Time
	use     model.Vector // since then
}

func newHistory(record model.QueueRecord, resources *model.Resources) history {
	h := history{at: record.At, use: resources.Vector(record.Used), average: make([]float64, resources.Len())}
	for id := range h.average {
		h.average[id] = record.Average[resources.Name(model.Resource(id))]
	}
	return h
}

// forgetRetired keeps a resource's past from passing to the next that gets its id.
func (h *history) forgetRetired(resources *model.Resources) {
	isRetired := func(id int) bool {
		return model.Resource(id) != model.Unoffered && resources.Name(model.Resource(id)) == ""
	}
	for id := range h.average {
		if isRetired(id) {
			h.average[id] = 0
		}
	}
	for id := range h.use {
		if isRetired(id) {
			h.use[id] = 0
		}
	}
}

// weight is how much the average still counts at a time, against the use since.
func (h *history) weight(now time.Time, halfLife time.Duration) float64 {
	return math.Exp2(-max(now.Sub(h.at).Seconds(), 0) / halfLife.Seconds())
}

func (h *history) of(r model.Resource, weight float64) float64 {
	value := (1 - weight) * float64(h.use.Of(r))
	if int(r) < len(h.average) {
		value += weight * h.average[r]
	}
	return value
}

func (h *history) note(use model.Vector, now time.Time, halfLife time.Duration) {
	weight := h.weight(now, halfLife)
	h.average = append(h.average, make([]float64, max(len(h.use)-len(h.average), 0))...)
	for r := range h.average {
		h.average[r] = h.of(model.Resource(r), weight)
	}
	h.at, h.use = now, append(h.use[:0], use...)
}

func (h *history) record(resources *model.Resources) model.QueueRecord {
	record := model.QueueRecord{At: h.at, Used: resources.Amounts(h.use), Average: model.Fractions{}}
	for id, value := range h.average {
		if value > 0 && model.Resource(id) != model.Unoffered {
			record.Average[resources.Name(model.Resource(id))] = value
		}
	}
	return record
}
