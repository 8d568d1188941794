package observer

import (
	"maps"
	"slices"
)

// space is GPUs by node.
type space map[string]int64

func (o *Observer) roomBeside(stays func(*pod) bool) space {
	free := space{}
	for name, n := range o.nodes {
		free[name] = n.room().gpus - o.gpusOf(func(p *pod) bool { return p.holdsRoom() && p.Spec.NodeName == name && stays(p) })
	}
	return free
}

func (o *Observer) freeRoom() space { return o.roomBeside(func(*pod) bool { return true }) }

func anyRack(string) bool { return true }

// sites returns the sets of nodes within each of which a gang's next step could go.
func (o *Observer) sites(g *gang, may func(rack string) bool) [][]string {
	isBound, runs := g.OneRack || len(o.pools) > 0, g.count((*pod).runs) > 0
	sites := map[string][]string{}
	for name, n := range o.nodes {
		switch {
		case (n.isTainted && !g.Tolerates) || n.bars(g) || !may(n.rack):
		case !isBound:
			sites[""] = append(sites[""], name)
		case !runs || g.runsIn(o, n.rack):
			sites[n.rack] = append(sites[n.rack], name)
		}
	}
	return slices.Collect(maps.Values(sites))
}

func (g *gang) runsIn(o *Observer, rack string) bool {
	return g.count(func(p *pod) bool { return p.runs() && o.nodes[p.Spec.NodeName].rack == rack }) > 0
}

func (o *Observer) fits(g *gang, free space, may func(rack string) bool) bool {
	return slices.ContainsFunc(o.sites(g, may), func(nodes []string) bool {
		var slots int64
		for _, node := range nodes {
			slots += max(free[node], 0) / g.pods[0].gpus
		}
		return slots >= g.step()
	})
}

// mustStart reports whether a gang's next step fits some room, wherever other gangs have reserved theirs.
// A queue's first gang that lacks room may reserve its minimum, so those in the queues that are taken reserve no more.
func (o *Observer) mustStart(g *gang, free space, may func(rack string) bool, taken ...string) bool {
	if !o.fits(g, free, may) {
		return false
	}
	for _, other := range o.gangs {
		if slices.Contains(taken, other.Queue) || !o.mayReserve(other, g, free) {
			continue
		}
		lasting := o.roomBeside(func(p *pod) bool { return p.isForeign() || p.gang == other })
		for _, nodes := range o.sites(other, anyRack) {
			if !eachWay(nodes, other.step(), other.pods[0].gpus, lasting, free, func() bool { return o.mustStart(g, free, may, append(taken, other.Queue)...) }) {
				return false
			}
		}
	}
	return true
}

// mayReserve reports whether a gang may keep room from another.
func (o *Observer) mayReserve(g, from *gang, free space) bool {
	running := g.count((*pod).runs)
	if !o.reserves || g == from || running >= g.Min || g.count((*pod).waits) == 0 || (o.fits(g, free, anyRack) && o.fits(g, o.freeRoom(), anyRack)) {
		return false
	}
	used := o.gpusOf(func(p *pod) bool { return p.runs() && p.gang != nil && p.gang.Queue == g.Queue })
	if limit, has := o.queues[g.Queue].Spec.Limit[gpu]; has && used+g.need() > limit.Value() {
		return false
	}
	isAhead := running > 0 || g.Priority >= from.Priority || from.count((*pod).runs) >= from.Min
	return g.Queue != from.Queue || isAhead
}

// eachWay reports whether something holds however so many pods are put on some nodes. They must fit the lasting room, and
// are taken from the free.
func eachWay(nodes []string, pods, gpus int64, lasting, free space, holds func() bool) bool {
	if pods == 0 {
		return holds()
	}
	if len(nodes) == 0 {
		return true
	}
	node, before := nodes[0], free[nodes[0]]
	defer func() { free[node] = before }()
	for here := range min(pods, max(lasting[node], 0)/gpus) + 1 {
		if free[node] = before - here*gpus; !eachWay(nodes[1:], pods-here, gpus, lasting, free, holds) {
			return false
		}
	}
	return true
}
