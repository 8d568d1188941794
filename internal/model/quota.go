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
}

// Quotas returns a namespace's quotas, in name order.
func (c *Cluster) Quotas(namespace string) []*Quota { return c.quotas[namespace] }

func (q *Quota) setIn(c *Cluster) {
	quotas := c.quotas[q.Namespace]
	at, has := slices.BinarySearchFunc(quotas, q, func(a, b *Quota) int { return cmp.Compare(a.Name, b.Name) })
	switch {
	case !has:
		c.quotas[q.Namespace] = slices.Insert(quotas, at, q)
	case reflect.DeepEqual(quotas[at], q):
		return
	default:
		quotas[at] = q
	}
	c.changes.Quotas = true
}

func (q *Quota) removeFrom(c *Cluster) {
	c.quotas[q.Namespace] = slices.DeleteFunc(c.quotas[q.Namespace], func(other *Quota) bool { return other.Name == q.Name })
	if len(c.quotas[q.Namespace]) == 0 {
		delete(c.quotas, q.Namespace)
	}
	c.changes.Quotas = true
}
