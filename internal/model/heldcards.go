package model

import (
	"cmp"
	"slices"
)

// A heldPod is a part or a whole GPU that a hold keeps. Its cards are the hold's own list, if that is firm.
type heldPod struct {
	part   Part
	cards  []string
	isFirm bool
}

func (p heldPod) hasCards() bool { return len(p.cards) > 0 && p.cards[0] != "" }

// heldPods returns them in the order that they get GPUs: those that have some, the other firm ones, and the largest first.
func (n *Node) heldPods() (held []heldPod) {
	for _, h := range n.holds {
		names := h.Cards
		for i := 0; i < len(h.PodSets) && !h.hold.lifted && len(n.cards) > 0; i++ {
			set := h.PodSets[i]
			held = append(held, slices.Repeat([]heldPod{{part: wholeCard, isFirm: h.hold.IsFirm}}, set.Count*set.Shape.wholeGPUs)...)
			for j := 0; j < set.Count && set.Shape.Part.GPUs > 0; j++ {
				p := heldPod{part: set.Shape.Part, isFirm: h.hold.IsFirm}
				if p.isFirm {
					p.cards, names = names[:p.part.GPUs], names[p.part.GPUs:]
				}
				held = append(held, p)
			}
		}
	}
	slices.SortStableFunc(held, func(a, b heldPod) int {
		size := func(p heldPod) int64 { return n.cards[0].loadOf(p.part).memory }
		return cmp.Or(TrueFirst(a.hasCards(), b.hasCards()), TrueFirst(a.isFirm, b.isFirm), cmp.Compare(size(b), size(a)))
	})
	return held
}

// dealCards gives GPUs to the parts of a firm hold that came with none.
func (part *NodeHold) dealCards() {
	count := 0
	for _, set := range part.PodSets {
		count += set.Count * set.Shape.Part.GPUs
	}
	if part.hold.IsFirm && len(part.Cards) != count {
		part.Cards = make([]string, count)
		part.Node.gpus()
	}
}

// Redeal gives a firm hold's parts the GPUs that the other holds leave. The hold may be nil.
func (c *Cluster) Redeal(h *Hold) {
	for i := 0; h != nil && i < len(h.Nodes); i++ {
		if part := h.Nodes[i]; len(part.Cards) > 0 {
			part.Cards = nil
			c.Touch(part.Node)
			part.dealCards()
		}
	}
}

// hold puts a held pod on the cards that it names if it still fits them, or else where the pods that are awaited give it
// most of its room. It fills in the names that are blank.
func (cs cards) hold(p Part, names []string) {
	growth := func(c *card) int64 {
		if slices.Contains(names, c.Name) {
			return -1
		}
		return max(c.later.memory+c.loadOf(p).memory-c.taken().memory, 0)*Whole/c.size()*(Whole+1) + (c.size()-c.later.memory)*Whole/c.size()
	}
	var buffer [8]int
	for at, i := range cs.best(p, func(c *card) load { return c.later }, growth, buffer[:0]) {
		if cs[i].later.add(cs[i].loadOf(p)); at < len(names) && names[at] == "" {
			names[at] = cs[i].Name
		}
	}
}
