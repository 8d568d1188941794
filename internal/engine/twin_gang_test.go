package engine_test

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

// apply carries out one pass's bindings in order, and returns the first fault among them.
func (t *twin) apply(bindings []engine.Binding) error {
	for _, b := range bindings {
		pod, node := t.pod(b.Pod), t.node(b.Node)
		if pod == nil || pod.UID != b.UID || !isWaiting(pod) || node == nil {
			return fmt.Errorf("%s does not wait, or there is no node %s", b.Pod, b.Node)
		}
		if err := t.objection(pod, node); err != nil {
			return fmt.Errorf("%s on %s: %w", b.Pod, b.Node, err)
		}
		pod.Spec.NodeName = b.Node
	}
	for _, b := range bindings {
		if !t.isWhole([]*corev1.Pod{t.pod(b.Pod)}) {
			return fmt.Errorf("%s is placed without the minimum of its gang or subgroups", b.Pod)
		}
	}
	return nil
}

// missed returns an error that shows some waiting pods that could start, if there are any.
func (t *twin) missed() error {
	byGang := map[string][]*corev1.Pod{}
	waiting := those(t.pods, isWaiting)
	gangName := func(pod *corev1.Pod) string {
		if name, has := pod.Labels[v1alpha1.GangLabel]; has {
			return pod.Namespace + "/" + name
		}
		return string(pod.UID)
	}
	for _, pod := range waiting {
		byGang[gangName(pod)] = append(byGang[gangName(pod)], pod)
	}
	for _, pod := range waiting {
		if pod != byGang[gangName(pod)][0] {
			continue
		}
		for _, step := range t.steps(byGang[gangName(pod)]) {
			if t.place(step, map[string]bool{}) {
				return fmt.Errorf("these wait, but fit: %s", whereabouts(step))
			}
		}
	}
	return nil
}

// steps returns each set of a gang's waiting pods that may start by itself, and has no part that may.
func (t *twin) steps(waiting []*corev1.Pod) (steps [][]*corev1.Pod) {
	var masks []int
	for mask := 1; mask < 1<<len(waiting); mask++ {
		var step []*corev1.Pod
		for i, pod := range waiting {
			if mask>>i&1 == 1 {
				step = append(step, pod)
			}
		}
		if !slices.ContainsFunc(masks, func(part int) bool { return mask&part == part }) && t.isWhole(step) {
			masks, steps = append(masks, mask), append(steps, step)
		}
	}
	return steps
}

// place tries the pods on every node and in every order, and leaves them where they fit.
func (t *twin) place(pods []*corev1.Pod, tried map[string]bool) bool {
	left := those(pods, isWaiting)
	if len(left) == 0 || tried[whereabouts(pods)] {
		return len(left) == 0
	}
	tried[whereabouts(pods)] = true
	if !slices.ContainsFunc(left, func(pod *corev1.Pod) bool { return len(seeksOf(pod)) > 0 }) {
		left = left[:1] // only affinity makes the order matter
	}
	for _, pod := range left {
		for _, node := range t.nodes {
			if t.objection(pod, node) != nil {
				continue
			}
			if pod.Spec.NodeName = node.Name; t.place(pods, tried) {
				return true
			}
			pod.Spec.NodeName = ""
		}
	}
	return false
}

func whereabouts(pods []*corev1.Pod) string {
	var parts []string
	for _, pod := range pods {
		parts = append(parts, pod.Name+" on "+pod.Spec.NodeName)
	}
	return strings.Join(parts, ", ")
}

// isWhole reports whether, with these pods placed, every group that holds one of them has its minimum.
func (t *twin) isWhole(pods []*corev1.Pod) bool {
	for _, pod := range pods {
		gang, groups := t.gangOf(pod), t.lineage(pod)
		if _, isMember := pod.Labels[v1alpha1.GangLabel]; isMember && groups == nil {
			return false
		}
		if slices.ContainsFunc(groups, func(group v1alpha1.SubGroup) bool { return !t.isFormed(gang, group, pods) }) {
			return false
		}
	}
	return true
}

// isFormed takes the successes that count from the Gang's status.
func (t *twin) isFormed(gang *v1alpha1.Gang, group v1alpha1.SubGroup, arriving []*corev1.Pod) bool {
	if children := t.children[groupKey{gang, group.Name}]; len(children) > 0 {
		formed := those(children, func(child v1alpha1.SubGroup) bool { return t.isFormed(gang, child, arriving) })
		return len(formed) >= int(ptr.Deref(group.MinSubGroup, int32(len(children))))
	}
	pods := len(those(t.members[groupKey{gang, group.Name}], func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" || slices.Contains(arriving, pod) }))
	for _, run := range gang.Status.Succeeded {
		if run.SubGroup == group.Name {
			pods += len(run.Pods)
		}
	}
	return pods >= int(ptr.Deref(group.MinMember, 1))
}

func (t *twin) gangOf(pod *corev1.Pod) *v1alpha1.Gang {
	return t.gangs[model.Key{Namespace: pod.Namespace, Name: pod.Labels[v1alpha1.GangLabel]}]
}

// lineage returns a pod's leaf and the groups above it, up to the gang itself, which has no name.
// It is nil if there is no such gang or leaf.
func (t *twin) lineage(pod *corev1.Pod) (groups []v1alpha1.SubGroup) {
	gang, name := t.gangOf(pod), pod.Labels[v1alpha1.SubGroupLabel]
	if gang == nil || len(t.children[groupKey{gang, name}]) > 0 {
		return nil
	}
	for name != "" {
		at := slices.IndexFunc(gang.Spec.SubGroups, func(group v1alpha1.SubGroup) bool { return group.Name == name })
		if at < 0 {
			return nil
		}
		groups, name = append(groups, gang.Spec.SubGroups[at]), gang.Spec.SubGroups[at].Parent
	}
	return append(groups, v1alpha1.SubGroup{Minimum: gang.Spec.Minimum, Topology: gang.Spec.Topology})
}
