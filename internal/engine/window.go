package engine

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/timer"
	"berth.dev/berth/internal/model"
)

// windows is what the engine keeps to steer gangs around Windows, and to clear their nodes in time.
type windows struct {
	// ahead holds those that are valid and have not ended, the oldest first. starts holds their starts in order, and
	// booked the queues that they name.
	ahead  []*model.Window
	starts []time.Time
	booked sets.Set[string]
	// next fires when one opens or ends. The rest is as of a version of the windows, and of the nodes' traits.
	next            timer.Timer
	nextAt          time.Time
	version, traits uint64
	// due holds the gangs to clear in this pass, and blocked those that a protection keeps on a window's nodes.
	due, blocked set[*entry]
}

// A guest is what a gang keeps while there are Windows.
type guest struct {
	// notice is how long before a window starts it must be told to go. turn fires when its access changes, or it is due.
	notice time.Duration
	turn   timer.Timer
	// since is when it was first found due, and not protected for good. Its own protections run out from then.
	since time.Time
}

// followWindows gives the gangs that have changed their access, or all of them if the windows have.
func (e *Engine) followWindows(changes *model.Changes) {
	ws, now := &e.windows, e.pass.now
	// If the queues have changed, a gang's may have another parent.
	if ws.version != e.cluster.WindowsVersion() || (len(ws.ahead) > 0 && (changes.Queues || !now.Before(ws.nextAt))) {
		e.listWindows()
		changes.Gangs = slices.SortedFunc(slices.Values(append(changes.Gangs, slices.Collect(maps.Keys(e.byGang))...)), (*model.Gang).Compare)
		changes.Gangs = slices.Compact(changes.Gangs)
	} else if len(ws.ahead) == 0 {
		return
	}
	e.pass.out.Windows = true
	for _, g := range changes.Gangs {
		e.grantAccess(e.entryOf(g))
	}
}

func (e *Engine) listWindows() {
	ws, now := &e.windows, e.pass.now
	ws.ahead, ws.starts, ws.booked, ws.nextAt, ws.version, ws.traits = nil, nil, sets.New[string](), model.Forever, e.cluster.WindowsVersion(), 0
	e.timers.Remove(&ws.next)
	for _, w := range e.cluster.Windows() {
		if w.Invalid != nil || !now.Before(w.End) {
			e.cluster.SetAside(w, nil, false)
			continue
		}
		ws.ahead, ws.starts = append(ws.ahead, w), append(ws.starts, w.Start)
		ws.booked.Insert(w.Queues...)
		for _, at := range []time.Time{w.Start, w.End} {
			if at.After(now) && at.Before(ws.nextAt) {
				ws.nextAt = at
				e.timers.Start(&ws.next, at)
			}
		}
	}
	slices.SortFunc(ws.starts, time.Time.Compare)
}

// grantAccess works out which windows' nodes a gang may use, and has it looked at again when that changes.
func (e *Engine) grantAccess(w *entry) {
	g, ws, now := w.Gang, &e.windows, e.pass.now
	if w.guest != nil {
		e.timers.Remove(&w.guest.turn)
	}
	delete(ws.due, w)
	delete(ws.blocked, w)
	if len(ws.ahead) == 0 || g.Gone {
		e.drop(w.Hold(hold.Window))
		if w.guest = nil; !g.Gone {
			e.setAccess(w, model.Access{})
		}
		return
	}
	if w.guest == nil {
		w.guest = &guest{turn: timer.Timer{Fire: func() { e.cluster.Unsettle(g) }}}
	}
	w.guest.notice = protect.Notice(g)
	// lastBy returns the last start within so long from now.
	lastBy := func(ahead time.Duration) (start time.Time) {
		at := sort.Search(len(ws.starts), func(i int) bool { return ws.starts[i].After(now.Add(ahead)) })
		if at < len(ws.starts) {
			e.timers.Start(&w.guest.turn, ws.starts[at].Add(-ahead))
		}
		if at > 0 {
			start = ws.starts[at-1]
		}
		return start
	}
	if due := lastBy(w.guest.notice); !due.IsZero() && e.dueWindow(w, g.Pods...) != nil {
		ws.due[w] = struct{}{}
	} else {
		w.guest.since = time.Time{}
		e.drop(w.Hold(hold.Window))
	}
	if g.Rights != model.NoRights {
		e.setAccess(w, model.Access{})
		return
	}
	access := model.Access{Barred: model.Forever, LastResort: model.Forever, Queues: ws.bookedFor(g.Queue)}
	if shelter, ends := protect.Shelter(g); ends {
		access.Lead = w.guest.notice + max(shelter, leastRun)
		access.Barred = lastBy(access.Lead)
		if end, ends := g.End(now); ends {
			access.LastResort = timer.Later(access.Barred, lastBy(min(end.Sub(now), protect.LongestDelay)+w.guest.notice))
		}
	}
	access.Prefers = access.Queues != "" || access.LastResort.Before(ws.starts[len(ws.starts)-1])
	e.setAccess(w, access)
}

// setAccess may change the shapes of a gang's pods, which ends its claims. It notes their nodes, to be claimed again.
func (e *Engine) setAccess(w *entry, access model.Access) {
	if len(w.Claims) > 0 && w.Gang.Root != nil && w.Gang.Access() != access && w.seats == nil {
		w.seats = w.Nominations()
	}
	e.cluster.SetAccess(w.Gang, access)
}

func (ws *windows) bookedFor(q *model.Queue) string {
	var names []string
	for ; q != nil; q = q.Parent {
		if ws.booked.Has(q.Spec.Name) {
			names = append(names, q.Spec.Name)
		}
	}
	return strings.Join(names, ",")
}

// setNodesAside gives each window its nodes, if the windows or the nodes have changed. The gangs must have their cores.
func (e *Engine) setNodesAside() {
	ws := &e.windows
	if len(ws.ahead) == 0 || ws.traits == e.cluster.TraitsVersion()+1 {
		return
	}
	changed := map[*model.Node]bool{}
	// Those that have no choice go first, so that the others can keep off their nodes.
	for _, w := range slices.SortedStableFunc(slices.Values(ws.ahead), func(a, b *model.Window) int { return model.TrueFirst(a.Count == 0, b.Count == 0) }) {
		for _, n := range e.cluster.SetAside(w, e.pickNodes(w), !e.pass.now.Before(w.Start)) {
			changed[n] = true
			for _, p := range n.Pods {
				e.cluster.Unsettle(p.Gang)
			}
		}
	}
	// Room for pods that are yet to come is found again. Those who hold other room look at it by themselves.
	for _, h := range e.ledger.All() {
		if (h.Kind == hold.Spare || h.Kind == hold.LatePods) && slices.ContainsFunc(h.Seats, func(s hold.Seat) bool { return changed[s.Node] }) {
			e.drop(h)
		}
	}
	ws.traits = e.cluster.TraitsVersion() + 1
}

// dueWindow returns the first window for which any of a gang's pods must be told to go by now, or nil.
func (e *Engine) dueWindow(w *entry, pods ...*model.Pod) (due *model.Window) {
	for _, p := range pods {
		if p.Node == nil {
			continue
		}
		for _, window := range p.Node.Windows() {
			if window.HasInWay(p) && !window.Start.After(e.pass.now.Add(w.guest.notice)) &&
				(due == nil || cmp.Or(window.Start.Compare(due.Start), cmp.Compare(window.Name, due.Name)) < 0) {
				due = window
			}
		}
	}
	return due
}

// clearWindows chooses as victims the pods that are due to leave a window's nodes. It comes before any turn, so that no
// one evicts for room that is about to be free.
func (e *Engine) clearWindows() {
	if e.absorb(); len(e.windows.due) == 0 {
		return
	}
	clearing := e.planner.NewClearing()
	for _, w := range byRank(e.windows.due) {
		delete(e.windows.blocked, w)
		if h := w.Hold(hold.Window); h != nil && slices.ContainsFunc(h.Victims, func(v evict.Victim) bool { return e.dueWindow(w, v.Pods...) == nil }) {
			e.drop(h)
		}
		if w.guest.since.IsZero() {
			w.guest.since = e.dueSince(w.Gang)
		}
		if pods := slices.DeleteFunc(slices.Clone(w.Gang.Pods), func(p *model.Pod) bool { return e.dueWindow(w, p) == nil || p.IsLeaving() }); len(pods) > 0 {
			e.clearGang(w, pods, clearing)
		}
	}
	clear(e.windows.due)
}

// dueSince is for a gang that has just been found due. After a restart, a deadline that it was given says since when.
func (e *Engine) dueSince(g *model.Gang) time.Time {
	since := e.pass.now
	for i := 0; e.pass.number == 1 && i < len(g.Pods); i++ {
		if by := g.Pods[i].Signals.AskedBy; !by.IsZero() && by.Add(-g.CheckpointTimeout()).Before(since) {
			since = by.Add(-g.CheckpointTimeout())
		}
	}
	return since
}

func (e *Engine) clearGang(w *entry, pods []*model.Pod, clearing *evict.Clearing) {
	since := w.guest.since
	cleared := evict.Cleared{Veto: e.rateVeto(w)}
	if cleared.Veto == nil {
		cleared = clearing.Clear(pods, since, e.pass.now)
	}
	// A wait behind a pause, a budget or a core must not use up the time that it has for a checkpoint.
	if cleared.Veto != nil {
		if e.windows.blocked[w] = struct{}{}; cleared.Veto.Until.After(e.pass.now) {
			e.timers.Start(&w.guest.turn, cleared.Veto.Until)
		} else {
			w.guest.since = time.Time{}
		}
	}
	if len(cleared.Victims) == 0 {
		return
	}
	for i, victim := range cleared.Victims {
		// A request that was made for another cause, and withdrawn, must not begin its time anew.
		window, ctx := e.dueWindow(w, victim.Pods...), victim.Context.With(nil, e.pass.now)
		ctx.Window, ctx.By = window.Name, timer.Later(since, window.Start.Add(-w.guest.notice)).Add(w.Gang.CheckpointTimeout())
		cleared.Victims[i].Context = ctx
	}
	if w.Hold(hold.Window) == nil {
		e.ledger.Keep(&hold.Hold{Kind: hold.Window, Owner: &w.Owner})
	}
	h := w.Hold(hold.Window)
	h.Victims, e.evictions.chosen = append(h.Victims, e.choose(cleared.Victims, nil, true)...), append(e.evictions.chosen, h)
}
