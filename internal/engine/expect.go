package engine

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/model"
)

// Model is for reading, between passes.
func (e *Engine) Model() *model.Cluster { return e.cluster }

// Expect puts a forecast's starts in the gangs' statuses, and names those that it changes. It decides nothing by them.
// An estimate that has moved by less than a twentieth of the wait is not worth a write.
func (e *Engine) Expect(starts map[model.GangKey]time.Time, now time.Time) (changed []model.GangKey) {
	for g, w := range e.byGang {
		if at := starts[g.Key]; at.Sub(w.expected).Abs() > max(at.Sub(now)/20, time.Second) {
			w.expected, changed = at, append(changed, g.Key)
		}
	}
	return changed
}

// expectedStart is zero for a gang that is not in line to start, whatever a forecast said a while ago.
func (w *entry) expectedStart() time.Time {
	if w.Line == nil || w.Gang.IsRunning() {
		return time.Time{}
	}
	return w.expected
}

// A Reserver is a gang with its reservation, in terms that hold in another engine with the same objects.
type Reserver struct {
	gang                   model.GangKey
	keepsTurn, overreaches bool
	hold                   hold.Hold
	parts                  []reservedPart
}

// A reservedPart has a count for each of the shapes of the gang's cohort.
type reservedPart struct {
	node    string
	counts  []int
	awaited []types.UID
}

// Reservers returns them all, but for those that are confined to a pool. Those are soon made again.
func (e *Engine) Reservers() (all []Reserver) {
	for _, h := range e.ledger.Reservations() {
		w := e.byGang[h.Owner.Gang]
		if w.Cohort == nil || w.Work.InAnyPool {
			continue
		}
		r := Reserver{gang: w.Gang.Key, keepsTurn: w.KeepsTurn, overreaches: w.overreaches, hold: hold.Hold{End: h.End, IsOpen: h.IsOpen, IsWait: h.IsWait}}
		for _, part := range h.Room.Nodes {
			counts := make([]int, len(w.Cohort.Shapes))
			for _, set := range part.PodSets {
				if i := slices.Index(w.Cohort.Shapes, set.Shape); i >= 0 {
					counts[i] += set.Count
				}
			}
			r.parts = append(r.parts, reservedPart{part.Node.Name, counts, slices.Clone(part.Awaited)})
		}
		all = append(all, r)
	}
	return all
}

// TakeOver has the first pass begin with another engine's reservations, which no status records.
func (e *Engine) TakeOver(reservers []Reserver) { e.slots.inherited = reservers }

func (e *Engine) reserveInherited() {
	for _, r := range e.slots.inherited {
		w := e.byGang[e.cluster.Gang(r.gang)]
		if w == nil || !w.mayStep() || w.Gang.IsRunning() || w.HasHolds() {
			continue
		}
		h := &r.hold
		h.Kind, h.Owner, h.Need, h.Room = hold.Reservation, &w.Owner, w.Work.Need, &model.Hold{}
		for _, part := range r.parts {
			room := &model.NodeHold{Node: e.cluster.Node(part.node), Awaited: part.awaited}
			for i, count := range part.counts[:min(len(part.counts), len(w.Cohort.Shapes))] {
				if count > 0 {
					room.PodSets = append(room.PodSets, model.PodSet{Shape: w.Cohort.Shapes[i], Count: count})
				}
			}
			if room.Node != nil && room.PodSets != nil {
				h.Room.Nodes = append(h.Room.Nodes, room)
			}
		}
		e.ledger.Keep(h)
		w.KeepsTurn, w.overreaches, w.reservedIn = r.keepsTurn, r.overreaches, e.pass.number
		e.touch(w)
	}
	e.slots.inherited = nil
}
