package live

import (
	"log/slog"
	"time"

	"berth.dev/berth/internal/engine"
)

// An actor is what each of those who write to the cluster needs.
type actor struct {
	clients *clients
	watches *watches
	loop    *loop
	urgent  *urgentWrites
	log     *slog.Logger
}

// release tells the engine of bindings that will not land.
func (a *actor) release(answer error, bindings ...engine.Binding) {
	a.loop.tell(func(e *engine.Engine) {
		now := time.Now()
		for _, binding := range bindings {
			e.Refused(binding, answer.Error(), now)
		}
	})
}
