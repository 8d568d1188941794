package devices

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules"
)

// ledger knows which devices are taken: by claims as the API server has them, by those that are about to be
// written, and by trials.
type ledger struct {
	claims map[model.Key]*claim
	pods   map[*model.Pod][]*claim
	state  structured.AllocatedState
	takers map[structured.DeviceID]int
	// unbound holds the claims that may be reserved for a pod that has no node, and releasing those whose pods have ended.
	unbound, releasing map[*claim]struct{}
}

// A claim is a ResourceClaim that exists, that a pod names, or that berth is to create.
type claim struct {
	key    model.Key
	object *resourcev1.ResourceClaim
	users  rules.Users
	// promised is an allocation that has yet to be seen, tried one of a trial, and counted the one that the ledger has.
	promised, tried, counted *resourcev1.AllocationResult
	// isOnlyHeld is whether tried is for a pod that room is being made for.
	isOnlyHeld bool
	// ended holds the pods that it is reserved for and that were seen to end.
	ended []types.UID
	// returning holds the pods for which it is being given back.
	returning []types.UID
	// tooMany holds the waiting pods that it has no room for. It is nil until that is asked.
	tooMany sets.Set[*model.Pod]
}

func newLedger() ledger {
	return ledger{
		claims: map[model.Key]*claim{}, pods: map[*model.Pod][]*claim{}, takers: map[structured.DeviceID]int{},
		unbound: map[*claim]struct{}{}, releasing: map[*claim]struct{}{},
		state: structured.AllocatedState{
			AllocatedDevices: sets.New[structured.DeviceID](), AllocatedSharedDeviceIDs: sets.New[structured.SharedDeviceID](),
			AggregatedCapacity: structured.NewConsumedCapacityCollection(),
		},
	}
}

func (l *ledger) claimNamed(key model.Key) *claim {
	c := l.claims[key]
	if c == nil {
		c = &claim{key: key, users: rules.Users{}}
		l.claims[key] = c
	}
	return c
}

func (c *claim) allocation() *resourcev1.AllocationResult {
	if c.object == nil {
		return c.promised
	}
	return cmp.Or(c.object.Status.Allocation, c.promised)
}

func (c *claim) reservedFor() []resourcev1.ResourceClaimConsumerReference {
	if c.object == nil {
		return nil
	}
	return c.object.Status.ReservedFor
}

func (c *claim) isReservedFor(uid types.UID) bool {
	return slices.ContainsFunc(c.reservedFor(), func(r resourcev1.ResourceClaimConsumerReference) bool { return r.UID == uid })
}

func (c *claim) isAboutToBeReserved() bool {
	for p := range c.users {
		if p.IsAssumed() && !c.isReservedFor(p.UID) {
			return true
		}
	}
	return false
}

// count takes an allocation's devices, or with a sign of -1 gives them back.
func (l *ledger) count(allocation *resourcev1.AllocationResult, sign int) {
	if allocation == nil {
		return
	}
	for _, result := range allocation.Devices.Results {
		id := structured.MakeDeviceID(result.Driver, result.Pool, result.Device)
		switch capacity := structured.NewDeviceConsumedCapacity(id, result.ConsumedCapacity); {
		case ptr.Deref(result.AdminAccess, false):
		case result.ShareID != nil && sign > 0:
			l.state.AllocatedSharedDeviceIDs.Insert(structured.MakeSharedDeviceID(id, result.ShareID))
			l.state.AggregatedCapacity.Insert(capacity)
		case result.ShareID != nil:
			l.state.AllocatedSharedDeviceIDs.Delete(structured.MakeSharedDeviceID(id, result.ShareID))
			l.state.AggregatedCapacity.Remove(capacity)
		default:
			if l.takers[id] += sign; l.takers[id] > 0 {
				l.state.AllocatedDevices.Insert(id)
			} else {
				l.state.AllocatedDevices.Delete(id)
				delete(l.takers, id)
			}
		}
	}
}

// nodeOfAllocation names the one node whose devices an allocation has, or nothing if others may reach any of them.
func (inv *Inventory) nodeOfAllocation(allocation *resourcev1.AllocationResult) (node string) {
	for _, result := range allocation.Devices.Results {
		for _, s := range inv.byPool[result.Driver+"/"+result.Pool] {
			if at := nodeOf(s.object); at == "" || (node != "" && at != node) {
				return ""
			}
			node = nodeOf(s.object)
		}
	}
	return node
}

// isFree reports whether a claim's devices count as free although it has them: in a trial, if all its pods are lifted
// off their nodes; and once the pod that it was made for has ended, since no other can ever use it.
func (c *claim) isFree() bool {
	if c.object != nil && len(c.ended) > 0 {
		if owner := metav1.GetControllerOfNoCopy(c.object); owner != nil && slices.Contains(c.ended, owner.UID) && len(c.ended) == len(c.reservedFor()) {
			return true
		}
	}
	lifted := 0
	for p := range c.users {
		if p.IsOnNode() {
			return false
		}
		if p.Node != nil {
			lifted++
		}
	}
	return lifted > 0 && lifted+len(c.ended) >= len(c.reservedFor())
}

// recount brings the ledger into line with a claim, and returns the allocation that it took or gave back, if any.
func (inv *Inventory) recount(c *claim) (changed *resourcev1.AllocationResult) {
	taken := c.allocation()
	if c.isFree() {
		taken = nil
	}
	if taken == c.counted {
		return nil
	}
	inv.count(c.counted, -1)
	inv.count(taken, 1)
	changed, c.counted = cmp.Or(taken, c.counted), taken
	return changed
}

// settle is recount for a change that is to stay.
func (inv *Inventory) settle(c *claim) {
	before := c.counted
	if inv.recount(c) != nil && (before == nil || c.counted == nil || !reflect.DeepEqual(before.Devices.Results, c.counted.Devices.Results)) {
		for _, allocation := range []*resourcev1.AllocationResult{before, c.counted} {
			if allocation != nil {
				inv.cluster.SupplyChanged(inv.nodeOfAllocation(allocation))
			}
		}
	}
	if delete(inv.releasing, c); c.counted != nil && len(c.ended) > 0 && len(c.ended) == len(c.reservedFor()) {
		inv.releasing[c] = struct{}{}
	}
	if c.object == nil && len(c.users) == 0 && c.promised == nil {
		delete(inv.claims, c.key)
		delete(inv.unbound, c)
	}
}

func (inv *Inventory) observeClaim(o *resourcev1.ResourceClaim, exists bool) {
	c := inv.claimNamed(model.Key{Namespace: o.Namespace, Name: o.Name})
	if c.isAboutToBeReserved() { // that write puts the allocation back, if the claim controller clears it meanwhile
		c.promised = c.allocation()
	}
	inv.home(c, false)
	if c.object = nil; exists {
		c.object = o
	}
	inv.home(c, true)
	if !exists || o.Status.Allocation != nil {
		c.promised = nil
	}
	isOver := func(uid types.UID) bool { return !c.isReservedFor(uid) }
	c.ended = slices.DeleteFunc(c.ended, isOver)
	if o.Annotations[resourcev1.ExtendedResourceClaimAnnotation] == "" || !exists { // one that berth made is returned by deleting it
		c.returning = slices.DeleteFunc(c.returning, isOver)
	}
	c.invalidate(inv.cluster)
	inv.settle(c)
}

// Lift implements model.Supply.
func (inv *Inventory) Lift(p *model.Pod) {
	for _, c := range inv.pods[p] {
		if changed := inv.recount(c); changed != nil {
			inv.touch(changed)
		}
	}
}

// touch notes a trial's change to some devices.
func (inv *Inventory) touch(allocation *resourcev1.AllocationResult) {
	if n := inv.cluster.Node(inv.nodeOfAllocation(allocation)); n != nil {
		inv.cluster.Touch(n)
	} else {
		inv.cluster.InvalidateAllocations()
	}
}

// Forget implements model.Supply.
func (inv *Inventory) Forget(p *model.Pod, gone bool) {
	claims := inv.pods[p]
	if claims == nil {
		return
	}
	if gone && p.IsAssumed() {
		inv.Abandon(p)
	}
	delete(inv.pods, p)
	for _, c := range claims {
		c.users.Remove(inv.cluster, p)
		c.invalidate(inv.cluster) // it may have been the one that is charged
		if gone && c.isReservedFor(p.UID) {
			c.ended = append(c.ended, p.UID)
		}
		if gone {
			inv.settle(c)
		}
	}
}

// IsReleasing reports whether a node has devices whose pods have ended, and whose claim has yet to let them go.
func (inv *Inventory) IsReleasing(node string) bool {
	for c := range inv.releasing {
		if at := inv.nodeOfAllocation(c.counted); at == node || at == "" {
			return true
		}
	}
	return false
}

// A Return is a claim that is reserved for a pod which is not going to be bound with it.
type Return struct {
	Claim model.Key
	Pod   types.UID
}

// Abandoned returns the reservations that are newly due to be given back. Their pods wait until that is seen.
func (inv *Inventory) Abandoned() (returns []Return) {
	for _, c := range slices.SortedFunc(maps.Keys(inv.unbound), func(a, b *claim) int { return cmp.Compare(a.key.String(), b.key.String()) }) {
		for p := range c.users {
			if c.isAbandonedBy(p) && !slices.Contains(c.returning, p.UID) {
				c.returning, returns = append(c.returning, p.UID), append(returns, Return{c.key, p.UID})
				c.invalidate(inv.cluster)
			}
		}
	}
	clear(inv.unbound)
	return returns
}

func (c *claim) isAbandonedBy(p *model.Pod) bool {
	return p.Node == nil && p.Gang != nil && c.object != nil && (c.isReservedFor(p.UID) || c.key.Name == ownClaimName(p))
}

// isContested reports whether a device that a claim has to itself is another's too. That happens when the write for
// an abandoned placement lands after its devices were given away.
func (l *ledger) isContested(c *claim, result resourcev1.DeviceRequestAllocationResult) bool {
	id := structured.MakeDeviceID(result.Driver, result.Pool, result.Device)
	takes := func(r resourcev1.DeviceRequestAllocationResult) bool {
		return r.ShareID == nil && !ptr.Deref(r.AdminAccess, false) && structured.MakeDeviceID(r.Driver, r.Pool, r.Device) == id
	}
	if l.takers[id] < 2 || !takes(result) {
		return false
	}
	for _, other := range l.claims { // the other taker may be a mere hold
		if other != c && other.counted != nil && slices.ContainsFunc(other.counted.Devices.Results, takes) {
			return true
		}
	}
	return false
}
