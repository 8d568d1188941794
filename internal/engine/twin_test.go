package engine_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
)

// A twin judges placements slowly and plainly, from the API's objects. It shares no logic with the engine,
// and knows only the rules that random runs use. It places a pod by setting spec.nodeName in its own copy.
type twin struct {
	nodes      []*corev1.Node
	pods       []*corev1.Pod // those that have not ended
	gangs      map[model.Key]*v1alpha1.Gang
	namespaces map[string]labels.Set

	children map[groupKey][]v1alpha1.SubGroup
	// members holds the pods in and below each group, but for those that are being deleted.
	members map[groupKey][]*corev1.Pod
}

// A groupKey names a subgroup or, with no name, the gang itself.
type groupKey struct {
	gang *v1alpha1.Gang
	name string
}

func newTwin(objects []object) *twin {
	t := &twin{
		gangs: map[model.Key]*v1alpha1.Gang{}, namespaces: map[string]labels.Set{},
		children: map[groupKey][]v1alpha1.SubGroup{}, members: map[groupKey][]*corev1.Pod{},
	}
	for _, o := range objects {
		switch o := runtime.Object(o).(type) {
		case *corev1.Node:
			t.nodes = append(t.nodes, o)
		case *corev1.Namespace:
			t.namespaces[o.Name] = o.Labels
		case *v1alpha1.Gang:
			t.gangs[refTo(o).Key] = o
			for _, group := range o.Spec.SubGroups {
				t.children[groupKey{o, group.Parent}] = append(t.children[groupKey{o, group.Parent}], group)
			}
		case *corev1.Pod:
			if o.Status.Phase != corev1.PodSucceeded && o.Status.Phase != corev1.PodFailed {
				t.pods = append(t.pods, o.DeepCopy())
			}
		}
	}
	for _, pod := range t.pods {
		for _, group := range t.lineage(pod) {
			if key := (groupKey{t.gangOf(pod), group.Name}); pod.DeletionTimestamp == nil {
				t.members[key] = append(t.members[key], pod)
			}
		}
	}
	return t
}

func (t *twin) pod(key model.Key) *corev1.Pod {
	return first(t.pods, func(p *corev1.Pod) bool { return p.Name == key.Name && p.Namespace == key.Namespace })
}

func (t *twin) node(name string) *corev1.Node {
	return first(t.nodes, func(n *corev1.Node) bool { return n.Name == name })
}

func first[T any](list []*T, wanted func(*T) bool) *T {
	if at := slices.IndexFunc(list, wanted); at >= 0 {
		return list[at]
	}
	return nil
}

func those[T any](list []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !wanted(item) })
}

// domainOf returns the value of a label on a pod's node, or "" if it has no such node or label.
func (t *twin) domainOf(pod *corev1.Pod, label string) string {
	if pod.Spec.NodeName == "" {
		return ""
	}
	if node := t.node(pod.Spec.NodeName); node != nil {
		return node.Labels[label]
	}
	return ""
}

func isWaiting(pod *corev1.Pod) bool {
	return pod.Spec.SchedulerName == schedulerName && pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && len(pod.Spec.SchedulingGates) == 0
}

// objection returns the rule that a waiting pod would break on a node, or nil.
func (t *twin) objection(pod *corev1.Pod, node *corev1.Node) error {
	neighbours := those(t.pods, func(other *corev1.Pod) bool { return other.Spec.NodeName == node.Name })
	switch {
	case !hasRoom(node, pod, neighbours):
		return errors.New("the node lacks room")
	case !labels.SelectorFromSet(pod.Spec.NodeSelector).Matches(labels.Set(node.Labels)):
		return errors.New("its node selector does not match")
	case node.Spec.Unschedulable:
		return errors.New("the node is cordoned")
	case len(node.Spec.Taints) > 0 && len(pod.Spec.Tolerations) == 0:
		return errors.New("the node is tainted")
	case hostPort(pod) != 0 && slices.ContainsFunc(neighbours, func(other *corev1.Pod) bool { return hostPort(other) == hostPort(pod) }):
		return errors.New("its host port is taken")
	case slices.ContainsFunc(t.pods, func(other *corev1.Pod) bool { return t.repel(pod, node, other) }):
		return errors.New("anti-affinity forbids it")
	case !t.hasPeers(pod, node):
		return errors.New("affinity forbids it")
	default:
		return t.topologyObjection(pod, node)
	}
}

func hasRoom(node *corev1.Node, pod *corev1.Pod, neighbours []*corev1.Pod) bool {
	for name := range pod.Spec.Containers[0].Resources.Requests {
		used := request(pod, name)
		for _, other := range neighbours {
			used += request(other, name)
		}
		if offered := node.Status.Allocatable[name]; request(pod, name) > 0 && used > offered.MilliValue() {
			return false
		}
	}
	return int64(len(neighbours)) < node.Status.Allocatable.Pods().Value()
}

func request(pod *corev1.Pod, name corev1.ResourceName) int64 {
	asked := pod.Spec.Containers[0].Resources.Requests[name]
	most := asked.MilliValue()
	for _, status := range pod.Status.ContainerStatuses {
		held := status.AllocatedResources[name]
		most = max(most, held.MilliValue())
	}
	return most
}

func hostPort(pod *corev1.Pod) int32 {
	if ports := pod.Spec.Containers[0].Ports; len(ports) > 0 {
		return ports[0].HostPort
	}
	return 0
}

func seeksOf(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if a := pod.Spec.Affinity; a != nil && a.PodAffinity != nil {
		return a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

func avoidsOf(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if a := pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		return a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

// selects reports whether a term of its holder's picks a pod.
func (t *twin) selects(term corev1.PodAffinityTerm, holder, pod *corev1.Pod) bool {
	if term.NamespaceSelector == nil {
		return pod.Namespace == holder.Namespace && matches(term.LabelSelector, pod.Labels)
	}
	return matches(term.NamespaceSelector, t.namespaces[pod.Namespace]) && matches(term.LabelSelector, pod.Labels)
}

func matches(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	utilruntime.Must(err)
	return parsed.Matches(set)
}

func (t *twin) isNear(pod *corev1.Pod, node *corev1.Node, label string) bool {
	return node.Labels[label] != "" && t.domainOf(pod, label) == node.Labels[label]
}

func (t *twin) repel(pod *corev1.Pod, node *corev1.Node, other *corev1.Pod) bool {
	avoids := func(holder, avoided *corev1.Pod) bool {
		return slices.ContainsFunc(avoidsOf(holder), func(term corev1.PodAffinityTerm) bool {
			return t.isNear(other, node, term.TopologyKey) && t.selects(term, holder, avoided)
		})
	}
	return avoids(pod, other) || avoids(other, pod)
}

func (t *twin) hasPeers(pod *corev1.Pod, node *corev1.Node) bool {
	terms := seeksOf(pod)
	isPeer := func(other *corev1.Pod) bool {
		return !slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool { return !t.selects(term, pod, other) })
	}
	allNear, noneAnywhere := true, true
	for _, term := range terms {
		if node.Labels[term.TopologyKey] == "" {
			return false
		}
		peers := those(t.pods, func(other *corev1.Pod) bool { return t.domainOf(other, term.TopologyKey) != "" && isPeer(other) })
		allNear = allNear && slices.ContainsFunc(peers, func(peer *corev1.Pod) bool { return t.isNear(peer, node, term.TopologyKey) })
		noneAnywhere = noneAnywhere && len(peers) == 0
	}
	return allNear || (noneAnywhere && isPeer(pod))
}

// topologyObjection keeps each of a pod's groups in the domain that has most of its pods.
func (t *twin) topologyObjection(pod *corev1.Pod, node *corev1.Node) error {
	for _, group := range t.lineage(pod) {
		label := group.Topology.Required
		if label == "" {
			continue
		}
		home, pods := node.Labels[label], map[string]int{}
		for _, member := range t.members[groupKey{t.gangOf(pod), group.Name}] {
			if domain := t.domainOf(member, label); domain != "" {
				pods[domain]++
			}
		}
		for domain := range pods {
			if cmp.Or(pods[home]-pods[domain], cmp.Compare(domain, home)) < 0 {
				home = domain
			}
		}
		if home == "" || home != node.Labels[label] {
			return fmt.Errorf("group %q must keep to one %s", group.Name, label)
		}
	}
	return nil
}
