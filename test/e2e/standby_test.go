package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// A laggard holds back what a watch sends, for as long as it is told to.
type laggard struct {
	http.ResponseWriter
	lags *atomic.Bool
}

func (l laggard) Write(data []byte) (int, error) {
	for l.lags.Load() {
		time.Sleep(10 * time.Millisecond)
	}
	return l.ResponseWriter.Write(data)
}

func (l laggard) Unwrap() http.ResponseWriter { return l.ResponseWriter }

// Each of the two proofs that a standby has caught up must do by itself.
func TestStandbyThatLagsCatchesUpBeforeItDecides(t *testing.T) {
	t.Run("with every watch held up", func(t *testing.T) {
		lagAndTakeOver(newStory(t), func(query url.Values) bool { return query.Has("watch") })
	})
	t.Run("with its own watch and long lists held up", func(t *testing.T) {
		lagAndTakeOver(newStory(t), func(query url.Values) bool { return query.Get("limit") != "1" && query.Get("timeoutSeconds") != "3" })
	})
}

func lagAndTakeOver(s *story, isHeldUp func(url.Values) bool) {
	elect := []string{"--leader-elect", "--lease-namespace=" + s.namespace}
	leader := s.startBerth(elect...)
	firstHolder := s.expectLeaseHolder("")
	s.addPod("patient", gpus(8))
	s.expectWaiting("patient", 1, unschedulable)

	var lags atomic.Bool
	var log writeLog
	standby := s.startBerth(append(elect, s.through(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/pods") && isHeldUp(r.URL.Query()) {
			w = laggard{w, &lags}
		}
		log.note(w, r, apiServer)
	}))...)
	s.expectProbe(standby, "/readyz")

	// The standby sees the new node, and not the pod that fills it.
	lags.Store(true)
	defer lags.Store(false)
	s.addPod("urgent", gpus(8), s.priority(10))
	s.expectWaiting("urgent", 1, unschedulable)
	s.addRack("a", 1)
	urgent := s.expectRunning("urgent", 1)
	s.must(leader.Terminate(s.Context()))
	s.expectLeaseHolder(firstHolder)
	s.must(equal("writes before it has caught up", log.watch(2*time.Second), nil))

	lags.Store(false)
	s.finish(urgent...)
	s.expectRunning("patient", 1)
}
