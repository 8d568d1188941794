package live

import (
	"context"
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
	return syncStatuses(ctx, r, kinds.Windows, func(e *engine.Engine, name string, seen foreignNote) (v1alpha1.WindowStatus, bool) {
		window, exists := e.Window(name)
		want := status.OfWindow(window, seen.window.status, seen.window.generation, time.Now())
		return want, exists && !equality.Semantic.DeepEqual(want, seen.window.status)
	})
}
