package live

import (
	"context"
	"sync"
	"time"
	"weak"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/model"
)

// mostRemembered bounds the episodes and the losses that are kept. A loss is soon in its gang's status, which then keeps it.
const mostRemembered = 10_000

// An outcomeTracker tells victims who took their room, and whether that gang then started.
type outcomeTracker struct {
	*reporter
	// search has one item, which looks for the claimants of the losses from before a restart.
	search *lane[struct{}]

	mu sync.Mutex
	// episodes holds each claimant's latest *episode, and losses each victim gang's latest *loss.
	episodes, losses *lru.Cache
	// placed holds the episodes whose outcome rests on bindings that are still on their way.
	placed map[model.GangKey]*episode
	// unclaimed holds, by the reference to their claimants, the losses whose outcome was open at a restart.
	unclaimed map[string][]*loss
}

// An episode is all the evictions for one claimant, up to their outcome.
type episode struct {
	gang model.GangKey
	// claimant is as its own namespace may know it.
	claimant v1alpha1.Claimant
	losses   []*loss
	// heir is the episode that has taken over its room, and its losses.
	heir *episode
	// isAnnounced is whether the claimant has had its event.
	isAnnounced bool
	// unsettled counts the bindings on their way, and hasMissed is whether one did not land.
	unsettled int
	hasMissed bool
}

// seenFrom returns the claimant as a victim's namespace may know it.
func (c *episode) seenFrom(namespace string) v1alpha1.Claimant {
	claimant := c.claimant
	if namespace != c.gang.Namespace {
		claimant.Name = ""
	}
	return claimant
}

// last returns the episode that has this one's room now.
func (c *episode) last() *episode {
	for c.heir != nil {
		c = c.heir
	}
	return c
}

// A loss is the pods that one gang lost to one episode, or in one release.
type loss struct {
	gang    model.GangKey
	episode *episode
	batch   weak.Pointer[engine.Evictions] // which would keep the gang and all its pods
	// last is the last of the pods, which is zero after a restart. The notice is its, but counts them all.
	last   event
	notice v1alpha1.Notice
}

func newOutcomeTracker(r *reporter) *outcomeTracker {
	c := &outcomeTracker{
		reporter: r, episodes: lru.New(mostRemembered), losses: lru.New(mostRemembered),
		placed: map[model.GangKey]*episode{}, unclaimed: map[string][]*loss{},
	}
	c.search = newLane(1, func(context.Context, struct{}) bool {
		r.loop.ask(c.findClaimants)
		return false
	})
	return c
}

func cached[T any](cache *lru.Cache, key model.GangKey) *T {
	item, _ := cache.Get(key)
	found, _ := item.(*T)
	return found
}

// decided follows a pass. Its evictions have yet to be carried out.
func (c *outcomeTracker) decided(e *engine.Engine, decisions engine.Decisions) {
	if len(decisions.Outcomes) == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	sent := map[model.GangKey]int{}
	for _, b := range decisions.Bindings {
		if b.HadVictims() {
			sent[b.Gang]++
		}
	}
	heirs := heirsIn(e, decisions)
	for _, o := range decisions.Outcomes {
		switch open := c.openEpisode(o.For); {
		case o.Heir.Name != "":
			c.bequeath(open, o.Heir, heirs[o.Heir])
		case !o.Started:
			c.conclude(open, v1alpha1.ClaimantDidNotStart)
		case sent[o.For] == 0:
			c.conclude(open, v1alpha1.ClaimantStarted)
		default:
			if earlier := c.placed[o.For]; earlier != nil { // its victims wait for this step too
				open.losses, open.unsettled, open.hasMissed = append(open.losses, earlier.losses...), earlier.unsettled, earlier.hasMissed
			}
			open.unsettled += sent[o.For]
			c.placed[o.For], sent[o.For] = open, 0
		}
	}
}

// An heir is a gang that has taken over another's room, with one of its pods.
type heir struct {
	claimant v1alpha1.Claimant
	pod      model.Key
}

func heirsIn(e *engine.Engine, decisions engine.Decisions) map[model.GangKey]*heir {
	heirs := map[model.GangKey]*heir{}
	for _, o := range decisions.Outcomes {
		if o.Heir.Name != "" {
			heirs[o.Heir] = &heir{claimant: v1alpha1.Claimant{Name: o.Heir.String(), Queue: e.QueueOf(o.Heir), Outcome: v1alpha1.ClaimantWaiting}}
		}
	}
	if len(heirs) == 0 {
		return nil
	}
	for key, uid := range e.Identities() {
		if h := heirs[key]; h != nil {
			h.claimant.Reference = v1alpha1.ReferenceTo(key.Name, uid)
			if nominees := e.Nominees(key); len(nominees) > 0 {
				h.pod = nominees[0]
			}
		}
	}
	for _, b := range decisions.Bindings {
		if h := heirs[b.Gang]; h != nil {
			h.pod = b.Pod
		}
	}
	return heirs
}

// bequeath leaves an episode's victims to wait for the outcome of another's.
func (c *outcomeTracker) bequeath(ended *episode, to model.GangKey, h *heir) {
	ended.heir = c.openEpisode(to)
	ended.heir.claimant = h.claimant
	c.announce(ended.heir, h.pod)
	for _, l := range ended.losses {
		l.notice.Claimant.Outcome, l.notice.Heir = v1alpha1.ClaimantDidNotStart, ended.heir.seenFrom(l.gang.Namespace)
		c.gangChanged(l.gang)
	}
	ended.heir.losses = append(ended.heir.losses, ended.losses...)
	ended.claimant.Outcome, ended.losses = v1alpha1.ClaimantDidNotStart, nil
}

// causeOf returns the episode that some evictions of the last pass serve, or nil for a release.
func (c *outcomeTracker) causeOf(batch *engine.Evictions) *episode {
	if batch.For.Name == "" {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	cause, why := c.openEpisode(batch.For), batch.Victims[0].Why
	cause.claimant.Name, cause.claimant.Queue, cause.claimant.Reference = why.For, why.Queue, v1alpha1.ReferenceTo(batch.For.Name, batch.ForUID)
	return cause
}

// takerOf returns the gang that an episode's room is now for, or none for a release.
func (c *outcomeTracker) takerOf(cause *episode) model.GangKey {
	if cause == nil {
		return model.GangKey{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return cause.last().gang
}

// settled hears a binding's fate. A placed claimant has started once all of its step's bindings have landed.
func (c *outcomeTracker) settled(b engine.Binding, hasLanded bool) {
	if !b.HadVictims() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	placed := c.placed[b.Gang]
	if placed == nil {
		return
	}
	placed.hasMissed = placed.hasMissed || !hasLanded
	if placed.unsettled--; placed.unsettled > 0 {
		return
	}
	if delete(c.placed, b.Gang); placed.hasMissed {
		c.conclude(placed, v1alpha1.ClaimantDidNotStart)
	} else {
		c.conclude(placed, v1alpha1.ClaimantStarted)
	}
}

func (c *outcomeTracker) openEpisode(claimant model.GangKey) *episode {
	open := cached[episode](c.episodes, claimant)
	if open == nil || open.claimant.Outcome != v1alpha1.ClaimantWaiting || open.unsettled > 0 {
		open = &episode{gang: claimant, claimant: v1alpha1.Claimant{Outcome: v1alpha1.ClaimantWaiting}}
		c.episodes.Add(claimant, open)
	}
	return open
}

func (c *outcomeTracker) conclude(ended *episode, outcome v1alpha1.Outcome) {
	for _, l := range ended.losses {
		l.notice.Taker().Outcome = outcome
		c.gangChanged(l.gang)
		if told := l.last; told.uid != "" {
			told.reason = "Claimant" + string(l.notice.Claimant.Outcome)
			told.note = "the gang that it was evicted for " + inspect.InWords(&l.notice.Eviction)
			c.notices.Add(noticeOf(v1alpha1.OutcomeNotice, told, &l.notice))
		}
	}
	ended.claimant.Outcome, ended.losses = outcome, nil
}

// evicted reports an eviction that the API server has accepted.
func (c *outcomeTracker) evicted(cause *episode, batch *engine.Evictions, victim engine.Eviction) {
	why, gang := victim.Why, inspect.IDOf(victim.Gang)
	told := v1alpha1.Notice{
		Eviction: v1alpha1.Eviction{Time: metav1.Now().Rfc3339Copy(), Kind: why.Rule.Kind(), Rule: why.Rule.String(), Pods: 1, GPUs: victim.GPUs},
		Gang:     gang.Name, GangKind: gang.Kind, Queue: victim.Queue, Owner: victim.Owner, Node: victim.Node,
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var taker *episode
	if cause != nil {
		if told.Claimant = cause.seenFrom(victim.Pod.Namespace); told.Claimant.Name == "" {
			why = why.Anonymous(told.Claimant.Mention())
		}
		if taker = cause.last(); taker != cause {
			told.Heir = taker.seenFrom(victim.Pod.Namespace)
		}
		if len(batch.Nominated) > 0 {
			c.announce(cause, batch.Nominated[0])
		}
	}
	told.Message = why.String()
	e := event{victim.Pod, victim.UID, corev1.EventTypeNormal, "Preempted", "Preempting", told.Message}
	c.notices.Add(noticeOf(v1alpha1.VictimNotice, e, &told))

	l := cached[loss](c.losses, victim.Gang)
	if l == nil || l.episode != cause || (cause == nil && l.batch != weak.Make(batch)) {
		l = &loss{gang: victim.Gang, episode: cause}
		if c.losses.Add(victim.Gang, l); cause == nil {
			l.batch = weak.Make(batch)
		} else if taker.claimant.Outcome == v1alpha1.ClaimantWaiting {
			taker.losses = append(taker.losses, l)
		}
	}
	told.Pods, told.GPUs = told.Pods+l.notice.Pods, told.GPUs+l.notice.GPUs
	l.last, l.notice = e, told
	c.gangChanged(victim.Gang)
}

// announce ties a claimant's reference to its name, in its own namespace. It says nothing there of the victims.
func (c *outcomeTracker) announce(cause *episode, on model.Key) {
	if cause.isAnnounced {
		return
	}
	cause.isAnnounced = true
	c.log.Info("named a claimant to its victims", "gang", cause.gang, "reference", cause.claimant.Reference)
	if pod := c.watches.pods.get(on); pod != nil {
		gang := inspect.IDOf(cause.gang)
		told := v1alpha1.Notice{Gang: gang.Name, GangKind: gang.Kind, Queue: cause.claimant.Queue}
		told.Time, told.Claimant = metav1.Now().Rfc3339Copy(), cause.claimant
		note := "pods are evicted to make room for it; other namespaces know it as " + told.Claimant.Mention()
		c.notices.Add(noticeOf(v1alpha1.ClaimantNotice, event{pod.Key, pod.uid, corev1.EventTypeNormal, "MakingRoom", "Preempting", note}, &told))
	}
}

// lastEviction returns what a gang's status is to say, given what it says now and when its object was created.
func (c *outcomeTracker) lastEviction(gang model.GangKey, stored *v1alpha1.Eviction, created time.Time) *v1alpha1.Eviction {
	c.mu.Lock()
	defer c.mu.Unlock()
	if l := cached[loss](c.losses, gang); l != nil && !l.notice.Time.Time.Before(created) {
		return new(l.notice.Eviction)
	}
	if stored != nil && stored.Taker().Outcome == v1alpha1.ClaimantWaiting && !stored.Time.Time.Before(created) {
		l := &loss{gang: gang, notice: v1alpha1.Notice{Eviction: *stored}}
		c.losses.Add(gang, l)
		reference := stored.Taker().Reference
		c.unclaimed[reference] = append(c.unclaimed[reference], l)
		c.search.AddAfter(struct{}{}, time.Second) // so that one search serves many
	}
	return stored
}

// findClaimants takes up the episodes that were open at a restart.
func (c *outcomeTracker) findClaimants(e *engine.Engine) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, uid := range e.Identities() {
		reference := v1alpha1.ReferenceTo(key.Name, uid)
		losses := c.unclaimed[reference]
		if losses == nil {
			continue
		}
		delete(c.unclaimed, reference)
		gang, _ := e.Gang(key)
		if hasRun := gang.Record.Phase == v1alpha1.GangRunning || gang.Record.Phase == v1alpha1.GangFinished; hasRun && len(e.Nominees(key)) == 0 {
			c.conclude(&episode{losses: losses}, v1alpha1.ClaimantStarted)
		} else {
			e.AwaitOutcome(key)
			open := c.openEpisode(key)
			open.losses = append(open.losses, losses...)
		}
	}
	for _, losses := range c.unclaimed {
		c.conclude(&episode{losses: losses}, v1alpha1.ClaimantUnknown)
	}
	clear(c.unclaimed)
}
