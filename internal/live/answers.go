package live

import (
	"errors"
	"net"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// statusCode returns the HTTP status of an answer, or 0 if there was none.
func statusCode(err error) int {
	if status, is := errors.AsType[*apierrors.StatusError](err); is {
		return int(status.ErrStatus.Code)
	}
	return 0
}

// isRefusal reports whether a status means that a request was not carried out, and would not be if repeated.
func isRefusal(code int) bool {
	return code >= http.StatusBadRequest && code < http.StatusInternalServerError &&
		code != http.StatusRequestTimeout && code != http.StatusConflict && code != http.StatusTooManyRequests
}

// isThrottling reports whether the API server itself has too many requests. It says so in plain text, before it has read
// one, whereas a webhook's 429 comes as a Status.
func isThrottling(err error) bool {
	return statusCode(err) == http.StatusTooManyRequests && apierrors.IsUnexpectedServerError(err)
}

// wasNeverSent reports whether a request failed for want of a connection.
func wasNeverSent(err error) bool {
	failure, is := errors.AsType[*net.OpError](err)
	return is && (failure.Op == "dial" || failure.Op == "proxyconnect")
}
