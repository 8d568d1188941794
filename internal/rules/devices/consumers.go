package devices

import (
	"maps"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"berth.dev/berth/internal/model"
)

// invalidate has a claim's pods resolved again.
func (c *claim) invalidate(cluster *model.Cluster) {
	c.tooMany = nil
	c.users.Invalidate(cluster)
}

// isCrowded reports whether a claim may have more pods than it can be reserved for.
func (c *claim) isCrowded() bool {
	return len(c.users)+len(c.reservedFor()) > resourcev1.ResourceClaimReservedForMaxSize
}

// hasNoRoomFor reports whether a waiting pod is beyond the consumers that a claim can still take of its gang.
func (c *claim) hasNoRoomFor(p *model.Pod) bool {
	if !c.isCrowded() {
		return false
	}
	if c.tooMany == nil {
		consumers := sets.New[types.UID]()
		for _, consumer := range c.reservedFor() {
			consumers.Insert(consumer.UID)
		}
		room, waiting := resourcev1.ResourceClaimReservedForMaxSize-len(consumers), map[model.GangKey]int{}
		others := slices.DeleteFunc(slices.SortedFunc(maps.Keys(c.users), (*model.Pod).Compare), func(p *model.Pod) bool { return consumers.Has(p.UID) })
		for _, p := range others {
			if p.Node != nil {
				room--
			}
		}
		c.tooMany = sets.New[*model.Pod]()
		for _, p := range others {
			if p.Node == nil && !p.Deleting {
				if waiting[p.GangKey]++; waiting[p.GangKey] > room {
					c.tooMany.Insert(p)
				}
			}
		}
	}
	return c.tooMany.Has(p)
}
