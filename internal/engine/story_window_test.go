package engine_test

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/status"
)

type windowBody struct {
	// In is how long from now it starts, and For how long it lasts, if it ends.
	In  metav1.Duration `json:"in"`
	For metav1.Duration `json:"for"`
	// Rack is the label rack of its nodes. With none, it selects all.
	Rack   string   `json:"rack"`
	Nodes  *int32   `json:"nodes"`
	Queues []string `json:"queues"`
}

func (s *story) putWindow(c call) {
	body := decode[windowBody](s, c)
	start := s.world.now.Add(body.In.Duration).Truncate(time.Second)
	window := &v1alpha1.Window{
		ObjectMeta: metav1.ObjectMeta{Name: s.name(c)},
		Spec:       v1alpha1.WindowSpec{Start: metav1.NewTime(start), NodeSelector: &metav1.LabelSelector{}, Nodes: body.Nodes, Queues: body.Queues},
	}
	if body.For.Duration != 0 {
		window.Spec.End.Time = start.Add(body.For.Duration)
	}
	if body.Rack != "" {
		window.Spec.NodeSelector.MatchLabels = map[string]string{"rack": body.Rack}
	}
	s.world.put(window)
}

func (s *story) windows(c call) {
	s.settle("")
	for _, name := range c.words {
		state, exists := s.world.engine.Window(name)
		s.require(exists, "there is no window %s", name)
		window := s.world.objects[ref{"window", model.Key{Name: name}}].(*v1alpha1.Window).DeepCopy()
		window.Status = status.OfWindow(state, window.Status, 0, s.world.now)
		s.world.put(window)
		s.printf("%s: %s on %v, Clear is %s: %s", name, state.Phase, state.Nodes, window.Status.Conditions[0].Status, window.Status.Message)
	}
}
