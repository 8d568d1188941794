package model

// A View is the room that a search may use: what is free now or, if bare, what would be free with all of
// berth's work gone. A bare view knows nothing of neighbours, so it errs on the side of fitting.
type View struct {
	*Cluster
	bare bool
}

// Present is the cluster as it is.
func (c *Cluster) Present() View { return View{Cluster: c} }

// Bare is the cluster with only the pods that never leave.
func (c *Cluster) Bare() View { return View{Cluster: c, bare: true} }

// IsFirstOfItsSet is the shape's own answer, which in a bare view is no.
func (v View) IsFirstOfItsSet(s *Shape) bool { return !v.bare && s.IsFirstOfItsSet() }

// Room returns what a node has left.
func (v View) Room(n *Node) Vector {
	if v.bare {
		return n.Ceiling
	}
	return n.Free
}

// AppendCardRoom is the node's own, which in a bare view is nothing.
func (v View) AppendCardRoom(room []int64, n *Node) []int64 {
	if v.bare {
		return room
	}
	return n.AppendCardRoom(room)
}

// Slots is Cluster.Slots in this view.
func (v View) Slots(s *Shape, n *Node) int {
	if !v.bare {
		return v.Cluster.Slots(s, n)
	}
	if !v.Admits(s, n) {
		return 0
	}
	return s.beside(n, s.Request.FitsIn(n.Ceiling))
}

// LacksAllocation reports whether the pods of a shape that were just tried on a node went without their devices or volumes.
// A bare view tries none.
func (v View) LacksAllocation(s *Shape, n *Node) bool {
	return !v.bare && len(s.Allocators) > 0 && n.isOverdrawn()
}

// Try is Cluster.Try in this view.
func (v View) Try(s *Shape, n *Node, count int) (cards []string) {
	if !v.bare {
		return v.Cluster.Try(s, n, count)
	}
	v.try(trial{shape: s, node: n, count: count, bare: true})
	return nil
}
