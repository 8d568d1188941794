package place

import "berth.dev/berth/internal/model"

// A score says how poor a node is for a pod: lower is better. From its top bits down, it holds
//
//	dislike   how far the node is from what the pod prefers
//	stranded  how many more accelerators would be left without CPU or memory to use them
//	misfit    whether the node has accelerators and the pod asks for none
//	left      how much of the node's main resource is free, or for spreading how much is taken
//	detail    the same of a second resource
type score uint64

const (
	detailBits   = 10
	leftBits     = 12
	strandedBits = 6
	dislikeBits  = 10

	misfit score = 1 << (leftBits + detailBits)
)

// coarse drops the detail, so that the choice of rack can come before it.
func (s score) coarse() uint64 { return uint64(s >> detailBits) }

// dislike returns the top field.
func (s score) dislike() int { return int(s >> (strandedBits + 1 + leftBits + detailBits)) }

func scoreOf(c model.View, shape *model.Shape, n *model.Node, spread bool) score {
	room := c.Room(n)
	free, all := accelerators(n, room)
	var stranded, left, detail int64
	var s score
	if all > 0 {
		cpu, memory := room.Of(model.CPU), room.Of(model.Memory)
		before := strandedOn(n, all, free, cpu, memory)
		after := strandedOn(n, all, free-int64(shape.Accelerators), cpu-shape.Request.Of(model.CPU), memory-shape.Request.Of(model.Memory))
		stranded, left, detail = after-before, free, freePart(n, room, model.CPU, detailBits)
		if shape.Accelerators == 0 {
			s = misfit
		}
	} else {
		left, detail = room.Of(model.CPU)/1000, freePart(n, room, model.Memory, detailBits)
	}
	if spread {
		left, detail = full(leftBits)-freePart(n, room, model.CPU, leftBits), full(detailBits)-freePart(n, room, model.PodSlots, detailBits)
		if shape.Accelerators > 0 && all > 0 {
			left = full(leftBits) * (all - free) / all
		}
	}
	s |= field(int64(c.Dislike(shape, n)), dislikeBits) << (strandedBits + 1 + leftBits + detailBits)
	return s | field(stranded+1, strandedBits)<<(1+leftBits+detailBits) | field(left, leftBits)<<detailBits | field(detail, detailBits)
}

func accelerators(n *model.Node, room model.Vector) (free, all int64) {
	for _, id := range n.Accelerators {
		free, all = free+max(room[id], 0), all+n.Allocatable[id]
	}
	return free / model.Whole, all / model.Whole
}

// strandedOn counts the free accelerators that lack even half of their part of the node's CPU or memory.
func strandedOn(n *model.Node, all, free, cpu, memory int64) int64 {
	served := func(amount int64, of model.Resource) int64 {
		if n.Allocatable.Of(of) == 0 {
			return free
		}
		return int64(2 * float64(all) * float64(amount) / float64(n.Allocatable[of]))
	}
	return free - max(min(free, served(cpu, model.CPU), served(memory, model.Memory)), 0)
}

// freePart is the free fraction of a resource, in a field of so many bits.
func freePart(n *model.Node, room model.Vector, of model.Resource, bits int) int64 {
	return full(bits) * room.Of(of) / max(n.Allocatable.Of(of), 1)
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

func field(value int64, bits int) score { return score(min(max(value, 0), full(bits))) }
