package feed

import (
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

// Tuned returns a way to the cluster that speaks protobuf where it can, and has no rate limit. Its users bound their
// requests in flight, which follows the server's pace as a fixed rate cannot.
func Tuned(base *rest.Config) *rest.Config {
	config := rest.CopyConfig(base)
	config.QPS = -1
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeProtobuf, runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON
	return config
}

// SideBySide gives each of so many requests in flight a connection of its own. On one HTTP/2 connection they reach the
// API server one by one, which keeps it and etcd from batching their work: a burst of writes then takes a quarter longer.
func SideBySide(base *rest.Config, inFlight int) *rest.Config {
	config := rest.CopyConfig(base)
	config.NextProtos = []string{"http/1.1"}
	config.WrapTransport = transport.Wrappers(func(next http.RoundTripper) http.RoundTripper {
		keepConnections(next, inFlight)
		return next
	}, base.WrapTransport)
	return config
}

// keepConnections sets what client-go has no option for. It would keep 25, and pay for a handshake on each of the others.
func keepConnections(in http.RoundTripper, count int) {
	switch in := in.(type) {
	case utilnet.RoundTripperWrapper:
		keepConnections(in.WrappedRoundTripper(), count)
	case *http.Transport:
		// The API server closes an idle connection after 90 seconds, and a request sent just then would have no answer.
		in.MaxIdleConnsPerHost, in.IdleConnTimeout = count, time.Minute
	}
}
