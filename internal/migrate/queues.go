package migrate

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/kai"
	"berth.dev/berth/internal/ingest/volcano"
	"berth.dev/berth/internal/model"
)

// readObject goes by way of the model, so a Queue means here what it would to a berth that stood in for its scheduler.
func (r *Result) readObject(head *metav1.PartialObjectMetadata, document json.RawMessage) error {
	where := head.Kind + " " + head.Name
	var object dialect.Object
	if kind, isRead := ingest.KindOf(head.GroupVersionKind()); isRead && head.Kind == "Queue" {
		object, _ = kind.New().(dialect.Object)
	}
	if object == nil {
		r.note(where, "skipped, as it is not a Queue of Volcano's or KAI's")
		return nil
	}
	if err := dialect.Decode(document, object); err != nil {
		return fmt.Errorf("%s: %w", where, err)
	}
	translator := ingest.Translator{SchedulerNames: []string{volcano.SchedulerName, kai.SchedulerName}}
	for _, why := range translator.Unkept(object) {
		r.note(where, "%s", why)
	}
	if queue, is := translator.Translate(object).(*model.QueueSpec); is {
		r.addQueue(where, queue.Name, r.specOf(where, queue))
	}
	return nil
}

func (r *Result) specOf(where string, q *model.QueueSpec) v1alpha1.QueueSpec {
	deserved := slices.DeleteFunc(slices.Clone(q.Deserved), func(a model.Amount) bool { return a.Value == model.MaxAmount })
	if len(deserved) < len(q.Deserved) {
		r.note(where, "an unlimited quota has no equal, and is left out: the queue deserves none of what a sibling names, and shares the rest by weight")
	}
	spec := v1alpha1.QueueSpec{Parent: q.Parent, Deserved: deserved.List(), Guarantee: q.Guarantee.List(), Limit: q.Limit.List(), Priority: q.Priority}
	if q.Pool != nil && r.addPool(where, q.Pool) {
		spec.Pools = []v1alpha1.QueuePool{{Name: q.Pool.Name, Deserved: deserved.ListIn(q.Pool.Name), Limit: q.Limit.ListIn(q.Pool.Name)}}
	}
	if q.NodeSelector != "" {
		spec.NodeSelector, _ = metav1.ParseToLabelSelector(q.NodeSelector) // if it does not parse, the queue is invalid
	}
	weight := math.Round(q.Weight)
	if q.Weight > 0 { // only a scavenger has none
		weight = max(weight, 1)
	}
	if weight != q.Weight {
		r.note(where, "a weight is a whole number, so it is now %.0f", weight)
	}
	if weight != 1 {
		spec.Weight = new(int32(weight))
	}
	if q.State != v1alpha1.QueueOpen {
		spec.State = q.State
	}
	if q.Invalid != nil {
		spec.State = v1alpha1.QueueClosed
		r.note(where, "it is closed, since its pods would be misplaced; open it once that is mended")
	}
	if q.KeepsBorrowed {
		r.note(where, "reclaimable: false has no equal; a guarantee keeps a fixed amount")
	}
	if longest := max(q.MinRuntime.Preempt.Length, q.MinRuntime.Reclaim.Length); longest > 0 {
		r.note(where, "the minimum runtimes became one cooldown of %s, which also covers surplus pods", longest)
		if spec.Protection.Cooldown = new(intstr.FromString(longest.String())); longest > model.DefaultMaxProtection {
			spec.MaxProtection = spec.Protection.Cooldown
		}
	}
	return spec
}

// addPool reports whether the result has the pool.
func (r *Result) addPool(where string, pool *model.PoolSpec) bool {
	nodes, err := metav1.ParseToLabelSelector(pool.Nodes.String())
	if err != nil || len(validation.IsDNS1123Subdomain(pool.Name)) > 0 {
		r.note(where, "its node pool gets no Pool, as %q cannot be the name of an object", pool.Name)
		return false
	}
	if r.Pools == nil {
		r.Pools = map[string]v1alpha1.Pool{}
	}
	r.Pools[pool.Name] = v1alpha1.Pool{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Pool"},
		ObjectMeta: metav1.ObjectMeta{Name: pool.Name}, Spec: v1alpha1.PoolSpec{NodeSelector: nodes},
	}
	return true
}

func (r *Result) addQueue(where, name string, spec v1alpha1.QueueSpec) {
	switch {
	case len(validation.IsDNS1123Subdomain(name)) > 0:
		r.note(where, "left out, as %q cannot be the name of an object", name)
	case slices.ContainsFunc([]corev1.ResourceList{spec.Deserved, spec.Guarantee, spec.Limit}, isOutOfRange):
		r.note(where, "left out, as one of its amounts is negative or too large to count")
	case r.names[name]:
		r.note(where, "left out, as an earlier queue has the name %q", name)
	default:
		if r.names == nil {
			r.names = map[string]bool{}
		}
		r.names[name] = true
		r.Queues = append(r.Queues, v1alpha1.Queue{
			TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Queue"},
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec,
		})
	}
}

func isOutOfRange(list corev1.ResourceList) bool {
	for _, quantity := range list {
		if quantity.Sign() < 0 || quantity.AsApproximateFloat64() > math.MaxInt64 {
			return true
		}
	}
	return false
}
