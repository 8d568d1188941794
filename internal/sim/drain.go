package sim

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/text"
)

// DrainReport is what a Window would cost the work that runs now.
type DrainReport struct {
	Nodes  []string `json:"nodes"`
	Losses []Loss   `json:"losses"`
}

// Loss is what one gang, or one pod of another scheduler's, would lose.
type Loss struct {
	Name  string `json:"name"`
	Queue string `json:"queue,omitempty"`
	// Pods counts all that would go, also from other nodes.
	Pods int `json:"pods"`
	// At is when it would be told to go. Checkpoints is whether it could then save its work, which GPUHours counts.
	At          time.Time `json:"at,omitzero"`
	GPUHours    float64   `json:"gpuHours"`
	Checkpoints bool      `json:"checkpoints,omitempty"`
	// Protection is what would keep it on the nodes.
	Protection string `json:"protection,omitempty"`
}

// Drain returns what a new engine foresees for a Window, in a cluster where no more pods start. It takes the place of
// any that has its name.
func Drain(e *engine.Engine, objects []runtime.Object, translator ingest.Translator, now time.Time, window *v1alpha1.Window) (*DrainReport, error) {
	s := newSimulation(e, now)
	for _, object := range objects {
		pod, isPod := object.(*corev1.Pod)
		if other, isWindow := object.(*v1alpha1.Window); (!isPod || pod.Spec.NodeName != "") && (!isWindow || other.Name != window.Name) {
			s.create(object, translator)
		}
	}
	e.Schedule(now)
	spec, _ := translator.Translate(window).(*model.WindowSpec)
	status := e.TryWindow(spec)
	if status.Summary.Problem != nil {
		return nil, errors.New(status.Summary.Problem.String())
	}
	report := &DrainReport{Nodes: status.Nodes, Losses: []Loss{}}
	for _, l := range status.Losses {
		loss := Loss{Name: l.Name, Queue: l.Queue, Pods: l.Pods, At: l.At.UTC().Truncate(time.Second), GPUHours: l.GPUSeconds / 3600, Checkpoints: l.Checkpoints}
		if l.Veto != nil {
			loss.Protection = l.Veto.String()
		}
		report.Losses = append(report.Losses, loss)
	}
	return report, nil
}

// WriteTable writes the report for people.
func (r *DrainReport) WriteTable(out io.Writer) error {
	evicted, kept := text.Table{{"EVICTED", "QUEUE", "PODS", "AT", "GPU-HOURS LOST"}}, text.Table{{"IN THE WAY", "QUEUE", "PODS", "PROTECTION"}}
	var total float64
	for _, l := range r.Losses {
		if l.Protection != "" {
			kept = append(kept, []string{l.Name, l.Queue, strconv.Itoa(l.Pods), l.Protection})
			continue
		}
		lost := fmt.Sprintf("%.1f", l.GPUHours)
		if total += l.GPUHours; l.Checkpoints {
			lost += ", unless it checkpoints"
		}
		evicted = append(evicted, []string{l.Name, l.Queue, strconv.Itoa(l.Pods), l.At.Format(time.RFC3339), lost})
	}
	if err := text.WriteTables(out, evicted, kept); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "%s: %s evicted, %.1f GPU-hours lost, %d in the way.\n", reason.Count(len(r.Nodes), "node"), reason.Count(len(evicted)-1, "gang"), total, len(kept)-1)
	return err
}
