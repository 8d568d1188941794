package model

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"
)

// mostKinds bounds a mix, and so what it costs to score a node. It has the commonest.
const mostKinds = 48

// A Mix is the work with accelerators that the cluster has, running or waiting. It is read off the pods, so it needs no
// settings and survives a restart.
type Mix struct {
	Kinds []Kind
	// Version changes with the kinds, and FilterHash with the rules by which they choose nodes.
	Version, FilterHash uint64

	filters []*filter
}

// A Kind stands for the pods that ask for the same part of an accelerator, and about as much CPU and memory with it.
// One that asks for several counts for each.
type Kind struct {
	Resource Resource
	// Each is in thousandths.
	Each        int64
	CPU, Memory float64
	// Weight is its part of all the pods.
	Weight float64
	// Filter is its bit among those of Suits, or zero if any node will do.
	Filter uint64
}

// Mix is as of the last Settle.
func (c *Cluster) Mix() *Mix { return &c.mix }

// Suits returns the bits of the mix's filters that a node passes.
func (c *Cluster) Suits(n *Node) (suits uint64) {
	for i, f := range c.mix.filters {
		if c.refresh(f); f.passes.Test(uint(n.ID)) {
			suits |= 1 << i
		}
	}
	return suits
}

// Split returns how many of its lead accelerator a shape asks for, and how many thousandths of each.
func (c *Cluster) Split(s *Shape) (lead Resource, count, each int64) {
	ask := c.Lead(s)
	if s.Accelerators == 0 || ask.Value == 0 {
		return Unoffered, 0, 0
	}
	count = cmp.Or(int64(s.Part.GPUs), (ask.Value+Whole-1)/Whole)
	return ask.ID, count, max(ask.Value/count, 1)
}

type kindKey struct {
	resource    Resource
	each        int64
	cpu, memory int
	filter      *filter
}

// A tally adds up the pods of one kind, with their memory in MiB.
type tally struct {
	kindKey
	pods, cpus, memories int64
}

// settleMix reads the mix again once an eighth of the pods have changed, or any in a small cluster.
func (c *Cluster) settleMix() {
	const few = 128
	m := &c.mix
	if c.shapes.changes == 0 || 8*c.shapes.changes+few < len(c.pods) {
		return
	}
	tallies, all := c.commonestKinds(), int64(0)
	for _, t := range tallies {
		all += t.pods
	}
	c.shapes.changes, m.filters, m.FilterHash = 0, m.filters[:0], 0
	for _, t := range tallies {
		if t.filter != nil && !slices.Contains(m.filters, t.filter) {
			c.refresh(t.filter)
			m.filters, m.FilterHash = append(m.filters, t.filter), m.FilterHash+t.filter.hash<<2
		}
	}
	slices.SortFunc(m.filters, func(a, b *filter) int { return cmp.Compare(a.hash, b.hash) })
	kinds := make([]Kind, len(tallies))
	for i, t := range tallies {
		const grain = 1 << 10
		kinds[i] = Kind{
			Resource: t.resource, Each: t.each, CPU: float64(t.cpus / t.pods), Memory: float64(t.memories/t.pods) * (1 << 20),
			Weight: math.Round(grain*float64(t.pods)/float64(all)) / grain,
		}
		if t.filter != nil {
			kinds[i].Filter = 1 << slices.Index(m.filters, t.filter)
		}
	}
	if !slices.Equal(kinds, m.Kinds) {
		m.Kinds, m.Version = kinds, m.Version+1
	}
}

func (c *Cluster) commonestKinds() []*tally {
	byKey := map[kindKey]*tally{}
	for _, s := range c.shapes.byKey {
		lead, count, each := c.Split(s)
		if count == 0 {
			continue
		}
		cpu, memory, pods := min(s.Request.Of(CPU)/count, math.MaxInt32), s.Request.Of(Memory)>>20/count, int64(s.pods)*min(count, 1<<10)
		key := kindKey{lead, each, bits.Len64(uint64(cpu)), bits.Len64(uint64(memory)) / 2, s.selector}
		t := cmp.Or(byKey[key], &tally{kindKey: key})
		t.pods, t.cpus, t.memories, byKey[key] = t.pods+pods, t.cpus+pods*cpu, t.memories+pods*memory, t
	}
	filterKey := func(t *tally) string {
		if t.filter == nil {
			return ""
		}
		return t.filter.Key()
	}
	tallies := slices.SortedFunc(maps.Values(byKey), func(a, b *tally) int {
		if order := cmp.Or(cmp.Compare(b.pods, a.pods), cmp.Compare(b.each, a.each), b.cpu-a.cpu, b.memory-a.memory); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(c.Resources.Name(a.resource), c.Resources.Name(b.resource)), cmp.Compare(filterKey(a), filterKey(b)))
	})
	return tallies[:min(len(tallies), mostKinds)]
}
