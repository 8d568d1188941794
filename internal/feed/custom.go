package feed

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"berth.dev/berth/internal/quantity"
)

var clampQuantities = json.WithUnmarshalers(quantity.Unmarshaler(quantity.Clamp))

// Convert gives a custom resource its type.
func Convert(from *unstructured.Unstructured, to Object) error {
	document, err := json.Marshal(from.Object)
	if err != nil {
		return err
	}
	return json.Unmarshal(document, to, clampQuantities)
}

// as returns an object with the type of a blank one.
func as[O Object](blank O, o Object) (typed O, err error) {
	switch custom := o.(type) { // O may be an interface, which these would pass for
	case *unstructured.Unstructured:
		typed, _ = blank.DeepCopyObject().(O)
		err = Convert(custom, typed)
	case *encoded:
		typed, _ = blank.DeepCopyObject().(O)
		err = json.Unmarshal(custom.document, typed, clampQuantities)
	default:
		typed, _ = o.(O)
	}
	return typed, err
}

// An encoded object is a custom resource of which only the metadata has been read.
type encoded struct {
	metav1.PartialObjectMetadata
	document jsontext.Value
}

// watchEncoded watches custom resources. The dynamic client would parse each event five times, and only then could it be converted.
func watchEncoded(ctx context.Context, request *rest.Request, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	body, err := request.SetHeader("Accept", runtime.ContentTypeJSON).VersionedParams(&options, metav1.ParameterCodec).Stream(ctx)
	if utilnet.IsProbableEOF(err) || utilnet.IsTimeout(err) { // a reflector then goes on where it was, and need not list
		return watch.NewEmptyWatch(), nil
	} else if err != nil {
		return nil, err
	}
	reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
	return watch.NewStreamWatcher(events{body, jsontext.NewDecoder(body)}, reporter), nil
}

// events decodes the body of such a watch.
type events struct {
	body    io.Closer
	decoder *jsontext.Decoder
}

func (e events) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object jsontext.Value  `json:"object"`
	}
	if err := json.UnmarshalDecode(e.decoder, &event); errors.Is(err, io.ErrUnexpectedEOF) { // a watcher knows only the bare error
		return "", nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return "", nil, err
	}
	if event.Type == watch.Error {
		var status metav1.Status
		return event.Type, &status, json.Unmarshal(event.Object, &status)
	}
	// A reflector needs no more of it, and most of the rest would be the managed fields.
	var head struct {
		Metadata struct {
			Namespace       string            `json:"namespace"`
			Name            string            `json:"name"`
			ResourceVersion string            `json:"resourceVersion"`
			Annotations     map[string]string `json:"annotations"`
		} `json:"metadata"`
	}
	err, o := json.Unmarshal(event.Object, &head), &encoded{document: event.Object}
	o.Namespace, o.Name, o.ResourceVersion, o.Annotations = head.Metadata.Namespace, head.Metadata.Name, head.Metadata.ResourceVersion, head.Metadata.Annotations
	return event.Type, o, err
}

func (e events) Close() { _ = e.body.Close() }
