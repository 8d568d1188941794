package manifest

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/dialect"
)

// foreignKinds are other schedulers'. They are read too, but a near miss is not taken for a misspelling of one.
var foreignKinds = func() map[metav1.TypeMeta]*kind {
	byType := map[metav1.TypeMeta]*kind{}
	for _, foreign := range ingest.ForeignKinds() {
		k := &kind{GroupVersionKind: foreign.GroupVersionKind, apiVersion: foreign.GroupVersion().String(), new: func() object { return foreign.New() }}
		if foreign.Scope == dialect.Namespaced {
			k.scope = namespaced
		}
		byType[metav1.TypeMeta{APIVersion: k.apiVersion, Kind: k.Kind}] = k
	}
	return byType
}()
