package ingest

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules"
)

func queue(q *v1alpha1.Queue) *model.QueueSpec {
	var check checker
	spec := &model.QueueSpec{
		Name: q.Name, UID: q.UID, Parent: q.Spec.Parent,
		Deserved: rules.Amounts(q.Spec.Deserved), Guarantee: rules.Amounts(q.Spec.Guarantee), Limit: rules.Amounts(q.Spec.Limit),
		Weight: float64(max(ptr.Deref(q.Spec.Weight, 1), 1)), Priority: q.Spec.Priority, State: cmp.Or(q.Spec.State, v1alpha1.QueueOpen),
		MinWait: check.duration("spec.minWait", q.Spec.MinWait, model.DefaultMinWait),
	}
	var warn checker
	spec.Cooldown, spec.EvictionsPaused = warn.span("spec.protection.cooldown", q.Spec.Protection.Cooldown), q.Spec.EvictionsPaused
	if q.Spec.MaxProtection != nil {
		length, err := v1alpha1.ParseDuration(q.Spec.MaxProtection.String())
		check.that(err == nil, "spec.maxProtection", "%v", err)
		spec.MaxProtection = model.Span{Length: length, IsSet: err == nil}
	}
	spec.Warning = warn.fault
	check.that(ptr.Deref(q.Spec.Weight, 1) >= 1, "spec.weight", "must be at least 1")
	check.that(slices.Contains([]v1alpha1.QueueState{v1alpha1.QueueOpen, v1alpha1.QueueDraining, v1alpha1.QueueClosed}, spec.State),
		"spec.state", "%q is not Open, Draining or Closed", spec.State)
	if q.Spec.NamespaceSelector != nil {
		var err error
		spec.Namespaces, err = metav1.LabelSelectorAsSelector(q.Spec.NamespaceSelector)
		check.that(err == nil, "spec.namespaceSelector", "%v", err)
	}
	spec.Record, spec.Invalid = queueRecord(&q.Status), check.fault
	return spec
}

func queueRecord(status *v1alpha1.QueueStatus) model.QueueRecord {
	if status.PastUse == nil {
		return model.QueueRecord{}
	}
	return model.QueueRecord{
		At: status.PastUse.Time.Time, Average: model.FractionsOf(status.PastUse.Average), Used: rules.Amounts(status.Used), Core: rules.Amounts(status.Core),
	}
}
