package observer

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/api/v1alpha1"
)

// Unrest returns what is not as it must be once the scheduler has finished. It is for a cluster in which nothing else
// is about to change: no pod is missing, those that are ending are those on dead nodes, and every Gang and Queue is back.
func (o *Observer) Unrest() []Violation {
	var unrest violations
	for _, name := range slices.Sorted(maps.Keys(o.gangs)) {
		g := o.gangs[name]
		running, waiting := g.count((*pod).runs), g.count((*pod).waits)
		if running > 0 && running < g.Min && !g.isKeptFromRelease() && o.hasCauseForRelease(g) {
			unrest.add(WholeGangs, "%s has %d of %d pods bound", name, running, g.Min)
		}
		if o.isInWay(g) && !g.isKeptFromRelease() {
			unrest.add(Windows, "%s runs on a node that a Window sets aside", name)
		}
		if untracked := g.count(func(p *pod) bool { return p.isLive() && p.isOfJob && !p.isTracked() }); untracked > 0 {
			unrest.add(SparedJobs, "%s has %d pods whose success its Job would not count", name, untracked)
		}
		if complaint := o.unkept(g); complaint != "" {
			unrest.add(KeptClaims, "%s %s", name, complaint)
		}
		if g.object != nil && !g.wasDeleted && g.MaxEvictions > 0 && int(g.object.Status.Evictions) < len(g.losses) {
			unrest.add(Protections, "%s was evicted %d times, and its status counts %d", name, len(g.losses), g.object.Status.Evictions)
		}
		switch {
		case waiting == 0 || g.isRefused || !o.isWithinLimit(g):
		case o.mayStart(g, o.freeRoom()):
			unrest.add(AllRuns, "%s waits for %d GPUs that are free", name, g.need())
		case !g.wasDeleted && g.count((*pod).runs) < g.Min && o.isDenied(g): // growth breaks no borrower
			unrest.add(Promises, "%s waits for %d GPUs that Queue %s is promised, and that others have borrowed", name, g.need(), g.Queue)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.queues)) {
		used := o.gpusOf(func(p *pod) bool { return p.holdsRoom() && !o.isStranded(p) && p.gang != nil && p.gang.Queue == name })
		if says := gpusIn(o.queues[name].Status.Used); says != used {
			unrest.add(NoLeak, "Queue %s is charged %d GPUs, and its pods hold %d", name, says, used)
		}
	}
	return unrest
}

// hasCauseForRelease reports whether a gang that lacks its minimum is half of a start that the leader knows was refused,
// or holds room without which it, or another, cannot start.
func (o *Observer) hasCauseForRelease(g *gang) bool {
	if g.isRefused && g.count(func(p *pod) bool { return p.runs() && p.bound <= o.leaderAt }) == 0 {
		return true
	}
	free, again := o.roomBeside(func(p *pod) bool { return p.gang != g || !p.runs() }), &gang{Terms: g.Terms}
	for range g.Min {
		again.pods = append(again.pods, &pod{Pod: &corev1.Pod{}, gpus: g.pods[0].gpus})
	}
	return (!g.isRefused && o.isWithinLimit(g) && o.mustStart(again, free, anyRack)) ||
		slices.ContainsFunc(slices.Collect(maps.Values(o.gangs)), func(other *gang) bool {
			return other != g && other.count((*pod).waits) > 0 && o.mayStart(other, free)
		})
}

// mayStart reports whether a gang has the right to some room, and its next step fits that.
func (o *Observer) mayStart(g *gang, free space) bool {
	return !g.isRefused && o.isWithinLimit(g) &&
		o.mustStart(g, free, func(rack string) bool { return !g.hasCore() || o.isWithinPromises(g, rack, cores) })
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

func cores(g *gang) (runs, steps bool) { return g.hasCore(), g.hasCore() }

// isWithinLimit reports whether a gang's queue has enough for it, beside what it may have promised to others that wait.
func (o *Observer) isWithinLimit(g *gang) bool {
	limit, has := o.queues[g.Queue].Spec.Limit[gpu]
	return !has || limit.Value() >= o.sumOver(func(other *gang) int64 {
		if other.Queue != g.Queue {
			return 0
		}
		return o.runningUnder(promise{}, other, len(other.pods)) + other.need()
	})
}
