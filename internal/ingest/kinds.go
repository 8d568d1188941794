package ingest

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"berth.dev/berth/internal/ingest/volcano"
	"berth.dev/berth/internal/kinds"
)

// Kinds holds every kind that berth reads. The versions of one resource are in the order in which to try them.
var Kinds = func() []kinds.Kind {
	all := slices.Clone(kinds.Native)
	for _, d := range dialects {
		all = append(all, d.Kinds...)
	}
	return append(all, volcano.Jobs)
}()

// KindOf returns the kind of that name and version, if berth reads it.
func KindOf(name schema.GroupVersionKind) (kind kinds.Kind, isRead bool) {
	at := slices.IndexFunc(Kinds, func(k kinds.Kind) bool { return k.GroupVersionKind == name })
	if at < 0 {
		return kind, false
	}
	return Kinds[at], true
}

// OptionalResources returns the versions of each optional kind, by the name of its CRD.
func OptionalResources() map[string][]kinds.Kind {
	versions := map[string][]kinds.Kind{}
	for _, kind := range Kinds {
		if kind.Role == kinds.Optional {
			versions[kind.Name()] = append(versions[kind.Name()], kind)
		}
	}
	return versions
}
