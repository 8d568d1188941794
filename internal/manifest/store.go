package manifest

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/internal/ingest/dialect"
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

	expandedPods int64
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
	objects := make([]object, len(s.entries))
	for i := range s.entries {
		objects[i] = s.entries[i].object
	}
	return objects
}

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
	for _, e := range s.entries {
		if k := keyOf(e.object); k.name == "" {
			e.object.SetName(s.generateName(key{k.kind, k.namespace, e.object.GetGenerateName()}, 0))
		}
		var flaw *flaw
		if job, ok := e.object.(*volcano.Job); ok {
			if !wasStored(job) && !owners[key{job.Kind, job.Namespace, job.Name}] {
				objects, flaw = s.appendVolcanoJob(objects, job, classes)
			}
		} else if w, ok := asWorkload(e.object); !ok {
			objects, flaw = append(objects, e.object), setDefaults(e.object, classes)
		} else if !w.isLive() && !e.at.file.isSnapshot && !owners[keyOf(e.object)] {
			objects, flaw = s.appendPods(s.appendGroup(objects, w), w, classes)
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
