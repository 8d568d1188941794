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

// mostRemembered bounds the claims and the losses that are kept. A loss is soon in its gang's status, which then keeps it.
const mostRemembered = 10_000

// A chronicle tells victims who took their room, and whether that gang then started.
type chronicle struct {
	*reporter
	// inheritance has one item, which looks for the claimants of the inherited losses.
	inheritance *lane[struct{}]

	mu sync.Mutex
	// claims holds each claimant's latest *claim, and losses each victim gang's latest *loss.
	claims, losses *lru.Cache
	// placed holds the claims whose outcome rests on bindings that are still on their way.
	placed map[model.GangKey]*claim
	// inherited holds, by the reference to their claimants, the losses whose outcome was open at a restart.
	inherited map[string][]*loss
}

// A claim is all the evictions for one claimant, up to their outcome.
type claim struct {
	outcome v1alpha1.Outcome
	losses  []*loss
	// isAnnounced is whether the claimant has had its event.
	isAnnounced bool
	// unsettled counts the bindings on their way, and hasMissed is whether one did not land.
	unsettled int
	hasMissed bool
}

// A loss is the pods that one gang lost to one claim, or in one release.
type loss struct {
	gang  model.GangKey
	claim *claim
	batch weak.Pointer[engine.Evictions] // which would keep the gang and all its pods
	// last is the last of the pods, which is zero after a restart. The notice is its, but counts them all.
	last   event
	notice v1alpha1.Notice
}

func newChronicle(r *reporter) *chronicle {
	c := &chronicle{
		reporter: r, claims: lru.New(mostRemembered), losses: lru.New(mostRemembered),
		placed: map[model.GangKey]*claim{}, inherited: map[string][]*loss{},
	}
	c.inheritance = newLane(1, func(context.Context, struct{}) bool {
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
func (c *chronicle) decided(decisions engine.Decisions) {
	if len(decisions.Outcomes)+len(decisions.Evictions) == 0 {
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
	for _, o := range decisions.Outcomes {
		switch open := c.openClaim(o.For); {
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
	for _, batch := range decisions.Evictions {
		if batch.For.Name != "" {
			c.openClaim(batch.For)
		}
	}
}

// settled hears a binding's fate. A placed claimant has started once all of its step's bindings have landed.
func (c *chronicle) settled(b engine.Binding, hasLanded bool) {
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

func (c *chronicle) openClaim(claimant model.GangKey) *claim {
	open := cached[claim](c.claims, claimant)
	if open == nil || open.outcome != v1alpha1.ClaimantWaiting || open.unsettled > 0 {
		open = &claim{outcome: v1alpha1.ClaimantWaiting}
		c.claims.Add(claimant, open)
	}
	return open
}

func (c *chronicle) conclude(ended *claim, outcome v1alpha1.Outcome) {
	for _, l := range ended.losses {
		l.notice.Claimant.Outcome = outcome
		c.gangChanged(l.gang)
		if told := l.last; told.uid != "" {
			told.reason, told.note = "Claimant"+string(outcome), "the gang that it was evicted for "+inspect.InWords(outcome)
			c.notices.Add(noticeOf(v1alpha1.OutcomeNotice, told, &l.notice))
		}
	}
	ended.outcome, ended.losses = outcome, nil
}

// evicted reports an eviction that the API server has accepted.
func (c *chronicle) evicted(batch *engine.Evictions, victim engine.Eviction) {
	why, gang := victim.Why, inspect.IDOf(victim.Gang)
	told := v1alpha1.Notice{
		Eviction: v1alpha1.Eviction{Time: metav1.Now().Rfc3339Copy(), Kind: why.Rule.Kind(), Rule: why.Rule.String(), Pods: 1, GPUs: victim.GPUs},
		Gang:     gang.Name, GangKind: gang.Kind, Queue: victim.Queue, Owner: victim.Owner, Node: victim.Node,
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	cause := cached[claim](c.claims, batch.For)
	if batch.For.Name != "" {
		if cause == nil { // it was crowded out
			cause = c.openClaim(batch.For)
		}
		reference := v1alpha1.ReferenceTo(batch.For.Name, batch.ForUID)
		told.Claimant = v1alpha1.Claimant{Name: why.For, Queue: why.Queue, Reference: reference, Outcome: cause.outcome}
		if c.announce(cause, batch, told); batch.For.Namespace != victim.Pod.Namespace {
			told.Claimant.Name, why = "", why.Anonymous(told.Claimant.Mention())
		}
	}
	told.Message = why.String()
	e := event{victim.Pod, victim.UID, corev1.EventTypeNormal, "Preempted", "Preempting", told.Message}
	c.notices.Add(noticeOf(v1alpha1.VictimNotice, e, &told))

	l := cached[loss](c.losses, victim.Gang)
	if l == nil || l.claim != cause || (cause == nil && l.batch != weak.Make(batch)) {
		l = &loss{gang: victim.Gang, claim: cause}
		if c.losses.Add(victim.Gang, l); cause == nil {
			l.batch = weak.Make(batch)
		} else if cause.outcome == v1alpha1.ClaimantWaiting {
			cause.losses = append(cause.losses, l)
		}
	}
	told.Pods, told.GPUs = told.Pods+l.notice.Pods, told.GPUs+l.notice.GPUs
	l.last, l.notice = e, told
	c.gangChanged(victim.Gang)
}

// announce ties a claimant's reference to its name, in its own namespace. It says nothing there of the victims.
func (c *chronicle) announce(cause *claim, batch *engine.Evictions, of v1alpha1.Notice) {
	if cause.isAnnounced || len(batch.Nominated) == 0 {
		return
	}
	cause.isAnnounced = true
	c.log.Info("named a claimant to its victims", "gang", batch.For, "reference", of.Claimant.Reference)
	if pod := c.watches.pods.get(batch.Nominated[0]); pod != nil {
		gang := inspect.IDOf(batch.For)
		told := v1alpha1.Notice{Gang: gang.Name, GangKind: gang.Kind, Queue: of.Claimant.Queue}
		told.Time, told.Claimant = of.Time, of.Claimant
		note := "pods are evicted to make room for it; other namespaces know it as " + told.Claimant.Mention()
		c.notices.Add(noticeOf(v1alpha1.ClaimantNotice, event{pod.Key, pod.uid, corev1.EventTypeNormal, "MakingRoom", "Preempting", note}, &told))
	}
}

// lastEviction returns what a gang's status is to say, given what it says now and when its object was created.
func (c *chronicle) lastEviction(gang model.GangKey, stored *v1alpha1.Eviction, created time.Time) *v1alpha1.Eviction {
	c.mu.Lock()
	defer c.mu.Unlock()
	if l := cached[loss](c.losses, gang); l != nil && !l.notice.Time.Time.Before(created) {
		return new(l.notice.Eviction)
	}
	if stored != nil && stored.Claimant.Outcome == v1alpha1.ClaimantWaiting && !stored.Time.Time.Before(created) {
		l := &loss{gang: gang, notice: v1alpha1.Notice{Eviction: *stored}}
		c.losses.Add(gang, l)
		c.inherited[stored.Claimant.Reference] = append(c.inherited[stored.Claimant.Reference], l)
		c.inheritance.AddAfter(struct{}{}, time.Second) // so that one search serves many
	}
	return stored
}

// findClaimants takes up the claims that were open at a restart.
func (c *chronicle) findClaimants(e *engine.Engine) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, uid := range e.Identities() {
		reference := v1alpha1.ReferenceTo(key.Name, uid)
		losses := c.inherited[reference]
		if losses == nil {
			continue
		}
		delete(c.inherited, reference)
		gang, _ := e.Gang(key)
		if hasRun := gang.Record.Phase == v1alpha1.GangRunning || gang.Record.Phase == v1alpha1.GangFinished; hasRun && len(e.Nominees(key)) == 0 {
			c.conclude(&claim{losses: losses}, v1alpha1.ClaimantStarted)
		} else {
			e.AwaitOutcome(key)
			open := c.openClaim(key)
			open.losses = append(open.losses, losses...)
		}
	}
	for _, losses := range c.inherited {
		c.conclude(&claim{losses: losses}, v1alpha1.ClaimantUnknown)
	}
	clear(c.inherited)
}
