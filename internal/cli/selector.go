package cli

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// parseSelector also takes !=, which metav1's parser does not.
func parseSelector(text string) (*metav1.LabelSelector, error) {
	requirements, err := labels.ParseToRequirements(text)
	if err != nil || len(requirements) == 0 {
		return nil, cmp.Or(err, errors.New("it is empty"))
	}
	operators := map[string]metav1.LabelSelectorOperator{
		"=": metav1.LabelSelectorOpIn, "==": metav1.LabelSelectorOpIn, "in": metav1.LabelSelectorOpIn, "!=": metav1.LabelSelectorOpNotIn,
		"notin": metav1.LabelSelectorOpNotIn, "exists": metav1.LabelSelectorOpExists, "!": metav1.LabelSelectorOpDoesNotExist,
	}
	selector := &metav1.LabelSelector{}
	for _, r := range requirements {
		operator, is := operators[string(r.Operator())]
		if !is {
			return nil, fmt.Errorf("a Window cannot select by %s", r.String())
		}
		selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: r.Key(), Operator: operator, Values: r.ValuesUnsorted()})
	}
	return selector, nil
}

// selectorOf selects nodes by their hostname labels, which need not be their names.
func selectorOf(nodes []string, nodeLabels map[string]labels.Set) (*metav1.LabelSelector, error) {
	hosts := metav1.LabelSelectorRequirement{Key: corev1.LabelHostname, Operator: metav1.LabelSelectorOpIn}
	for _, name := range nodes {
		switch set, exists := nodeLabels[name]; {
		case !exists:
			return nil, fmt.Errorf("there is no node %q", name)
		case !set.Has(hosts.Key):
			return nil, fmt.Errorf("node %q has no label %s, so give -l", name, hosts.Key)
		default:
			hosts.Values = append(hosts.Values, set[hosts.Key])
		}
	}
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{hosts}}, nil
}
