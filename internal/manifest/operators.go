package manifest

import (
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/internal/ingest/operator"
	"berth.dev/berth/internal/text"
)

// appendOperated adds the pods that an operator would make for a workload, which is an entry's or was made of that.
func (s *store) appendOperated(objects []runtime.Object, e entry, o *operator.Workload, classes priorityClasses) ([]runtime.Object, *flaw) {
	made := operator.Expand(o, s.operated)
	if made.Err != nil {
		return objects, flawf("/spec", "%s", text.Printable(text.Shorten(made.Err.Error())))
	}
	if s.isSuspended(e, made.Suspension) {
		return objects, nil
	}
	if made.Guess != "" {
		s.note(e, flawf("/spec", "%s", text.Printable(made.Guess)))
	}
	if child := made.Child; child != nil {
		if name := keyOf(child); !s.claim(name) {
			child.Name = s.generateName(key{name.kind, name.namespace, name.name + "-"}, 1)
		}
		child.OwnerReferences, s.children = controlledBy(o), append(s.children, child)
		return s.appendOperated(objects, e, child, classes)
	}
	var flaw *flaw
	for _, pods := range made.Pods {
		w := &workload{object: o, role: pods.Role, template: pods.Template, count: pods.Count, finish: pods.Finish, templateField: "/spec", countField: "/spec"}
		if objects, flaw = s.appendPods(objects, e, w, classes); flaw != nil {
			flaw.field = "/spec" // which template it was is not known
			break
		}
	}
	return objects, flaw
}

// operated returns an operator's object that was given, or nil.
func (s *store) operated(kind, namespace, name string) *operator.Workload {
	at, isGiven := s.places[key{kind, namespace, name}]
	if !isGiven || at < 0 {
		return nil
	}
	w, _ := s.entries[at].object.(*operator.Workload)
	return w
}
