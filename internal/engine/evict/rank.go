package evict

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// A rank is an estimate of where some victims stand in the order of preference.
type rank struct {
	grade grade
	cost  float64
}

func (r rank) compare(other rank) int {
	return cmp.Or(cmp.Compare(r.grade, other.grade), cmp.Compare(r.cost, other.cost))
}

// A grade is a tier in its high bits, and in the others a priority or, if blocked, when that ends.
type grade int64

const (
	// Room that is free has no tier, and each kind of harm has one: first within the victims' shares, and then beyond.
	tier        grade = 1 << 40
	beyondShare       = 3 * tier
	// Unlikely victims are not vetoed one by one, but may be together. Even with the blocked, a hopeless node has no room.
	unlikely = 7 * tier
	blocked  = 8 * tier
	hopeless = 9 * tier
)

func tierOf(h harm) grade { return grade(h+1) * tier }

// vetoEnd orders vetoes by their end, after none.
func vetoEnd(veto *reason.Veto) int64 {
	switch {
	case veto == nil:
		return 0
	case veto.Until.IsZero():
		return int64(tier - 1)
	default:
		return min(max(veto.Until.Unix(), 1), int64(tier-2))
	}
}

type queueTier struct {
	queue *share.Queue
	tier  grade
}

func (w *window) gradeOf(u *unit) grade {
	r, g := w.ruleOn(u), tierOf(surplusOnly)
	if r.Veto != nil {
		if u.parent != nil && w.gradeOf(u.parent) < blocked {
			return unlikely
		}
		return blocked + grade(vetoEnd(r.Veto))
	}
	if u.breaks() {
		g = tierOf(breaking)
	} else if u.parent != nil && (u.parent.isTrimmed() || (u.parent.firmSpare <= 0 && u.parent.spare > u.parent.firmSpare)) {
		g = tierOf(trimming)
	}
	if slices.ContainsFunc(r.Draws, func(d protect.Draw) bool { return d.Force != protect.Counted && d.Amount > d.Allowed }) {
		g += beyondShare
	}
	priority := u.candidate.gang.Priority
	if !w.from.reclaim {
		return g + 1<<31 + grade(priority)
	}
	// A priority counts only against others of its queue.
	key := queueTier{u.candidate.queue, g}
	at, seen := slices.BinarySearch(w.priorities[key], priority)
	if !seen {
		w.priorities[key] = slices.Insert(w.priorities[key], at, priority)
	}
	return g + grade(at)
}

// An offer is the room that a node could give. Its cost is for one slot.
type offer struct {
	rank
	node     *model.Node
	area     *area
	revision uint64
	// slots is how many it gives at its grade, open how many at most with no veto broken, and most how many at all.
	slots, open, most int
	// blockage is the grade of the first slot that is not open.
	blockage grade
}

// appraise ranks a node without moving a pod.
func (w *window) appraise(o *offer) {
	n, h := o.node, w.hostOf(o.node)
	*o, h.isAppraised = offer{rank: rank{grade: hopeless}, node: n, area: o.area, revision: n.Revision()}, true
	var buffer [8]int64
	free := model.Vector(buffer[:0])
	if w.steps.Spend(2 + len(n.Pods)); !w.hasRoom {
		if !w.cluster.Admits(w.shape, n) {
			return
		}
		free, o.slots = append(free, n.Free...), w.cluster.Slots(w.shape, n)
	}
	for _, p := range n.Pods {
		w.candidateOf(p.Gang)
	}
	for _, pod := range h.pods {
		pod.grade, pod.rate = w.gradeOf(pod.goesWith()), rateOf(pod, w.key, min(w.shape.Request.Of(w.key), heldBeside(pod, h.pods, w.key)))
	}
	slices.SortFunc(h.pods, func(a, b *unit) int { return cmp.Or(cmp.Compare(a.grade, b.grade), byRate(a, b)) })
	room := append(make(model.Vector, 0, 8), free...)
	o.open = w.shape.Request.FitsIn(room)
	o.most = o.open
	for _, pod := range h.pods {
		room = room.Plus(pod.pod.Shape.Request, 1)
		if o.most = w.shape.Request.FitsIn(room); pod.grade < blocked {
			o.open = o.most
		} else if o.most > o.open && o.blockage == 0 {
			o.blockage = pod.grade
		}
	}
	if o.grade = 0; o.slots == 0 && o.open > 0 {
		w.estimate(o, h.pods, free)
	}
	if o.slots == 0 {
		o.rank = sum([]*offer{o}, 1)
	}
}

// estimate takes pods in order until there is a slot, and then those that give more at the same grade.
func (w *window) estimate(o *offer, pods []*unit, room model.Vector) {
	var flipped []*unit
	var whole *unit // the last unit to go
	for _, pod := range pods {
		if !helps(w.shape, room, o.slots+1, pod.pod) {
			continue
		}
		if !pod.isWithinGone() {
			if w.ruleOn(pod.goesWith()).Veto != nil {
				continue
			}
			whole, flipped = w.flip(pod, true), append(flipped, pod)
			if g := w.gradeOf(whole); o.slots == 0 {
				o.grade, o.cost = max(o.grade, g), o.cost+float64(whole.work+perGang)
			} else if g > o.grade || o.slots >= w.perArea {
				break
			}
		}
		room = room.Plus(pod.pod.Shape.Request, 1)
		slots := w.shape.Request.FitsIn(room)
		if o.slots == 0 && slots > 0 {
			gained := float64(slots)
			if len(flipped) == 1 && w.areaLevel == nil { // what frees a slot by itself is likely to free as many elsewhere
				gained = max(gained, whole.weight/max(pod.weight, 1e-9)*float64(pod.pod.Shape.Request.Of(w.key))/float64(w.shape.Request.Of(w.key)))
			}
			o.cost /= min(gained, float64(w.count))
		}
		o.slots = slots
	}
	for _, pod := range slices.Backward(flipped) {
		w.flip(pod, false)
	}
}

// sum ranks so many slots of the first offers.
func sum(offers []*offer, count int) (r rank) {
	lacks, open, most, blockage := count, 0, 0, blocked
	for _, o := range offers {
		if slots := min(o.slots, lacks); slots > 0 {
			r.grade, r.cost, lacks = max(r.grade, o.grade), r.cost+o.cost*float64(slots), lacks-slots
		}
		if open += o.open; most < count {
			most, blockage = most+o.most, max(blockage, o.blockage)
		}
	}
	switch {
	case most < count:
		return rank{grade: hopeless}
	case open < count:
		return rank{grade: blockage}
	case lacks == count:
		return rank{grade: unlikely}
	case lacks > 0:
		return rank{max(r.grade, tierOf(breaking+1)-1), r.cost * float64(count) / float64(count-lacks)}
	default:
		return r
	}
}
