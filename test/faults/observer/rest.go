package observer

import (
	"maps"
	"slices"

	"berth.dev/berth/api/v1alpha1"
)

// Unrest returns what is not as it must be once the scheduler has finished. It is for a cluster in which nothing else
// is about to change: no pod is ending or missing, and every Gang and Queue is back.
func (o *Observer) Unrest() []Violation {
	var unrest violations
	for _, name := range slices.Sorted(maps.Keys(o.gangs)) {
		g := o.gangs[name]
		running, waiting := g.count((*pod).runs), g.count((*pod).waits)
		if running > 0 && running < g.Min && !g.isKeptFromRelease() {
			unrest.add(WholeGangs, "%s has %d of %d pods bound", name, running, g.Min)
		}
		if g.claim != nil && !o.isUpset(g) {
			unrest.add(KeptClaims, "%s has had victims, and still waits", name)
		}
		if g.object != nil && !g.wasDeleted && g.MaxEvictions > 0 && int(g.object.Status.Evictions) < len(g.losses) {
			unrest.add(Protections, "%s was evicted %d times, and its status counts %d", name, len(g.losses), g.object.Status.Evictions)
		}
		if waiting > 0 && !g.isRefused && o.hasRoom(g) && o.hasQuota(g) && !o.mayYield() {
			unrest.add(AllRuns, "%s waits for %d GPUs that are free", name, g.need())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.queues)) {
		used := o.gpusOf(func(p *pod) bool { return p.holdsRoom() && p.gang != nil && p.gang.Queue == name })
		if says := gpusIn(o.queues[name].Status.Used); says != used {
			unrest.add(NoLeak, "Queue %s is charged %d GPUs, and its pods hold %d", name, says, used)
		}
	}
	return unrest
}

// isKeptFromRelease reports whether a gang has a protection that holds for longer than any run, also against a release.
func (g *gang) isKeptFromRelease() bool {
	return g.hasCore() || (g.MaxEvictions > 0 && g.object != nil && int(g.object.Status.Evictions) >= g.MaxEvictions)
}

func (g *gang) hasCore() bool {
	return g.Preemptibility == v1alpha1.NonPreemptible || g.Preemptibility == v1alpha1.SemiPreemptible
}

// step is how many pods a gang must start together next.
func (g *gang) step() int64 {
	return int64(min(max(g.Min-g.count((*pod).runs), 1), g.count((*pod).waits)))
}

func (g *gang) need() int64 {
	if len(g.pods) == 0 {
		return 0
	}
	return g.step() * g.pods[0].gpus
}

func (o *Observer) hasRoom(g *gang) bool {
	slots := map[string]int64{} // by rack
	for name, n := range o.nodes {
		free := n.room().gpus - o.gpusOf(func(p *pod) bool { return p.holdsRoom() && p.Spec.NodeName == name })
		slots[g.rackOf(n)] += max(free, 0) / g.pods[0].gpus
	}
	for _, p := range g.pods {
		if p.runs() {
			return slots[g.rackOf(o.nodes[p.Spec.NodeName])] >= g.step()
		}
	}
	return slices.Max(slices.Collect(maps.Values(slots))) >= g.step()
}

func (g *gang) rackOf(n *node) string {
	if g.OneRack {
		return n.rack
	}
	return ""
}

// hasQuota reports whether a gang's queue has enough for it, beside what it may have promised to others that wait.
func (o *Observer) hasQuota(g *gang) bool {
	var all, core int64
	for _, other := range o.gangs {
		if other.Queue != g.Queue || len(other.pods) == 0 {
			continue
		}
		gpus := int64(other.count((*pod).runs))*other.pods[0].gpus + other.need()
		if all += gpus; other.hasCore() {
			core += gpus
		}
	}
	spec := o.queues[g.Queue].Spec
	if limit, has := spec.Limit[gpu]; has && all > limit.Value() {
		return false
	}
	return !g.hasCore() || core <= o.promise(gpusIn(spec.Deserved))
}

// promise scales down what a queue deserves, if the cluster cannot keep all promises.
func (o *Observer) promise(deserved int64) int64 {
	capacity, promised := -o.gpusOf(func(p *pod) bool { return p.holdsRoom() && p.isForeign() }), int64(0)
	for _, n := range o.nodes {
		capacity += n.room().gpus
	}
	for _, q := range o.queues {
		promised += gpusIn(q.Spec.Deserved)
	}
	return min(deserved, deserved*capacity/max(promised, 1))
}

// mayYield reports whether free room may be reserved for a gang that needs more.
func (o *Observer) mayYield() bool {
	for _, g := range o.gangs {
		if o.reserves && g.count((*pod).waits) > 0 && g.count((*pod).runs) < g.Min && !o.hasRoom(g) {
			return true
		}
	}
	return false
}
