package feed

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

// Tuned returns a way to the cluster that speaks protobuf where it can, and has no rate limit. Its users bound their
// requests in flight, which follows the server's pace as a fixed rate cannot.
func Tuned(base *rest.Config) *rest.Config {
	config := rest.CopyConfig(base)
	config.QPS = -1
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeProtobuf, runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON
	return config
}
