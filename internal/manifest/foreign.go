package manifest

import (
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/volcano"
)

// foreignKinds are other schedulers', and events, which two APIs serve. They are read too, but a near miss is not
// taken for a misspelling of one.
var foreignKinds = func() map[metav1.TypeMeta]*kind {
	event := newKind[eventsv1.Event](eventsv1.SchemeGroupVersion, namespaced)
	byType := map[metav1.TypeMeta]*kind{{APIVersion: event.apiVersion, Kind: event.Kind}: &event}
	for _, foreign := range append(ingest.ForeignKinds(), volcano.Jobs) {
		k := &kind{GroupVersionKind: foreign.GroupVersionKind, apiVersion: foreign.GroupVersion().String(), new: func() object { return foreign.New() }}
		if foreign.Scope == dialect.Namespaced {
			k.scope = namespaced
		}
		byType[metav1.TypeMeta{APIVersion: k.apiVersion, Kind: k.Kind}] = k
	}
	return byType
}()
