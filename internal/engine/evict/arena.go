package evict

import (
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/model"
)

// scratch is the memory of one selection, which the next one uses again. Making it anew was a quarter of a plan's time.
type scratch struct {
	current        selection
	unitArena      arena[unit]
	listArena      arena[*unit]
	candidateArena arena[candidate]
	hostArena      arena[host]
	rulingArena    arena[ruling]
	drawArena      arena[draw]
	judged         protect.Unit
	// hosts holds those that the selection has looked at by their nodes' ids, and seen lists those ids.
	hosts []*host
	seen  []int
}

func (s *scratch) reset() {
	s.unitArena.reset()
	s.listArena.reset()
	s.candidateArena.reset()
	s.hostArena.reset()
	s.rulingArena.reset()
	s.drawArena.reset()
	for _, id := range s.seen {
		s.hosts[id] = nil
	}
	s.seen = s.seen[:0]
}

// emptied returns a map to use again, unless it has grown so large that to clear it would slow every later search.
func emptied[K comparable, V any](m map[K]V) map[K]V {
	if m == nil || len(m) > leastBlock {
		return map[K]V{}
	}
	clear(m)
	return m
}

// knownHost returns nil for a node that the selection has not looked at.
func (s *scratch) knownHost(n *model.Node) *host {
	if n.ID < len(s.hosts) {
		return s.hosts[n.ID]
	}
	return nil
}

func (s *scratch) hostOf(n *model.Node) *host {
	if s.hosts = model.WithIndex(s.hosts, n.ID); s.hosts[n.ID] == nil {
		h := s.hostArena.one()
		h.node, h.pods = n, s.listArena.list(len(n.Pods))
		s.hosts[n.ID], s.seen = h, append(s.seen, n.ID)
	}
	return s.hosts[n.ID]
}

// An arena hands out memory that is valid until it is reset. It keeps only its last block, so a large search leaves little behind.
type arena[T any] struct{ block []T }

const leastBlock, largestBlock = 64, 4096

// list returns an empty one with room for so many.
func (a *arena[T]) list(size int) []T {
	if size > largestBlock {
		return make([]T, 0, size)
	}
	if len(a.block)+size > cap(a.block) {
		a.block = make([]T, 0, min(max(2*cap(a.block), size, leastBlock), largestBlock))
	}
	from := len(a.block)
	a.block = a.block[:from+size]
	return a.block[from : from : from+size]
}

// one returns a zero item.
func (a *arena[T]) one() *T { return &a.list(1)[:1][0] }

func (a *arena[T]) reset() {
	clear(a.block)
	a.block = a.block[:0]
}
