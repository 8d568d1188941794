package engine

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/timer"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

const (
	// refusedFor is how long a pod is passed over after the API server refused to evict it.
	refusedFor = 30 * time.Second
	// backWithin is how long evicted pods are given to be created again.
	backWithin = time.Minute
	// ownersRemembered is how long the pods of a controller count as evicted after one of them was, if they are no gang.
	ownersRemembered = time.Hour
)

// evictions follows victims from when they are chosen until they have gone.
type evictions struct {
	// chosen holds the holds that got victims in this pass, and checkpointing those of earlier ones whose victims wait.
	chosen, checkpointing []*hold.Hold
	// dealt counts those of the chosen whose leftovers have been dealt out.
	dealt int
	// deadlines holds the end of each asked pod's time, and next fires at the first.
	deadlines map[model.Key]time.Time
	next      timer.Timer
	checkedAt uint64 // the count of changes when they were last looked at
	sparedIn  uint64 // the era in which it was last asked whether they are all still needed
	// open holds the claimants that have had victims, and may have an outcome in this pass.
	open set[*entry]
	// orphaned holds the pods that a claim which has ended was waiting for, until they go or are spared.
	orphaned set[*model.Pod]
	// counted holds the pods that the last leader was evicting, until the claims from before have been taken up.
	counted []*model.Pod
	owners  map[types.UID]time.Time
	paidBy  map[tenant]time.Time
	// expecting holds the queues whose evicted work is expected back, each with the end of that.
	expecting map[*share.Queue]*timer.Timer
}

func newEvictions() evictions {
	return evictions{
		deadlines: map[model.Key]time.Time{}, open: set[*entry]{}, orphaned: set[*model.Pod]{}, owners: map[types.UID]time.Time{}, paidBy: map[tenant]time.Time{},
		expecting: map[*share.Queue]*timer.Timer{},
	}
}

// hasHit reports whether a gang was evicted, or is a single pod that replaces one which was.
func (ev *evictions) hasHit(g *model.Gang) bool {
	if g.Evictions > 0 || !g.Key.Lone || len(ev.owners) == 0 || len(g.Pods) == 0 {
		return g.Evictions > 0
	}
	at, has := ev.owners[g.Pods[0].Owner]
	return has && g.Pods[0].Created.Sub(at).Abs() < ownersRemembered
}

// choose marks some victims as leaving, and returns those that are bound. The pods that this pass has placed have lost
// nothing, and only go back to waiting.
func (e *Engine) choose(victims []evict.Victim, claimant *entry, resumes bool) (bound []evict.Victim) {
	for _, victim := range victims {
		w, askedAt := e.byGang[victim.Gang], e.pass.now
		w.holdReclaimed = w.holdReclaimed || claimant != nil // or it would be owed the room again at once
		if victim.IsGang && len(w.Claims) > 0 {
			e.drop(w.Claims...)
			e.displace(w, claimant)
		}
		if victim.Pods = slices.DeleteFunc(victim.Pods, func(p *model.Pod) bool { return e.unplace(w, p, claimant) }); len(victim.Pods) == 0 {
			continue
		}
		e.pass.hasReturningVictim = e.pass.hasReturningVictim || (victim.IsGang && victim.Gang.Root != nil && victim.Gang.Root.Waiting > 0)
		if victim.IsGang && w.chosen > 0 {
			victim.Pods = append(victim.Pods, e.evictions.takeOver(victim.Gang)...)
		}
		if before := victim.Pods[0].Signals.Asked; resumes && !before.IsZero() && before.Before(askedAt) {
			askedAt = before
		}
		e.ask(victim.Pods, askedAt)
		bound = append(bound, victim)
	}
	return bound
}

// takeOver takes a gang's surplus from the claims that chose it in this pass, since it will go with the rest.
func (ev *evictions) takeOver(g *model.Gang) (pods []*model.Pod) {
	for _, h := range ev.chosen {
		h.Victims = slices.DeleteFunc(h.Victims, func(victim evict.Victim) bool {
			isTaken := h.Kind == hold.Claim && victim.Gang == g && victim.To == nil
			if isTaken {
				pods = append(pods, victim.Pods...)
			}
			return isTaken
		})
	}
	return pods
}

// placing returns the index of a gang's pod among those that this pass has placed, or -1.
func (e *Engine) placing(w *entry, p *model.Pod) int {
	if w.placedIn != e.pass.number || !p.IsAssumed() {
		return -1
	}
	return slices.IndexFunc(e.pass.placed, func(b Binding) bool { return b.Pod == p.Key })
}

// unplace takes a pod off its node if this pass has put it there, and reports whether it had.
func (e *Engine) unplace(w *entry, p *model.Pod, claimant *entry) bool {
	at := e.placing(w, p)
	if at < 0 {
		return p.Node == nil
	}
	// Later pods may share the volumes or devices that it was given, so their gangs are placed again.
	sharers := set[model.GangKey]{}
	for _, b := range e.pass.placed[at+1:] {
		if b.Prepare != nil && e.pass.placed[at].Prepare != nil {
			sharers[b.Gang] = struct{}{}
		}
	}
	e.pass.placed = slices.DeleteFunc(e.pass.placed, func(b Binding) bool {
		if _, shares := sharers[b.Gang]; !shares && b.Pod != p.Key {
			return false
		}
		pod := e.cluster.Pod(b.Pod)
		if e.cluster.Unassume(pod); pod.Gang == w.Gang && !w.isTouched {
			e.displace(w, claimant)
		}
		return true
	})
	return true
}

// ask notes since when some pods are victims, or with the zero time that they no longer are.
func (e *Engine) ask(pods []*model.Pod, at time.Time) {
	for _, p := range pods {
		if _, wasTold := e.evictions.deadlines[p.Key]; wasTold && at.IsZero() {
			e.pass.out.Pods = append(e.pass.out.Pods, p.Key)
			delete(e.evictions.deadlines, p.Key)
		}
		if p.Node != nil {
			e.cluster.Ask(p, at)
		}
	}
}

// withdraw leaves the victims of a hold that has ended to run.
func (e *Engine) withdraw(h *hold.Hold) {
	for _, victim := range h.Victims {
		e.ask(victim.Pods, time.Time{})
		for i := 0; victim.Rule == reason.Moved && i < len(victim.Pods); i++ {
			if p := victim.Pods[i]; p.IsRunning() {
				e.drop(e.moves.of(p))
			}
		}
	}
	for i := 0; h.HasCost && h.Heir == nil && i < len(h.Awaited); i++ {
		e.evictions.orphaned.put(h.Awaited[i], isYetToGo(h.Awaited[i]))
	}
	h.Victims = nil
}

// evict is the one place where a pod is evicted: what is evicted, counted and named is what it is given.
func (e *Engine) evict(h *hold.Hold, victims []evict.Victim) {
	w, now := e.byGang[h.Owner.Gang], e.pass.now
	batch, why := Evictions{units: victims, payer: w.tenant()}, reason.Evicted{}
	if h.Kind == hold.Claim {
		batch.hold, batch.For, batch.ForUID = h, w.Gang.Key, identity(w.Gang)
		why.For, why.Queue = w.Gang.Key.String(), w.Work.Queue.Spec.Name
		if last := e.pass.out.Evictions; len(last) > 0 && last[len(last)-1].For == batch.For { // a gang that grows has many claims
			batch.Nominated = last[len(last)-1].Nominated
		} else {
			batch.Nominated = e.Nominees(batch.For)
		}
		batch.Trials = e.trials(w, batch.Nominated)
	}
	hit := set[*model.Gang]{}
	for _, victim := range victims {
		g, kind := victim.Gang, victim.Context.Kind
		isOwn := victim.Context.IsForItself()
		if _, counted := hit[g]; !counted && !isOwn && !victim.IsCounted() {
			hit[g] = struct{}{}
			g.CountEviction()
			e.evictions.noteOwner(victim.Pods[0], now)
			e.expectBack(e.tree.Of(g.Queue))
		}
		for _, p := range victim.Pods {
			batch.Victims = append(batch.Victims, Eviction{
				Pod: p.Key, UID: p.UID, Gang: g.Key, Node: p.Node.Name, To: victim.To[p.Key].Node, Kind: kind,
				Why: describe(why, victim), IsBudgeted: e.cluster.MayBeBudgeted(p), GraceSeconds: graceSeconds(p),
				GPUs: wholeGPUs(p), Owner: p.Owner,
				Queue: queueName(g), LostGPUSeconds: p.Shape.Accelerators * p.Unsaved(now).Seconds(),
			})
			e.cluster.Doom(p)
			if isOwn && kind == plugin.Move {
				e.noteMoved(p, now)
			}
			p.MarkCounted(!isOwn && g.Spec != nil && g.Spec.MaxEvictions != nil)
			delete(e.evictions.deadlines, p.Key)
		}
	}
	if e.chargeRate(batch.payer, len(batch.Victims), now); h.Kind == hold.Claim {
		w.victims, w.victimsAt, h.HasCost = w.victims+len(batch.Victims), now, true
		if !slices.ContainsFunc(h.Awaited, func(p *model.Pod) bool { return p.Node != nil && h.IsOn(p.Node) }) { // its room is free already
			e.doubt(w)
		}
	}
	e.pass.out.Evictions, e.pass.out.Gangs = append(e.pass.out.Evictions, batch), append(e.pass.out.Gangs, w.Gang.Key)
}

func (e *Engine) expectBack(q *share.Queue) {
	t := e.evictions.expecting[q]
	if t == nil {
		t = &timer.Timer{Fire: func() {
			e.tree.Forget(q)
			delete(e.evictions.expecting, q)
		}}
		e.evictions.expecting[q] = t
	}
	e.tree.Expect(q)
	e.timers.Remove(t)
	e.timers.Start(t, e.pass.now.Add(backWithin))
}

func (ev *evictions) noteOwner(p *model.Pod, now time.Time) {
	if !p.Gang.Key.Lone || p.Owner == "" {
		return
	}
	if ev.owners[p.Owner] = now; len(ev.owners)%1024 == 0 {
		maps.DeleteFunc(ev.owners, func(_ types.UID, at time.Time) bool { return now.Sub(at) > ownersRemembered })
	}
}

func graceSeconds(p *model.Pod) *int64 {
	if most, isCut := p.GraceCap(); isCut {
		return new(int64(most / time.Second))
	}
	return nil
}

func describe(why reason.Evicted, victim evict.Victim) reason.Evicted {
	switch why.Rule, why.Window = victim.Rule, victim.Context.Window; {
	case victim.Rule == reason.NodeFailed:
		why.Node = victim.Pods[0].Node.Name
	case len(victim.Pods) == 1:
		why.To = victim.To[victim.Pods[0].Key].Node
	case victim.IsGang:
		why.Whole = "gang"
	default:
		why.Whole = "subgroup"
	}
	return why
}
