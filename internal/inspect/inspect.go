// Package inspect reads back what berth has written on a cluster's objects, as plain views. It does no I/O, and
// takes objects from an API server or a file. All but events may be unstructured.
//
// QueueOf, GangOf, PodOf and NoticeOf each reduce one object, so that a watch need keep nothing more. Tree, Gangs and
// History put those together.
package inspect

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/kai"
	"berth.dev/berth/internal/ingest/volcano"
	"berth.dev/berth/internal/model"
)

// An ID names a gang.
type ID struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Kind is one of the two constants, or the scheduler whose kind of group it is, such as "volcano".
	Kind string `json:"kind"`
}

// The kinds of gang that are berth's own.
const (
	KindGang = "gang"
	KindPod  = "pod"
)

// IDOf returns the ID of one of the engine's gangs.
func IDOf(key model.GangKey) ID {
	if key.Lone {
		return ID{key.Namespace, key.Name, KindPod}
	}
	return ID{key.Namespace, key.Name, cmp.Or(key.Kind, KindGang)}
}

func (id ID) String() string { return id.Namespace + "/" + id.Name }

func (id ID) compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Name, other.Name), cmp.Compare(id.Kind, other.Kind))
}

// translator reads every dialect's objects, since the names that berth answers to are not known here.
var translator = ingest.Translator{SchedulerNames: []string{volcano.SchedulerName, kai.SchedulerName}}

// typed returns an object in the type of its kind, or nil.
func typed(object runtime.Object) runtime.Object {
	fields, is := object.(*unstructured.Unstructured)
	if !is {
		return object
	}
	kind, isRead := ingest.KindOf(fields.GroupVersionKind())
	if !isRead {
		return nil
	}
	blank := kind.New()
	if feed.Convert(fields, blank) != nil {
		return nil
	}
	return blank
}
