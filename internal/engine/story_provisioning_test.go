package engine_test

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/ingest/autoscaler"
	"berth.dev/berth/internal/model"
)

func (s *story) putAutoscaler(call) {
	s.world.tell(func() { s.world.engine.Set(&model.Autoscaler{}) })
}

func (s *story) gangKey(name string) model.GangKey {
	all := s.world.engine.Gangs()
	at := slices.IndexFunc(all, func(key model.GangKey) bool { return key.Key == keyOf(name) })
	s.require(at >= 0, "there is no gang %s", name)
	return all[at]
}

// putRequest takes conditions as Provisioned/CapacityIsFound, with a ! before one that is false.
func (s *story) putRequest(c call) {
	gang := s.gangKey(c.words[0])
	request := autoscaler.New(gang)
	pods, _ := s.world.engine.NodesWanted(gang)
	request.Spec.PodSets = make([]autoscaler.PodSet, len(pods))
	for _, word := range c.words[1:] {
		condition := metav1.Condition{Status: metav1.ConditionTrue, LastTransitionTime: metav1.NewTime(s.world.now)}
		if condition.Type, condition.Reason, _ = strings.Cut(strings.TrimPrefix(word, "!"), "/"); word[0] == '!' {
			condition.Status = metav1.ConditionFalse
		}
		request.Status.Conditions = append(request.Status.Conditions, condition)
	}
	s.world.put(request)
}

func (s *story) wants(c call) {
	s.settle("")
	for _, name := range c.words {
		key := s.gangKey(name)
		pods, _ := s.world.engine.NodesWanted(key)
		var parts []string
		for _, set := range pods {
			parts = append(parts, fmt.Sprint(set.Count, map[bool]string{false: " like ", true: " after "}[set.IsStandIn], set.Pod.Name))
		}
		if gang, _ := s.world.engine.Gang(key); len(gang.Pending) > 0 && s.world.engine.Pod(gang.Pending[0]).IsRequested {
			parts = append(parts, map[bool]string{true: "and a request speaks for its pods", false: "and no one heeds its request"}[s.world.engine.IsRequestHeeded(key)])
		}
		s.printf("%s: %v", name, parts)
	}
}
