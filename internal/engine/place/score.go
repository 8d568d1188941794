package place

import (
	"cmp"
	"math"

	"berth.dev/berth/internal/model"
)

// A score says how poor a node is for a pod: lower is better.
type score struct {
	// fit holds, from its top bits down,
	//
	//	dislike   how far the node is from what the pod prefers
	//	waste     how much less use the cluster's work could make of the node's accelerators
	//	misfit    whether the node has accelerators and the pod asks for none
	//	mixing    how the pod's rank compares with that of the node's work
	//	left      how much of the node's main resource is free, or for spreading how much is taken
	fit uint64
	// ties decide among nodes that fit alike: first the age of their work, and then the same as left of a second resource.
	ties [2]int64
}

const (
	detailBits  = 10
	leftBits    = 20
	mixingBits  = 2
	wasteBits   = 20
	dislikeBits = 10

	misfit       = 1 << (mixingBits + leftBits)
	dislikeShift = wasteBits + 1 + mixingBits + leftBits
)

func (s score) compare(other score) int {
	return cmp.Or(cmp.Compare(s.fit, other.fit), cmp.Compare(s.ties[0], other.ties[0]), cmp.Compare(s.ties[1], other.ties[1]))
}

func (s score) dislike() int { return int(s.fit >> dislikeShift) }

// A strategy is all that a score takes from a pod's gang.
type strategy struct {
	spread bool
	rank   model.Rank
}

func (p *Placer) scoreOf(shape *model.Shape, n *model.Node, by strategy) score {
	room := p.cluster.Room(n)
	free, all := accelerators(n, room)
	var waste, left, detail int64
	var fit uint64
	if all > 0 {
		waste, left, detail = int64(math.Round(p.waste(shape, n, by.spread))), free, freePart(n, room, model.CPU, detailBits)
		if shape.Accelerators == 0 {
			fit = misfit
		} else if !by.spread {
			fit = mixing(by.rank, n.Occupancy().Rank) << leftBits
		}
	} else {
		left, detail = room.Of(model.CPU)/1000, freePart(n, room, model.Memory, detailBits)
	}
	age := ageOf(n)
	if by.spread {
		left, detail = full(leftBits)-freePart(n, room, model.CPU, leftBits), full(detailBits)-freePart(n, room, model.PodSlots, detailBits)
		if age, detail = detail, age; shape.Accelerators > 0 && all > 0 {
			left = full(leftBits) * (all - free) / all
		}
	}
	fit |= field(int64(p.cluster.Dislike(shape, n)), dislikeBits)<<dislikeShift | field(waste, wasteBits)<<(dislikeShift-wasteBits)
	return score{fit | field(left, leftBits), [2]int64{age, detail}}
}

// mixing keeps like work together, so that some nodes stay cheap to empty. A pod that outranks a node's work makes it
// dearer, though not by as much as one that breaks into a vacant node.
func mixing(pod, node model.Rank) uint64 {
	switch {
	case node == pod:
		return 0
	case node > pod:
		return 1
	case node != model.Vacant:
		return 2
	default:
		return 3
	}
}

// ageOf is lowest for the node whose work started last, which loses least with a new pod beside it.
func ageOf(n *model.Node) int64 { return -n.Occupancy().Since.Unix() }

func accelerators(n *model.Node, room model.Vector) (free, all int64) {
	for _, id := range n.Accelerators {
		free, all = free+max(room[id], 0), all+n.Allocatable[id]
	}
	return free, all
}

// freePart is the free fraction of a resource, in a field of so many bits.
func freePart(n *model.Node, room model.Vector, of model.Resource, bits int) int64 {
	return int64(float64(full(bits)) * float64(room.Of(of)) / float64(max(n.Allocatable.Of(of), 1)))
}

// isBusy reports whether a node is in use: its accelerators, if it has any, or else most of its CPU.
// A node's daemons do not make it busy.
func isBusy(n *model.Node, room model.Vector) bool {
	if free, all := accelerators(n, room); all > 0 {
		return free < all
	}
	return room.Of(model.CPU) < n.Allocatable.Of(model.CPU)/2
}

func full(bits int) int64 { return 1<<bits - 1 }

func field(value int64, bits int) uint64 { return uint64(min(max(value, 0), full(bits))) }
