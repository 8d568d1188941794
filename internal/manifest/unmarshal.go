package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/text"
)

var (
	// A dump from a newer cluster has fields that this build does not know.
	lenient = json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFromFunc(unmarshalQuantity),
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
	isOwn, options := k.Group == v1alpha1.GroupVersion.Group, lenient
	if isOwn || (!isForeign && !bytes.Contains(value, []byte(`"uid"`))) {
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

func unmarshalQuantity(in *jsontext.Decoder, q *resource.Quantity) error {
	token, err := in.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if kind := token.Kind(); kind != '"' && kind != '0' {
		return fmt.Errorf("want a quantity, not %s", describeJSON(kind))
	}
	written := strings.TrimSpace(token.String())
	if isExtreme(written) {
		return fmt.Errorf("%s is out of range for a quantity", text.Quote(written))
	}
	if *q, err = resource.ParseQuantity(written); err != nil {
		return fmt.Errorf("%s is not a quantity, such as 2, 500m or 16Gi", text.Quote(written))
	}
	if q.Sign() < 0 {
		return fmt.Errorf("%s is negative", text.Quote(written))
	}
	return nil
}

// isExtreme spots quantities that would take all but forever to parse or to compare.
func isExtreme(quantity string) bool {
	if len(quantity) > maxQuantityLength {
		return true
	}
	i := strings.LastIndexAny(quantity, "eE")
	if i < 0 {
		return false
	}
	exponent, _ := strconv.Atoi(quantity[i+1:]) // 0 for a suffix such as Ei, and clamped on overflow
	return exponent > maxQuantityExponent || exponent < -maxQuantityExponent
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
		return flawf(e.JSONPointer, "want a string, not %s; put it in quotes", describeJSON(e.JSONKind))
	default:
		return flawf(e.JSONPointer, "want %s, not %s", want, describeJSON(e.JSONKind))
	}
}

func describeJSON(kind jsontext.Kind) string {
	switch kind {
	case '{':
		return "a mapping"
	case '[':
		return "a list"
	case '"':
		return "a string"
	case '0':
		return "a number"
	default:
		return "a boolean"
	}
}
