package model

import (
	"cmp"
	"slices"
)

// An Application is the pods of a namespace that were submitted as one piece of work, be they one gang or many.
type Application struct {
	Name string
	// Class is the PriorityClass whose word on eviction holds for a pod that says nothing itself, or empty.
	Class string
}

// applications holds the pods of each, oldest first.
type applications map[Key][]*Pod

func byAge(a, b *Pod) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name)) }

func (p *Pod) application() Key { return Key{Namespace: p.Namespace, Name: p.Application.Name} }

func (as applications) add(p *Pod) {
	if key := p.application(); key.Name != "" {
		at, _ := slices.BinarySearchFunc(as[key], p, byAge)
		as[key] = slices.Insert(as[key], at, p)
	}
}

func (as applications) remove(p *Pod) {
	key := p.application()
	if at, has := slices.BinarySearchFunc(as[key], p, byAge); has {
		if as[key] = slices.Delete(as[key], at, at+1); len(as[key]) == 0 {
			delete(as, key)
		}
	}
}

// ReluctanceOf returns how late a victim a pod is. The one that brought its application in goes last.
func (c *Cluster) ReluctanceOf(p *Pod) Reluctance {
	switch pods := c.applications[p.application()]; {
	case len(pods) > 0 && pods[0] == p:
		return Driver
	case c.classes[p.Application.Class].OptsOut:
		return max(p.Reluctance, OptedOut)
	default:
		return p.Reluctance
	}
}
