package manifest

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/operator"
	"berth.dev/berth/internal/ingest/volcano"
)

type key struct{ kind, namespace, name string }

func keyOf(o object) key {
	if _, isForeign := o.(dialect.Object); isForeign { // several APIs have a PodGroup or a Queue
		return key{o.GetObjectKind().GroupVersionKind().GroupKind().String(), o.GetNamespace(), o.GetName()}
	}
	return key{o.GetObjectKind().GroupVersionKind().Kind, o.GetNamespace(), o.GetName()}
}

// store holds the objects that were given, and stands in for the API server and its controllers.
type store struct {
	entries    []entry
	places     map[key]int // in entries; -1 for a name that the store made
	nextSuffix map[key]int // by name prefix

	// children are the workloads that operators would make of others.
	children     []object
	expandedPods int64
	quotas       quotas
	notes        []*problem
}

func newStore() *store {
	return &store{places: map[key]int{}, nextSuffix: map[key]int{}}
}

// apply adds an object, or puts it in the place of an earlier one of that name.
func (s *store) apply(e entry) {
	if k := keyOf(e.object); k.name != "" {
		if i, found := s.places[k]; found {
			inherit(e.object, s.entries[i].object)
			s.entries[i] = e
			return
		}
		s.places[k] = len(s.entries)
	}
	s.entries = append(s.entries, e)
}

func (s *store) objects() []object {
	objects := make([]object, 0, len(s.entries)+len(s.children))
	for i := range s.entries {
		objects = append(objects, s.entries[i].object)
	}
	return append(objects, s.children...)
}

// note tells of something in an object that is no fault.
func (s *store) note(e entry, f *flaw) { s.notes = append(s.notes, e.blame(f)) }

// claim takes a name if it is free.
func (s *store) claim(k key) bool {
	_, taken := s.places[k]
	if !taken {
		s.places[k] = -1
	}
	return !taken
}

// generateName claims the prefix followed by the lowest free number that is at least first.
func (s *store) generateName(prefix key, first int) string {
	for i := max(first, s.nextSuffix[prefix]); ; i++ {
		if name := prefix.name + strconv.Itoa(i); s.claim(key{prefix.kind, prefix.namespace, name}) {
			s.nextSuffix[prefix] = i + 1
			return name
		}
	}
}

// settle returns the objects with names and defaults, and pods in the place of workloads.
func (s *store) settle() ([]runtime.Object, []*problem) {
	var (
		objects  = make([]runtime.Object, 0, len(s.entries))
		problems []*problem
		classes  = findPriorityClasses(s.entries)
		owners   = findOwners(s.entries)
	)
	s.quotas = findQuotas(s.entries)
	for _, e := range s.entries {
		if k := keyOf(e.object); k.name == "" {
			e.object.SetName(s.generateName(key{k.kind, k.namespace, e.object.GetGenerateName()}, 0))
		}
		var flaw *flaw
		isDue := !e.at.file.isSnapshot && !owners[key{e.object.GetObjectKind().GroupVersionKind().Kind, e.object.GetNamespace(), e.object.GetName()}]
		switch o := e.object.(type) {
		case *volcano.Job:
			if isDue && !wasStored(o) {
				objects, flaw = s.appendVolcanoJob(objects, e, o, classes)
			}
		case *operator.Workload:
			if isDue && (!wasStored(o) || len(o.Status) == 0) {
				objects, flaw = s.appendOperated(objects, e, o, classes)
			}
		default:
			if w, ok := asWorkload(o); !ok {
				objects, flaw = append(objects, o), setDefaults(o, classes)
			} else if isDue && !w.isLive() {
				objects, flaw = s.appendPods(s.appendGroup(objects, w), e, w, classes)
			}
		}
		if flaw != nil {
			problems = append(problems, e.blame(flaw))
		}
	}
	assessBudgets(objects)
	return append(s.withClaims(s.withVolcanoQueue(objects)), s.missingNamespaces()...), problems
}

func (s *store) missingNamespaces() []runtime.Object {
	var missing []runtime.Object
	for _, e := range s.entries {
		if name := e.object.GetNamespace(); name != "" && s.claim(key{kind: "Namespace", name: name}) {
			namespace := &corev1.Namespace{
				TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
				ObjectMeta: metav1.ObjectMeta{Name: name},
			}
			defaultNamespace(namespace)
			missing = append(missing, namespace)
		}
	}
	return missing
}
