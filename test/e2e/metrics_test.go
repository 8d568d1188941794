package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/util/cert"

	"berth.dev/berth/internal/testbed"
)

// get uses a connection of its own, and trusts only the certificates in authority. With none, it trusts any.
func (s *story) get(url, token string, authority []byte) (status int, body string, err error) {
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.InsecureSkipVerify = !trust.RootCAs.AppendCertsFromPEM(authority)
	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, url, http.NoBody)
	if err != nil {
		return 0, "", err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := (&http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

func (s *story) expectStatus(want int, url, token string, authority []byte) {
	s.Helper()
	s.eventually(func() error {
		status, body, err := s.get(url, token, authority)
		return errors.Join(err, equal(fmt.Sprintf("the status of %s (%.100s)", url, body), status, want))
	})
}

func (s *story) expectSamples(berth *testbed.Berth, samples ...string) {
	s.Helper()
	s.eventually(func() error {
		_, body, err := s.get(berth.URL+"/metrics", "", nil)
		own := strings.Join(regexp.MustCompile(`(?m)^berth_.*\n`).FindAllString(body, -1), "")
		for _, sample := range samples {
			err = errors.Join(err, mentions("the scrape", own, sample+"\n"))
		}
		return err
	})
}

// secureURL is where the kernel let berth listen.
func (s *story) secureURL(berth *testbed.Berth) string {
	s.Helper()
	s.expectProbe(berth, "/healthz")
	s.expectLog(berth, "serving with TLS")
	return "https://" + regexp.MustCompile(`serving with TLS" address=(\S+)`).FindStringSubmatch(berth.WholeLog())[1]
}

func TestMetricsFollowAPreemptionAndOnlyTheLeaderCounts(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	var refused atomic.Bool
	elect := []string{"--leader-elect", "--lease-namespace=" + s.namespace}
	leader := s.startBerth(append(elect, s.through(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/binding") && !refused.Swap(true) {
			http.Error(w, "try again", http.StatusServiceUnavailable)
			return
		}
		apiServer.ServeHTTP(w, r)
	}))...)
	s.addGang("low", `{minMember: 2}`)
	s.addMembers("low", 2, gpus(4), s.priority(10))
	s.expectRunning("low", 2)
	settings := filepath.Join(t.TempDir(), "berth.yaml")
	s.must(os.WriteFile(settings, []byte("{}"), 0o600))
	standby := s.startBerth(append(elect, "--config="+settings)...)

	s.addPod("high", gpus(6), s.priority(1000))
	s.expectRunning("high", 1)
	s.expectSamples(leader, `berth_leader 1`, `berth_placed_pods_total 3`, `berth_evictions_total{kind="gang-preempt"} 2`,
		`berth_queue_used{parent="",queue="default",resource="nvidia.com/gpu"} 6`, `berth_partial_gangs 0`, `berth_futile_evictions_total 0`,
		`berth_write_errors_total{code="503",resource="pods/binding"} 1`)
	s.expectLog(leader, "msg=evicting gang="+s.namespace+"/low queue=default kind=gang-preempt for="+s.namespace+"/high pods=2")

	s.expectSamples(standby, `berth_leader 0`, `berth_placed_pods_total 0`, `berth_config_refused 0`)
	s.must(os.WriteFile(settings, []byte("{misspelt: 1}"), 0o600))
	s.expectSamples(standby, `berth_config_refused 1`)
}

func TestSecureAddressAsksKubernetesWhoMayRead(t *testing.T) {
	s := newStory(t)
	scraper, stranger := s.tokenOf(s.grantEverywhere("berth-metrics")), s.tokenOf(s.grant("stranger"))
	var reviews atomic.Int32
	var down atomic.Bool
	url := s.secureURL(s.startBerth("--secure-listen=127.0.0.1:0", s.through(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if strings.HasSuffix(r.URL.Path, "reviews") {
			if reviews.Add(1); down.Load() {
				http.Error(w, "down", http.StatusInternalServerError)
				return
			}
		}
		apiServer.ServeHTTP(w, r)
	})))

	s.expectStatus(http.StatusOK, url+"/healthz", "", nil)
	s.expectStatus(http.StatusUnauthorized, url+"/metrics", "", nil)
	s.expectStatus(http.StatusUnauthorized, url+"/debug/pprof/heap", "", nil)
	s.expectStatus(http.StatusUnauthorized, url+"/metrics", "made-up", nil)
	s.expectStatus(http.StatusForbidden, url+"/metrics", stranger, nil)
	s.expectStatus(http.StatusOK, url+"/metrics", scraper, nil)
	s.expectStatus(http.StatusForbidden, url+"/debug/pprof/heap", scraper, nil)
	s.expectStatus(http.StatusBadRequest, strings.Replace(url, "https", "http", 1)+"/metrics", "", nil)

	before := reviews.Load()
	s.expectStatus(http.StatusOK, url+"/metrics", scraper, nil)
	s.must(equal("reviews for a second scrape", reviews.Load()-before, 0))
	down.Store(true)
	s.expectStatus(http.StatusServiceUnavailable, url+"/metrics", "unseen", nil)
}

func TestRenewedCertificateNeedsNoRestart(t *testing.T) {
	s := newStory(t)
	certFile, keyFile := filepath.Join(t.TempDir(), "tls.crt"), filepath.Join(t.TempDir(), "tls.key")
	renew := func() []byte {
		certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
		s.must(errors.Join(err, os.WriteFile(certFile, certificate, 0o600), os.WriteFile(keyFile, key, 0o600)))
		return certificate
	}
	first := renew()
	url := s.secureURL(s.startBerth("--secure-listen=127.0.0.1:0", "--tls-cert-file="+certFile, "--tls-key-file="+keyFile))
	s.expectStatus(http.StatusOK, url+"/healthz", "", first)
	s.expectStatus(http.StatusOK, url+"/healthz", "", renew())
}
