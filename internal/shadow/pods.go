package shadow

import (
	"time"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/heap"
	"berth.dev/berth/internal/model"
)

// A pod is one that berth would schedule, and that was first seen before its end. All others are the same in the twin.
type pod struct {
	// real is its latest version in the cluster, or its last if it is gone.
	real   *model.PodSpec
	isGone bool
	gang   *gang
	// boundAt is when the cluster's scheduler bound it, or zero.
	boundAt time.Time

	// node is where it is in the twin, and since when. It is adopted if that is because it was found there.
	node      string
	since     time.Time
	isAdopted bool

	// While it is in the heap, it is to leave its node at dueAt: as a victim, or else when it has run as long as it really did.
	heap.Position
	dueAt    time.Time
	isVictim bool
}

func hasEnded(spec *model.PodSpec) bool { return spec.Outcome != model.Unfinished || spec.Deleting }

func (p *pod) isOver() bool { return p.isGone || hasEnded(p.real) }

func (s *Shadow) setPod(spec *model.PodSpec) {
	if !s.HasStarted() {
		s.early[spec.Key] = spec
		return
	}
	p := s.pods[spec.Key]
	if p != nil && p.real.UID != spec.UID { // another has its name now
		s.due.Remove(p)
		s.follow(p, p.real, true)
		s.forget(p)
		p = nil
	}
	switch {
	case p != nil:
		s.follow(p, spec, false)
	case spec.GangKey == model.GangKey{} || hasEnded(spec):
		s.engine.Set(spec)
	default:
		s.arrive(spec)
	}
}

func (s *Shadow) removePod(spec *model.PodSpec) {
	delete(s.early, spec.Key)
	if p := s.pods[spec.Key]; p != nil && p.real.UID == spec.UID {
		s.follow(p, p.real, true)
	} else {
		s.engine.Remove(spec)
	}
}

func (s *Shadow) arrive(spec *model.PodSpec) {
	p := &pod{real: spec, gang: s.gangNamed(spec.GangKey)}
	p.gang.pods++
	if spec.NodeName != "" {
		p.boundAt, p.node, p.since, p.isAdopted = spec.Scheduled, spec.NodeName, spec.Scheduled, true
		p.gang.adopt(s.now)
	}
	s.pods[spec.Key], s.changed[p.gang] = p, struct{}{}
	s.show(p)
}

// follow takes in what has really become of a pod.
func (s *Shadow) follow(p *pod, spec *model.PodSpec, isGone bool) {
	wasOver, wasPreempted := p.isOver(), p.real.Preempted
	if spec.GangKey != p.gang.key && spec.GangKey != (model.GangKey{}) && !wasOver {
		s.regroup(p, spec.GangKey)
	}
	if spec.NodeName != "" && p.boundAt.IsZero() {
		p.boundAt, s.changed[p.gang] = s.now, struct{}{}
		p.gang.sides[actual].bind(s.now)
	}
	if spec.Preempted && !wasPreempted && !wasOver {
		s.notePreemption(p)
	}
	if p.real, p.isGone = spec, isGone; p.isOver() && !wasOver {
		s.end(p)
	}
	s.show(p)
}

// regroup moves a pod whose gang was not known when it came, as when its owner had yet to be read.
func (s *Shadow) regroup(p *pod, key model.GangKey) {
	from, to := p.gang, s.gangNamed(key)
	from.leave(p)
	from.isSettled = from.isSettled || from.pods == 0 // it was no gang, so it has no wait to tally
	if to.pods++; from.arrived.Before(to.arrived) && from.key.Lone {
		to.arrived = from.arrived
	}
	if p.isAdopted {
		to.adopted++
	}
	if p.node != "" {
		to.sides[berth].bind(s.now)
	}
	if !p.boundAt.IsZero() {
		to.sides[actual].bind(s.now)
	}
	p.gang, s.changed[from], s.changed[to] = to, struct{}{}, struct{}{}
}

func (s *Shadow) notePreemption(p *pod) {
	s.decide() // berth must have had its say before it is given the victim's room
	gpus := s.engine.Accelerators(p.real.Key)
	tally := s.tallies.of(p.gang.queue)
	tally.sides[actual].evict(gpus, s.now.Sub(p.boundAt))
	isSpared := p.node != "" && !p.isVictim
	if isSpared {
		tally.sparedGPUs += gpus
	}
	s.log.Info("the cluster's scheduler evicted", "pod", p.real.String(), "node", p.real.NodeName, "gpus", gpus, "runsUnderBerth", isSpared)
}

// end lets a pod that berth started late run on for that much longer, unless someone has stopped it.
func (s *Shadow) end(p *pod) {
	ranToItsEnd := p.real.Outcome != model.Unfinished && !p.real.Deleting && !p.real.Preempted
	if !ranToItsEnd && !p.real.Preempted && !p.boundAt.IsZero() {
		s.tallies.of(p.gang.queue).deletedGPUs += s.engine.Accelerators(p.real.Key)
	}
	p.gang.leave(p)
	s.changed[p.gang] = struct{}{}
	if late := p.since.Sub(p.boundAt); ranToItsEnd && p.node != "" && !p.isVictim && !p.boundAt.IsZero() && late > tolerance {
		p.dueAt = s.now.Add(late)
		s.due.Put(p)
	}
}

// show gives the engine a pod as it is in the twin. One that berth has placed is never shown as bound: the engine
// keeps it where it put it, with the volumes and devices that it chose.
func (s *Shadow) show(p *pod) {
	lingers := p.InHeap() && !p.isVictim
	switch {
	case lingers:
		return
	case p.isGone:
		s.forget(p)
		return
	}
	twin := *p.real
	if twin.Nominated = ""; !p.isAdopted {
		twin.NodeName, twin.Scheduled, twin.Health = "", twin.Created, model.Ready
	}
	if p.isVictim && !twin.Deleting {
		twin.Deleting, twin.DeleteBy = true, p.dueAt
	}
	s.engine.Set(&twin)
}

func (s *Shadow) forget(p *pod) {
	s.due.Remove(p)
	delete(s.pods, p.real.Key)
	s.engine.Remove(p.real)
}

func (s *Shadow) bind(b engine.Binding) {
	p := s.pods[b.Pod]
	p.node, p.since, s.changed[p.gang] = b.Node, s.now, struct{}{}
	p.gang.sides[berth].bind(s.now)
	s.log.Debug("would bind", "pod", b.Pod.String(), "node", b.Node, "gang", b.Gang.String())
}

// evict lets each victim take all of its grace period.
func (s *Shadow) evict(batch engine.Evictions) {
	for _, victim := range batch.Victims {
		p, gpus := s.pods[victim.Pod], s.engine.Accelerators(victim.Pod)
		if p == nil {
			continue
		}
		s.tallies.of(p.gang.queue).sides[berth].evict(gpus, s.now.Sub(p.since))
		s.log.Info("would evict", "pod", victim.Pod.String(), "node", victim.Node, "gpus", gpus, "kind", victim.Kind.String(), "why", victim.Why.String())
		p.isVictim, p.dueAt = true, s.now.Add(p.real.Grace)
		s.due.Put(p)
		s.show(p)
	}
}

// leaveNode takes a pod off its node. If it really runs on, it waits again, as the one that its controller would make.
func (s *Shadow) leaveNode(p *pod) {
	s.due.Remove(p)
	s.engine.Remove(p.real)
	if p.node, p.isAdopted, p.isVictim = "", false, false; !p.isOver() {
		p.gang.sides[berth].bound--
		s.takeBackDevices(p)
	}
	s.show(p)
}

// vacate moves the twin's pods off a node that is gone. An autoscaler removes those that are really empty.
func (s *Shadow) vacate(node string) {
	for _, p := range s.pods {
		if p.node == node && !p.isAdopted {
			s.leaveNode(p)
		}
	}
}
