package live

import (
	"context"
	"sync/atomic"
	"time"

	"berth.dev/berth/internal/engine"
)

// A census looks at every gang. So it comes at most once in a period, and later if it would take over a hundredth of the time.
const censusPeriod, censusSpacing = 5 * time.Second, 100

// A census publishes the cluster's figures after they may have changed, so that a scrape has only to read them.
type census struct {
	loop      *loop
	inFlight  *inFlight
	outdated  chan struct{}
	published atomic.Pointer[datedCensus]
}

type datedCensus struct {
	engine.Census
	at time.Time
}

func newCensus(l *loop, bindings *inFlight) *census {
	return &census{loop: l, inFlight: bindings, outdated: make(chan struct{}, 1)}
}

func (c *census) outdate() {
	select {
	case c.outdated <- struct{}{}:
	default:
	}
}

func (c *census) run(ctx context.Context) {
	for pause := censusPeriod; ctx.Err() == nil; {
		await(ctx, c.outdated)
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		c.loop.ask(func(e *engine.Engine) {
			now := time.Now()
			c.published.Store(&datedCensus{e.Census(now), now})
			pause = max(censusPeriod, censusSpacing*time.Since(now))
		})
		if !c.inFlight.isEmpty() { // a binding that hangs leaves its gang partial, with no event to say so
			c.outdate()
		}
	}
}

// latest returns nil until there has been one.
func (c *census) latest() (_ *engine.Census, age time.Duration) {
	if last := c.published.Load(); last != nil {
		return &last.Census, time.Since(last.at)
	}
	return nil, 0
}
