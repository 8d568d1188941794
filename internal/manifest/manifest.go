// Package manifest reads Kubernetes objects from files as people save them, and returns them as an API server
// and its controllers would hold them: defaulted, and with workloads expanded to pods.
//
// YAML is cut into documents, and a long list into items, each of which is parsed and turned into JSON; JSON is then
// decoded into typed objects. Both steps run on all cores. An object remembers only which piece of text it came from,
// and its line is looked up if it turns out to be wrong.
package manifest

import (
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/internal/ingest/dialect"
)

var errEmpty = errors.New("the input holds no objects")

// Set is what was read.
type Set struct {
	// Objects are typed pointers, in input order. A workload's pods stand in its place,
	// and Namespaces that are used but not given come last.
	Objects []runtime.Object
	// Files are those that they were read from.
	Files []string
	// Skipped counts the objects of each kind that berth has no use for.
	Skipped map[string]int
	// Notes tell of unknown fields in objects that were written by hand, and of pods that would not be made.
	Notes []string
	// Snapshot is the last in the input, if there is any.
	Snapshot *Snapshot
	// Owners finds any object in the input, also a workload or one that was skipped.
	Owners dialect.OwnerFinder
}

// Read returns the objects in the files, folders or "-", as the API server would hold them.
func Read(paths []string, stdin io.Reader) (*Set, error) {
	files, err := load(paths, stdin, extensions)
	if err != nil {
		return nil, err
	}
	var d decoder
	entries := d.inParallel(len(files), func(i int) []entry { return d.file(files[i]) })
	switch err := d.tooMuch.Load(); {
	case err != nil:
		return nil, *err
	case len(entries) > maxObjects:
		return nil, report([]*problem{entries[maxObjects].at.unreadable(errTooManyObjects)[0].problem})
	case len(entries) == 0:
		return nil, errEmpty
	}

	var (
		problems, notes []*problem
		skipped         []jsontext.Value
	)
	store, set := newStore(), &Set{Skipped: map[string]int{}}
	for _, e := range entries {
		switch {
		case e.problem != nil:
			problems = append(problems, e.problem)
		case e.object != nil:
			if store.apply(e); e.note != nil {
				notes = append(notes, e.note)
			}
		case e.snapshot != nil:
			set.Snapshot, e.at.file.isSnapshot = e.snapshot, true
		case e.at.file.isSnapshot: // an owner of pods
			skipped = append(skipped, e.json)
		default:
			set.Skipped[e.skipped]++
			skipped = append(skipped, e.json)
		}
	}
	// An object that could not be read would make others look wrong, such as the pods of a PriorityClass.
	if len(problems) > 0 {
		return nil, report(problems)
	}
	if set.Objects, problems = store.settle(); len(problems) > 0 {
		return nil, report(problems)
	}
	for _, f := range files {
		set.Files = append(set.Files, f.path)
	}
	set.Notes = describe(append(notes, store.notes...))
	set.Owners = ownersAmong(store.objects(), skipped)
	return set, nil
}
