package server

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"
)

// The handler is only told an address here. Nothing listens on it.
func TestPlainHTTPKeepsMetricsAndProfilesToLoopback(t *testing.T) {
	var health Health
	health.SetReady()
	private := withProfiles(Pages{"/metrics": http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})})
	for _, c := range []struct {
		listening, host string
		want            int
	}{
		{"127.0.0.1:8080", "127.0.0.1:8080", http.StatusOK},
		{"127.0.0.1:8080", "localhost", http.StatusOK},
		{"[::1]:8080", "[::1]:8080", http.StatusOK},
		{"127.0.0.1:8080", "rebound.example.com:8080", http.StatusForbidden},
		{"0.0.0.0:8080", "127.0.0.1:8080", http.StatusForbidden},
		{"[::]:8080", "localhost:8080", http.StatusForbidden},
		{"192.0.2.1:8080", "192.0.2.1:8080", http.StatusForbidden},
	} {
		handler := withHealth(&health, onlyOnLoopback(net.TCPAddrFromAddrPort(netip.MustParseAddrPort(c.listening)), private))
		for path, want := range map[string]int{"/healthz": http.StatusOK, "/readyz": http.StatusOK, "/metrics": c.want, "/debug/pprof/": c.want} {
			answer := httptest.NewRecorder()
			handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "http://"+c.host+path, http.NoBody))
			if answer.Code != want {
				t.Errorf("listening on %s, %s%s answers %d, want %d", c.listening, c.host, path, answer.Code, want)
			}
		}
	}
}

func TestHealthFailsOnlyWhileAPassHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var health Health
		expect := func(when string, want int) {
			answer := httptest.NewRecorder()
			withHealth(&health, http.NotFoundHandler()).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/healthz", http.NoBody))
			if answer.Code != want {
				t.Errorf("%s, /healthz answers %d, want %d", when, answer.Code, want)
			}
		}
		health.BeginPass()
		expect("early in a pass", http.StatusOK)
		time.Sleep(2 * longestPass)
		expect("in a pass that hangs", http.StatusServiceUnavailable)
		health.EndPass()
		time.Sleep(time.Hour)
		expect("with nothing to do", http.StatusOK)
	})
}
