package live

import (
	"context"
	"runtime/debug"
	"slices"
	"time"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/forecast"
	"berth.dev/berth/internal/model"
)

const (
	// A forecast comes at most once in a period, and later if it would take over a twentieth of the time.
	forecastPeriod, forecastSpacing = 10 * time.Second, 20
	longestForecast                 = 15 * time.Second
	// copiesAtOnce is how many objects are copied between two passes.
	copiesAtOnce = 1000
)

// estimate keeps the waiting gangs' expected starts current, beside the scheduling, until the context ends.
func (s *scheduler) estimate(ctx context.Context) {
	var events uint64
	for pause := forecastPeriod; ; {
		await(ctx, s.passed)
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		var isNew bool
		var memory *engine.Memory
		began := time.Now()
		s.loop.ask(func(e *engine.Engine) {
			isNew, events = e.Model().Events() != events, e.Model().Events()
			if isNew && forecast.IsPossible(e, began) {
				memory = e.Memory()
			}
		})
		if !isNew {
			continue
		}
		var starts map[model.GangKey]time.Time
		if memory != nil {
			starts = s.forecast(ctx, memory, began)
		}
		s.loop.ask(func(e *engine.Engine) {
			for _, gang := range e.Expect(starts, began) {
				s.reporter.gangChanged(gang)
			}
		})
		pause = max(forecastPeriod, forecastSpacing*time.Since(began))
	}
}

// forecast returns nothing after a panic: a fault in a future that may never come must not stop the scheduling.
func (s *scheduler) forecast(ctx context.Context, memory *engine.Memory, now time.Time) map[model.GangKey]time.Time {
	defer func() {
		if fault := recover(); fault != nil {
			s.log.Error("cannot estimate starts", "panic", fault, "stack", string(debug.Stack()))
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, longestForecast)
	defer cancel()
	return forecast.Starts(ctx, s.settings.Current(), s.copyCluster(), memory, now)
}

func (s *scheduler) copyCluster() (objects []model.Object) {
	for _, f := range s.allFeeds() {
		objects = f.appendObjects(objects)
	}
	for some := range slices.Chunk(objects, copiesAtOnce) {
		s.loop.ask(func(e *engine.Engine) {
			for i, object := range some {
				some[i] = forecast.Copy(e, object)
			}
		})
	}
	return objects
}
