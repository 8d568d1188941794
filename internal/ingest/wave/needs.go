package wave

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// mostExpected bounds the later pods of one gang that are placed one by one. Beyond it, their room is held as amounts.
const mostExpected = 10_000

// expectNeeds says what the missing pods will ask for in every leaf, or in none.
func (f *forecast) expectNeeds() {
	missing := 0
	for _, l := range f.Leaves {
		missing += l.Missing
	}
	if missing == 0 || missing > mostExpected {
		return
	}
	leaves, rest := slices.Clone(f.Leaves), f.restPerPod(missing)
	for i, l := range leaves {
		if l.Missing == 0 {
			continue
		}
		if later := f.wave.Later; later != nil {
			l.Needs = cmp.Or(later.Needs[l.Spec.Name], later.Others)
		} else if l.Needs = f.gang.Spec.Expected[l.Spec.Name]; l.Needs == nil {
			l.Needs = f.guess(l.Group, rest)
		}
		if leaves[i] = l; l.Needs == nil {
			return
		}
	}
	f.Leaves = leaves
}

// restPerPod divides among the missing pods what the others leave of MinResources. It keeps a zero for each name.
func (f *forecast) restPerPod(missing int) (each model.Amounts) {
	born := f.bornRequest()
	for _, total := range f.gang.Spec.MinResources {
		if total.Resource != corev1.ResourcePods {
			value := max(total.Value-amountOf(born, total.Resource), 0) / int64(missing)
			if model.IsAccelerator(total.Resource) {
				value -= value % model.Whole
			}
			each = append(each, model.Amount{Resource: total.Resource, Value: value})
		}
	}
	return each
}

// guess returns what a leaf's missing pods will ask for, or nil if a wrong guess could keep the gang from ever starting.
func (f *forecast) guess(leaf *model.Group, rest model.Amounts) *model.Needs {
	lead := f.lead
	if leads := f.leads[leaf]; len(leads) > 0 {
		lead = leads[0]
	}
	isUnlike := func(a model.Amount) bool { return a.Value != amountOf(lead.Needs.Amounts, a.Resource) }
	isLarger := func(a model.Amount) bool { return a.Value > amountOf(lead.Needs.Amounts, a.Resource) }
	switch wave := Of(lead.PodSpec); {
	case slices.ContainsFunc(f.leads[leaf], func(p *model.Pod) bool { return p.Needs.StandInKey() != lead.Needs.StandInKey() }):
		return nil
	case wave.Late > 0 && slices.ContainsFunc(rest, isLarger): // it might fit no node
		return nil
	case wave.Late > 0:
		return onAnyNode(rest)
	case !slices.ContainsFunc(rest, isUnlike) && lead.Pin == model.Pin{}:
		return lead.Needs
	case wave.Total > 0 && slices.ContainsFunc(rest, func(a model.Amount) bool { return a.Value > 0 }):
		return onAnyNode(rest)
	default:
		return nil
	}
}

// onAnyNode returns the needs of a pod of which only the requests are known.
func onAnyNode(requests model.Amounts) *model.Needs {
	amounts := slices.DeleteFunc(slices.Clone(requests), func(a model.Amount) bool { return a.Value == 0 })
	return &model.Needs{Amounts: plus(amounts, model.Amount{Resource: corev1.ResourcePods, Value: 1}), Filter: inService{}}
}

// inService is the filter for pods whose selectors and tolerations are not known.
type inService struct{}

func (inService) Key() string { return "in service" }

func (inService) Rejects(node *model.NodeSpec) reason.Cause {
	if node.Cordoned || slices.ContainsFunc(node.Taints, func(t corev1.Taint) bool { return strings.HasPrefix(t.Key, "node.kubernetes.io/") }) {
		return reason.Cordoned
	}
	return reason.None
}

// wholeRequest returns what the gang's pods will ask for together. Those of unknown size are taken to be like the lead.
func (f *forecast) wholeRequest() model.Amounts {
	amounts := f.bornRequest()
	for _, l := range f.Leaves {
		for _, each := range cmp.Or(l.Needs, f.lead.Needs).Amounts {
			each.Value = min(each.Value, model.MaxAmount/int64(max(l.Missing, 1))) * int64(l.Missing)
			amounts = plus(amounts, each)
		}
	}
	return amounts
}

func (f *forecast) bornRequest() (amounts model.Amounts) {
	for _, p := range f.gang.Pods {
		if p.IsLive() {
			for _, each := range p.Needs.Amounts {
				amounts = plus(amounts, each)
			}
		}
	}
	return amounts
}

func amountOf(amounts model.Amounts, name corev1.ResourceName) int64 {
	if at := slices.IndexFunc(amounts, func(has model.Amount) bool { return has.Resource == name }); at >= 0 {
		return amounts[at].Value
	}
	return 0
}

func plus(amounts model.Amounts, more model.Amount) model.Amounts {
	at := slices.IndexFunc(amounts, func(has model.Amount) bool { return has.Resource == more.Resource })
	if at < 0 {
		return append(amounts, more).Sorted()
	}
	amounts[at].Value = min(amounts[at].Value+more.Value, model.MaxAmount)
	return amounts
}
