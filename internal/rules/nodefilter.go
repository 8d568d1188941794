package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/component-helpers/nodedeclaredfeatures"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// nodeFilter holds the rules that depend on the node alone.
type nodeFilter struct {
	key         string
	selector    map[string]string
	affinity    *corev1.NodeSelector
	tolerations []corev1.Toleration
	features    []string
	preferred   []corev1.PreferredSchedulingTerm

	// required is parsed on first use, since the model uses only one of many equal filters.
	required *nodeaffinity.RequiredNodeAffinity
	liked    *nodeaffinity.PreferredSchedulingTerms
}

var (
	cordon = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	// kubernetesVersion is the release whose libraries berth is built on.
	kubernetesVersion = version.MajorMinor(1, 37)
)

// The API server accepts the operators Gt and Lt only where they are switched on.
const comparisonTolerations = true

func newNodeFilter(pod *corev1.Pod) *nodeFilter {
	f := &nodeFilter{selector: pod.Spec.NodeSelector, tolerations: pod.Spec.Tolerations, features: neededFeatures(pod)}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		f.affinity = affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		f.preferred = affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
	}
	spec := Placement(f)
	encoded, _ := spec.Marshal() // generated code that sorts maps and cannot fail
	f.key = string(encoded) + strings.Join(f.features, ",")
	return f
}

func (f *nodeFilter) podAffinity() *corev1.Affinity {
	if f.affinity == nil && f.preferred == nil {
		return nil
	}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: f.affinity, PreferredDuringSchedulingIgnoredDuringExecution: f.preferred,
	}}
}

// Placement returns the part of a pod's spec that a filter was read from, if it was.
func Placement(filter model.NodeFilter) (spec corev1.PodSpec) {
	if f, is := filter.(*nodeFilter); is {
		spec = corev1.PodSpec{NodeSelector: f.selector, Tolerations: f.tolerations, Affinity: f.podAffinity()}
	}
	return spec
}

func neededFeatures(pod *corev1.Pod) []string {
	// These fail only without a version, or with a set from another framework.
	needed, _ := nodedeclaredfeatures.DefaultFramework.InferForPodScheduling(&nodedeclaredfeatures.PodInfo{Spec: &pod.Spec}, kubernetesVersion)
	if needed.IsEmpty() {
		return nil
	}
	names, _ := nodedeclaredfeatures.DefaultFramework.Unmap(needed)
	return names
}

func (f *nodeFilter) Key() string { return f.key }

func (f *nodeFilter) Rejects(node *model.NodeSpec) reason.Cause {
	switch {
	case !f.selects(node):
		return reason.NotSelected
	case node.Cordoned && !f.tolerates(cordon):
		return reason.Cordoned
	case !f.toleratesAll(node):
		return reason.Tainted
	case slices.ContainsFunc(f.features, func(feature string) bool { return !slices.Contains(node.Features, feature) }):
		return reason.MissingFeature
	default:
		return reason.None
	}
}

func (f *nodeFilter) selects(node *model.NodeSpec) bool {
	if len(f.selector) == 0 && f.affinity == nil {
		return true
	}
	if f.required == nil {
		f.required = new(nodeaffinity.NewRequiredNodeAffinity(f.selector, f.podAffinity()))
	}
	// As in kube-scheduler, a term that does not parse matches no node.
	matches, _ := f.required.Match(node.Object())
	return matches
}

func (f *nodeFilter) toleratesAll(node *model.NodeSpec) bool {
	return !slices.ContainsFunc(node.Taints, func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !f.tolerates(taint)
	})
}

func (f *nodeFilter) tolerates(taint corev1.Taint) bool {
	return scheduling.TolerationsTolerateTaint(logr.Discard(), f.tolerations, &taint, comparisonTolerations)
}

// taintWeight makes a PreferNoSchedule taint outweigh the strongest preference, as it does in kube-scheduler.
const taintWeight = 150

func (f *nodeFilter) Dislikes(node *model.NodeSpec) (dislike int) {
	for _, taint := range node.Taints {
		if taint.Effect == corev1.TaintEffectPreferNoSchedule && !f.tolerates(taint) {
			dislike += taintWeight
		}
	}
	if f.liked == nil && f.preferred != nil {
		f.liked, _ = nodeaffinity.NewPreferredSchedulingTerms(f.preferred) // a preference that does not parse is none
	}
	if f.liked == nil {
		return dislike
	}
	for _, term := range f.preferred {
		dislike += int(term.Weight)
	}
	return dislike - int(f.liked.Score(node.Object()))
}

// Within is a filter that passes the nodes which a selector picks, and rejects the others for a cause.
func Within(selector *corev1.NodeSelector, cause reason.Cause) model.NodeFilter {
	encoded, _ := selector.Marshal() // generated code that cannot fail
	lazy := nodeaffinity.NewLazyErrorNodeSelector(selector)
	return Filter{Name: fmt.Sprint(cause, " ", string(encoded)), Cause: cause, Passes: func(node *model.NodeSpec) bool {
		matches, _ := lazy.Match(node.Object()) // a term that does not parse matches no node
		return matches
	}}
}

// Filter is a model.NodeFilter with one cause.
type Filter struct {
	// Name is equal exactly when the filters are.
	Name   string
	Cause  reason.Cause
	Passes func(*model.NodeSpec) bool
}

// Key implements model.NodeFilter.
func (f Filter) Key() string { return "\x00" + f.Name }

// Rejects implements model.NodeFilter.
func (f Filter) Rejects(node *model.NodeSpec) reason.Cause {
	if f.Passes(node) {
		return reason.None
	}
	return f.Cause
}
