package engine

import (
	"slices"
	"time"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine/admit"
	"berth.dev/berth/internal/engine/timer"
	"berth.dev/berth/internal/model"
)

// longestLapse is the most that a gang whose pods never come waits between admissions.
const longestLapse = 24 * time.Hour

// admission is where a gang stands with its queue.
type admission struct {
	incarnation int
	admitted    bool
	admittedAt  time.Time
	// terms is the spec that it was admitted on, or nil if that was before a restart.
	terms *model.GangSpec
	queue *model.Queue
	// release tells plugins that the admission is over.
	release func()

	started, finished bool
	// podsSeen is when it last had the pods for its minimum, and hasPods whether it has them now.
	podsSeen time.Time
	hasPods  bool
	// lapses counts the admissions in a row in which its pods did not come. It asks for no other before retry.
	lapses int
	retry  time.Time
	// holdReclaimed is whether another gang has taken the room that was held for its later pods.
	holdReclaimed bool
}

// recall takes up where a gang's status left off. Tenants may have written that, so an admission counts only if it
// is from before this engine began: any later one would be its own.
func (e *Engine) recall(g *model.Gang) admission {
	r := g.Record
	if r.AdmittedAt.After(e.pass.first) {
		r.AdmittedAt.Time = time.Time{}
	}
	return admission{
		incarnation: g.Incarnation, admittedAt: r.AdmittedAt.Time, lapses: int(r.Lapses),
		admitted: r.Phase == v1alpha1.GangAdmitted && !r.AdmittedAt.IsZero(), finished: r.Phase == v1alpha1.GangFinished,
	}
}

// reviewAdmission ends an admission that no longer holds, and grants one to a gang that runs.
func (e *Engine) reviewAdmission(w *entry) {
	g := w.Gang
	if w.incarnation != g.Incarnation {
		e.revoke(w)
		w.admission = e.recall(g)
	}
	if w.hasPods {
		w.podsSeen = e.pass.now
	}
	w.hasPods = w.Cohort != nil
	w.finished = g.HasEnded() || ((w.finished || e.cluster.JobsHaveEnded(g)) && !slices.ContainsFunc(g.Pods, (*model.Pod).IsLive))
	timeout := e.config.Admission.HoldTimeout
	switch {
	case g.Gone || g.Problem != nil || w.finished:
		e.revoke(w)
	case g.Root.Placed > 0 || g.HasVacancies():
		if w.terms == nil || w.queue != g.Queue {
			e.revoke(w)
			e.enrol(w)
		}
		w.started, w.lapses = true, 0
	case !w.admitted:
	case w.started, w.terms != nil && (w.queue != g.Queue || !slices.Equal(w.terms.MinResources, g.Spec.MinResources)):
		e.revoke(w)
	case len(g.Spec.MinResources) == 0 && (!w.hasPods || w.Cohort.IsHopeless):
		e.revoke(w)
	case !w.hasPods && e.hasCome(w, timer.Later(w.admittedAt, w.podsSeen).Add(timeout)):
		e.revoke(w)
		w.lapses++
		w.retry = e.pass.now.Add(w.pause(timeout))
	case w.terms == nil:
		e.enrol(w)
	}
	if !w.admitted && w.lapses > 0 && !g.Gone {
		if w.retry.IsZero() { // after a restart
			w.retry = w.admittedAt.Add(timeout + w.pause(timeout))
		}
		e.hasCome(w, w.retry)
	}
}

func (a *admission) pause(timeout time.Duration) time.Duration {
	return min(min(timeout, longestLapse)<<min(a.lapses-1, 16), longestLapse)
}

// isCandidate reports whether the gang is to be put to the vote.
func (w *entry) isCandidate(now time.Time) bool {
	g := w.Gang
	switch {
	case w.admitted || w.finished || g.Gone || g.Problem != nil:
		return false
	case w.Cohort != nil:
		return !w.Cohort.IsHopeless
	default:
		return len(g.Spec.MinResources) > 0 && !w.retry.After(now)
	}
}

// countsMinResources reports whether a gang is still owed its minResources. Once it runs, that lasts only a while.
func (e *Engine) countsMinResources(w *entry) bool {
	g := w.Gang
	switch {
	case len(g.Spec.MinResources) == 0:
		return false
	case !g.IsRunning():
		return true
	default:
		return g.Root.Succeeded == 0 && !w.holdReclaimed && !e.hasCome(w, g.Started.Add(e.config.Admission.HoldTimeout))
	}
}

// request is valid until the next, since every line that waits may be put to the vote again at each event.
func (e *Engine) request(w *entry) *admit.Request {
	e.lastRequest = admit.Request{
		Gang: w.Gang, Charge: &w.charge, Work: &w.Work, Unborn: w.unborn, Vast: w.isVast, Overdue: !w.Rank.Overdue.IsZero(),
		AsksForNodes: e.asksForStandIns(w.Gang),
	}
	return &e.lastRequest
}

// admit lets a gang into its queue.
func (e *Engine) admit(w *entry) {
	w.admittedAt = e.pass.now
	e.enrol(w)
	e.pass.out.Admitted = append(e.pass.out.Admitted, w.Gang.Key)
}

func (e *Engine) enrol(w *entry) {
	w.admitted, w.terms, w.queue = true, w.Gang.Spec, w.Gang.Queue
	w.release = e.committee.Announce(w.Gang)
}

func (e *Engine) revoke(w *entry) {
	if w.release != nil {
		w.release()
		e.turns.NoteReleased(e.tree.Root)
	}
	w.admitted, w.started, w.holdReclaimed, w.terms, w.queue, w.release = false, false, false, nil, nil, nil
}
