package rules

import "berth.dev/berth/internal/model"

// Users is the pods that name one claim.
type Users map[*model.Pod]struct{}

// Add notes a pod. One that was the only user is resolved again, since it now shares.
func (u Users) Add(c *model.Cluster, p *model.Pod) {
	if _, has := u[p]; !has {
		u.invalidateLone(c)
		u[p] = struct{}{}
	}
}

// Remove undoes Add.
func (u Users) Remove(c *model.Cluster, p *model.Pod) {
	delete(u, p)
	u.invalidateLone(c)
}

func (u Users) invalidateLone(c *model.Cluster) {
	if len(u) == 1 {
		u.Invalidate(c)
	}
}

// Invalidate has them all resolved again.
func (u Users) Invalidate(c *model.Cluster) {
	for p := range u {
		c.InvalidatePod(p)
	}
}
