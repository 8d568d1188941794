package rules

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// seeks returns the pod's required affinity. A peer counts only if it matches all of the terms, so each
// term selects by them all.
func seeks(pod *corev1.Pod) ([]*model.TermSpec, reason.Reason) {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAffinity == nil {
		return nil, nil
	}
	selectors, invalid := parseTerms(pod, "podAffinity", pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	var terms []*model.TermSpec
	for _, s := range selectors {
		terms = append(terms, newTerm(s.level, selectors...))
	}
	return terms, invalid
}

// avoids returns the pod's required anti-affinity.
func avoids(pod *corev1.Pod) ([]*model.TermSpec, reason.Reason) {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAntiAffinity == nil {
		return nil, nil
	}
	selectors, invalid := parseTerms(pod, "podAntiAffinity", pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	var terms []*model.TermSpec
	for _, s := range selectors {
		terms = append(terms, newTerm(s.level, s))
	}
	return terms, invalid
}

// wishes returns the pod's preferred affinity and anti-affinity. A preference that does not parse is none.
func wishes(pod *corev1.Pod) (wishes []model.WishSpec) {
	add := func(terms []corev1.WeightedPodAffinityTerm, sign int) {
		for _, weighted := range terms {
			if selectors, invalid := parseTerms(pod, "", []corev1.PodAffinityTerm{weighted.PodAffinityTerm}); invalid == nil {
				term := newTerm(selectors[0].level, selectors...)
				wishes = append(wishes, model.WishSpec{Term: term, Weight: sign * int(weighted.Weight)})
			}
		}
	}
	if a := pod.Spec.Affinity; a != nil && a.PodAffinity != nil {
		add(a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution, 1)
	}
	if a := pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		add(a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution, -1)
	}
	return wishes
}

// podSelector is one parsed PodAffinityTerm.
type podSelector struct {
	level      string
	pods       labels.Selector
	named      []string
	namespaces labels.Selector
}

func parseTerms(pod *corev1.Pod, field string, terms []corev1.PodAffinityTerm) (selectors []podSelector, invalid reason.Reason) {
	for i, term := range terms {
		s := podSelector{level: term.TopologyKey, named: term.Namespaces}
		if len(s.named) == 0 && term.NamespaceSelector == nil {
			s.named = []string{pod.Namespace}
		}
		var err error
		if s.pods, err = metav1.LabelSelectorAsSelector(term.LabelSelector); err == nil {
			s.namespaces, err = metav1.LabelSelectorAsSelector(term.NamespaceSelector)
		}
		if err != nil {
			invalid = reason.Invalid{Field: fmt.Sprintf("spec.affinity.%s, required term %d", field, i), Fault: err.Error()}
			continue
		}
		selectors = append(selectors, s)
	}
	return selectors, invalid
}

func newTerm(level string, selectors ...podSelector) *model.TermSpec {
	term := &model.TermSpec{Key: level, Level: level}
	for _, s := range selectors {
		// A selector of everything and one of nothing both print as the empty string.
		term.Key += fmt.Sprintf("|%q %t %q %q %t", s.pods, s.pods.Empty(), s.named, s.namespaces, s.namespaces.Empty())
		requirements, _ := s.pods.Requirements()
		for _, r := range requirements {
			if values := r.ValuesUnsorted(); len(values) == 1 && (r.Operator() == selection.Equals || r.Operator() == selection.In) {
				term.Requires = model.Label{Key: r.Key(), Value: values[0]}
			}
		}
		byLabel, _ := s.namespaces.Requirements()
		term.ReadsNamespaces = term.ReadsNamespaces || len(byLabel) > 0
	}
	term.Selects = func(namespace string, podLabels model.Labels, namespaceLabels labels.Set) bool {
		return !slices.ContainsFunc(selectors, func(s podSelector) bool {
			return !s.pods.Matches(podLabels) || (!slices.Contains(s.named, namespace) && !s.namespaces.Matches(namespaceLabels))
		})
	}
	return term
}
