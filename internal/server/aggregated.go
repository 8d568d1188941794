package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

// proxySettings is the ConfigMap in which the API server says how it identifies itself to aggregated APIs.
const proxySettings = "extension-apiserver-authentication"

// A proxy is what tells the API server from any other client.
type proxy struct {
	authorities *x509.CertPool
	// names is empty if any will do.
	names []string
}

// Aggregate serves an API to the cluster's API server alone, which has checked each request against its sender's rights.
// Anyone else gets only /readyz.
func Aggregate(ctx context.Context, cluster *rest.Config, at Addresses, api http.Handler, log *slog.Logger) (stop func(), err error) {
	core, err := typedcorev1.NewForConfig(cluster)
	if err != nil {
		return nil, err
	}
	var trusted atomic.Pointer[proxy]
	refresh := func(ctx context.Context) error {
		p, err := readProxy(ctx, core)
		if err != nil {
			return fmt.Errorf("ConfigMap %s/%s: %w", metav1.NamespaceSystem, proxySettings, err)
		}
		trusted.Store(p)
		return nil
	}
	if err := refresh(ctx); err != nil {
		return nil, err
	}
	config, err := at.tlsConfig()
	if err != nil {
		return nil, err
	}
	config.ClientAuth = tls.RequestClientCert
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", at.Secure)
	if err != nil {
		return nil, fmt.Errorf("--secure-listen: %w", err)
	}
	go wait.UntilWithContext(ctx, func(ctx context.Context) { _ = refresh(ctx) }, time.Minute) // the last that was read holds meanwhile
	log.Info("serving with TLS", "address", listener.Addr().String())
	return serveOn(tls.NewListener(listener, config), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/readyz":
		case trusted.Load().is(r.TLS.PeerCertificates):
			api.ServeHTTP(w, r)
		default:
			http.Error(w, "ask through the cluster's API server", http.StatusUnauthorized)
		}
	}), log), nil
}

func readProxy(ctx context.Context, core typedcorev1.CoreV1Interface) (*proxy, error) {
	settings, err := core.ConfigMaps(metav1.NamespaceSystem).Get(ctx, proxySettings, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	p := &proxy{authorities: x509.NewCertPool()}
	if !p.authorities.AppendCertsFromPEM([]byte(settings.Data["requestheader-client-ca-file"])) {
		return nil, errors.New("it has no requestheader-client-ca-file, so the API server cannot aggregate")
	}
	if names := settings.Data["requestheader-allowed-names"]; names != "" {
		err = json.Unmarshal([]byte(names), &p.names)
	}
	return p, err
}

func (p *proxy) is(chain []*x509.Certificate) bool {
	if len(chain) == 0 {
		return false
	}
	options := x509.VerifyOptions{Roots: p.authorities, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	_, err := chain[0].Verify(options)
	return err == nil && (len(p.names) == 0 || slices.Contains(p.names, chain[0].Subject.CommonName))
}
