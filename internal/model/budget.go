package model

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
)

// Budget is a PodDisruptionBudget.
type Budget struct {
	Key
	Selector labels.Selector
	// Allowed is how many more evictions its status allows.
	Allowed int
	// SparesUnready is whether a pod that is not ready can be evicted without drawing on it.
	SparesUnready bool
	// Counted names the evicted pods that its status has taken into account.
	Counted []string

	spent map[Key]*Pod // the pods that berth has evicted and that it does not count yet
	// chosen holds the victims that are yet to be evicted, and will draw on it.
	chosen map[*Pod]struct{}
}

// Left returns how many more of its pods may be evicted.
func (b *Budget) Left() int { return max(b.Allowed-len(b.spent), 0) }

// Unclaimed returns how many of those are left for victims that have yet to be chosen.
func (b *Budget) Unclaimed() int { return max(b.Left()-len(b.chosen), 0) }

// noteChosen follows a change to a pod that is leaving, or was.
func (c *Cluster) noteChosen(p *Pod) {
	for _, b := range c.budgets[p.Namespace] {
		delete(b.chosen, p)
	}
	if p.IsLeaving() && p.IsLive() {
		for _, b := range c.BudgetsDrawnBy(p) {
			b.chosen[p] = struct{}{}
		}
	}
}

// Health is how a budget sees a pod.
type Health uint8

// The states of health.
const (
	Ready Health = iota
	Unready
	// Unstarted pods are evicted without a look at any budget.
	Unstarted
)

// BudgetsOver returns the budgets that the API server would consult before it evicts a pod.
func (c *Cluster) BudgetsOver(p *Pod) (over []*Budget) {
	for _, b := range c.budgets[p.Namespace] {
		if p.Health != Unstarted && b.Selector.Matches(p.Labels) {
			over = append(over, b)
		}
	}
	return over
}

// BudgetsDrawnBy returns those of BudgetsOver that evicting the pod would take from.
func (c *Cluster) BudgetsDrawnBy(p *Pod) []*Budget {
	return slices.DeleteFunc(c.BudgetsOver(p), func(b *Budget) bool { return p.Health == Unready && b.SparesUnready })
}

// MayBeBudgeted reports whether any budget selects a pod, whatever its health.
func (c *Cluster) MayBeBudgeted(p *Pod) bool {
	return slices.ContainsFunc(c.budgets[p.Namespace], func(b *Budget) bool { return b.Selector.Matches(p.Labels) })
}

// HasBudgets reports whether a namespace has any budget.
func (c *Cluster) HasBudgets(namespace string) bool { return len(c.budgets[namespace]) > 0 }

func (b *Budget) compare(other *Budget) int { return cmp.Compare(b.Name, other.Name) }

func (b *Budget) setIn(c *Cluster) {
	b.spent, b.chosen, c.changes.Protections = map[Key]*Pod{}, map[*Pod]struct{}{}, true
	if old := putSorted(c.budgets, b.Namespace, b, (*Budget).compare, true); old != nil {
		for key, p := range old.spent {
			if p.Node != nil && !p.Deleting && !slices.Contains(b.Counted, key.Name) {
				b.spent[key] = p
			}
		}
	}
	for p := range c.leaving {
		if p.Namespace == b.Namespace && p.IsLive() {
			c.noteChosen(p)
		}
	}
}

func (b *Budget) removeFrom(c *Cluster) {
	putSorted(c.budgets, b.Namespace, b, (*Budget).compare, false)
	c.changes.Protections = true
}
