package model

import "time"

// An Autoscaler is set where the nodes for a whole gang can be asked for at once.
type Autoscaler struct{}

func (*Autoscaler) setIn(c *Cluster)      { c.setAutoscaler(true) }
func (*Autoscaler) removeFrom(c *Cluster) { c.setAutoscaler(false) }

func (c *Cluster) setAutoscaler(exists bool) {
	c.hasAutoscaler = exists
	for _, g := range c.gangs {
		if g.Root != nil && g.Root.Waiting > 0 {
			c.unsettle(g)
		}
	}
}

// HasAutoscaler reports whether there is one.
func (c *Cluster) HasAutoscaler() bool { return c.hasAutoscaler }

// A NodeRequest is a gang's, to the autoscaler.
type NodeRequest struct {
	Gang    GangKey
	Created time.Time
	Answer  Answer
	// DueBy is how long nodes that are coming may be counted on.
	DueBy time.Time
}

// Answer is what an autoscaler has made of a request.
type Answer uint8

// The answers.
const (
	Unanswered Answer = iota
	// Accepted is one that it works on, or that it finds the cluster to have room for.
	Accepted
	NodesComing
	// Declined is one that it will never meet.
	Declined
	// Lapsed is one whose nodes it no longer keeps for the gang, which may ask again.
	Lapsed
)

func (r *NodeRequest) setIn(c *Cluster) {
	c.nodeRequests[r.Gang], c.changes.Protections = r, true
	c.unsettle(c.gangs[r.Gang])
}

func (r *NodeRequest) removeFrom(c *Cluster) {
	delete(c.nodeRequests, r.Gang)
	c.changes.Protections = true
	c.unsettle(c.gangs[r.Gang])
}

// NodeRequestOf returns a gang's, or nil.
func (c *Cluster) NodeRequestOf(g *Gang) *NodeRequest { return c.nodeRequests[g.Key] }
