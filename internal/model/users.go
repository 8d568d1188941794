package model

// Users is the pods that name one object of a supply.
type Users map[*Pod]struct{}

// Add notes a pod. One that was the only user is resolved again, since it now shares.
func (u Users) Add(c *Cluster, p *Pod) {
	if _, has := u[p]; !has {
		u.restaleLone(c)
		u[p] = struct{}{}
	}
}

// Remove undoes Add.
func (u Users) Remove(c *Cluster, p *Pod) {
	delete(u, p)
	u.restaleLone(c)
}

func (u Users) restaleLone(c *Cluster) {
	if len(u) == 1 {
		u.Restale(c)
	}
}

// Restale has them all resolved again.
func (u Users) Restale(c *Cluster) {
	for p := range u {
		c.Restale(p)
	}
}
