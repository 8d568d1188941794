package model

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"
	corev1 "k8s.io/api/core/v1"
)

// mostCards is how many GPUs of a node are told apart.
const mostCards = 1024

// nodeGPUs is what a node keeps to tell its GPUs apart. A node's vectors have only their sum.
type nodeGPUs struct {
	// parts counts the pods that are on it, tried or held with one, and wholes the GPUs that its other pods have.
	parts, wholes int
	tried         []triedPart
	// names are for the GPUs that it does not list.
	names []string
	// cards is worked out from the rest when it is asked for, so pods can be lifted and put back in any order.
	cards   cards
	isDrawn bool
}

type triedPart struct {
	part Part
	card string
}

// A load is what some pods take of a card. Memory is in thousandths of a MiB, so that a fraction is exact too.
type load struct{ memory, cores, pods int64 }

// A card has two loads: that of now, and that of when the holds have come good. A new pod must fit beside both.
type card struct {
	Card
	now, later load
}

type cards []card

func (c *card) size() int64 { return max(c.Memory, 1) * Whole }

func (c *card) loadOf(p Part) load {
	if p.Memory > 0 {
		return load{p.Memory * Whole, p.Cores, 1}
	}
	return load{p.Fraction * max(c.Memory, 1), p.Cores, 1}
}

func (l *load) add(other load) {
	*l = load{l.memory + other.memory, l.cores + other.cores, l.pods + other.pods}
}

func (c *card) taken() load {
	return load{max(c.now.memory, c.later.memory), max(c.now.cores, c.later.cores), max(c.now.pods, c.later.pods)}
}

// slots returns how many more such parts fit beside a load. A pod with all the cores has its card to itself.
func (c *card) slots(p Part, beside load) int64 {
	const allCores = 100
	need := c.loadOf(p)
	slots := min((c.size()-beside.memory)/max(need.memory, 1), c.Pods-beside.pods)
	switch {
	case beside.cores >= allCores || (need.cores >= allCores && beside.pods > 0):
		return 0
	case need.cores > 0:
		slots = min(slots, (allCores-beside.cores)/need.cores)
	}
	return max(slots, 0)
}

var wholeCard = Part{Resource: GPU, GPUs: 1, Fraction: Whole}

// named adds a card that the node is not known to have, as when it has shrunk.
func (cs *cards) named(name string) *card {
	at := slices.IndexFunc(*cs, func(c card) bool { return c.Name == name })
	if at < 0 {
		at, *cs = len(*cs), append(*cs, card{Card: Card{Name: name}})
	}
	return &(*cs)[at]
}

// best returns the cards for one more pod: the first by some order of those that it fits, and then any.
func (cs cards) best(p Part, beside func(*card) load, order func(*card) int64, into []int) []int {
	for range min(p.GPUs, len(cs)) {
		best, least := 0, int64(math.MaxInt64)
		for i := range cs {
			rank := order(&cs[i])
			if cs[i].slots(p, beside(&cs[i])) == 0 {
				rank = 1<<60 + beside(&cs[i]).memory
			}
			if rank < least && !slices.Contains(into, i) {
				best, least = i, rank
			}
		}
		into = append(into, best)
	}
	return into
}

func (c *card) room() int64 { return c.size() - c.taken().memory }

// place puts a pod on the fullest cards that it fits, and reports whether there are enough of those.
func (cs cards) place(p Part, names *[]string) (fits bool) {
	var buffer [8]int
	best := cs.best(p, (*card).taken, (*card).room, buffer[:0])
	fits = len(best) == p.GPUs
	for _, i := range best {
		c := &cs[i]
		fits = fits && c.slots(p, c.taken()) > 0
		c.now.add(c.loadOf(p))
		if c.later.add(c.loadOf(p)); names != nil {
			*names = append(*names, c.Name)
		}
	}
	return fits
}

// pick names the cards of so many more pods, one pod after the other.
func (cs *cards) pick(p Part, pods int) (names []string) {
	for trial := slices.Clone(*cs); pods > 0; pods-- {
		trial.place(p, &names)
	}
	return names
}

func (cs cards) slots(p Part, most int) (slots int) {
	if p.GPUs > 1 {
		for trial := slices.Clone(cs); slots < most && trial.place(p, nil); {
			slots++
		}
		return slots
	}
	for i := range cs {
		slots += int(cs[i].slots(p, cs[i].taken()))
	}
	return min(slots, most)
}

// gpuSlots caps the slots that a node's sums give a shape by those that its cards do.
func (n *Node) gpuSlots(s *Shape, most int) int {
	switch {
	case s.Part.GPUs > 0:
		return n.gpus().slots(s.Part, most)
	case s.wholeGPUs > 0 && n.parts > 0:
		return min(n.gpus().slots(wholeCard, math.MaxInt)/s.wholeGPUs, most)
	default:
		return most
	}
}

// gpus is valid until the node is next touched.
func (n *Node) gpus() *cards {
	if !n.isDrawn {
		n.cards, n.isDrawn = n.cards[:0], true
		n.drawParts()
		held := n.heldPods()
		n.drawWholes(held)
		for _, p := range held {
			n.cards.hold(p.part, p.cards)
		}
	}
	return &n.cards
}

func (n *Node) drawParts() {
	var spec Cards
	if n.Spec != nil {
		spec = n.Spec.Cards
	}
	for _, listed := range spec.Listed {
		n.cards = append(n.cards, card{Card: listed})
	}
	draw := func(p Part, name string, stays bool) {
		c := n.cards.named(name)
		if spec.Listed == nil {
			c.Memory, c.Pods = spec.Memory, math.MaxInt32
		}
		if c.now.add(c.loadOf(p)); stays {
			c.later.add(c.loadOf(p))
		}
	}
	for _, p := range n.Pods {
		for i := 0; i < len(p.Cards) && !p.lifted && p.Shape.Part.GPUs > 0; i++ {
			draw(p.Shape.Part, p.Cards[i], !p.leavesCards())
		}
	}
	for _, t := range n.tried {
		draw(t.part, t.card, true)
	}
	slices.SortFunc(n.cards[len(spec.Listed):], func(a, b card) int { return cmp.Compare(a.Name, b.Name) })
	for i, count := 0, n.unlisted(); len(n.cards) < count; i++ {
		if name := n.cardName(i); !n.isReserved(name) && !slices.ContainsFunc(n.cards, func(c card) bool { return c.Name == name }) {
			n.cards = append(n.cards, card{Card: Card{name, spec.Memory, math.MaxInt32}})
		}
	}
}

// unlisted returns how many GPUs a node has that does not list them.
func (n *Node) unlisted() int {
	if n.Spec != nil && n.Spec.Cards.Listed == nil {
		for _, own := range n.Spec.Allocatable {
			if own.Resource == GPU {
				return int(min(own.Value/Whole, mostCards))
			}
		}
	}
	return 0
}

// cardName is a label's value, ends with the number, and is no other node's.
func (n *Node) cardName(number int) string {
	for len(n.names) <= number {
		n.names = append(n.names, fmt.Sprintf("berth-%016x-%d", xxhash.Sum64String(n.Name), len(n.names)))
	}
	return n.names[number]
}

// drawWholes gives the pods that have whole GPUs the last of those that no one shares. Those that stay keep off the GPUs
// that holds have, and those that are awaited take those first.
func (n *Node) drawWholes(held []heldPod) {
	awaited := 0
	for _, p := range n.Pods {
		if len(n.holds) > 0 && !p.lifted && p.leavesCards() {
			awaited += p.Shape.wholeGPUs
		}
	}
	draw := func(count int, stays bool) {
		for _, onHeld := range [...]bool{!stays, stays} {
			for i := len(n.cards) - 1; i >= 0 && count > 0; i-- {
				c := &n.cards[i]
				if c.now.pods > 0 || onHeld != slices.ContainsFunc(held, func(p heldPod) bool { return slices.Contains(p.cards, c.Name) }) {
					continue
				}
				if c.now, count = c.loadOf(wholeCard), count-1; stays {
					c.later = c.now
				}
			}
		}
	}
	draw(n.wholes-awaited, true)
	draw(min(awaited, n.wholes), false)
}

// IsOverShared reports whether a node's pods and trials need more GPUs than it has, or more of one than that has.
func (n *Node) IsOverShared() bool {
	if n.parts == 0 {
		return false
	}
	shared := map[string]bool{}
	for _, p := range n.Pods {
		for i := 0; i < len(p.Cards) && !p.lifted && p.Shape.Part.GPUs > 0; i++ {
			shared[p.Cards[i]] = true
		}
	}
	for _, t := range n.tried {
		shared[t.card] = true
	}
	return (n.unlisted() > 0 && len(shared)+n.wholes > n.unlisted()) || slices.ContainsFunc(*n.gpus(), func(c card) bool {
		return c.now.memory > c.size() || c.now.cores > 100 || (c.now.pods > c.Pods && c.Pods > 0)
	})
}

// isReserved reports whether a reservation pod has a card.
func (n *Node) isReserved(name string) bool {
	return slices.ContainsFunc(n.Pods, func(p *Pod) bool { return p.Shape.Part.GPUs == 0 && slices.Contains(p.Cards, name) })
}

// awaitsReservations reports whether a node's pods need GPUs that reservation pods have yet to give up. Those go
// soon after the last who shared with them, so they count for nothing, and only bindings wait for them.
func (n *Node) awaitsReservations() bool {
	var taken []string
	isAnyReserved := false
	for _, p := range n.Pods {
		taken, isAnyReserved = append(taken, p.Cards...), isAnyReserved || (len(p.Cards) > 0 && p.Shape.Part.GPUs == 0)
	}
	slices.Sort(taken)
	return isAnyReserved && len(slices.Compact(taken))+n.wholes > n.unlisted()
}

// IsShared reports whether a resource is the one that the node's cards are.
func (n *Node) IsShared(name corev1.ResourceName) bool {
	return n.parts > 0 && name == cmp.Or(n.Spec.Cards.Resource, GPU)
}

// AppendCardRoom appends the thousandths that are free on each GPU of a node.
func (n *Node) AppendCardRoom(room []int64) []int64 {
	for i, cs := 0, *n.gpus(); i < len(cs); i++ {
		room = append(room, max(cs[i].room(), 0)*Whole/cs[i].size())
	}
	return room
}

// CardsHash is equal for nodes of equal sums on which all parts fit alike.
func (n *Node) CardsHash() (hash uint64) {
	// Beside a claim, a reservation takes free GPUs although the sums count on the pods that it waits for.
	hasMixedHolds := slices.ContainsFunc(n.holds, func(h *NodeHold) bool { return h.isClaim() != n.holds[0].isClaim() })
	if n.parts == 0 && n.Spec.Cards.Listed == nil && !hasMixedHolds {
		return uint64(n.Spec.Cards.Memory)
	}
	var buffer [4 * binary.MaxVarintLen64]byte
	for _, c := range *n.gpus() {
		key, taken := buffer[:0], c.taken()
		if c.Pods == math.MaxInt32 {
			taken.pods = 0
		}
		for _, value := range [...]int64{c.Memory, taken.memory, taken.cores, c.Pods - taken.pods} {
			key = binary.AppendVarint(key, value)
		}
		hash += xxhash.Sum64(key)
	}
	return hash
}
