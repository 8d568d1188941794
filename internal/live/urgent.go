package live

import (
	"context"
	"sync"
	"time"
)

// longestYield is how long other writes wait for the urgent ones, so that they trickle on in a long burst.
const longestYield = time.Second

// urgentWrites counts the bindings and evictions that have yet to be tried. Status and events make way for them.
type urgentWrites struct {
	mu    sync.Mutex
	count int
	over  chan struct{} // nil while there is none
}

func (r *urgentWrites) add(change int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch r.count += change; {
	case r.count > 0 && r.over == nil:
		r.over = make(chan struct{})
	case r.count == 0 && r.over != nil:
		close(r.over)
		r.over = nil
	}
}

func (r *urgentWrites) yield(ctx context.Context) (waited bool) { return r.yieldFor(ctx, longestYield) }

func (r *urgentWrites) yieldFor(ctx context.Context, longest time.Duration) (waited bool) {
	r.mu.Lock()
	over := r.over
	r.mu.Unlock()
	if over == nil {
		return false
	}
	select {
	case <-over:
	case <-ctx.Done():
	case <-time.After(longest):
	}
	return true
}
