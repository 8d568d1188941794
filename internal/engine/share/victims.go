package share

import (
	"iter"
	"math"
	"slices"

	"berth.dev/berth/internal/model"
)

// A Cutoff says which running gangs could be victims: any below one priority, and below another those with surplus.
type Cutoff struct{ whole, surplus int64 }

// The cutoffs that go by no priority.
var (
	Nothing    = Cutoff{math.MinInt64, math.MinInt64}
	Everything = Cutoff{math.MaxInt64, math.MaxInt64}
	allSurplus = Cutoff{math.MinInt64, math.MaxInt64}
)

// ToPreempt returns the cutoff within a claimant's queue. A minimum takes the surplus of its equals too, and growth only surplus.
func ToPreempt(priority int32, isGrowth bool) Cutoff {
	if isGrowth {
		return Cutoff{math.MinInt64, int64(priority)}
	}
	return Cutoff{int64(priority), int64(priority) + 1}
}

// A gangSet is a list too, since every plan goes through it.
type gangSet struct {
	all []*model.Gang
	at  map[*model.Gang]int
}

func (s *gangSet) put(g *model.Gang, isIn bool) {
	switch at, has := s.at[g]; {
	case isIn && !has:
		if s.at == nil {
			s.at = map[*model.Gang]int{}
		}
		s.at[g], s.all = len(s.all), append(s.all, g)
	case !isIn && has:
		last := len(s.all) - 1
		s.all[at], s.at[s.all[last]] = s.all[last], at
		s.all = slices.Delete(s.all, last, last+1)
		delete(s.at, g)
	}
}

// list enters a running gang in its tier, or takes it out.
func (c *Charge) list(isIn bool) {
	if c.Gang == nil || len(c.Used) == 0 {
		return
	}
	t := c.Queue.tierOf(c.Priority)
	t.gangs.put(c.Gang, isIn)
	t.elastic.put(c.Gang, isIn && c.Elastic != nil)
}

// within returns the tier's gangs that are within a cutoff, and what they use.
func (t *tier) within(c Cutoff) ([]*model.Gang, model.Vector) {
	switch priority := int64(t.priority); {
	case priority < c.whole:
		return t.gangs.all, t.Used
	case priority < c.surplus:
		return t.elastic.all, t.Elastic
	default:
		return nil, nil
	}
}

// Preemptible returns the most of a resource that a claimant could take from the queue's own gangs.
func (q *Queue) Preemptible(c Cutoff, r model.Resource) (most int64) {
	for _, t := range q.tiers {
		_, used := t.within(c)
		most += used.Of(r)
	}
	return most
}

// HasPreemptible reports whether the queue runs anything within a cutoff that is not leaving.
func (q *Queue) HasPreemptible(c Cutoff) bool {
	return slices.ContainsFunc(q.tiers, func(t *tier) bool {
		gangs, _ := t.within(c)
		return len(gangs) > 0 && t.Used.Exceeds(t.Leaving)
	})
}

// RunsAbove reports whether any of the queue's own running gangs has more than some priority.
func (q *Queue) RunsAbove(priority int32) bool {
	return slices.ContainsFunc(q.tiers, func(t *tier) bool { return t.priority > priority && len(t.gangs.all) > 0 })
}

// Gangs yields those within a cutoff, in the queue and below it, in no order.
func (q *Queue) Gangs(c Cutoff) iter.Seq[*model.Gang] {
	return func(yield func(*model.Gang) bool) { q.eachGang(c, yield) }
}

func (q *Queue) eachGang(c Cutoff, yield func(*model.Gang) bool) bool {
	for _, t := range q.tiers {
		gangs, _ := t.within(c)
		for _, g := range gangs {
			if !yield(g) {
				return false
			}
		}
	}
	return !slices.ContainsFunc(q.Children, func(child *Queue) (stop bool) { return !child.eachGang(c, yield) })
}

// borrowersBeside yields the siblings of the queue and of those above it that may run borrowed work.
func (q *Queue) borrowersBeside(yield func(*Queue) bool) {
	for own := range q.Path() {
		for i := 0; own.HasBorrowingSibling() && i < len(own.Parent.Children); i++ {
			if sibling := own.Parent.Children[i]; sibling != own && sibling.runsBorrowed && !yield(sibling) {
				return
			}
		}
	}
}

// HasBorrowerBeside reports whether any other branch may run borrowed work.
func (q *Queue) HasBorrowerBeside() bool {
	for range q.borrowersBeside {
		return true
	}
	return false
}

// HasSurplusBeside reports whether any other branch that may run borrowed work has surplus.
func (q *Queue) HasSurplusBeside() bool {
	for sibling := range q.borrowersBeside {
		if sibling.Elastic.Exceeds(nil) {
			return true
		}
	}
	return false
}

// MostOf returns the most of a resource that the queue's own gangs within a cutoff could give up, whatever their minResources.
func (q *Queue) MostOf(c Cutoff, r model.Resource) (most int64) {
	for _, t := range q.tiers {
		if priority := int64(t.priority); priority < c.whole {
			most += t.Used.Of(r)
		} else if priority < c.surplus {
			most += t.Surplus.Of(r)
		}
	}
	return most
}

// MostBeside is MostOf for the other branches that may run borrowed work.
func (q *Queue) MostBeside(isGrowth bool, r model.Resource) (most int64) {
	for sibling := range q.borrowersBeside {
		if isGrowth {
			most += sibling.Surplus.Of(r)
		} else {
			most += sibling.Used.Of(r)
		}
	}
	return most
}

// Borrowers yields the gangs, in no order, from which a claimant with these rights might reclaim.
func (r Rights) Borrowers(isGrowth bool) iter.Seq[*model.Gang] {
	c := Everything
	if isGrowth {
		c = allSurplus
	}
	return func(yield func(*model.Gang) bool) {
		for sibling := range r.Queue.borrowersBeside {
			if !sibling.eachBorrower(c, yield) {
				return
			}
		}
	}
}

// eachBorrower is eachGang for a branch that borrows. Its children's promised work is safe, unless that is oversold.
func (q *Queue) eachBorrower(c Cutoff, yield func(*model.Gang) bool) bool {
	isWhole := len(q.Children) == 0 || len(q.tiers) > 0
	for r := model.PodSlots; int(r) < len(q.terms) && !isWhole; r++ {
		isWhole = q.Used.Of(r) > 0 && q.oversold(r) > 0
	}
	if isWhole {
		return q.eachGang(c, yield)
	}
	return !slices.ContainsFunc(q.Children, func(child *Queue) (stop bool) { return child.runsBorrowed && !child.eachBorrower(c, yield) })
}
