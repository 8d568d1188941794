package migrate

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/yunikorn"
	"berth.dev/berth/internal/model"
)

// A placementRule is how YuniKorn picks a pod's queue.
type placementRule struct {
	Name, Value string
	Create      bool
	Parent      *placementRule
	Filter      fields
}

func (p *placementRule) is(name string) bool {
	return strings.EqualFold(p.Name, name) && len(p.Filter) == 0
}

// namespacesParent returns the Queue under which the rule gives each namespace its own, if that is what it does.
func (p *placementRule) namespacesParent() (parent string, does bool) {
	switch {
	case !p.is("tag") || p.Value != "namespace":
		return "", false
	case p.Parent == nil || (p.Parent.is("fixed") && isRoot(p.Parent.Value)):
		return "", true
	default:
		return yunikorn.QueueName(p.Parent.Value), p.Parent.is("fixed") && p.Parent.Parent == nil
	}
}

// applyPlacement keeps the two usual ways to place: by the queue that a pod names, and by its namespace alone.
func (r *Result) applyPlacement(where string, rules []placementRule, queues []v1alpha1.Queue) {
	for i := range rules {
		rule := &rules[i]
		switch parent, isByNamespace := rule.namespacesParent(); {
		case rule.is("provided") && rule.Parent == nil:
			if rule.Create {
				r.note(where, "berth creates no queues, so a pod that names a missing one waits")
			}
		case isByNamespace && i == 0 && (rule.Create || len(rules) == 1): // no other rule is ever asked
			giveToNamespaces(parent, queues)
			r.note(where, "a pod goes to its namespace's Queue only if it names no other")
			if rule.Create {
				r.addDefault(where)
			}
			return
		default:
			r.note(where, "the rule %s has no equal; a pod that names no queue goes by the Queues' namespaceSelector", rule.Name)
			if rule.Create {
				r.addDefault(where)
			}
		}
	}
}

// giveToNamespaces opens each leaf directly below a parent to the namespace of its name alone.
func giveToNamespaces(parent string, queues []v1alpha1.Queue) {
	hasChildren := map[string]bool{}
	for i := range queues {
		hasChildren[queues[i].Spec.Parent] = true
	}
	for i := range queues {
		if q := &queues[i]; q.Spec.Parent == parent && !hasChildren[q.Name] && q.Name != model.DefaultQueue {
			q.Spec.NamespaceSelector = selectorOf(strings.TrimPrefix(q.Name, parent+"."))
		}
	}
}

// addDefault gives a place to the pods whose queues YuniKorn would create.
func (r *Result) addDefault(where string) {
	r.note(where, "berth creates no queues, so pods that have none share the Queue %s", model.DefaultQueue)
	if !r.names[model.DefaultQueue] {
		r.addQueue(where, model.DefaultQueue, v1alpha1.QueueSpec{})
	}
}

func selectorOf(namespace string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}
}
