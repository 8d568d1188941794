package place

import (
	"slices"

	"berth.dev/berth/internal/model"
)

// A scope is the nodes that a part of a gang may use: those of a domain, within an outer scope. Equal scopes are one
// pointer, so that what is counted in one serves the next search.
type scope struct {
	// outer is nil for the scope of all nodes.
	outer  *scope
	domain *model.Domain
	// joined is set if the domain is made up, of these.
	joined *map[*model.Domain]bool
	// isForAccelerators is whether pods that ask for none may go beyond it.
	isForAccelerators bool
}

func (p *Placer) intern(in scope) *scope {
	known := p.scopes[in]
	if known == nil {
		known = new(in)
		p.scopes[in], p.cached = known, p.cached+1
	}
	return known
}

func (p *Placer) everywhere() *scope { return p.intern(scope{domain: p.cluster.Whole().Outside}) }

// within returns the part of a scope that lies in a domain.
func (p *Placer) within(in *scope, d *model.Domain) *scope {
	for at := in; at != nil; at = at.outer {
		if at.domain == d && !at.isForAccelerators {
			return in
		}
	}
	return p.intern(scope{outer: in, domain: d})
}

// of returns the scope as it is for one shape.
func (in *scope) of(shape *model.Shape) *scope {
	if in.isForAccelerators && shape.Accelerators == 0 {
		return in.outer
	}
	return in
}

func (in *scope) has(n *model.Node) bool {
	for ; in.outer != nil; in = in.outer {
		if d := in.domain.Level.Locate(n); d != in.domain && (in.joined == nil || !(*in.joined)[d]) {
			return false
		}
	}
	return true
}

// superset returns the nodes of the smallest domain that the scope lies in.
func (in *scope) superset() []*model.Node {
	nodes := in.domain.Nodes
	for ; in != nil; in = in.outer {
		if len(in.domain.Nodes) < len(nodes) {
			nodes = in.domain.Nodes
		}
	}
	return nodes
}

// nodes returns them in name order. The list must not be changed.
func (in *scope) nodes() []*model.Node {
	nodes, isBeyond := in.superset(), func(n *model.Node) bool { return !in.has(n) }
	if in.outer == nil || in.outer.outer == nil || !slices.ContainsFunc(nodes, isBeyond) {
		return nodes
	}
	return slices.DeleteFunc(slices.Clone(nodes), isBeyond)
}

// liesInOne reports whether the scope is known to lie in one domain of a level. It looks at no more than a few nodes.
func (in *scope) liesInOne(level *model.Level) bool {
	for at := in; at != nil; at = at.outer {
		if at.domain.Level == level && at.joined == nil {
			return true
		}
	}
	nodes := in.superset()
	return len(nodes) <= fewNodes && !slices.ContainsFunc(nodes, func(n *model.Node) bool { return level.Locate(n) != level.Locate(nodes[0]) })
}
