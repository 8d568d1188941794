package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/reason"
)

// GPU is the resource that is shared on a node which does not list its GPUs.
const GPU corev1.ResourceName = "nvidia.com/gpu"

// A Part is a pod's need of a part of each of some GPUs of one node. The zero value is none.
type Part struct {
	// Resource is what the part is charged as.
	Resource corev1.ResourceName `json:"resource"`
	GPUs     int                 `json:"gpus"`
	// Its size is either Fraction, in thousandths, or Memory, in MiB. Cores is a percentage, and is accounted for apart.
	Fraction int64 `json:"fraction,omitzero"`
	Memory   int64 `json:"memory,omitzero"`
	Cores    int64 `json:"cores,omitzero"`
}

// A Card is one GPU of a node's.
type Card struct {
	Name string
	// Memory is in MiB, and zero if unknown. Pods is how many it takes.
	Memory, Pods int64
}

// Cards is what a node says of the GPUs that can be shared: a list, or else only the memory that each has.
type Cards struct {
	Resource corev1.ResourceName
	Listed   []Card
	Memory   int64 // of the largest
}

func (c Cards) equal(other Cards) bool {
	return c.Resource == other.Resource && c.Memory == other.Memory && slices.Equal(c.Listed, other.Listed)
}

// A Share is the part that a pod has, with its GPUs.
type Share struct {
	Part
	Cards []Card
}

// FractionOf returns how many thousandths of a GPU with so much memory the part takes.
func (p Part) FractionOf(memory int64) int64 {
	if p.Memory == 0 {
		return p.Fraction
	}
	return min(max(p.Memory*Whole/max(memory, 1), 1), Whole)
}

// Key implements NodeFilter.
func (p Part) Key() string { return fmt.Sprint("part of ", p.Resource, p.Memory) }

// Rejects implements NodeFilter.
func (p Part) Rejects(n *NodeSpec) reason.Cause {
	switch {
	case p.Resource != GPU && p.Resource != n.Cards.Resource:
		return reason.NoSharingPlugin
	case p.Memory > n.Cards.Memory:
		return reason.SmallGPUs
	default:
		return reason.None
	}
}

// Unserved is why no part of a resource can be handed out at present. Its pods wait.
type Unserved struct {
	Resource corev1.ResourceName
	Why      reason.Reason
}

func (u *Unserved) setIn(c *Cluster) {
	c.sharing.unserved[u.Resource] = u.Why
	c.InvalidatePods()
}

func (u *Unserved) removeFrom(c *Cluster) {
	if c.sharing.unserved[u.Resource] != nil {
		delete(c.sharing.unserved, u.Resource)
		c.InvalidatePods()
	}
}

// sharing is what the cluster keeps for parts.
type sharing struct {
	// memories counts the nodes by the memory of their GPUs.
	memories map[int64]int
	unserved map[corev1.ResourceName]reason.Reason
	// unnamed holds the pods that came bound with no word of their GPUs.
	unnamed   map[*Pod]struct{}
	handovers map[Key]*Handover
}

func newSharing() sharing {
	return sharing{memories: map[int64]int{}, unserved: map[corev1.ResourceName]reason.Reason{}, unnamed: map[*Pod]struct{}{}, handovers: map[Key]*Handover{}}
}

// demandPart charges a pod for its part. One by memory is a different part of each kind of GPU, so until it has a
// node it is charged the least, and its queues must have room for the most.
func (c *Cluster) demandPart(part Part, n *Node, placed bool, demand *Demand) {
	if part.GPUs == 0 {
		return
	}
	largest, smallest := part.Memory, int64(MaxAmount)
	for memory := range c.sharing.memories {
		if memory >= part.Memory {
			largest, smallest = max(largest, memory), min(smallest, memory)
		}
	}
	if n != nil && n.Spec != nil {
		largest = n.Spec.Cards.Memory
	}
	least := part.FractionOf(largest) * int64(part.GPUs)
	more := part.FractionOf(smallest)*int64(part.GPUs) - least
	for _, name := range []corev1.ResourceName{part.Resource, c.Resources.classes[part.Resource]} {
		if name == "" {
			continue
		}
		if demand.Amounts = append(demand.Amounts, Amount{Resource: name, Value: least}); more > 0 && !placed {
			demand.Perhaps = append(demand.Perhaps, Amount{Resource: name, Value: more}).Summed()
		}
	}
	if demand.Filters = append(demand.Filters, part); !placed {
		demand.Blocked = cmp.Or(demand.Blocked, c.sharing.unserved[part.Resource])
	}
}

// followCards follows a change to a node's spec.
func (c *Cluster) followCards(n *Node, old *NodeSpec) {
	sizes := slices.Sorted(maps.Keys(c.sharing.memories))
	if old != nil {
		add(c.sharing.memories, old.Cards.Memory, -1)
	}
	if n.Spec != nil {
		add(c.sharing.memories, n.Spec.Cards.Memory, 1)
	}
	if !slices.Equal(sizes, slices.Sorted(maps.Keys(c.sharing.memories))) {
		for _, p := range c.pods {
			if p.Needs.Part.Memory > 0 {
				c.InvalidatePod(p)
			}
		}
	}
	for _, p := range n.Pods {
		c.notePart(p)
	}
}

// notePart follows a pod onto its node.
func (c *Cluster) notePart(p *Pod) {
	if p.Needs.Part.Memory > 0 {
		c.InvalidatePod(p)
	}
	if p.Needs.Part.GPUs > 0 && len(p.Cards) == 0 {
		c.sharing.unnamed[p] = struct{}{}
	}
}

// nameCards supposes that the pods which do not say where their parts are were packed well.
func (c *Cluster) nameCards() {
	if len(c.sharing.unnamed) == 0 {
		return
	}
	c.LiftLeaving(false)
	pods := slices.DeleteFunc(slices.Collect(maps.Keys(c.sharing.unnamed)), func(p *Pod) bool { return p.Node == nil || p.Node.Spec == nil || len(p.Cards) > 0 })
	slices.SortFunc(pods, func(a, b *Pod) int {
		return cmp.Or(a.Shape.Compare(b.Shape), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	for _, p := range pods {
		c.alter(p.Node, func() {
			c.Touch(p.Node)
			p.Cards = p.Node.gpus().pick(p.Shape.Part, 1)
			c.Touch(p.Node)
		})
	}
	clear(c.sharing.unnamed)
}

// Share returns nil unless the pod has a node, and a part of some of its GPUs.
func (p *Pod) Share() *Share {
	if p.Node == nil || p.Shape.Part.GPUs == 0 {
		return nil
	}
	share, gpus := &Share{Part: p.Shape.Part}, p.Node.gpus()
	for _, name := range p.Cards {
		share.Cards = append(share.Cards, gpus.named(name).Card)
	}
	return share
}
