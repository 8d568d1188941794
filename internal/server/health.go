package server

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"
)

// longestPass is far more than a pass needs, since each has a budget of steps. One that takes longer has hung.
const longestPass = time.Minute

// Health is what the probes are told. Its zero value is alive, and not ready.
type Health struct {
	isReady atomic.Bool
	// passBegan is nil between passes.
	passBegan atomic.Pointer[time.Time]
}

// SetReady says that the cluster has been read.
func (h *Health) SetReady() { h.isReady.Store(true) }

// BeginPass says that a pass is due. The process counts as dead if EndPass does not follow in time.
func (h *Health) BeginPass() { h.passBegan.Store(new(time.Now())) }

// EndPass says that it is over.
func (h *Health) EndPass() { h.passBegan.Store(nil) }

// Check returns an error if passes have stopped.
func (h *Health) Check() error {
	if began := h.passBegan.Load(); began != nil && time.Since(*began) > longestPass {
		return fmt.Errorf("a scheduling pass has not ended in %s", time.Since(*began).Round(time.Second))
	}
	return nil
}

// withHealth answers anyone's probes, and leaves the other paths to others.
func withHealth(h *Health, others http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /", others)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if err := h.Check(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !h.isReady.Load() {
			http.Error(w, "reading the cluster", http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	return mux
}
