package live

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
)

// requestTimeout ends a write that has no answer, so that it can be repeated.
const requestTimeout = 30 * time.Second

// A lane is a queue of work with workers of its own. An item that is added twice is done once, and one that
// fails is tried again after a growing pause.
type lane[Item comparable] struct {
	workqueue.TypedRateLimitingInterface[Item]
	workers int
	do      func(context.Context, Item) (again bool)
}

func newLane[Item comparable](workers int, do func(context.Context, Item) (again bool)) *lane[Item] {
	pauses := workqueue.NewTypedItemExponentialFailureRateLimiter[Item](20*time.Millisecond, 10*time.Second)
	return &lane[Item]{workqueue.NewTypedRateLimitingQueue(pauses), workers, do}
}

func (l *lane[Item]) start(ctx context.Context, workers *sync.WaitGroup) {
	context.AfterFunc(ctx, l.ShutDown)
	for range l.workers {
		workers.Go(func() {
			for item, done := l.Get(); !done && ctx.Err() == nil; item, done = l.Get() {
				if l.do(ctx, item) {
					l.AddRateLimited(item)
				} else {
					l.Forget(item)
				}
				l.Done(item)
			}
		})
	}
}
