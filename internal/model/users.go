package model

// Users is the pods that name one object of a supply.
type Users map[*Pod]struct{}

// Add notes a pod. One that was the only user is resolved again, since it now shares.
func (u Users) Add(c *Cluster, p *Pod) {
	if _, has := u[p]; !has {
		u.invalidateLone(c)
		u[p] = struct{}{}
	}
}

// Remove undoes Add.
func (u Users) Remove(c *Cluster, p *Pod) {
	delete(u, p)
	u.invalidateLone(c)
}

func (u Users) invalidateLone(c *Cluster) {
	if len(u) == 1 {
		u.Invalidate(c)
	}
}

// Invalidate has them all resolved again.
func (u Users) Invalidate(c *Cluster) {
	for p := range u {
		c.InvalidatePod(p)
	}
}
