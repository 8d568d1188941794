package model

import (
	"cmp"
	"reflect"
	"slices"
)

// Quota is a ResourceQuota, as far as it bears on what pods request.
type Quota struct {
	Key
	// Hard and Used are by the resource that pods request: cpu stands for requests.cpu too.
	Hard, Used Amounts
	// Classes, if not nil, holds the only priority classes that it covers.
	Classes []string
	Ration
}

// A Ration is a quota's bearing on priority classes, whatever other scopes it has.
type Ration struct {
	// Scopes must all include a class for the quota to count its pods.
	Scopes []ClassScope
	// IsDenial is whether it allows none of some resource.
	IsDenial bool
}

// A ClassScope is some priority classes, or all but those. The empty name stands for pods that have no class.
type ClassScope struct {
	Names    []string
	IsAllBut bool
}

func (r *Ration) covers(class string) bool {
	return !slices.ContainsFunc(r.Scopes, func(s ClassScope) bool { return slices.Contains(s.Names, class) == s.IsAllBut })
}

// Quotas returns a namespace's quotas, in name order.
func (c *Cluster) Quotas(namespace string) []*Quota { return c.quotas[namespace] }

func (q *Quota) setIn(c *Cluster)      { c.putQuota(q, true) }
func (q *Quota) removeFrom(c *Cluster) { c.putQuota(q, false) }

func (c *Cluster) putQuota(q *Quota, exists bool) {
	old := cmp.Or(putSorted(c.quotas, q.Namespace, q, func(a, b *Quota) int { return cmp.Compare(a.Name, b.Name) }, exists), &Quota{})
	if !exists {
		q = &Quota{}
	}
	c.changes.Quotas = c.changes.Quotas || !reflect.DeepEqual(old, q)
	c.relink = c.relink || !reflect.DeepEqual(old.Ration, q.Ration)
}

// quotaEvadedBy returns a quota that a gang would get around by having a priority class, or nil. The API server
// charges a quota by each pod's own class, so the gang's must be one for which all its pods pay.
func (c *Cluster) quotaEvadedBy(g *Gang, class string) *Quota {
	for _, q := range c.quotas[g.Key.Namespace] {
		isUnpaid := func(p *Pod) bool { return p.IsLive() && !q.covers(p.PriorityClass) }
		if len(q.Scopes) > 0 && q.covers(class) && (slices.ContainsFunc(g.Pods, isUnpaid) || (q.IsDenial && !slices.ContainsFunc(g.Pods, (*Pod).IsLive))) {
			return q
		}
	}
	return nil
}
