package live

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"

	"berth.dev/berth/internal/model"
)

// longestAnswer bounds how much of a failure is read.
const longestAnswer = 64 << 10

var protobufEncoder = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)

// subresources posts bindings and evictions. It leaves out client-go's requests, which double what a bind allocates,
// and whose retries would hide a try of unknown outcome behind a later answer.
type subresources struct {
	transport http.RoundTripper
	// namespaces is the URL that each pod's is below.
	namespaces string
	header     http.Header
}

func newSubresources(client *http.Client, namespaces *url.URL, userAgent string) subresources {
	return subresources{client.Transport, namespaces.String(), http.Header{
		"Content-Type": {runtime.ContentTypeProtobuf}, "Accept": {runtime.ContentTypeProtobuf}, "User-Agent": {userAgent},
	}}
}

// post sends an object once. The subresource may end in a query.
func (s subresources) post(ctx context.Context, pod model.Key, subresource string, object runtime.Object) error {
	var body bytes.Buffer
	if err := protobufEncoder.Encode(object, &body); err != nil {
		return err
	}
	address := s.namespaces + "/" + url.PathEscape(pod.Namespace) + "/pods/" + url.PathEscape(pod.Name) + "/" + subresource
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, &body)
	if err != nil {
		return err
	}
	request.Header = s.header.Clone()
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusMultipleChoices {
		_, _ = io.Copy(io.Discard, response.Body) // only so that the connection can be used again
		return nil
	}
	answer, _ := io.ReadAll(io.LimitReader(response.Body, longestAnswer)) // the code alone will do
	var status metav1.Status
	if runtime.DecodeInto(scheme.Codecs.UniversalDeserializer(), answer, &status) == nil && status.Status == metav1.StatusFailure {
		return &apierrors.StatusError{ErrStatus: status}
	}
	return apierrors.NewGenericServerResponse(response.StatusCode, http.MethodPost, schema.GroupResource{Resource: "pods"}, pod.Name, string(answer), 0, true)
}
