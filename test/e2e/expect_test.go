package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

func (s *story) eventually(check func() error) {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	s.must(s.cluster.Await(ctx, check))
}

func equal[T any](what string, got, want T, options ...cmp.Option) error {
	if diff := cmp.Diff(want, got, append(options, cmpopts.EquateEmpty())...); diff != "" {
		return fmt.Errorf("%s (-want +got):\n%s", what, diff)
	}
	return nil
}

func mentions(what, text string, phrases ...string) error {
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			return fmt.Errorf("%s is %q, want it to mention %q", what, text, phrase)
		}
	}
	return nil
}

// pods lists the pods whose names start with prefix, in order of name.
func (s *story) pods(prefix string) []corev1.Pod {
	s.Helper()
	var list corev1.PodList
	s.must(s.cluster.List(s.Context(), &list, client.InNamespace(s.namespace)))
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return !strings.HasPrefix(pod.Name, prefix) })
}

func holdsRoom(pod corev1.Pod) bool {
	return pod.Spec.NodeName != "" && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

// expectRunning waits until exactly count of those pods run, and returns them.
func (s *story) expectRunning(prefix string, count int) (running []corev1.Pod) {
	s.Helper()
	s.eventually(func() error {
		running = slices.DeleteFunc(s.pods(prefix), func(pod corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning })
		return equal("running pods of "+prefix, len(running), count)
	})
	return running
}

// expectWaiting waits until there are count such pods, and each one's PodScheduled condition gives that reason and
// mentions the phrases. It fails at once if any is bound.
func (s *story) expectWaiting(prefix string, count int, reason string, phrases ...string) {
	s.Helper()
	s.eventually(func() error {
		pods := s.pods(prefix)
		err := equal("pods of "+prefix, len(pods), count)
		for _, pod := range pods {
			if pod.Spec.NodeName != "" {
				s.Fatalf("%s is bound to %s, but should wait", pod.Name, pod.Spec.NodeName)
			}
			refusal := testbed.Refusal(&pod)
			err = errors.Join(err, equal(pod.Name+"'s reason", refusal.Reason, reason), mentions(pod.Name+"'s message", refusal.Message, phrases...))
		}
		return err
	})
}

func (s *story) expectInRack(rack string, pods []corev1.Pod) {
	s.Helper()
	for _, pod := range pods {
		if !strings.HasPrefix(pod.Spec.NodeName, rack+"-") {
			s.Errorf("%s is on %s, want it in rack %s", pod.Name, pod.Spec.NodeName, rack)
		}
	}
}

// expectEvent waits for an event about an object whose name starts with prefix.
func (s *story) expectEvent(prefix, eventType string, phrases ...string) {
	s.Helper()
	s.eventually(func() error {
		var events corev1.EventList
		s.must(s.cluster.List(s.Context(), &events, client.InNamespace(s.namespace)))
		var messages string
		for _, event := range events.Items {
			if strings.HasPrefix(event.InvolvedObject.Name, prefix) && event.Type == eventType {
				messages += event.Message + "\n"
			}
		}
		return mentions("the text of the events about "+prefix, messages, phrases...)
	})
}

// gang is the Gang of that name, or the one that berth made for the Job of that name. It is empty if there is neither.
func (s *story) gang(name string) v1alpha1.Gang {
	s.Helper()
	var gangs v1alpha1.GangList
	s.must(s.cluster.List(s.Context(), &gangs, client.InNamespace(s.namespace)))
	for _, gang := range gangs.Items {
		if gang.Name == name || len(gang.OwnerReferences) > 0 && gang.OwnerReferences[0].Name == name {
			return gang
		}
	}
	return v1alpha1.Gang{}
}

type gangStatus struct {
	Phase          v1alpha1.GangPhase
	Bound, Waiting int32
	Evictions      int32
	Reason         string
}

// expectGang waits for a Gang's phase, counts and reason, and for its message to mention the phrases.
func (s *story) expectGang(name string, brief gangStatus, phrases ...string) {
	s.Helper()
	want := v1alpha1.GangStatus{GangRecord: v1alpha1.GangRecord{Phase: brief.Phase, Evictions: brief.Evictions}, Bound: brief.Bound, Waiting: brief.Waiting, Reason: brief.Reason}
	s.eventually(func() error {
		got := s.gang(name).Status
		return errors.Join(
			equal("status of Gang "+name, got, want, cmpopts.IgnoreFields(got, "Queue", "Message", "Outlook", "LastEviction", "Succeeded", "HealBy", "ClaimedAt", "AdmittedAt", "StartedAt", "EndsBy")),
			mentions("its message", got.Message, phrases...))
	})
}

func (s *story) expectNoOvercommit() {
	var pods corev1.PodList
	s.must(s.cluster.List(context.Background(), &pods)) // the test's own context has ended
	used := map[string]int64{}
	for _, pod := range pods.Items {
		if holdsRoom(pod) {
			amount := pod.Spec.Containers[0].Resources.Requests[testbed.GPU]
			used[pod.Spec.NodeName] += amount.Value()
		}
	}
	for node, count := range used {
		if count > testbed.GPUsPerNode {
			s.Errorf("node %s holds pods that ask for %d GPUs", node, count)
		}
	}
}
