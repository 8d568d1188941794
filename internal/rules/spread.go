package rules

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// evenWeight is how much a pod dislikes each pod by which a domain is ahead of the emptiest.
const evenWeight = 20

// addSpreads adds a pod's topology spread constraints to its needs: as rules, or with ScheduleAnyway as wishes.
func addSpreads(needs *model.Needs, pod *corev1.Pod, filter *nodeFilter) reason.Reason {
	for i, constraint := range pod.Spec.TopologySpreadConstraints {
		selector, err := spreadSelector(pod, &constraint)
		if err != nil {
			return reason.Invalid{Field: fmt.Sprintf("spec.topologySpreadConstraints[%d]", i), Fault: err.Error()}
		}
		term := newTerm(constraint.TopologyKey, podSelector{pods: selector, named: []string{pod.Namespace}, namespaces: labels.Nothing()})
		term.Nodes = eligibleNodes(pod, &constraint, filter)
		term.Key = fmt.Sprintf("spread %s %q", term.Key, term.Nodes.Key())
		if constraint.WhenUnsatisfiable == corev1.ScheduleAnyway {
			needs.Wishes = append(needs.Wishes, model.WishSpec{Term: term, Weight: -evenWeight})
		} else {
			needs.Spreads = append(needs.Spreads, model.SpreadSpec{Term: term, MaxSkew: int(constraint.MaxSkew), MinDomains: int(ptr.Deref(constraint.MinDomains, 1))})
		}
	}
	return nil
}

func spreadSelector(pod *corev1.Pod, constraint *corev1.TopologySpreadConstraint) (labels.Selector, error) {
	selector, err := metav1.LabelSelectorAsSelector(constraint.LabelSelector)
	if err != nil {
		return nil, err
	}
	own := labels.Set{}
	for _, key := range constraint.MatchLabelKeys {
		if value, has := pod.Labels[key]; has {
			own[key] = value
		}
	}
	requirements, _ := labels.SelectorFromSet(own).Requirements()
	if selector = selector.Add(requirements...); selector.Empty() { // which, here, counts no pod
		return labels.Nothing(), nil
	}
	return selector, nil
}

// eligibleNodes passes the nodes whose pods a constraint counts: those with the labels of all constraints of its
// kind, within its policies.
func eligibleNodes(pod *corev1.Pod, constraint *corev1.TopologySpreadConstraint, filter *nodeFilter) model.NodeFilter {
	var levels []string
	for _, other := range pod.Spec.TopologySpreadConstraints {
		if other.WhenUnsatisfiable == constraint.WhenUnsatisfiable {
			levels = append(levels, other.TopologyKey)
		}
	}
	byAffinity := ptr.Deref(constraint.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor
	byTaints := ptr.Deref(constraint.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor
	return Filter{Name: fmt.Sprint(levels, byAffinity, byTaints, filter.key), Cause: reason.Uneven, Passes: func(node *model.NodeSpec) bool {
		return !slices.ContainsFunc(levels, func(level string) bool { return !node.Labels.Has(level) }) &&
			(!byAffinity || filter.selects(node)) && (!byTaints || filter.toleratesAll(node))
	}}
}
