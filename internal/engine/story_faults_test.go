package engine_test

import (
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

// faults is what a story has go wrong.
type faults struct {
	denied []model.Key
	// crashAfter is how many more victims go before the driver dies, if it is to.
	crashAfter *int
	isInHaste  bool
}

func (s *story) deny(c call) {
	s.denied = nil
	for _, name := range c.words {
		s.denied = append(s.denied, keyOf(name))
	}
}

func (s *story) crash(c call) {
	victims, err := strconv.Atoi(s.name(c))
	s.check(err)
	s.crashAfter = &victims
	s.pass("")
	s.crashAfter = nil
	s.restart(c)
}

// survives reports whether the driver lives to evict one more victim.
func (s *story) survives() bool {
	if s.crashAfter == nil {
		return true
	}
	*s.crashAfter--
	return *s.crashAfter >= 0
}

func (s *story) isDenied(b engine.Binding) bool { return slices.Contains(s.denied, b.Pod) }

// answerDenials refuses the bindings in flight that are denied, and the whole step of one that was on trial.
func (s *story) answerDenials(when string) {
	for _, denied := range slices.Clone(s.inFlight) {
		if !s.isDenied(denied) {
			continue
		}
		s.printf("%s%s %s", when, nameOf(denied.Pod), map[bool]string{false: "is denied", true: "fails its trial, and none is bound"}[denied.NeedsTrial])
		s.inFlight = slices.DeleteFunc(s.inFlight, func(b engine.Binding) bool {
			fails := b.Pod == denied.Pod || (denied.NeedsTrial && b.Gang == denied.Gang && b.Surplus == denied.Surplus)
			if fails {
				s.world.engine.Refused(b, "denied by a policy", s.world.now)
			}
			return fails
		})
	}
}

// passesTrials spares a batch whose claimant would be denied.
func (s *story) passesTrials(when string, batch *engine.Evictions) bool {
	at := slices.IndexFunc(batch.Trials, s.isDenied)
	if at >= 0 {
		s.printf("%s%s fails its trial, and none is evicted", when, nameOf(batch.Trials[at].Pod))
		s.world.engine.Refused(batch.Trials[at], "denied by a policy", s.world.now)
		s.world.engine.Spare(batch, batch.Victims, nil, s.world.now)
	}
	return at < 0
}

func (s *story) overtaken(call) {
	for _, b := range s.inFlight {
		if err := s.world.engine.Overtaken(b); err != nil {
			s.printf("%s: %v", nameOf(b.Pod), err)
		} else {
			s.printf("%s: is still to be bound", nameOf(b.Pod))
		}
	}
}

func (s *story) unplug(c call) {
	s.eachNode(c, func(node *corev1.Node) {
		node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule, TimeAdded: new(metav1.NewTime(s.world.now))}}
	})
}

func (s *story) repair(c call) {
	s.eachNode(c, func(node *corev1.Node) {
		node.Spec.Taints = nil
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(s.world.now)}}
	})
}

func (s *story) eachNode(c call, change func(*corev1.Node)) {
	for _, o := range s.find(call{words: append([]string{"node"}, c.words...)}) {
		node := o.(*corev1.Node).DeepCopy()
		change(node)
		s.world.put(node)
	}
}

func (s *story) skip(c call) {
	duration, err := time.ParseDuration(s.name(c))
	s.check(err)
	s.world.now = s.world.now.Add(duration)
}
