package monitor

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"
)

// CountWriteErrors returns a way to the cluster on which each write that fails is counted.
func (m *Monitor) CountWriteErrors(cluster *rest.Config) *rest.Config {
	counted := rest.CopyConfig(cluster)
	counted.Wrap(func(next http.RoundTripper) http.RoundTripper { return errorCounter{next, m.writeErrors} })
	return counted
}

type errorCounter struct {
	next   http.RoundTripper
	errors *prometheus.CounterVec
}

func (c errorCounter) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	switch {
	case request.Method == http.MethodGet || errors.Is(err, context.Canceled):
	case err != nil:
		c.errors.WithLabelValues(resourceIn(request.URL.Path), "none").Inc()
	case response.StatusCode >= http.StatusBadRequest:
		c.errors.WithLabelValues(resourceIn(request.URL.Path), strconv.Itoa(response.StatusCode)).Inc()
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the connections.
func (c errorCounter) WrappedRoundTripper() http.RoundTripper { return c.next }

var apiPath = regexp.MustCompile(`/(?:api|apis/[^/]+)/v\d[^/]*/(?:namespaces/[^/]+/)?([^/]+)(?:/[^/]+(/[^/]+)?)?$`)

// resourceIn returns a resource as RBAC names it, such as pods/binding, and never the name of an object.
func resourceIn(path string) string {
	if match := apiPath.FindStringSubmatch(path); match != nil {
		return match[1] + match[2]
	}
	return "other"
}
