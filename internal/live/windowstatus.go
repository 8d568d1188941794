package live

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/status"
)

// windowsPause gathers the pods that come or go together into one write for each Window.
const windowsPause = 2 * time.Second

type windowNote struct {
	status     v1alpha1.WindowStatus
	generation int64
}

func (r *reporter) windowsChanged() { r.windows.AddAfter(struct{}{}, windowsPause) }

func (r *reporter) syncWindows(ctx context.Context) error {
	_, windows, isServed := r.foreign[kinds.Windows.Name()].followed()
	if !isServed {
		return nil
	}
	var errs []error
	for _, seen := range windows.feed.All() {
		r.rush.yield(ctx)
		var window engine.WindowStatus
		var exists bool
		r.loop.ask(func(e *engine.Engine) { window, exists = e.Window(seen.Name) })
		stored := seen.note.window
		if want := status.OfWindow(window, stored.status, stored.generation, time.Now()); exists && !equality.Semantic.DeepEqual(want, stored.status) {
			errs = append(errs, putStatus(ctx, r, v1alpha1.Windows, seen, want))
		}
	}
	return errors.Join(errs...)
}
