package share

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// Status is what a queue is due and what it uses.
type Status struct {
	Deserved, Share, Borrowed    model.Fractions
	Used, Waiting, Core, Elastic model.Amounts
	RunningGangs                 int
	WaitingGangs                 int
	EvictionsPaused              bool
	// Problem is why it cannot be used, or a setting that does not hold as written, or nil.
	Problem reason.Reason
	Record  model.QueueRecord
}

// SetPaused has every queue's status say whether all evictions are paused.
func (t *Tree) SetPaused(isPaused bool) {
	if t.isPaused != isPaused {
		t.isPaused = isPaused
		for _, source := range t.cluster.Queues() {
			if q := t.queues[source]; q != nil {
				t.noteChanged(q)
			}
		}
	}
}

// Status returns a queue's status as of the last Commit.
func (t *Tree) Status(q *Queue) Status {
	resources := &t.cluster.Resources
	s := Status{
		Deserved: model.Fractions{}, Share: model.Fractions{}, Borrowed: model.Fractions{},
		Used: resources.Amounts(q.Used), Waiting: resources.Amounts(q.Demand.Beyond(q.Used)),
		Core: resources.Amounts(q.Core), Elastic: resources.Amounts(q.Used.Beyond(q.Core)),
		RunningGangs: q.Running, WaitingGangs: q.Waiting, Record: q.history.record(resources),
		EvictionsPaused: t.isPaused || q.source.IsPaused(),
	}
	s.Record.Users = t.usersRecord(q)
	if s.Problem = cmp.Or(q.source.Problem, q.source.Warning); s.Problem == nil {
		s.Problem = t.cannotHold(q)
	}
	for id := range q.terms {
		r, terms := model.Resource(id), &q.terms[id]
		name, used := resources.Name(r), q.Used.Of(r)
		if promise := max(terms.deserved, float64(terms.firm)); terms.isNamed {
			if s.Deserved[name] = promise; terms.isUnbounded() {
				s.Deserved[name] = float64(t.capacity.Of(r))
			} else if borrowed := beyond(used, promise); borrowed > 0 {
				s.Borrowed[name] = borrowed
			}
		}
		if terms.share > 0 && q.isShared(r) {
			s.Share[name] = terms.share
		}
	}
	return s
}

// cannotHold returns the first of a queue's amounts that the cluster cannot honour as it is written, or nil.
func (t *Tree) cannotHold(q *Queue) reason.Reason {
	resources := &t.cluster.Resources
	for _, amounts := range []model.Amounts{q.Spec.Deserved, q.Spec.Guarantee, q.Spec.Limit, q.Spec.UserLimit} {
		if missing := t.missingFrom(resources.Request(amounts)); missing != nil {
			return missing
		}
	}
	for _, ask := range resources.Request(q.Spec.Guarantee) {
		if terms := &q.terms[ask.ID]; terms.firm < ask.Value || (terms.isWritten && terms.deserved < float64(ask.Value)) {
			return reason.Unguaranteed{Guarantee: ask.Amount, Kept: terms.firm, Deserved: whole(terms.deserved)}
		}
	}
	for _, ask := range resources.Request(q.Spec.Deserved) {
		all, total, parent := 0.0, float64(t.capacity.Of(ask.ID)), ""
		for _, sibling := range q.Parent.Children {
			if terms := &sibling.terms[ask.ID]; !terms.isUnbounded() {
				all += terms.deserved
			}
		}
		if above := &q.Parent.terms[ask.ID]; above.isNamed && !above.isByWeight && !above.isUnbounded() {
			total, parent = above.deserved, q.Parent.Spec.Name
		}
		if ask.Value > 0 && ask.Value < model.MaxAmount && all > total {
			return reason.Oversold{Promised: model.Amount{Resource: ask.Resource, Value: whole(all)}, Total: whole(total), Parent: parent}
		}
	}
	return nil
}

// missingFrom returns the first of some amounts that no node has, or nil. One that is repeated for each make of
// accelerator is no mistake.
func (t *Tree) missingFrom(asks model.Request) reason.Reason {
	resources := &t.cluster.Resources
	isAccelerator := func(ask model.Ask) bool { return resources.IsAccelerator(resources.Base(ask.ID)) }
	for _, ask := range asks {
		if ask.Value > 0 && ask.Value < model.MaxAmount && !slices.ContainsFunc(asks, func(other model.Ask) bool {
			return t.cluster.Offers(other.ID) && (other == ask || (other.Value == ask.Value && isAccelerator(other) && isAccelerator(ask)))
		}) {
			return reason.NoNodeHas{Resource: ask.Resource}
		}
	}
	return nil
}

// Accelerators returns how many a queue uses, and how many of those are beyond its promise.
func (q *Queue) Accelerators() (used, borrowed float64) {
	resources, excess := &q.tree.cluster.Resources, make(model.Vector, len(q.Used))
	for r, amount := range q.Used[:min(len(q.Used), len(q.terms))] {
		if terms := &q.terms[r]; terms.isNamedAnywhere && !terms.isUnbounded() {
			excess[r] = whole(beyond(amount, max(terms.deserved, float64(terms.firm))))
		}
	}
	return resources.Accelerators(q.Used), resources.Accelerators(excess)
}
