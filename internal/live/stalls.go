package live

import (
	"sync"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// stalls holds the bindings that are held up. The engine counts their pods as bound, so it has no reason to give.
type stalls struct {
	mu    sync.Mutex
	gangs map[model.GangKey]map[model.Key]stall
}

type stall struct {
	engine.Binding
	why reason.Placed
}

// stalled reports that some bindings of one gang are held up. It may be told so again and again.
func (r *reporter) stalled(why reason.Placed, bindings ...engine.Binding) {
	s := &r.stalls
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range bindings {
		if s.gangs[b.Gang] == nil {
			s.gangs[b.Gang] = map[model.Key]stall{}
		}
		if held := (stall{b, why}); s.gangs[b.Gang][b.Pod] != held {
			s.gangs[b.Gang][b.Pod] = held
			r.gangChanged(b.Gang)
		}
	}
}

func (s *stalls) has(gang model.GangKey) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.gangs[gang] != nil
}

func (s *stalls) forget(gang model.GangKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.gangs, gang)
}

func (s stall) holds(e *engine.Engine) bool { return s.Node != "" && e.IsPending(s.Binding) }

// ofPod returns why a pod is held up, or nil.
func (s *stalls) ofPod(e *engine.Engine, gang model.GangKey, pod model.Key) reason.Reason {
	s.mu.Lock()
	defer s.mu.Unlock()
	if held := s.gangs[gang][pod]; held.holds(e) {
		return held.why
	}
	return nil
}

// ofGang returns a gang's bindings that are held up, and why.
func (s *stalls) ofGang(e *engine.Engine, gang model.GangKey) (bindings []engine.Binding, why reason.Placed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, held := range s.gangs[gang] {
		if held.holds(e) {
			bindings, why.AwaitsClaims = append(bindings, held.Binding), why.AwaitsClaims || held.why.AwaitsClaims
		}
	}
	return bindings, why
}
