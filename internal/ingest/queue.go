package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules"
)

func queue(q *v1alpha1.Queue) *model.QueueSpec {
	var check checker
	spec := &model.QueueSpec{
		Name: q.Name, UID: q.UID, Parent: q.Spec.Parent,
		Weight: float64(max(ptr.Deref(q.Spec.Weight, 1), 0)), Priority: q.Spec.Priority, State: cmp.Or(q.Spec.State, v1alpha1.QueueOpen),
		MinWait: check.duration("spec.minWait", q.Spec.MinWait, model.DefaultMinWait), Patience: check.optional("spec.patience", q.Spec.Patience),
	}
	readAmounts(spec, &q.Spec, &check)
	spec.UserLimit = check.amounts("spec.perUser.limit", q.Spec.PerUser.Limit, "")
	spec.DefaultRuntime, spec.MaxRuntime = check.duration("spec.defaultRuntime", q.Spec.DefaultRuntime, 0), check.duration("spec.maxRuntime", q.Spec.MaxRuntime, 0)
	var warn checker
	spec.Cooldown, spec.EvictionsPaused = warn.span("spec.protection.cooldown", q.Spec.Protection.Cooldown), q.Spec.EvictionsPaused
	if q.Spec.MaxProtection != nil {
		length, err := v1alpha1.ParseDuration(q.Spec.MaxProtection.String())
		check.that(err == nil, "spec.maxProtection", "%v", err)
		spec.MaxProtection = model.Span{Length: length, IsSet: err == nil}
	}
	warn.that(spec.MaxRuntime == 0 || spec.DefaultRuntime <= spec.MaxRuntime, "spec.defaultRuntime", "it is longer than maxRuntime, and counts as that")
	spec.Warning = warn.fault
	check.that(ptr.Deref(q.Spec.Weight, 1) >= 0, "spec.weight", "cannot be negative")
	check.that(slices.Contains([]v1alpha1.QueueState{v1alpha1.QueueOpen, v1alpha1.QueueDraining, v1alpha1.QueueClosed}, spec.State),
		"spec.state", "%q is not Open, Draining or Closed", spec.State)
	if q.Spec.NamespaceSelector != nil {
		var err error
		spec.Namespaces, err = metav1.LabelSelectorAsSelector(q.Spec.NamespaceSelector)
		check.that(err == nil, "spec.namespaceSelector", "%v", err)
	}
	if q.Spec.NodeSelector != nil {
		nodes, err := metav1.LabelSelectorAsSelector(q.Spec.NodeSelector)
		if check.that(err == nil, "spec.nodeSelector", "%v", err); err == nil {
			spec.NodeSelector = nodes.String()
		}
	}
	spec.Record, spec.Invalid = queueRecord(&q.Status), check.fault
	return spec
}

// readAmounts puts the amounts for all nodes, and those for each pool, in the same lists.
func readAmounts(spec *model.QueueSpec, from *v1alpha1.QueueSpec, check *checker) {
	read := func(field string, p v1alpha1.QueuePool) {
		spec.Deserved = append(spec.Deserved, check.amounts(field+".deserved", p.Deserved, p.Name)...)
		spec.Guarantee = append(spec.Guarantee, check.amounts(field+".guarantee", p.Guarantee, p.Name)...)
		spec.Limit = append(spec.Limit, check.amounts(field+".limit", p.Limit, p.Name)...)
	}
	read("spec", v1alpha1.QueuePool{Deserved: from.Deserved, Guarantee: from.Guarantee, Limit: from.Limit})
	check.atMost("spec.pools", len(from.Pools), "entries", v1alpha1.MaxQueuePools)
	for i, p := range from.Pools[:min(len(from.Pools), v1alpha1.MaxQueuePools)] {
		field := fmt.Sprintf("spec.pools[%d]", i)
		switch {
		case len(validation.IsDNS1123Subdomain(p.Name)) > 0:
			check.that(false, field+".name", "%.64q cannot be the name of a Pool", p.Name)
		case slices.ContainsFunc(from.Pools[:i], func(earlier v1alpha1.QueuePool) bool { return earlier.Name == p.Name }):
			check.that(false, field+".name", "%q is listed twice", p.Name)
		default:
			read(field, p)
		}
	}
	spec.Deserved, spec.Guarantee, spec.Limit = spec.Deserved.Sorted(), spec.Guarantee.Sorted(), spec.Limit.Sorted()
}

// amounts reads one of a queue's lists, for a pool or for none.
func (c *checker) amounts(field string, list corev1.ResourceList, pool string) model.Amounts {
	if c.atMost(field, len(list), "resources", maxResources); len(list) > maxResources {
		return nil
	}
	amounts := slices.DeleteFunc(rules.Amounts(list), func(a model.Amount) bool {
		isName := a.Resource != "" && !strings.Contains(string(a.Resource), `"`)
		c.that(isName, field, "%.64q cannot be the name of a resource", a.Resource)
		return !isName
	})
	return amounts.InPool(pool)
}

func queueRecord(status *v1alpha1.QueueStatus) model.QueueRecord {
	if status.PastUse == nil {
		return model.QueueRecord{}
	}
	record := model.QueueRecord{At: status.PastUse.Time.Time, Average: model.Fractions{}, Users: map[string]float64{}}
	for user, millionths := range status.PastUse.Users {
		record.Users[user] = float64(max(millionths, 0)) / 1e6
	}
	all := v1alpha1.QueuePoolStatus{PastUse: status.PastUse.Average, Used: status.Used, Core: status.Core}
	for _, p := range append(slices.Clip(status.Pools), all) {
		record.Average.Read(p.PastUse, p.Name)
		record.Used = append(record.Used, rules.Amounts(p.Used).InPool(p.Name)...)
		record.Core = append(record.Core, rules.Amounts(p.Core).InPool(p.Name)...)
	}
	record.Used, record.Core = record.Used.Sorted(), record.Core.Sorted()
	return record
}

func pool(p *v1alpha1.Pool) *model.PoolSpec {
	var check checker
	nodes := check.nodeSelector(p.Spec.NodeSelector)
	return &model.PoolSpec{Name: p.Name, Nodes: nodes, Invalid: check.fault}
}
