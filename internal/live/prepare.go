package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/utils/keymutex"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

// longestPreparation is how long volumes and devices may take to become ready, as in kube-scheduler.
const longestPreparation = 10 * time.Minute

// preparer holds back a gang's bindings until the volumes and devices of all of them are ready.
type preparer struct {
	*scheduler
	*lane[*barrier]

	// barriers, and each one's bindings, are guarded by the scheduler's lock.
	barriers map[model.GangKey]*barrier
	inFlight *semaphore.Weighted
	// claims keeps pods that share a ResourceClaim from conflicting over it.
	claims keymutex.KeyMutex
}

type barrier struct {
	gang                model.GangKey
	bindings, unwritten []engine.Binding
	since               time.Time
}

func newPreparer(s *scheduler) *preparer {
	p := &preparer{
		scheduler: s, barriers: map[model.GangKey]*barrier{},
		inFlight: semaphore.NewWeighted(bindsInFlight), claims: keymutex.NewHashed(16 * bindsInFlight),
	}
	p.lane = newLane(bindsInFlight, p.work)
	return p
}

// holdBack takes the bindings of every gang that has something to prepare, and returns the rest.
func (p *preparer) holdBack(bindings []engine.Binding) []engine.Binding {
	for _, b := range bindings {
		if b.Prepare != nil && p.barriers[b.Gang] == nil {
			p.barriers[b.Gang] = &barrier{gang: b.Gang}
		}
	}
	return slices.DeleteFunc(bindings, func(b engine.Binding) bool {
		held := p.barriers[b.Gang]
		if held == nil {
			return false
		}
		if held.bindings = append(held.bindings, b); b.Prepare != nil {
			held.unwritten, held.since = append(held.unwritten, b), time.Now()
			p.Add(held)
		}
		return true
	})
}

func (p *preparer) work(ctx context.Context, held *barrier) (again bool) {
	var unwritten []engine.Binding
	p.ask(func(e *engine.Engine) {
		unwritten, held.unwritten = slices.DeleteFunc(held.unwritten, func(b engine.Binding) bool { return !e.IsPending(b) }), nil
	})
	uncertain, failure := p.writeAll(ctx, unwritten)

	var refused []engine.Binding
	p.ask(func(e *engine.Engine) {
		if p.barriers[held.gang] != held {
			return
		}
		held.unwritten = append(held.unwritten, uncertain...)
		waited := time.Since(held.since)
		ready := len(held.unwritten) == 0
		for i := 0; failure == nil && i < len(held.bindings); i++ {
			var isReady bool
			isReady, failure = e.IsReady(held.bindings[i])
			ready = ready && isReady
		}
		if failure == nil && !ready && waited > longestPreparation {
			failure = fmt.Errorf("its gang's volumes and devices were not ready after %s", longestPreparation)
		}
		switch {
		case failure != nil:
			refused = held.bindings
			delete(p.barriers, held.gang)
		case ready:
			p.binder.send(held.bindings)
			delete(p.barriers, held.gang)
		default:
			p.AddAfter(held, min(10*time.Millisecond+waited/4, time.Second))
		}
	})
	if refused != nil && ctx.Err() == nil {
		p.log.Warn("placement abandoned", "gang", held.gang, "error", failure)
		p.binder.abandon(refused, failure)
	}
	return false
}

// writeAll returns the bindings whose writes are to be repeated, and the first failure that is final.
func (p *preparer) writeAll(ctx context.Context, bindings []engine.Binding) (uncertain []engine.Binding, failure error) {
	p.rush.add(len(bindings))
	defer p.rush.add(-len(bindings))
	outcomes := make([]error, len(bindings))
	var writes sync.WaitGroup
	for i, b := range bindings {
		if outcomes[i] = p.inFlight.Acquire(ctx, 1); outcomes[i] == nil {
			writes.Go(func() {
				defer p.inFlight.Release(1)
				outcomes[i] = p.write(ctx, b)
			})
		}
	}
	writes.Wait()
	for i, err := range outcomes {
		if errors.Is(err, errOvertaken) || isRefusal(statusCode(err)) {
			failure = err
		} else if err != nil {
			uncertain = append(uncertain, bindings[i])
		}
	}
	return uncertain, failure
}

// errOvertaken is the failure of a write whose object is no longer as the engine saw it.
var errOvertaken = errors.New("was changed by another")

// write can be repeated.
func (p *preparer) write(ctx context.Context, b engine.Binding) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for _, volume := range b.Prepare.Volumes {
		if err := p.clients.claimVolume(ctx, volume); err != nil {
			return fmt.Errorf("PersistentVolume %s: %w", volume.Name, err)
		}
	}
	for _, claim := range b.Prepare.Provisions {
		if err := p.clients.provision(ctx, claim, b.Node); err != nil {
			return fmt.Errorf("PersistentVolumeClaim %s: %w", claim.Name, err)
		}
	}
	for _, reservation := range b.Prepare.Devices {
		key := reservation.Claim.Namespace + "/" + reservation.Claim.Name
		p.claims.LockKey(key)
		err := p.clients.reserveDevices(ctx, b, reservation)
		_ = p.claims.UnlockKey(key) // never fails
		if err != nil {
			return fmt.Errorf("ResourceClaim %s: %w", reservation.Claim.Name, err)
		}
	}
	return nil
}
