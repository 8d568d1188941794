package share

import (
	"slices"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// AppendCoreBounds appends the bounds on more work that cannot be evicted, of the resources in among. Such work must
// fit what each queue deserves, and its weighted part of what no one does. The gang's core holds some already, which
// counts in the place of what it is charged.
func AppendCoreBounds(bounds []Bound, c *Charge, holds, among model.Vector) []Bound {
	for q := range c.Queue.Path() {
		for id, amount := range among {
			r, terms := model.Resource(id), &q.terms[id]
			most, taken := terms.sure, q.Core.Of(r)-c.Core.Of(r)+holds.Of(r)
			if terms.named {
				most = terms.promise()
			}
			if amount > 0 && q.isRationed(r) {
				bounds = append(bounds, Bound{Resource: r, Queue: q, Total: whole(most), Left: whole(most) - taken, IsCore: true})
			}
		}
	}
	return bounds
}

// CoreRoom says why a queue cannot add so much to a gang's core, or returns nil. The queue that it returns is the one
// in the way.
func (t *Tree) CoreRoom(c *Charge, holds, added model.Vector) (*Queue, reason.Reason) {
	var buffer [8]Bound
	for _, b := range AppendCoreBounds(buffer[:0], c, holds, added) {
		if wanted := added.Of(b.Resource); wanted > b.Left {
			return b.Queue, t.Explain(b, wanted)
		}
	}
	return nil, nil
}

// HadCore reports whether the queue's cores, with one more, are within those that its status had before a restart.
// Tenants can forge a gang's past, but not a queue's. With no status, it takes their word.
func (t *Tree) HadCore(q *Queue, holds model.Vector) bool {
	record, all := &q.Spec.Record, slices.Clone(holds)
	all.AddVector(q.Core, 1)
	return record.At.IsZero() || !all.Exceeds(t.cluster.Resources.Vector(record.Core))
}
