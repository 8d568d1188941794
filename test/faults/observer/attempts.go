package observer

import (
	"slices"
)

// An attempt is the room that victims were evicted for. It lasts from the first of them until a pod of the claimant's is
// bound or goes, or until the scheduler names a stronger gang as its heir.
type attempt struct {
	since    moment
	nominees []*pod
	nodes    []string
	// first is the claimant's oldest pod that waited.
	first *pod
	// isReopened is whether a new leader had to reclaim for it anew, which the shares may no longer allow.
	isReopened bool

	// heir has had it since inherited.
	heir      *gang
	inherited moment
	// isFree is whether it was inherited before any victim went, and none has since.
	isFree bool
}

// newAttempt returns nil if no pod of the gang waits.
func (o *Observer) newAttempt(g *gang) *attempt {
	c := &attempt{since: o.now, first: g.firstWaiting()}
	for _, p := range g.pods {
		if p.waits() && p.place() != "" {
			c.nominees, c.nodes = append(c.nominees, p), append(c.nodes, p.place())
		}
	}
	if c.first == nil {
		return nil
	}
	return c
}

// holds reports whether room on a node was held for the attempt from the first, and still is.
func (c *attempt) holds(node string) bool {
	return slices.Contains(c.nodes, node) && slices.ContainsFunc(c.nominees, func(p *pod) bool { return p.place() == node })
}

// heirWaits reports whether the heir is still the gang that it was named as, and has yet to start.
func (c *attempt) heirWaits() bool {
	return c.heir.lostAt <= c.inherited && c.heir.count(func(p *pod) bool { return p.bound > c.inherited }) == 0
}

// Inherited tells that the scheduler has named a claimant's heir. It must be told before any write that follows from that.
func (o *Observer) Inherited(claimant, heir string) {
	g, h := o.gangs[GangOf(claimant)], o.gangs[GangOf(heir)]
	o.judgeTaker(g, h)
	g.heir = h
	if g.bequest = g.claim; g.bequest == nil { // no victim has been seen to go yet
		if g.bequest = o.newAttempt(g); g.bequest != nil {
			g.bequest.isFree = true
		}
	}
	passed := slices.DeleteFunc(g.inheritance, func(c *attempt) bool { return !c.heirWaits() })
	if g.claim, g.inheritance = nil, nil; g.bequest != nil {
		passed = append(passed, g.bequest)
	}
	for _, c := range passed {
		c.heir, c.inherited, h.inheritance = h, o.now, append(h.inheritance, c)
	}
}

// Displaced is Inherited for a claimant that has found other room at once, and so begins another attempt.
func (o *Observer) Displaced(claimant, by string) {
	g := o.gangs[GangOf(claimant)]
	o.judgeTaker(g, o.gangs[GangOf(by)])
	g.claim = nil
}

func (o *Observer) judgeTaker(g, taker *gang) {
	if !o.isStronger(taker, g) {
		o.broken.add(KeptClaims, "the room of %s went to %s, which could not have evicted it", g.name, taker.name)
	}
}

// hasHeldRoom reports whether a gang was ever nominated, or any that its room has passed to in turn.
func (o *Observer) hasHeldRoom(g *gang) bool {
	for range o.gangs { // room may come back to a gang
		if g.wasNominated || g.heir == nil {
			break
		}
		g = g.heir
	}
	return g.wasNominated
}

// isStronger reports whether a gang could evict what another waits to start.
func (o *Observer) isStronger(g, than *gang) bool {
	first := g.firstWaiting()
	switch {
	case first == nil || g.wasDeleted || than.wasDeleted: // the scheduler may know it otherwise
		return true
	case g.Queue == than.Queue:
		wantsSurplus := than.count(func(p *pod) bool { return p.outlasted(first.born) }) > than.Min
		return g.Priority > than.Priority || (g.Priority == than.Priority && wantsSurplus)
	default:
		// An heir is named when that is decided, so room may be held for pods that have yet to show it.
		return o.mayBorrow(than, first.born, func(p *pod) bool { return p.waits() || o.mayHold(p) || p.gang == than })
	}
}

func (o *Observer) judgeClaim(victim *pod, g *gang) {
	if o.isBoundInVain(victim, g) {
		o.broken.add(KeptClaims, "%s was bound only to be evicted for %s, which was already waiting", victim.Name, g.name)
	}
	now := o.newAttempt(g)
	// An eviction that was on its way may land after the heir has started, and before the old nominations are cleared.
	isForHeir := g.bequest != nil && (g.bequest.heirWaits() || g.nominatedAt <= g.bequest.inherited) &&
		(now == nil || len(g.bequest.nodes) == 0 || !slices.ContainsFunc(now.nodes, func(node string) bool { return !slices.Contains(g.bequest.nodes, node) }))
	switch {
	case g.mayHaveLost(victim.born): // room is held for replacements before there are any to nominate
	case !o.hasHeldRoom(g): // the last of a gang may go after the heir has started
		o.broken.add(KeptClaims, "%s was evicted for %s before any room was held for that", victim.Name, g.name)
	case isForHeir: // who answers for it
		g.bequest.isFree = false
	case g.claim == nil:
		if now != nil && len(now.nominees) > 0 {
			g.claim = now
		}
	case victim.born > g.claim.since && g.claim.holds(victim.Spec.NodeName) && !o.isUpset(g, g.claim):
		o.broken.add(KeptClaims, "%s was given room that was held for %s, and was evicted for it in turn", victim.Name, g.name)
	}
}

// isBoundInVain reports whether the scheduler knew, when it bound a victim, all that it knows now: nothing has happened
// since but its own bindings, and no gang goes by the clock or has met with a fault.
func (o *Observer) isBoundInVain(victim *pod, claimant *gang) bool {
	for _, g := range o.gangs {
		isUncertain := g.Cooldown > 0 || g.Checkpoints || g.IsBusy || g.isRefused || g.wasDeleted || o.queues[g.Queue].wasDeleted
		if isUncertain && g.count((*pod).holdsRoom)+g.count((*pod).waits) > 0 {
			return false
		}
	}
	// A Gang comes in a watch of its own, so only a status on it shows that the scheduler has heard of it.
	wasKnown := claimant.firstWaiting() != nil && claimant.unheardUntil <= victim.podsKnown
	return wasKnown && o.newsAt <= victim.podsKnown && o.nodesAt <= victim.nodesKnown
}

// unkept returns a complaint if some of a gang's victims, or those that it inherited, have gone for nothing.
func (o *Observer) unkept(g *gang) string {
	if g.claim != nil && !o.isUpset(g, g.claim) {
		return "has had victims, and still waits"
	}
	for _, c := range g.inheritance {
		switch {
		case c.isFree || g.lostAt > c.inherited || g.count((*pod).isLive) == 0 || o.isUpset(g, c):
		case c.heirWaits():
			return "has inherited victims, and still waits"
		case g.count(func(p *pod) bool { return p.bound > c.inherited && o.makesUseOf(c, p) }) == 0:
			return "has inherited victims, and started on room that it could have had without them"
		}
	}
	return ""
}

// makesUseOf reports whether an heir's pod is on an attempt's room or quota, or else on room that has freed up since.
func (o *Observer) makesUseOf(c *attempt, p *pod) bool {
	node := p.Spec.NodeName
	sharesQuota := p.gang.Queue == c.first.gang.Queue && len(o.queues[p.gang.Queue].Spec.Limit) > 0
	hasFreed := o.gpusOf(func(other *pod) bool { return other.Spec.NodeName == node && other.went > c.first.born }) > 0
	return len(c.nodes) == 0 || slices.Contains(c.nodes, node) || sharesQuota || hasFreed
}

// reopenAttempts follows a change of leader, who knows of an attempt only by its nominations.
func (o *Observer) reopenAttempts(g *gang) {
	if g.claim != nil && o.needsReclaim(g, g.claim) {
		g.claim.isReopened = true
	}
	for _, c := range g.inheritance {
		isStored := g.count(func(p *pod) bool { return p.waits() && p.place() != "" }) > 0
		c.isReopened = c.isReopened || (c.heirWaits() && (!isStored || o.needsReclaim(g, c)))
	}
}

// needsReclaim reports whether a claimant's room is still in use, and by another queue among others.
func (o *Observer) needsReclaim(g *gang, c *attempt) bool {
	return slices.ContainsFunc(c.nodes, func(node string) bool {
		isThere := func(p *pod) bool { return p.runs() && p.Spec.NodeName == node }
		wanted := o.gpusOf(func(p *pod) bool { return isThere(p) || (p.gang == g && p.waits() && p.place() == node) })
		return wanted > o.nodes[node].room().gpus && o.gpusOf(func(p *pod) bool { return isThere(p) && p.gang != nil && p.gang.Queue != g.Queue }) > 0
	})
}

// isUpset reports whether something beyond the scheduler's control may have ended a gang's attempt.
func (o *Observer) isUpset(g *gang, c *attempt) bool {
	if c.isReopened || g.wasDeleted || g.isRefused || g.mayHaveLost(c.since) || o.queues[g.Queue].wasDeleted {
		return true
	}
	for _, name := range c.nodes {
		n := o.nodes[name]
		intruders := o.gpusOf(func(p *pod) bool { return p.isForeign() && p.Spec.NodeName == name && p.bound > c.first.born })
		if intruders > 0 || (len(n.rooms) > 1 && n.room().since > c.first.nodesKnown) {
			return true
		}
	}
	return false
}
