package model

import (
	"cmp"
	"math"
	"slices"

	"berth.dev/berth/internal/reason"
)

// PoolsFor returns the choices of pool for a gang's next step, in name order, or nil if there are no Pools.
// A gang with no accelerators has the pools with some last.
// If some pools count the gang's pods that have no accelerators, further choices follow, in which those may go anywhere.
func (c *Cluster) PoolsFor(g *Gang) []*Pool {
	if len(c.pools.all) == 1 {
		return nil
	}
	var leading, others []*Shape
	for _, b := range g.batches() {
		if s := b.Shape.Plain(); s.Accelerators > 0 && len(c.suited(s)) > 0 {
			leading = append(leading, s)
		} else if slices.ContainsFunc(c.suited(s), s.isCountedIn) {
			others = append(others, s)
		}
	}
	suits := func(p *Pool, shapes []*Shape) int {
		return len(those(shapes, func(s *Shape) bool { return slices.Contains(c.suited(s), p) }))
	}
	if len(leading) == 0 {
		choices := those(c.pools.all, func(p *Pool) bool {
			return p.Name == "" || (suits(p, others) > 0 && slices.ContainsFunc(others, func(s *Shape) bool { return s.isCountedIn(p) }))
		})
		isDear := func(p *Pool) bool { return p.Name != "" && p.accelerated > 0 }
		slices.SortStableFunc(choices, func(a, b *Pool) int { return TrueFirst(!isDear(a), !isDear(b)) })
		if len(others) > 0 && g.Root.Waiting > 1 {
			choices = append(choices, c.pools.of(nil).wide)
		}
		return choices
	}
	choices := those(c.pools.all, func(p *Pool) bool { return suits(p, leading) > 0 })
	if !g.IsLoose() {
		choices = prefer(choices, func(p *Pool) bool { return suits(p, leading) == len(leading) })
		choices = prefer(choices, func(p *Pool) bool { return slices.Contains(g.pools, p) })
	}
	if len(others) > 0 {
		for _, p := range choices {
			choices = append(choices, p.wide)
		}
	}
	return choices
}

// Confine gives a gang's batches the shapes that they have under one of its choices, until that is undone.
// The same choice gives the same shapes, for as long as the pods wait and the same pools suit them.
func (c *Cluster) Confine(g *Gang, choice *Pool) (undo func()) {
	hasAccelerators := slices.ContainsFunc(g.batches(), func(b *Batch) bool { return b.Shape.Accelerators > 0 })
	return g.swapShapes(func(s *Shape) *Shape { return c.confined(s.Plain(), choice, hasAccelerators) })
}

// swapShapes gives the gang's waiting pods other shapes, until it is undone.
func (g *Gang) swapShapes(swap func(*Shape) *Shape) (undo func()) {
	batches := g.batches()
	before := make([]*Shape, len(batches))
	for i, b := range batches {
		before[i], b.Shape = b.Shape, swap(b.Shape)
	}
	return func() {
		for i, b := range batches {
			b.Shape = before[i]
		}
	}
}

// LeastDislike says how far a pool's best node is from what a gang's accelerator pods prefer.
func (c *Cluster) LeastDislike(g *Gang, choice *Pool) int {
	batches := g.batches()
	at := slices.IndexFunc(batches, func(b *Batch) bool { return b.Shape.Accelerators > 0 })
	if at < 0 {
		return 0
	}
	s, least := batches[at].Shape, math.MaxInt32
	for _, n := range c.Nodes() {
		if n.Pool == choice.narrow && c.rejecter(s, n) == nil {
			if least = min(least, c.Dislike(s, n)); least == 0 {
				break
			}
		}
	}
	return least
}

func (c *Cluster) confined(s *Shape, choice *Pool, besideAccelerators bool) *Shape {
	suited := c.suited(s)
	isChosen := func(p *Pool) bool { return p == choice.narrow }
	switch {
	case s.Accelerators > 0 && len(suited) > 0:
		return c.keptTo(s, prefer(suited, isChosen)[0])
	case !slices.ContainsFunc(suited, s.isCountedIn):
		return s
	case !besideAccelerators && s.isCountedIn(choice) && slices.Contains(suited, choice):
		return c.keptTo(s, choice)
	}
	isOpen := func(p *Pool) bool { return isChosen(p) || !s.isCountedIn(p) }
	if choice != choice.narrow || !slices.ContainsFunc(suited, isOpen) {
		return c.keptTo(s, those(c.pools.all, func(p *Pool) bool { return !s.isCountedIn(p) || slices.Contains(suited, p) })...)
	}
	return c.keptTo(s, those(c.pools.all, isOpen)...)
}

// suited returns the pools that have a node which could take a pod of the shape, if it were empty and in service.
func (c *Cluster) suited(s *Shape) []*Pool {
	if s.suitedAt != c.pools.version {
		found := map[*Pool]bool{}
		for _, n := range c.Nodes() {
			if !found[n.Pool] && s.Request.FitsIn(n.Allocatable) > 0 {
				f := c.rejecter(s, n)
				found[n.Pool] = f == nil || f.Rejects(n.Spec) == reason.SetAside ||
					(n.down && slices.Contains([]reason.Cause{reason.Cordoned, reason.Tainted}, f.Rejects(n.Spec)))
			}
		}
		s.suited, s.suitedAt = those(c.pools.all, func(p *Pool) bool { return found[p] }), c.pools.version
	}
	return s.suited
}

// Plain returns the shape that this one is in some pools, or else the shape itself.
func (s *Shape) Plain() *Shape { return cmp.Or(s.plain, s) }

func (s *Shape) isCountedIn(p *Pool) bool {
	return slices.ContainsFunc(p.counted, func(r poolResource) bool { return s.Request.Of(r.base)+s.Perhaps.Of(r.base) > 0 })
}

// IsKeptToPool reports whether a gang's running pods decide the pool of its others.
func (c *Cluster) IsKeptToPool(g *Gang) bool {
	return len(c.pools.all) > 1 && len(g.pools) > 0 && !g.IsLoose()
}

// ShapeToMove returns the shape with which a running pod looks for other room. One that no peer keeps to its pool may
// also go to those that do not count it, where it meets no other limit or promise.
func (c *Cluster) ShapeToMove(p *Pod) *Shape {
	s := p.Shape.Plain()
	if s == p.Shape || (len(p.Gang.Pods) > 1 && c.IsKeptToPool(p.Gang)) {
		return p.Shape
	}
	return c.keptTo(s, those(c.pools.all, func(pool *Pool) bool { return pool == p.Node.Pool || !s.isCountedIn(pool) })...)
}

// ShapeOn returns the shape that a pod has on a node.
func (c *Cluster) ShapeOn(s *Shape, n *Node) *Shape {
	if s = s.Plain(); len(c.pools.all) > 1 && (s.Accelerators > 0 || s.isCountedIn(n.Pool)) {
		return c.keptTo(s, n.Pool)
	}
	return s
}

// keptTo returns a plain shape as it is in some pools. In one, it asks for what that counts. Among several, it may get that.
func (c *Cluster) keptTo(s *Shape, in ...*Pool) *Shape {
	rule := poolFilter{c, in}
	key := rule.Key()
	if kept := s.inPools[key]; kept != nil {
		return kept
	}
	if c.pools.filters[key] == nil {
		c.pools.filters[key] = &filter{NodeFilter: rule}
	}
	c.shapes.lastID++
	kept := *s
	kept.ID, kept.plain, kept.filters = c.shapes.lastID, s, append(slices.Clip(s.filters), c.pools.filters[key])
	for _, p := range in {
		if kept.Perhaps = c.withCounted(kept.Perhaps, s.Perhaps, p); len(in) == 1 {
			kept.Request = c.withCounted(s.Request, s.Request, p)
		} else {
			kept.Perhaps = c.withCounted(kept.Perhaps, s.Request, p)
		}
	}
	if s.inPools == nil {
		s.inPools = map[string]*Shape{}
	}
	s.inPools[key] = &kept
	return &kept
}

// withCounted adds to a request what a pool counts of another.
func (c *Cluster) withCounted(to, of Request, p *Pool) Request {
	var amounts Amounts
	for _, ask := range to {
		amounts = append(amounts, ask.Amount)
	}
	for _, r := range p.counted {
		if value := of.Of(r.base); value > 0 {
			amounts = append(amounts, Amount{Resource: c.Resources.Name(r.id), Value: value})
		}
	}
	return c.Resources.Request(amounts.Summed())
}

// poolFilter passes the nodes of some pools.
type poolFilter struct {
	cluster *Cluster
	pools   []*Pool
}

func (f poolFilter) Key() (key string) {
	for _, p := range f.pools {
		key += p.Name + ","
	}
	return key
}

func (f poolFilter) Rejects(node *NodeSpec) reason.Cause {
	if slices.Contains(f.pools, f.cluster.nodes[node.Name].Pool) {
		return reason.None
	}
	return reason.OtherPool
}

// batches returns all of a gang's, with the stand-ins that do not count at present.
func (g *Gang) batches() (all []*Batch) {
	for group := range g.Root.All() {
		all = append(all, group.Batches...)
	}
	for _, l := range g.late {
		if l.standIns != nil && !g.countsLate {
			all = append(all, l.standIns)
		}
	}
	return all
}

func those[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// prefer returns the pools that are liked, or all if none is.
func prefer(pools []*Pool, likes func(*Pool) bool) []*Pool {
	if liked := those(pools, likes); len(liked) > 0 {
		return liked
	}
	return pools
}
