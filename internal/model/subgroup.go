package model

import "slices"

// MaxSubGroupDepth is how many objects may stand below a gang's own, one below another. It also ends a cycle.
const MaxSubGroupDepth = 8

// IsSubGroup reports whether the object is a part of another's gang.
func (s *GangSpec) IsSubGroup() bool { return s.Parent != GangKey{} }

// SubGroupsOf returns the objects that name a parent, in order of name.
func (c *Cluster) SubGroupsOf(parent GangKey) []*GangSpec { return c.subGroupsOf[parent] }

// topOf returns the key of the gang that a subgroup is in. Any other key is its own top.
func (c *Cluster) topOf(key GangKey) GangKey {
	for depth := 0; depth < MaxSubGroupDepth && c.subGroups[key] != nil; depth++ {
		key = c.subGroups[key].Parent
	}
	return key
}

func (c *Cluster) putSubGroup(s *GangSpec, exists bool) {
	old, was := c.subGroups[s.Key], c.gangs[c.topOf(s.Key)]
	if exists && old.equal(s) {
		return
	}
	byKey := func(a, b *GangSpec) int { return a.Key.Compare(b.Key) }
	if delete(c.subGroups, s.Key); old != nil {
		putSorted(c.subGroupsOf, old.Parent, old, byKey, false)
	}
	if exists {
		c.subGroups[s.Key] = s
		putSorted(c.subGroupsOf, s.Parent, s, byKey, true)
	}
	c.unsettle(was)
	c.unsettle(c.gangs[c.topOf(s.Key)])
	if was == nil {
		return
	}
	for _, p := range slices.Clone(was.Pods) {
		if c.topOf(p.GangKey) != was.Key {
			c.leave(p)
			c.join(p)
		}
	}
}
