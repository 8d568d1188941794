// Package snapshot saves what scheduling depends on, and nothing else, as manifests that package manifest reads.
//
// Only the fields on an allow-list are copied, so a field that Kubernetes adds is left out until someone asks for it.
// Redaction goes the other way: every string is renamed unless it is known to be no name.
package snapshot

import (
	"bufio"
	"cmp"
	"io"
	"iter"
	"time"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/manifest"
	"berth.dev/berth/internal/model"
)

// A Source is a cluster, or manifests that stand for one.
type Source struct {
	Time time.Time
	// Objects ends at its first error.
	Objects iter.Seq2[runtime.Object, error]
	Owners  dialect.OwnerFinder
	// Redacted is whether the names are a redaction's already.
	Redacted bool
}

// FromManifests returns objects that were read from files. Unless they are a snapshot's, they are of the time now.
func FromManifests(set *manifest.Set, now time.Time) Source {
	return Source{Time: set.Time(now), Owners: set.Owners, Redacted: set.IsRedacted(), Objects: each(set.Objects)}
}

// Write saves a snapshot, and holds one object at a time.
func Write(out io.Writer, from Source) error {
	return writeList(out, manifest.NewSnapshot(from.Time, from.Redacted), from.trimmed(func(*corev1.Pod, *model.PodSpec) {}))
}

// WriteRedacted saves a snapshot with all names replaced but those to keep. It returns the real names by the new ones.
func WriteRedacted(out io.Writer, from Source, keep []string) (key map[string]string, err error) {
	r := newRedaction(keep)
	var objects []runtime.Object
	for object, err := range from.trimmed(r.notePod) {
		if err != nil {
			return nil, err
		}
		objects = append(objects, object.DeepCopyObject()) // it is about to be changed in place
	}
	key = r.apply(objects)
	return key, writeList(out, manifest.NewSnapshot(from.Time, true), each(objects))
}

// trimmed yields what is saved of each object, and after a pod, of the owners that its dialect reads.
func (s Source) trimmed(notePod func(saved *corev1.Pod, read *model.PodSpec)) iter.Seq2[runtime.Object, error] {
	return func(yield func(runtime.Object, error) bool) {
		var due []runtime.Object
		translator := ingest.Translator{Redacted: s.Redacted, Owners: ingest.ReadOwners(onFirstRead(s.Owners, func(owner *unstructured.Unstructured) {
			if _, isSaved := savedKind(owner.GroupVersionKind()); !isSaved {
				due = append(due, trimOwner(owner))
			}
		}))}
		for object, err := range s.Objects {
			if err != nil {
				yield(nil, err)
				return
			}
			saved := trim(object)
			if saved == nil {
				continue
			}
			due = append(due[:0], saved)
			if pod, is := saved.(*corev1.Pod); is {
				translator.SchedulerNames = []string{pod.Spec.SchedulerName} // berth may be tried in any scheduler's place
				read, _ := translator.Translate(pod).(*model.PodSpec)
				notePod(pod, read)
			}
			for _, o := range due {
				if !yield(o, nil) {
					return
				}
			}
		}
	}
}

// onFirstRead returns a finder that tells of each owner once.
func onFirstRead(find dialect.OwnerFinder, tell func(*unstructured.Unstructured)) dialect.OwnerFinder {
	told := map[[4]string]bool{}
	return func(namespace string, ref *metav1.OwnerReference) (*unstructured.Unstructured, error) {
		owner, err := find(namespace, ref)
		if key := [...]string{namespace, ref.APIVersion, ref.Kind, ref.Name}; owner != nil && !told[key] {
			told[key] = true
			tell(owner)
		}
		return owner, err
	}
}

func each(objects []runtime.Object) iter.Seq2[runtime.Object, error] {
	return func(yield func(runtime.Object, error) bool) {
		for _, object := range objects {
			if !yield(object, nil) {
				return
			}
		}
	}
}

// writeList writes an object to a line. Unlike a stream of documents, a List that was cut short cannot be read.
func writeList(out io.Writer, header *manifest.Snapshot, objects iter.Seq2[runtime.Object, error]) error {
	w := bufio.NewWriterSize(out, 1<<16)
	write := func(before string, object runtime.Object) error {
		_, err := w.WriteString(before)
		return cmp.Or(err, json.MarshalWrite(w, object, compact))
	}
	if err := write(`{"apiVersion":"v1","kind":"List","items":[`+"\n", header); err != nil {
		return err
	}
	for object, err := range objects {
		if err != nil {
			return err
		}
		if err := write(",\n", object); err != nil {
			return err
		}
	}
	_, err := w.WriteString("\n]}\n")
	return cmp.Or(err, w.Flush())
}
