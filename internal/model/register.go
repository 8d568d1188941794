package model

import "slices"

// A register is the gangs that hold room, in order of name. It is nil, and costs nothing, until it is first asked for.
type register []*Gang

// PlacedGangs returns the gangs that hold room, by name. The list is shared, and valid until one starts or ends.
func (c *Cluster) PlacedGangs() []*Gang {
	if c.placed == nil {
		c.placed = register{}
		for _, g := range c.gangs {
			if g.holdsRoom() {
				c.placed = append(c.placed, g)
			}
		}
		slices.SortFunc(c.placed, (*Gang).Compare)
	}
	return c.placed
}

func (g *Gang) holdsRoom() bool { return !g.Used.Equal(nil) }

// update follows a change to the room that a gang holds.
func (r *register) update(g *Gang) {
	switch at, has := slices.BinarySearchFunc(*r, g, (*Gang).Compare); {
	case *r == nil || has == g.holdsRoom():
	case has:
		*r = slices.Delete(*r, at, at+1)
	default:
		*r = slices.Insert(*r, at, g)
	}
}
