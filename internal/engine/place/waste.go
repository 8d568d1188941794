package place

import (
	"math"
	"slices"

	"berth.dev/berth/internal/model"
)

// Two kinds of work are reckoned with whether they have come yet or not: a pod for one accelerator with half of its
// part of the node, and a pod for the whole node.
const usualWeight, wholeNodeWeight = 1.0 / 256, 1.0 / 32

// A leftover is what a node has left of one kind of accelerator, and beside it.
type leftover struct {
	// wholes counts those that no one has, and rests holds the thousandths that are free of the others.
	wholes      int64
	rests       []int64
	cpu, memory float64
}

// waste returns by how much a pod would lessen the use that the cluster's work could make of a node's accelerators, in
// thousandths of one. It follows the fragmentation of Weng et al. (ATC 2023), but also counts how often each kind fits.
func (p *Placer) waste(shape *model.Shape, n *model.Node, spread bool) (waste float64) {
	kinds := p.cluster.Mix().Kinds
	room, suits := p.cluster.Room(n), p.cluster.Suits(n)
	for _, id := range n.Accelerators {
		if room[id] <= 0 {
			continue
		}
		var buffers [2][8]int64
		before := p.leftoverOf(n, id, buffers[0][:0])
		after := leftover{
			before.wholes, append(buffers[1][:0], before.rests...),
			before.cpu - float64(shape.Request.Of(model.CPU)), before.memory - float64(shape.Request.Of(model.Memory)),
		}
		if asked := shape.Request.Of(id); asked > 0 {
			_, count, _ := p.cluster.Split(shape)
			after = after.without(count, asked/max(count, 1))
		}
		half := model.Whole / float64(2*n.Allocatable[id])
		usual := model.Kind{Each: model.Whole, CPU: half * float64(n.Allocatable.Of(model.CPU)), Memory: half * float64(n.Allocatable.Of(model.Memory))}
		waste += usualWeight * (before.useTo(&usual) - after.useTo(&usual))
		if spread { // it is only kept from leaving accelerators without CPU or memory
			continue
		}
		if all := n.Allocatable[id]; before.wholes*model.Whole == all && after.wholes < before.wholes {
			waste += wholeNodeWeight * float64(all)
		}
		for i := range kinds {
			if k := &kinds[i]; k.Resource == id && suits&k.Filter == k.Filter {
				waste += k.Weight * (before.useTo(k) - after.useTo(k))
			}
		}
	}
	return waste
}

func (p *Placer) leftoverOf(n *model.Node, id model.Resource, buffer []int64) leftover {
	room := p.cluster.Room(n)
	l := leftover{rests: buffer, cpu: float64(room.Of(model.CPU)), memory: float64(room.Of(model.Memory))}
	if n.IsShared(p.cluster.Resources.Name(id)) {
		l.rests = p.cluster.AppendCardRoom(buffer, n)
	}
	if free := max(room[id], 0); len(l.rests) == 0 {
		l.wholes, l.rests = free/model.Whole, append(l.rests, free%model.Whole)
	}
	l.rests = slices.DeleteFunc(l.rests, func(rest int64) bool {
		l.wholes += rest / model.Whole
		return rest%model.Whole == 0
	})
	return l
}

// without takes so much of so many accelerators, each from the fullest that has it. It reuses the rests.
func (l leftover) without(count, each int64) leftover {
	if each >= model.Whole {
		l.wholes = max(l.wholes-count, 0)
		return l
	}
	slices.Sort(l.rests)
	for i := 0; i < len(l.rests) && count > 0; i++ {
		if l.rests[i] >= each {
			l.rests[i], count = l.rests[i]-each, count-1
		}
	}
	for ; count > 0 && l.wholes > 0; count-- {
		l.wholes, l.rests = l.wholes-1, append(l.rests, model.Whole-each)
	}
	return l
}

// useTo returns a mean of two amounts: what is free on the accelerators that a kind fits, if it fits at all, which
// supposes that other work takes what it leaves; and, counted twice, what it would take if no other came.
func (l *leftover) useTo(k *model.Kind) float64 {
	if l.cpu < k.CPU || l.memory < k.Memory {
		return 0
	}
	free, slots := l.wholes*model.Whole, l.wholes*(model.Whole/k.Each)
	for _, rest := range l.rests {
		if rest >= k.Each {
			free, slots = free+rest, slots+rest/k.Each
		}
	}
	pods := float64(slots)
	if pods*k.CPU > l.cpu {
		pods = math.Floor(l.cpu / k.CPU)
	}
	if pods*k.Memory > l.memory {
		pods = math.Floor(l.memory / k.Memory)
	}
	return (float64(free) + 2*pods*float64(k.Each)) / 3
}
