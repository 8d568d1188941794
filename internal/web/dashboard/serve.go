package dashboard

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"time"

	"berth.dev/berth/internal/loopback"
	"berth.dev/berth/internal/web"
)

// A page is updated no more often than this, nor so often that working out views takes over a tenth of a core.
const (
	shortestPause = 250 * time.Millisecond
	pausePerCost  = 9
)

//go:embed static
var static embed.FS

var safetyHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"Referrer-Policy":              "no-referrer",
	"Cache-Control":                "no-store",
}

// Listen refuses any address but loopback's, since the page asks for no password.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	if !loopback.Is(address) {
		return nil, fmt.Errorf("%q is not on loopback, as 127.0.0.1:8484 is; the page shows all that you may read, so reach it through an SSH tunnel", address)
	}
	return new(net.ListenConfig).Listen(ctx, "tcp", address)
}

// Serve answers until the context ends.
func (b *Board) Serve(ctx context.Context, listener net.Listener) error {
	files, err := fs.Sub(static, "static")
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.HandleFunc("GET /events", b.stream)
	mux.HandleFunc("GET /theme.css", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/css; charset=utf-8")
		_, _ = io.WriteString(w, web.Theme)
	})
	server := &http.Server{Handler: guard(mux), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// guard wants a local host name, or any site could read the cluster by pointing a name of its own at loopback.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range safetyHeaders {
			w.Header().Set(name, value)
		}
		if !loopback.Is(r.Host) {
			http.Error(w, "berth ui answers only to localhost and to loopback addresses", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// stream sends the view as server-sent events: all of it, and then the parts that change.
func (b *Board) stream(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	b.visits.ring()
	for sent := (&encodedView{}); ; {
		view, outdated := b.current()
		if parts := view.since(sent); len(parts) > 0 {
			if _, err := fmt.Fprintf(w, "data: %s\n\n", toJSON(parts)); err != nil || http.NewResponseController(w).Flush() != nil {
				return
			}
		}
		sent = view
		if !await(r.Context(), time.After(max(shortestPause, pausePerCost*view.cost))) || !await(r.Context(), outdated) {
			return
		}
	}
}

// await reports false if the context ends first.
func await[T any](ctx context.Context, done <-chan T) bool {
	select {
	case <-done:
		return true
	case <-ctx.Done():
		return false
	}
}
