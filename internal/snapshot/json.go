package snapshot

import (
	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"k8s.io/utils/ptr"
)

// An empty selector is not a missing one, so omitempty must mean what it does to Kubernetes.
var compact = json.JoinOptions(json.Deterministic(true), json.OmitZeroStructFields(true), jsonv1.OmitEmptyWithLegacySemantics(true))

// encode is for what has just been decoded, and so cannot fail.
func encode[T any](value T) string {
	text, _ := json.Marshal(value, compact)
	return string(text)
}

// decode returns nil for text that does not fit the type.
func decode[T any](text string) (document *T) {
	if text == "" || json.Unmarshal([]byte(text), &document) != nil {
		return nil
	}
	return document
}

// convert gives a JSON value a type, or returns the zero of that if it does not fit.
func convert[T any](value any) T {
	var zero T
	return ptr.Deref(decode[T](encode(value)), zero)
}
