package dashboard

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"strings"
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

// A Listener has a secret address, since loopback is open to every user of the machine. The secret is in the path,
// because a browser would send a cookie to every port.
type Listener struct {
	net.Listener
	token string
}

// Listen refuses any address but loopback's, since the token travels in the clear.
func Listen(ctx context.Context, address string) (Listener, error) {
	if !loopback.Is(address) {
		return Listener{}, fmt.Errorf("%q is not on loopback, as 127.0.0.1:8484 is; the page shows all that you may read, so reach it through an SSH tunnel", address)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	return Listener{listener, rand.Text()}, err
}

// URL is the page's.
func (l Listener) URL() string { return fmt.Sprintf("http://%s/%s/", l.Addr(), l.token) }

// Serve answers until the context ends.
func (b *Board) Serve(ctx context.Context, listener Listener) error {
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
	server := &http.Server{Handler: listener.guard(mux), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// guard wants the token, and a local host name, which a site that points a name of its own at loopback lacks.
func (l Listener) guard(next http.Handler) http.Handler {
	next = http.StripPrefix("/"+l.token, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range safetyHeaders {
			w.Header().Set(name, value)
		}
		switch token, _, hasSlash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/"); {
		case !loopback.Is(r.Host):
			http.Error(w, "berth ui answers only to localhost and to loopback addresses", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(token), []byte(l.token)) != 1:
			http.Error(w, "Open the whole address that berth ui printed. It is new at each start.", http.StatusForbidden)
		case !hasSlash:
			http.Redirect(w, r, "/"+l.token+"/", http.StatusFound)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// stream sends the view as server-sent events: all of it, and then the parts that change.
func (b *Board) stream(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	gang := r.URL.Query().Get("gang")
	if gang == "" {
		b.visits.send()
	}
	for sent := (&encodedView{}); ; {
		view, outdated := b.current(gang)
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
