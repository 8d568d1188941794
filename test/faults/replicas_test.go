package faults

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"berth.dev/berth/internal/testbed"
)

// A replica is started again whenever it ends, as a kubelet would. Each life has a proxy of its own.
type replica struct {
	name  string
	lives []*life
}

// A life is one process of a replica.
type life struct {
	*testbed.Process
	name    string
	started chan struct{}
	ended   chan struct{}
	// isMeantToEnd is set by a fault that ends it.
	isMeantToEnd atomic.Bool
	// deposedAfter is the last job that it can have known of as the leader, once another has taken its place.
	deposedAfter atomic.Pointer[string]
}

func (l *life) String() string { return l.name }

func (l *life) signal(signal syscall.Signal) {
	<-l.started
	l.isMeantToEnd.Store(true)
	l.Signal(signal)
}

func (l *life) hasEnded() bool {
	select {
	case <-l.ended:
		return true
	default:
		return false
	}
}

func (r *run) startReplicas(dir string, background *sync.WaitGroup) {
	config, policy := filepath.Join(dir, "berth.yaml"), map[bool]string{true: "reserve", false: "none"}[r.reserves]
	if err := os.WriteFile(config, fmt.Appendf(nil, "{eviction: {healTimeout: 2s, rateLimit: 10000}, failures: {lostAfter: 1s}, reservations: {policy: %s}}", policy), 0o600); err != nil {
		r.fail(err)
	}
	for i := range r.plan.replicas {
		replica := &replica{name: string(rune('A' + i))}
		r.replicas = append(r.replicas, replica)
		background.Go(func() {
			// A lease that is lost with no fault was too short for this machine.
			for least := 3 * time.Second; r.ctx.Err() == nil; r.sleep(300 * time.Millisecond) {
				lease := min(least+10*time.Duration(r.plane.lag.Load()), 30*time.Second).Truncate(time.Second)
				flags := []string{"--config=" + config, "--leader-elect=false"}
				if r.plan.replicas > 1 {
					flags = []string{"--config=" + config, "--lease-namespace=" + r.namespace, fmt.Sprint("--lease-duration=", lease)}
				}
				if wasMeant := r.live(replica, flags...); !wasMeant {
					least += 2 * time.Second
				}
			}
		})
	}
}

// live runs one life of a replica, and reports whether a fault was meant to end it.
func (r *run) live(replica *replica, flags ...string) (wasMeant bool) {
	l := &life{name: fmt.Sprint(replica.name, len(replica.lives)), started: make(chan struct{}), ended: make(chan struct{})}
	proxy, err := r.plane.StartProxy(func(w http.ResponseWriter, request *http.Request, apiServer http.Handler) {
		r.intercept(l, w, request, apiServer)
	})
	if err != nil {
		r.fail(err)
		return false
	}
	defer proxy.Close() // which waits for the writes that are under way
	l.Process, err = r.plane.Run(r.plane.berth, append([]string{"run", "--kubeconfig=" + proxy.Kubeconfig, "--listen=127.0.0.1:0"}, flags...)...)
	if err != nil {
		r.fail(err)
		return false
	}
	r.locked(func() { r.heirsRead[l] = 0 })
	close(l.started)
	replica.lives = append(replica.lives, l)
	defer context.AfterFunc(r.ctx, l.Kill)()
	state := l.Wait()
	r.note("%s ended: %s", l, state)
	close(l.ended)
	// It may exit with 1 for a lost lease or an API server that is away. A panic gives 2.
	if code := state.ExitCode(); code > 1 || (code != 1 && !l.isMeantToEnd.Load()) {
		r.fail(fmt.Errorf("%s ended unasked (%s):\n%s", l, state, l.Log()))
	}
	return l.isMeantToEnd.Load()
}
