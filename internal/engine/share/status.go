package share

import (
	"cmp"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// Status is what a queue is due and what it uses.
type Status struct {
	Deserved, Share, Borrowed    model.Fractions
	Used, Waiting, Core, Elastic model.Amounts
	RunningGangs                 int
	WaitingGangs                 int
	// Problem is why it cannot be used, or a setting that does not hold as written, or nil.
	Problem reason.Reason
	Record  model.QueueRecord
}

// Status returns a queue's status as of the last Commit.
func (t *Tree) Status(q *Queue) Status {
	resources := &t.cluster.Resources
	s := Status{
		Deserved: model.Fractions{}, Share: model.Fractions{}, Borrowed: model.Fractions{},
		Used: resources.Amounts(q.Used), Waiting: resources.Amounts(q.Demand.Beyond(q.Used)),
		Core: resources.Amounts(q.Core), Elastic: resources.Amounts(q.Used.Beyond(q.Core)),
		RunningGangs: q.Running, WaitingGangs: q.Waiting, Problem: cmp.Or(q.source.Problem, q.source.Warning), Record: q.history.record(resources),
	}
	for id := range q.terms {
		r, terms := model.Resource(id), &q.terms[id]
		name, used := resources.Name(r), q.Used.Of(r)
		if terms.named {
			s.Deserved[name] = terms.promise()
		}
		if terms.named && !terms.isUnbounded() && exceeds(used, terms.promise()) {
			s.Borrowed[name] = float64(used) - terms.promise()
		}
		if terms.share > 0 && q.isShared(r) {
			s.Share[name] = terms.share
		}
	}
	return s
}
