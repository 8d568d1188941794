package engine_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/api/v1alpha1"
)

// TestWindowsAreClearAtTheirStart plays random days, in which every Window is announced in time, and every core comes after.
func TestWindowsAreClearAtTheirStart(t *testing.T) {
	evicted := 0
	eachScene(t, *scenes/5, func(s *story, d dice) {
		racks, queues := []string{"a", "b", "c"}, []string{"red", "blue"}
		for _, rack := range racks {
			s.do("nodes %s 3 {gpu: 8, rack: %[1]s}", rack)
		}
		s.do("queue red {deserved: {gpu: 40}}")
		s.do("queue blue {deserved: {gpu: 32}}")
		for i := range 3 {
			var window fields
			window.add(true, "in: %dm, for: %dm", d.between(30, 150), d.between(10, 70))
			window.add(i < 2, "rack: %s", racks[d.IntN(3)])
			window.add(i == 2 || d.oneIn(3), "nodes: %d", d.between(1, 4))
			window.add(d.oneIn(2), "queues: [%s]", queues[d.IntN(2)])
			s.do("window w%d %s", i, window)
		}
		s.do("windows w0 w1 w2")
		announced := map[string][]string{}
		for _, name := range []string{"w0", "w1", "w2"} {
			status, _ := s.world.engine.Window(name)
			announced[name] = status.Nodes
		}
		for step := range 20 {
			s.submitBesideWindows(d, fmt.Sprint("g", step), queues[d.IntN(2)])
			s.do("wait %ds", d.between(1, 1201))
			s.requireWindowsClear(announced)
			if s.do("recreate"); d.oneIn(6) {
				s.do("windows w0 w1 w2")
				s.do("restart")
			}
		}
		evicted += len(s.evicted)
	})
	if evicted < int(*scenes/10) {
		t.Errorf("only %d pods were evicted", evicted)
	}
}

func (s *story) submitBesideWindows(d dice, name, queue string) {
	pods := d.between(1, 4)
	var gang fields
	minimum := d.between(1, pods)
	gang.add(d.oneIn(4), "topology: {required: rack}")
	gang.add(d.oneIn(5), "spares: 1")
	switch d.IntN(6) {
	case 0:
		gang.add(true, "preemptibility: non-preemptible")
	case 1:
		gang.add(true, "protection: {checkpointTimeout: 10m}")
	case 2:
		gang.add(true, "protection: {cooldown: 20m}")
		minimum = pods // a later pod's cooldown would keep them all
	default:
		gang.add(true, "maxRuntime: %dm", d.between(5, 95))
	}
	gang.add(true, "queue: %s, minMember: %d", queue, minimum)
	s.do("gang %s %s", name, gang)
	s.do("pods %s %d {gpu: %d, priority: %d, owner: Job/%[1]s}", name, pods, 1<<d.IntN(4), d.IntN(3))
}

// requireWindowsClear leaves out the nodes that a Window has picked since it was announced.
func (s *story) requireWindowsClear(announced map[string][]string) {
	for _, o := range s.world.all() {
		window, is := o.(*v1alpha1.Window)
		if !is || s.world.now.Before(window.Spec.Start.Time) {
			continue
		}
		status, _ := s.world.engine.Window(window.Name)
		isIntruder := func(pod *corev1.Pod) bool {
			queue := s.world.gang(keyOf(pod.Labels[v1alpha1.GangLabel])).Spec.Queue
			isGone := pod.DeletionTimestamp != nil && !pod.DeletionTimestamp.After(window.Spec.Start.Time)
			isOn := slices.Contains(status.Nodes, pod.Spec.NodeName) && slices.Contains(announced[window.Name], pod.Spec.NodeName)
			return isOn && !slices.Contains(window.Spec.Queues, queue) && !isGone
		}
		for _, pod := range s.storedPods() {
			s.require(!isIntruder(pod), "%s is on %s while %s is open", pod.Name, pod.Spec.NodeName, window.Name)
		}
	}
}
