package engine_test

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest/kai"
	"berth.dev/berth/internal/ingest/volcano"
	"berth.dev/berth/internal/model"
)

// assign marks a pod with its GPUs, as KAI's binder does, or the live driver for Volcano's device plugin.
func (w *world) assign(pod *corev1.Pod, b engine.Binding) {
	switch {
	case b.Share == nil:
	case b.Share.Resource == volcano.VGPU:
		pod.Annotations = labels.Merge(pod.Annotations, volcano.Assignment(b.Node, 0, b.Share, w.now))
	case len(b.Share.Cards) == 1:
		pod.Labels[kai.GroupLabel] = b.Share.Cards[0].Name
	default:
		for _, card := range b.Share.Cards {
			pod.Labels[kai.GroupLabel+"/"+card.Name] = card.Name
		}
	}
}

// sharers returns the stored pods that are bound to each shared GPU, by node/card.
func (w *world) sharers() map[string][]*model.PodSpec {
	sharers := map[string][]*model.PodSpec{}
	for _, o := range w.all() {
		if pod, is := o.(*corev1.Pod); is && pod.Spec.NodeName != "" {
			spec := translator.Translate(pod).(*model.PodSpec)
			for _, card := range spec.OnCards {
				key := spec.NodeName + "/" + card[strings.LastIndexByte(card, '-')+1:]
				sharers[key] = append(sharers[key], spec)
			}
		}
	}
	return sharers
}

func (s *story) cards(call) {
	s.settle("")
	sharers := s.world.sharers()
	for _, card := range slices.Sorted(maps.Keys(sharers)) {
		var names []string
		for _, pod := range sharers[card] {
			names = append(names, pod.Name)
		}
		s.printf("%s: %s", card, strings.Join(names, ", "))
	}
}

// handOver asks KAI's binder for the bindings in flight, which it has yet to carry out.
func (s *story) handOver(call) {
	for _, b := range s.inFlight {
		s.world.put(kai.NewBindRequest(b.Pod, b.UID, b.Node, b.Share))
	}
}
