package live

import (
	"sync"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// inFlight holds the bindings whose fate is not yet certain. The engine counts their pods as bound, so it has no
// reason to give for those that are held up.
type inFlight struct {
	mu     sync.Mutex
	counts map[model.GangKey]int
	stalls map[model.GangKey]map[model.Key]stall
}

type stall struct {
	engine.Binding
	why reason.Placed
}

// stalled reports that some bindings are held up. It may be told so again and again.
func (r *reporter) stalled(why reason.Placed, bindings ...engine.Binding) {
	for _, b := range bindings {
		if r.inFlight.stall(stall{b, why}) {
			r.gangChanged(b.Gang)
		}
	}
}

// settled reports that a binding's fate is certain.
func (r *reporter) settled(b engine.Binding, hasLanded bool) {
	r.outcomes.settled(b, hasLanded)
	if r.inFlight.remove(b) {
		r.gangChanged(b.Gang)
	}
}

func (f *inFlight) add(bindings []engine.Binding) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, b := range bindings {
		f.counts[b.Gang]++
	}
}

func (f *inFlight) stall(s stall) (isNews bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stalls[s.Gang] == nil {
		f.stalls[s.Gang] = map[model.Key]stall{}
	}
	isNews = f.stalls[s.Gang][s.Pod] != s
	f.stalls[s.Gang][s.Pod] = s
	return isNews
}

func (f *inFlight) remove(b engine.Binding) (wasGangsLast bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if stalls := f.stalls[b.Gang]; stalls[b.Pod].Binding == b {
		if delete(stalls, b.Pod); len(stalls) == 0 {
			delete(f.stalls, b.Gang)
		}
	}
	if f.counts[b.Gang]--; f.counts[b.Gang] > 0 {
		return false
	}
	delete(f.counts, b.Gang)
	return true
}

func (f *inFlight) isEmpty() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.counts) == 0
}

// has reports whether the engine counts pods of a gang as bound that may not be, and whether some are held up.
func (f *inFlight) has(gang model.GangKey) (some, stalled bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.counts[gang] > 0, f.stalls[gang] != nil
}

// stalledByServer counts the bindings that the API server holds up.
func (f *inFlight) stalledByServer() (count int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, stalls := range f.stalls {
		for _, s := range stalls {
			if !s.why.AwaitsClaims {
				count++
			}
		}
	}
	return count
}

// ofPod returns why a pod is held up, or nil.
func (f *inFlight) ofPod(e *engine.Engine, gang model.GangKey, pod model.Key) reason.Reason {
	f.mu.Lock()
	defer f.mu.Unlock()
	if held, is := f.stalls[gang][pod]; is && e.IsPending(held.Binding) {
		return held.why
	}
	return nil
}

// ofGang returns a gang's bindings that are held up, and why.
func (f *inFlight) ofGang(e *engine.Engine, gang model.GangKey) (bindings []engine.Binding, why reason.Placed) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, held := range f.stalls[gang] {
		if e.IsPending(held.Binding) {
			bindings = append(bindings, held.Binding)
			why.AwaitsClaims, why.IsThrottled = why.AwaitsClaims || held.why.AwaitsClaims, why.IsThrottled || held.why.IsThrottled
		}
	}
	return bindings, why
}
