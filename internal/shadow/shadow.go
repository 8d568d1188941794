// Package shadow plays a cluster's workload through the engine as it happens, and compares that with what the
// cluster's own scheduler does. It has no I/O or clock but its log.
//
// The engine gets a twin of the cluster: the same nodes, and the same pods at the same times, but never the other
// scheduler's placements. Were it shown those, it would see most pods only once they were bound, and the room that it
// gave to the rest would be given out twice. A pod leaves the twin when it has really ended, so the two cannot drift
// apart for longer than pods live, and the twin holds no more pods than the cluster does plus those that fit on its nodes.
package shadow

import (
	"log/slog"
	"time"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/heap"
	"berth.dev/berth/internal/model"
)

// A Shadow is not safe for concurrent use.
type Shadow struct {
	engine *engine.Engine
	log    *slog.Logger
	// since is zero until the start. Till then, pods wait in early.
	since, now time.Time
	early      map[model.Key]*model.PodSpec
	// given holds the queues and pools that were given, and not found in the cluster.
	given map[objectName]bool

	pods   map[model.Key]*pod
	due    heap.Heap[*pod]
	claims map[model.Key]*model.Supplied

	gangs map[model.GangKey]*gang
	// changed holds the gangs that may have started on one side, or ended.
	changed map[*gang]struct{}
	tallies tallies
}

// New returns a shadow for a new engine. The given queues and pools stand in for any of the cluster's that have their names.
func New(e *engine.Engine, given []model.Object, log *slog.Logger) *Shadow {
	s := &Shadow{
		engine: e, log: log, early: map[model.Key]*model.PodSpec{}, given: map[objectName]bool{},
		pods: map[model.Key]*pod{}, due: heap.New(func(a, b *pod) int { return a.dueAt.Compare(b.dueAt) }), claims: map[model.Key]*model.Supplied{},
		gangs: map[model.GangKey]*gang{}, changed: map[*gang]struct{}{}, tallies: tallies{},
	}
	for _, o := range given {
		s.given[nameOf(o)] = true
		e.Set(o)
	}
	return s
}

// Set tells of a new or changed object in the real cluster.
func (s *Shadow) Set(object model.Object, now time.Time) {
	s.now = now
	switch o := object.(type) {
	case *model.PodSpec:
		s.setPod(o)
	case *model.Supplied:
		s.setSupplied(o)
	case *model.Handover: // where the cluster's scheduler sends a pod is not where berth would
	case *model.GangSpec:
		own := *o
		if s.HasStarted() { // what another scheduler has decided since is not berth's past
			own.Record = nil
		}
		s.engine.Set(&own)
	default:
		if !s.given[nameOf(o)] {
			s.engine.Set(o)
		}
	}
}

// Remove tells that an object is gone from the real cluster.
func (s *Shadow) Remove(object model.Object, now time.Time) {
	s.now = now
	switch o := object.(type) {
	case *model.PodSpec:
		s.removePod(o)
	case *model.Supplied:
		s.removeSupplied(o)
	case *model.NodeSpec:
		s.vacate(o.Name)
		s.engine.Remove(o)
	default:
		if !s.given[nameOf(o)] {
			s.engine.Remove(o)
		}
	}
}

// An objectName is that of a queue or of a pool, and is zero for any other object.
type objectName struct{ queue, pool string }

func nameOf(object model.Object) objectName {
	switch o := object.(type) {
	case *model.QueueSpec:
		return objectName{queue: o.Name}
	case *model.PoolSpec:
		return objectName{pool: o.Name}
	default:
		return objectName{}
	}
}

// Start begins the comparison, once all of the cluster has been told of. The pods that run by then stay where they are.
func (s *Shadow) Start(now time.Time) {
	s.since, s.now = now, now
	for _, spec := range s.early {
		s.setPod(spec)
	}
	s.early = nil
}

// HasStarted reports whether Start has been called.
func (s *Shadow) HasStarted() bool { return !s.since.IsZero() }

// Pass lets berth decide, and carries that out in the twin. It returns when it must next be called without an event, if ever.
func (s *Shadow) Pass(now time.Time) (next time.Time, due bool) {
	for s.now = now; s.due.Len() > 0 && !s.due.First().dueAt.After(now); {
		s.leaveNode(s.due.First())
	}
	if s.decide() { // a victim that has really ended leaves at once
		return now, true
	}
	next, due = s.engine.Deadline()
	if s.due.Len() > 0 && (!due || s.due.First().dueAt.Before(next)) {
		return s.due.First().dueAt, true
	}
	return next, due
}

func (s *Shadow) decide() (hasEvicted bool) {
	decisions := s.engine.Schedule(s.now)
	for _, b := range decisions.Bindings {
		s.bind(b)
	}
	for _, key := range decisions.Gangs {
		if g := s.gangs[key]; g != nil {
			s.changed[g] = struct{}{}
		}
	}
	s.judgeChanged() // while the engine can still be asked
	for _, batch := range decisions.Evictions {
		s.evict(batch)
	}
	return len(decisions.Evictions) > 0
}
