package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/operator"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/quantity"
	"berth.dev/berth/internal/text"
)

var (
	// A dump from a newer cluster has fields that this build does not know.
	lenient = json.WithUnmarshalers(json.JoinUnmarshalers(
		quantity.Unmarshaler(parseAmount),
		json.UnmarshalFromFunc(func(in *jsontext.Decoder, _ *[]metav1.ManagedFieldsEntry) error {
			_, err := in.ReadValue()
			return err
		}),
	))
	strict = json.JoinOptions(lenient, json.RejectUnknownMembers(true))
)

// decode refuses an unknown field in berth's own kinds. In one of Kubernetes' that was written by hand,
// it returns the first as ignored: that may be misspelt, or newer than this build.
func (k *kind) decode(value jsontext.Value) (o object, ignored, fault *flaw) {
	if len(value) > maxObjectBytes {
		return nil, nil, flawf("", "the object is over the limit of %d MiB", maxObjectBytes>>20)
	}
	defer beginParsing(value)()
	o = k.New()
	_, isForeign := o.(dialect.Object)
	_, isOperated := o.(*operator.Workload)
	isOwn, options := k.Group == v1alpha1.GroupVersion.Group, lenient
	if isOwn || (!isForeign && !isOperated && !bytes.Contains(value, []byte(`"uid"`))) {
		options = strict
	}
	err := json.Unmarshal(value, o, options)
	if !isOwn && errors.Is(err, json.ErrUnknownName) {
		o, ignored = k.New(), explain(err)
		ignored.cause += ", which is ignored"
		err = json.Unmarshal(value, o, lenient)
	}
	if err != nil {
		return nil, nil, explain(err)
	}
	if o.GetName() == "" && o.GetGenerateName() == "" {
		return nil, nil, flawf("/metadata/name", "missing")
	}
	o.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	if k.Scope == kinds.Cluster {
		o.SetNamespace("")
	} else if o.GetNamespace() == "" {
		o.SetNamespace(metav1.NamespaceDefault)
	}
	delete(o.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	return o, ignored, nil
}

func parseAmount(written string) (resource.Quantity, error) {
	q, err := quantity.Parse(written)
	if q.Sign() < 0 {
		return q, fmt.Errorf("%s is negative", text.Quote(written))
	}
	return q, err
}

// explain puts an error of the JSON decoder in terms of the manifest, not of Go.
func explain(err error) *flaw {
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
		return flawf(e.JSONPointer, "given twice")
	}
	e, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return flawf("", "%s", text.Printable(err.Error()))
	}
	want := text.DescribeType(e.GoType)
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return flawf(e.JSONPointer, "unknown field")
	case e.GoType == reflect.TypeFor[resource.Quantity]() || e.GoType == reflect.TypeFor[*resource.Quantity]():
		return flawf(e.JSONPointer, "%v", e.Err)
	case errors.Is(err, strconv.ErrRange):
		return flawf(e.JSONPointer, "%s is out of range", text.Shorten(string(e.JSONValue)))
	case errors.Is(err, strconv.ErrSyntax):
		return flawf(e.JSONPointer, "want %s, not %s", want, text.Shorten(string(e.JSONValue)))
	case e.Err != nil:
		return flawf(e.JSONPointer, "want %s", want)
	case e.GoType.Kind() == reflect.String && e.JSONKind != '{' && e.JSONKind != '[':
		return flawf(e.JSONPointer, "want a string, not %s; put it in quotes", text.DescribeJSON(e.JSONKind))
	default:
		return flawf(e.JSONPointer, "want %s, not %s", want, text.DescribeJSON(e.JSONKind))
	}
}
