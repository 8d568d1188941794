package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/keymutex"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

const (
	preparationsInFlight = 64
	// longestPreparation is how long volumes and devices may take to become ready, as in kube-scheduler.
	longestPreparation = 10 * time.Minute
	// noticedPreparation is how long they may take before a status says so, and quietPreparation before an event does.
	noticedPreparation, quietPreparation = 2 * time.Second, 30 * time.Second
)

// preparer holds back the bindings of a gang's step until the volumes and devices of all of them are ready,
// and those that need a trial have passed it.
type preparer struct {
	actor
	*lane[*barrier]
	binder   *binder
	reporter *reporter

	// barriers, and each one's bindings, are guarded as the engine is.
	barriers map[step]*barrier
	inFlight *semaphore.Weighted
	// claims keeps pods that share a ResourceClaim from conflicting over it.
	claims keymutex.KeyMutex
}

type step struct {
	gang    model.GangKey
	surplus uint64
}

type barrier struct {
	step
	bindings, unwritten []engine.Binding
	since               time.Time
	// minimum is the barrier that one for surplus stands behind, or nil.
	minimum *barrier
	// failure is why it was abandoned, and announced whether its pods have been told what they wait for.
	failure   error
	announced bool
}

func newPreparer(base actor, b *binder, r *reporter) *preparer {
	p := &preparer{
		actor: base, binder: b, reporter: r, barriers: map[step]*barrier{},
		inFlight: semaphore.NewWeighted(preparationsInFlight), claims: keymutex.NewHashed(16 * preparationsInFlight),
	}
	p.lane = newLane(preparationsInFlight, p.work)
	return p
}

// holdBack takes the bindings of every step that has something to wait for, and returns the rest.
func (p *preparer) holdBack(bindings []engine.Binding) []engine.Binding {
	for _, b := range bindings {
		key, minimum := step{b.Gang, b.Surplus}, p.barriers[step{gang: b.Gang}]
		if (needsWrites(b) || minimum != nil) && p.barriers[key] == nil {
			p.barriers[key] = &barrier{step: key, minimum: minimum, since: time.Now()}
		}
	}
	return slices.DeleteFunc(bindings, func(b engine.Binding) bool {
		held := p.barriers[step{b.Gang, b.Surplus}]
		if held == nil {
			return false
		}
		if held.bindings = append(held.bindings, b); needsWrites(b) {
			held.unwritten = append(held.unwritten, b)
		}
		p.Add(held)
		return true
	})
}

func needsWrites(b engine.Binding) bool { return b.Prepare != nil || b.NeedsTrial }

func (p *preparer) work(ctx context.Context, held *barrier) (again bool) {
	var unwritten []engine.Binding
	p.loop.ask(func(e *engine.Engine) {
		unwritten, held.unwritten = slices.DeleteFunc(held.unwritten, func(b engine.Binding) bool { return !e.IsPending(b) }), nil
	})
	uncertain, failure := p.writeAll(ctx, unwritten)

	var abandoned bool
	p.loop.catchUp()
	p.loop.ask(func(e *engine.Engine) {
		if p.barriers[held.step] == held {
			held.unwritten, held.failure = append(held.unwritten, uncertain...), failure
			p.review(e, held)
			abandoned = held.failure != nil
		}
	})
	if abandoned && ctx.Err() == nil {
		p.log.Warn("placement abandoned", "gang", held.gang, "error", held.failure)
		p.binder.abandon(held.bindings, held.failure)
	}
	return false
}

// review lifts a barrier, fails it, or has it looked at again.
func (p *preparer) review(e *engine.Engine, held *barrier) {
	ready, waited := len(held.unwritten) == 0, time.Since(held.since)
	if minimum := held.minimum; minimum != nil {
		ready, held.failure = ready && p.barriers[minimum.step] != minimum, cmp.Or(held.failure, minimum.failure)
	}
	for _, b := range held.bindings {
		isReady, err := e.IsReady(b)
		ready, held.failure = ready && isReady, cmp.Or(held.failure, err)
	}
	if held.failure == nil && !ready && waited > longestPreparation {
		held.failure = fmt.Errorf("its gang's volumes and devices were not ready after %s", longestPreparation)
	}
	switch {
	case held.failure != nil:
		delete(p.barriers, held.step)
	case ready:
		delete(p.barriers, held.step)
		p.binder.add(held.bindings)
	default:
		p.AddAfter(held, min(10*time.Millisecond+waited/4, time.Second))
		if waited > noticedPreparation {
			p.reporter.stalled(reason.Placed{AwaitsClaims: true}, held.bindings...)
		}
		if waited > quietPreparation && !held.announced {
			held.announced = true
			for _, b := range held.bindings {
				p.reporter.emit(event{b.Pod, b.UID, corev1.EventTypeNormal, "Preparing", "Binding", "placed on " + b.Node + ", and waits for its gang's volumes and devices"})
			}
		}
	}
}

// writeAll returns the bindings whose writes are to be repeated, and the first failure that is final.
func (p *preparer) writeAll(ctx context.Context, bindings []engine.Binding) (uncertain []engine.Binding, failure error) {
	p.urgent.add(len(bindings))
	defer p.urgent.add(-len(bindings))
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
		if errors.Is(err, errOvertaken) || hasFailedTrial(err) || isRefusal(statusCode(err)) {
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
	if b.NeedsTrial {
		if err := p.clients.tryBinding(ctx, b); err != nil {
			return fmt.Errorf("a trial for %s: %w", b.Pod.Name, err)
		}
	}
	if b.Prepare == nil {
		return nil
	}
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
