package observer

import (
	"cmp"
	"maps"
	"slices"
)

// A promise is the GPUs that a queue deserves in a pool, or with no pool on all nodes together. It is as written,
// however small the cluster is.
type promise struct {
	pool string
	gpus int64
}

func (o *Observer) promisesTo(queue string) []promise {
	spec := o.queues[queue].Spec
	promises := []promise{{"", gpusIn(spec.Deserved)}}
	for _, pool := range spec.Pools {
		promises = append(promises, promise{pool.Name, gpusIn(pool.Deserved)})
	}
	return promises
}

func (o *Observer) covers(p promise, rack string) bool {
	return p.pool == "" || p.pool == o.pools[rack]
}

// Binding tells of a request to bind a pod, before the API server sees it.
func (o *Observer) Binding(name string) { o.asked[name] = true }

// mayHold reports whether the scheduler may have charged a pod to its queue.
func (o *Observer) mayHold(p *pod) bool { return p.bound > 0 || p.wasNominated || o.asked[p.Name] }

// mayBorrow reports whether a gang, with the work that ranks no lower in its queue, can have been past a promise at any
// time since some moment. A gang that has lost members stays charged for its minimum.
func (o *Observer) mayBorrow(g *gang, since moment, holds func(*pod) bool) bool {
	return o.queues[g.Queue].wasDeleted || slices.ContainsFunc(o.promisesTo(g.Queue), func(promise promise) bool {
		chargeOf := func(other *gang) int64 {
			pods := other.count(func(p *pod) bool {
				return holds(p) && p.outlasted(since) && (p.bound == 0 || o.covers(promise, o.nodes[p.Spec.NodeName].rack))
			})
			if pods == 0 || other.Queue != g.Queue || (other.Priority < g.Priority && !other.hasCore() && !other.wasDeleted) {
				return 0
			}
			return int64(max(pods, other.Min)) * other.pods[0].gpus
		}
		return chargeOf(g) > 0 && o.sumOver(chargeOf) > promise.gpus
	})
}

// judgeReclaim holds that promised work is never reclaimed.
func (o *Observer) judgeReclaim(victim *pod, claimant *gang) {
	known := moment(0)
	if first := claimant.firstWaiting(); first != nil && claimant.lostAt < first.born {
		known = first.born
	}
	if g := victim.gang; g.Queue != claimant.Queue && !claimant.wasDeleted && !o.mayBorrow(g, max(known, victim.born), o.mayHold) {
		o.broken.add(Promises, "%s was reclaimed for %s, within what Queue %s is promised", victim.Name, claimant.name, g.Queue)
	}
}

// isDenied reports whether a gang waits that would be promised, although borrowed work could make its room.
func (o *Observer) isDenied(g *gang) bool {
	free := o.freeRoom()
	for _, borrower := range o.borrowersBeside(g.Queue) {
		for _, p := range borrower.pods {
			if p.runs() {
				free[p.Spec.NodeName] += p.gpus
			}
		}
	}
	return o.mustStart(g, free, func(rack string) bool {
		return o.isWithinPromises(g, rack, func(other *gang) (runs, steps bool) {
			isShort := other.count((*pod).runs) > 0 && other.count((*pod).runs) < other.Min // and so still charged
			return true, other == g || isShort || o.mayReserve(other, g, free)
		})
	})
}

// isWithinPromises reports whether a gang's queue would stay within each promise that covers a rack. Of each gang there,
// what runs may count, and its next step.
func (o *Observer) isWithinPromises(g *gang, rack string, counts func(*gang) (runs, steps bool)) bool {
	return !slices.ContainsFunc(o.promisesTo(g.Queue), func(promise promise) bool {
		return o.covers(promise, rack) && promise.gpus < o.sumOver(func(other *gang) (gpus int64) {
			if other.Queue != g.Queue {
				return 0
			}
			runs, steps := counts(other)
			if runs {
				gpus = o.runningUnder(promise, other, len(other.pods))
			}
			if steps {
				gpus += other.need()
			}
			return gpus
		})
	})
}

// runningUnder returns the GPUs of up to so many of a gang's pods that run under a promise.
func (o *Observer) runningUnder(promise promise, g *gang, most int) int64 {
	pods := g.count(func(p *pod) bool { return p.runs() && o.covers(promise, o.nodes[p.Spec.NodeName].rack) })
	if pods == 0 {
		return 0
	}
	return int64(min(pods, most)) * g.pods[0].gpus
}

// borrowersBeside returns gangs of other queues that nothing protects, and whose very minimums are borrowed.
func (o *Observer) borrowersBeside(queue string) (borrowers []*gang) {
	gangs := slices.SortedFunc(maps.Values(o.gangs), func(a, b *gang) int { return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.name, b.name)) })
	for _, g := range gangs {
		if g.Queue == queue || g.count((*pod).runs) < g.Min || g.hasCore() || g.MaxEvictions > 0 || g.wasDeleted {
			continue
		}
		useOf := func(promise promise) int64 {
			return o.sumOver(func(other *gang) int64 {
				switch {
				case other.Queue != g.Queue || other.Priority < g.Priority || other.wasDeleted || slices.Contains(borrowers, other):
					return 0
				case other.Priority == g.Priority: // its surplus would go first
					return o.runningUnder(promise, other, other.Min)
				default:
					return o.runningUnder(promise, other, len(other.pods))
				}
			})
		}
		promises := o.promisesTo(g.Queue)
		overall, isBorrowed := useOf(promises[0]), false
		for _, inPool := range promises[1:] { // what does not fit one promise takes nothing from another
			loan := max(useOf(inPool)-inPool.gpus, 0)
			overall, isBorrowed = overall-loan, isBorrowed || (loan > 0 && o.runningUnder(inPool, g, g.Min) > 0)
		}
		if isBorrowed || overall > promises[0].gpus {
			borrowers = append(borrowers, g)
		}
	}
	return borrowers
}

func (o *Observer) sumOver(gpusOf func(*gang) int64) (gpus int64) {
	for _, g := range o.gangs {
		gpus += gpusOf(g)
	}
	return gpus
}
