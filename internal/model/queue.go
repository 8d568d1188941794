package model

import (
	"cmp"
	"reflect"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/reason"
)

// DefaultQueue takes the gangs that name no queue. It exists by itself for as long as no other queue does.
const DefaultQueue = "default"

// QueueSpec is a queue as its object describes it.
type QueueSpec struct {
	Name     string
	Deserved Amounts
}

// Queue is a queue in the model.
type Queue struct {
	Spec *QueueSpec
	// Used is the room that its gangs hold.
	Used Vector
	// Running and Waiting count its gangs.
	Running, Waiting int

	changed bool
}

// Queue returns the queue that has an object of that name, or nil.
func (c *Cluster) Queue(name string) *Queue { return c.queues[name] }

func (s *QueueSpec) setIn(c *Cluster) {
	q := c.queues[s.Name]
	if q == nil {
		q = &Queue{}
		c.queues[s.Name], c.relink = q, true
	}
	if !reflect.DeepEqual(q.Spec, s) {
		q.Spec = s
		c.noteQueue(q)
	}
}

func (s *QueueSpec) removeFrom(c *Cluster) {
	delete(c.queues, s.Name)
	c.relink = true
}

func (c *Cluster) queueFor(g *Gang) (*Queue, reason.Reason) {
	name := cmp.Or(g.Spec.Queue, DefaultQueue)
	if len(c.queues) == 0 && name == DefaultQueue {
		return c.implicitQueue, nil
	}
	if q := c.queues[name]; q != nil {
		return q, nil
	}
	return nil, reason.NotFound{Kind: reason.CodeQueueNotFound, Name: g.Spec.Queue}
}

// account adds a gang to its queue's totals, or with a sign of -1 takes it out.
func (c *Cluster) account(g *Gang, sign int) {
	q := g.Queue
	if q == nil {
		return
	}
	q.Used.AddVector(g.Used, sign)
	switch g.Phase() {
	case v1alpha1.GangPending:
		q.Waiting += sign
	case v1alpha1.GangRunning:
		q.Running += sign
	case v1alpha1.GangFinished:
	}
	c.noteQueue(q)
}

func (c *Cluster) noteQueue(q *Queue) {
	if !q.changed {
		q.changed = true
		c.changes.Queues = append(c.changes.Queues, q)
	}
}
