// Package server answers probes to anyone, and scrapes and profilers to those who may ask.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"berth.dev/berth/internal/loopback"
)

// Addresses says where to serve.
type Addresses struct {
	// Plain serves health, and on loopback all the rest too.
	Plain string
	// Secure, if it is set, serves those whom Kubernetes authorizes.
	Secure string
	// Without CertFile and KeyFile, berth signs a certificate for itself.
	CertFile, KeyFile string
}

// Pages are handlers by their paths. They tell of every tenant, and so are guarded as profiles are.
type Pages map[string]http.Handler

// Start serves until stop is called.
func Start(ctx context.Context, cluster *rest.Config, at Addresses, pages Pages, health *Health, log *slog.Logger) (stop func(), err error) {
	if at.Secure == "" && at.CertFile != "" {
		return nil, errors.New("--tls-cert-file needs --secure-listen")
	}
	private := withProfiles(pages)
	plain, err := new(net.ListenConfig).Listen(ctx, "tcp", at.Plain)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	stopPlain := serveOn(plain, withHealth(health, onlyOnLoopback(plain.Addr(), private)), log)
	if at.Secure == "" {
		return stopPlain, nil
	}
	guard, err := newGuard(cluster, private, log)
	var secure net.Listener
	if err == nil {
		secure, err = at.listenSecurely(ctx)
	}
	if err != nil {
		stopPlain()
		return nil, err
	}
	log.Info("serving with TLS", "address", secure.Addr().String())
	stopSecure := serveOn(secure, withHealth(health, guard), log)
	return func() { stopPlain(); stopSecure() }, nil
}

func serveOn(listener net.Listener, handler http.Handler, log *slog.Logger) (stop func()) {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug), // anyone can fail a handshake
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("no longer serving", "address", listener.Addr().String(), "error", err)
		}
	}()
	return func() { _ = server.Close() }
}

func withProfiles(pages Pages) http.Handler {
	mux := http.NewServeMux()
	for path, page := range pages {
		mux.Handle("GET "+path, page)
	}
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	return mux
}

// onlyOnLoopback goes by the address that is listened on, not the caller's, which a sidecar proxy would hide.
// It also wants a local host name, or a web page could reach it by pointing a name of its own at loopback.
func onlyOnLoopback(listening net.Addr, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !loopback.Is(listening.String()) || !loopback.Is(r.Host) {
			http.Error(w, "beyond loopback, this address serves only /healthz and /readyz; see --secure-listen", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (a Addresses) listenSecurely(ctx context.Context) (net.Listener, error) {
	config, err := a.tlsConfig()
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", a.Secure)
	if err != nil {
		return nil, fmt.Errorf("--secure-listen: %w", err)
	}
	return tls.NewListener(listener, config), nil
}

func (a Addresses) tlsConfig() (*tls.Config, error) {
	if a.CertFile == "" {
		certificate, key, err := cert.GenerateSelfSignedCertKey("berth", nil, nil)
		if err != nil {
			return nil, err
		}
		pair, err := tls.X509KeyPair(certificate, key)
		return &tls.Config{Certificates: []tls.Certificate{pair}}, err
	}
	// Read at each handshake, so that a renewed certificate needs no restart.
	read := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(a.CertFile, a.KeyFile)
		return &pair, err
	}
	if _, err := read(nil); err != nil {
		return nil, fmt.Errorf("--tls-cert-file %s, --tls-key-file %s: %w", a.CertFile, a.KeyFile, err)
	}
	return &tls.Config{GetCertificate: read}, nil
}
