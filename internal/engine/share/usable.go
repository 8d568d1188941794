package share

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"

	"berth.dev/berth/internal/model"
)

// A reach has a bit for each kind of work. That of a queue says which kinds it has, and that of a node which it takes.
type reach uint64

// anywhere is the kind of work that is not known, or for which there is no bit left. Every node takes it.
const anywhere reach = 1

// A kind is the pods that the same nodes could take.
type kind struct {
	filters     string
	accelerator model.Resource
	amount      int64
}

// usable knows how much room each kind of work could use, so that shares leave out the room that none could.
type usable struct {
	cluster *model.Cluster
	bits    map[kind]reach
	samples [64]*model.Shape
	// gangs counts those of each kind, and active has the kinds that there are any of.
	gangs  [64]int
	active reach

	// nodes holds what each adds to rooms, by id, as of the cursor.
	nodes   []room
	rooms   map[reach]*model.Vector
	cursor  model.Cursor
	isStale bool
}

// A room is the capacity of some nodes that take the same kinds of work.
type room struct {
	reach    reach
	capacity model.Vector
}

func (u *usable) reachOf(c *Charge) reach {
	if len(c.Demand) == 0 {
		return 0
	}
	if c.Shape == nil {
		return anywhere
	}
	k := kind{filters: c.Shape.FilterKey()}
	if at := slices.IndexFunc(c.Shape.Request, u.isAccelerator); at >= 0 {
		k.accelerator, k.amount = c.Shape.Request[at].ID, c.Shape.Request[at].Value
	}
	if bit, has := u.bits[k]; has {
		return bit
	}
	if len(u.bits) == len(u.samples)-1 { // kinds that come and go keep their bits until those run out
		maps.DeleteFunc(u.bits, func(_ kind, bit reach) bool { return u.active&bit == 0 })
	}
	taken := anywhere
	for _, bit := range u.bits {
		taken |= bit
	}
	bit := ^taken & (taken + 1)
	if bit == 0 {
		return anywhere
	}
	u.bits[k], u.samples[bit.index()], u.isStale = bit, c.Shape, true
	return bit
}

func (u *usable) isAccelerator(ask model.Ask) bool { return u.cluster.Resources.IsAccelerator(ask.ID) }

func (r reach) index() int { return bits.TrailingZeros64(uint64(r)) }

// count adds a gang's kind of work to the cluster's and to its queue's, or takes it out.
func (u *usable) count(c *Charge, sign int) {
	if c.reach == 0 {
		return
	}
	u.gangs[c.reach.index()] += sign
	if u.active &^= c.reach; u.gangs[c.reach.index()] > 0 {
		u.active |= c.reach
	}
	if c.Queue.kinds[c.reach] += sign; c.Queue.kinds[c.reach] == 0 {
		delete(c.Queue.kinds, c.reach)
	}
}

// follow catches up with the nodes.
func (u *usable) follow() {
	touched, isRecent := u.cluster.TouchedSince(u.cursor)
	if u.cursor = u.cluster.Cursor(); !isRecent || u.isStale {
		touched, u.nodes, u.rooms, u.isStale = u.cluster.Nodes(), u.nodes[:0], map[reach]*model.Vector{}, false
	}
	for _, n := range touched {
		u.nodes = model.WithIndex(u.nodes, n.ID)
		u.add(u.nodes[n.ID], -1)
		u.nodes[n.ID] = u.roomOn(n)
		u.add(u.nodes[n.ID], 1)
	}
}

func (u *usable) add(r room, sign int) {
	if u.rooms[r.reach] == nil {
		u.rooms[r.reach] = new(model.Vector)
	}
	u.rooms[r.reach].AddVector(r.capacity, sign)
}

func (u *usable) roomOn(n *model.Node) room {
	if n.IsDown() {
		return room{}
	}
	r := room{anywhere, slices.Clone(n.Ceiling)}
	for id, amount := range r.capacity {
		if amount < 0 || n.Allocatable.Of(model.Resource(id)) == model.Boundless {
			r.capacity[id] = 0
		}
	}
	for k, bit := range u.bits {
		if n.Ceiling.Of(k.accelerator) >= k.amount && u.cluster.Admits(u.samples[bit.index()], n) {
			r.reach |= bit
		}
	}
	return r
}

// divide returns the cluster's capacity by the work that can use it. What no node offers as its own, such as the
// room in use on nodes that are down, is everyone's.
func (u *usable) divide() (rooms []room) {
	everyones := u.active | anywhere
	byReach := map[reach]model.Vector{everyones: slices.Clone(u.cluster.Capacity())}
	move := func(to reach, capacity model.Vector, sign int) {
		v := byReach[to]
		v.AddVector(capacity, sign)
		byReach[to] = v
	}
	for r, capacity := range u.rooms {
		move(r&everyones, *capacity, 1)
		move(everyones, *capacity, -1)
	}
	for r, capacity := range byReach {
		if capacity.Exceeds(nil) {
			rooms = append(rooms, room{r, capacity})
		}
	}
	// Room that few can use goes first, which leaves more of the rest to those who have no other.
	slices.SortFunc(rooms, func(a, b room) int {
		return cmp.Or(bits.OnesCount64(uint64(a.reach))-bits.OnesCount64(uint64(b.reach)), slices.Compare(a.capacity, b.capacity), cmp.Compare(a.reach, b.reach))
	})
	return rooms
}

// Unusable returns how much of a resource is free on the nodes that no present work could use.
func (t *Tree) Unusable(r model.Resource) (free int64) {
	u := &t.usable
	if len(t.rooms) == 0 || t.rooms[0].reach&u.active != 0 || t.rooms[0].capacity.Of(r) == 0 {
		return 0
	}
	for _, n := range t.cluster.Nodes() {
		if n.ID < len(u.nodes) && u.nodes[n.ID].reach != 0 && u.nodes[n.ID].reach&u.active == 0 {
			free += max(n.Free.Of(r), 0)
		}
	}
	return free
}
