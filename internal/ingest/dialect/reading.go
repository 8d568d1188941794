package dialect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/rules"
)

// MaxMinimum is the most pods that a minimum may count.
const MaxMinimum = 1_000_000

// A Reading is the translation of one object: what it may draw on, and what it has found wrong.
type Reading struct {
	SchedulerNames []string
	// Owners is nil where there is no API server to ask.
	Owners OwnerReader

	// Fault is the first setting that keeps pods from being placed. Unkept holds those that berth runs without.
	Fault  reason.Reason
	Unkept []reason.Reason
}

// StandsInFor reports whether berth has taken a scheduler's place. Until then, that one's queues and its groups
// without pods are not berth's to act on.
func (r *Reading) StandsInFor(scheduler string) bool {
	return slices.Contains(r.SchedulerNames, scheduler)
}

// Owner returns nil and no error for an owner that is not to be had, as manifests need not include it.
func (r *Reading) Owner(namespace string, ref *metav1.OwnerReference) (*Owner, error) {
	if r.Owners == nil {
		return nil, nil
	}
	return r.Owners(namespace, ref)
}

// Require notes a fault unless a condition holds.
func (r *Reading) Require(holds bool, field, format string, args ...any) {
	if !holds {
		r.Refuse(reason.Invalid{Field: field, Fault: fmt.Sprintf(format, args...)})
	}
}

// Refuse notes a fault, if it is the first.
func (r *Reading) Refuse(why reason.Reason) {
	if r.Fault == nil {
		r.Fault = why
	}
}

// WarnIf notes a setting that is not honoured as it is written.
func (r *Reading) WarnIf(is bool, field, format string, args ...any) {
	if is {
		r.Unkept = append(r.Unkept, reason.Invalid{Field: field, Fault: fmt.Sprintf(format, args...)})
	}
}

// Ignore warns of each of some annotations that is set.
func (r *Reading) Ignore(annotations map[string]string, keys ...string) {
	for _, key := range keys {
		r.WarnIf(annotations[key] != "", "annotation "+key, "berth has no equal, and ignores it")
	}
}

// Forbid makes a fault of any of some annotations, without which a pod would be misplaced.
func (r *Reading) Forbid(annotations map[string]string, keys ...string) {
	for _, key := range keys {
		if annotations[key] != "" {
			r.Refuse(reason.Unsupported{Field: "the annotation " + key})
		}
	}
}

// Minimum checks a count of pods or of groups.
func (r *Reading) Minimum(field string, count int32) int {
	r.Require(count >= 0 && count <= MaxMinimum, field, "%d is not from 0 to %d", count, MaxMinimum)
	return int(min(max(count, 0), MaxMinimum))
}

// MinimumIn is Minimum for a label or an annotation.
func (r *Reading) MinimumIn(field, text string) int {
	count, err := strconv.ParseInt(text, 10, 32)
	r.Require(err == nil, field, "%.64q is not a whole number", text)
	return r.Minimum(field, int32(count))
}

// LabelKeyIn reads an annotation that names a node label, if it is set.
func (r *Reading) LabelKeyIn(annotations map[string]string, key string) string {
	text := annotations[key]
	r.Require(text == "" || len(validation.IsQualifiedName(text)) == 0, "annotation "+key, "%.64q cannot be the key of a label", text)
	return text
}

// Span reads a duration as Go writes it. One that is wrong is unset, with a warning.
func (r *Reading) Span(field, text string) model.Span {
	length, err := time.ParseDuration(text)
	if err != nil || length < 0 {
		r.WarnIf(text != "", field, "%.64q is not a length of time such as 90s or 10m, and is ignored", text)
		return model.Span{}
	}
	return model.Span{Length: length, IsSet: true}
}

// Finish gives a gang its root, or else the fault that was found.
func (r *Reading) Finish(spec *model.GangSpec, root *model.GroupSpec) *model.GangSpec {
	if spec.Invalid, spec.Unkept = r.Fault, r.Unkept; r.Fault == nil {
		spec.Root = root
	}
	return spec
}

// Requests returns what a list asks of nodes. Controllers mix in the keys of ResourceQuotas, which no node offers.
func Requests(list corev1.ResourceList) model.Amounts {
	requests := corev1.ResourceList{}
	for key, quantity := range list {
		name, isRequest := strings.CutPrefix(string(key), corev1.DefaultResourceRequestsPrefix)
		_, isRepeated := list[corev1.ResourceName(name)]
		isQuota := strings.HasPrefix(name, "limits.") || strings.HasPrefix(name, "count/") || name == string(corev1.ResourceStorage)
		if !isQuota && (!isRequest || !isRepeated) && quantity.Sign() > 0 {
			requests[corev1.ResourceName(name)] = quantity
		}
	}
	return rules.Amounts(requests)
}
