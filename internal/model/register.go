package model

import "slices"

// A register is every gang in order of name. It is nil, and costs nothing, until it is first asked for.
type register []*Gang

// GangsByName returns every gang. The list is shared, and valid until a gang comes or goes.
func (c *Cluster) GangsByName() []*Gang {
	if c.gangsByName == nil {
		c.gangsByName = slices.SortedFunc(c.Gangs(), byName)
	}
	return c.gangsByName
}

func byName(a, b *Gang) int { return a.Key.Compare(b.Key) }

func (r *register) add(g *Gang) {
	if at, _ := slices.BinarySearchFunc(*r, g, byName); *r != nil {
		*r = slices.Insert(*r, at, g)
	}
}

func (r *register) remove(g *Gang) {
	if at, has := slices.BinarySearchFunc(*r, g, byName); has {
		*r = slices.Delete(*r, at, at+1)
	}
}
