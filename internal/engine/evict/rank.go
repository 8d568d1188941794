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
	if r.veto != nil {
		if u.parent != nil && w.gradeOf(u.parent) < blocked {
			return unlikely
		}
		return blocked + grade(vetoEnd(r.veto))
	}
	if w.from.move { // price alone ranks those
		return tierOf(breaking)
	}
	if u.breaks() {
		g = tierOf(breaking)
	} else if p := u.parent; p != nil && p.spare > p.firmSpare && p.lost >= p.firmSpare {
		g = tierOf(trimming)
	}
	if w.evensOutShares() && slices.ContainsFunc(r.draws, func(d draw) bool { return d.force != protect.Counted && d.amount > d.budget.allowed }) {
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

// An offer is the room that a node could give. Its rank is that of one slot.
type offer struct {
	rank
	node *model.Node
	area *area
	// slots is how many it gives at its grade, open how many at most with no veto broken, and most how many at all.
	slots, open, most int
}

// appraise ranks a node as if its pods went in the order of preference, but moves none.
func (w *window) appraise(o *offer) {
	n, h, request := o.node, w.hostOf(o.node), w.shape.Request
	*o, h.isAppraised = offer{rank: rank{grade: hopeless}, node: n, area: o.area}, true
	room := make(model.Vector, 0, 8)
	if w.steps.Spend(4 + 2*len(n.Pods)); !w.hasRoom {
		if room, o.slots = append(room, n.Free...), w.cluster.Slots(w.shape, n); o.slots > 0 {
			o.grade = 0
		}
	}
	o.open, o.most = request.FitsIn(room), request.FitsIn(room)
	lacks := max(request.Of(w.key)-room.Of(w.key), 1)
	for _, pod := range w.gradedPods(h, lacks) {
		room = room.Plus(pod.pod.Shape.Request, 1)
		if holds := pod.pod.Shape.Request.Of(w.key); o.grade == hopeless && holds > 0 {
			o.cost, lacks = o.cost+pod.rate*float64(min(holds, lacks)), max(lacks-holds, 0)
		}
		if o.most = request.FitsIn(room); o.most > 0 {
			o.grade = min(o.grade, pod.grade)
		}
		if pod.grade < blocked {
			o.open = o.most
		}
		if pod.grade == o.grade && o.grade < unlikely {
			o.slots = o.most
		}
	}
}

// gradedPods returns the pods that could go from a node that lacks so much, in the order of preference.
func (w *window) gradedPods(h *host, lacks int64) []*unit {
	for _, p := range h.node.Pods {
		w.candidateOf(p.Gang)
	}
	slices.SortFunc(h.pods, byName)
	for _, pod := range h.pods {
		pod.grade = w.gradeOf(pod.goesWith())
	}
	for _, pod := range h.pods { // each uses up some of what its group can spare
		if pod.parent.lost > 0 && pod.grade < unlikely {
			pod.grade = min(max(pod.grade, w.gradeOf(pod.goesWith())), unlikely)
		}
		wanted := min(heldBeside(pod, h.pods, w.key), lacks)
		if wanted == lacks && w.areaLevel == nil { // a gang that frees a slot by itself is likely to free more elsewhere
			wanted *= int64(w.count)
		}
		pod.rate = rateOf(pod, w.key, wanted)
		pod.parent.lost += pod.counts()
	}
	for _, pod := range h.pods {
		pod.parent.lost = 0
	}
	slices.SortStableFunc(h.pods, func(a, b *unit) int { return cmp.Or(cmp.Compare(a.grade, b.grade), cmp.Compare(a.rate, b.rate)) })
	return h.pods
}

// sum ranks so many slots of the first offers.
func sum(offers []*offer, count int) (r rank) {
	lacks, open, most, last := count, 0, 0, blocked
	for _, o := range offers {
		if slots := min(o.slots, lacks); slots > 0 {
			r.grade, r.cost, lacks = max(r.grade, o.grade), r.cost+o.cost*float64(slots), lacks-slots
		}
		if open += o.open; most < count {
			most, last = most+o.most, max(last, o.grade)
		}
	}
	switch {
	case most < count:
		return rank{grade: hopeless}
	case open < count:
		return rank{grade: min(last, hopeless-1)}
	case lacks == count:
		return rank{grade: unlikely}
	case lacks > 0: // the rest take more harm
		return rank{max(r.grade, tierOf(breaking+1)-1), r.cost * float64(count) / float64(count-lacks)}
	default:
		return r
	}
}
