package live

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"berth.dev/berth/internal/loopback"
)

// Secure says where metrics and profiles are served to those whom Kubernetes authorizes.
type Secure struct {
	// Listen is the address. With none, they are not.
	Listen string
	// Without CertFile and KeyFile, berth signs a certificate for itself.
	CertFile, KeyFile string
}

// serve answers probes, scrapes and profilers until stop is called.
func serve(ctx context.Context, cluster *rest.Config, options Options, ready *atomic.Bool) (stop func(), err error) {
	if options.Secure.Listen == "" && options.Secure.CertFile != "" {
		return nil, errors.New("--tls-cert-file needs --secure-listen")
	}
	private := privateRoutes(options.Monitor.Handler(), options.shadow)
	plain, err := new(net.ListenConfig).Listen(ctx, "tcp", options.Listen)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	stopPlain := serveOn(plain, withHealth(ready, onlyOnLoopback(plain.Addr(), private)), options.Log)
	if options.Secure.Listen == "" {
		return stopPlain, nil
	}
	guard, err := newGuard(cluster, private, options.Log)
	var secure net.Listener
	if err == nil {
		secure, err = options.Secure.listen(ctx)
	}
	if err != nil {
		stopPlain()
		return nil, err
	}
	options.Log.Info("serving with TLS", "address", secure.Addr().String())
	stopSecure := serveOn(secure, withHealth(ready, guard), options.Log)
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

// privateRoutes tell of every tenant's queues and of berth's memory.
func privateRoutes(metrics, shadow http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics)
	if shadow != nil {
		mux.Handle("GET /shadow", shadow)
		mux.Handle("GET /shadow.json", shadow)
	}
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	return mux
}

// withHealth answers anyone's probes, and leaves the other paths to others.
func withHealth(ready *atomic.Bool, others http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /", others)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !ready.Load() {
			http.Error(w, "reading the cluster", http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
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

func (s Secure) listen(ctx context.Context) (net.Listener, error) {
	config, err := s.tlsConfig()
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.Listen)
	if err != nil {
		return nil, fmt.Errorf("--secure-listen: %w", err)
	}
	return tls.NewListener(listener, config), nil
}

func (s Secure) tlsConfig() (*tls.Config, error) {
	if s.CertFile == "" {
		certificate, key, err := cert.GenerateSelfSignedCertKey("berth", nil, nil)
		if err != nil {
			return nil, err
		}
		pair, err := tls.X509KeyPair(certificate, key)
		return &tls.Config{Certificates: []tls.Certificate{pair}}, err
	}
	// Read at each handshake, so that a renewed certificate needs no restart.
	read := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(s.CertFile, s.KeyFile)
		return &pair, err
	}
	if _, err := read(nil); err != nil {
		return nil, fmt.Errorf("--tls-cert-file %s, --tls-key-file %s: %w", s.CertFile, s.KeyFile, err)
	}
	return &tls.Config{GetCertificate: read}, nil
}
