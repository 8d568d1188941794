package live

import (
	"time"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/monitor"
)

// state answers a scrape.
func (s *scheduler) state() monitor.State {
	state := monitor.State{IsConfigRefused: s.settings.IsRefused()}
	select {
	case <-s.leads:
	default:
		return state
	}
	s.ask(func(e *engine.Engine) { state.Census = new(e.Census(time.Now())) })
	r := s.reporter
	state.Backlog = map[string]int{
		"bind": s.binder.Len(), "evict": s.evictor.Len(), "status": r.gangs.Len() + r.pods.Len() + r.queues.Len() + r.rewords.Len(),
		"event": r.events.Len() + r.notices.Len(),
	}
	return state
}
