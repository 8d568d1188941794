package manifest

import (
	"cmp"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/internal/ingest/dialect"
)

// ownersAmong finds owners among objects of any kind, also those that were skipped. Most input needs none,
// so nothing is indexed or converted before it is asked for.
func ownersAmong(objects []object, skipped []jsontext.Value) dialect.OwnerFinder {
	index := sync.OnceValue(func() map[key]func() *unstructured.Unstructured {
		found := map[key]func() *unstructured.Unstructured{}
		for _, o := range objects {
			found[key{o.GetObjectKind().GroupVersionKind().GroupKind().String(), o.GetNamespace(), o.GetName()}] = sync.OnceValue(func() *unstructured.Unstructured {
				fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(o) // it fails only for what is no struct
				return &unstructured.Unstructured{Object: fields}
			})
		}
		for _, text := range skipped {
			if o := new(unstructured.Unstructured); o.UnmarshalJSON(text) == nil {
				o.SetNamespace(cmp.Or(o.GetNamespace(), metav1.NamespaceDefault))
				found[key{o.GroupVersionKind().GroupKind().String(), o.GetNamespace(), o.GetName()}] = func() *unstructured.Unstructured { return o }
			}
		}
		return found
	})
	return func(namespace string, ref *metav1.OwnerReference) (*unstructured.Unstructured, error) {
		kind := metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind}
		if get := index()[key{kind.GroupVersionKind().GroupKind().String(), namespace, ref.Name}]; get != nil {
			return get(), nil
		}
		// A Deployment is expanded without its ReplicaSet, so it answers for that.
		if at := strings.LastIndexByte(ref.Name, '-'); ref.Kind == "ReplicaSet" && at > 0 {
			if get := index()[key{"Deployment.apps", namespace, ref.Name[:at]}]; get != nil {
				return get(), nil
			}
		}
		return nil, nil
	}
}
