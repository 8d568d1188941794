package model

import (
	"cmp"
	"encoding/binary"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/reason"
)

// MaxAmount is the largest amount of one resource that is counted, in bytes, or in thousandths of a CPU or an accelerator.
// Thousands of them add up without overflow.
const MaxAmount = 1 << 50

// Amount is a quantity of a named resource.
type Amount = reason.Amount

// Amounts is a list of quantities, in name order.
type Amounts []Amount

// Sorted puts the amounts in name order, and returns them.
func (a Amounts) Sorted() Amounts {
	slices.SortFunc(a, func(x, y Amount) int { return cmp.Compare(x.Resource, y.Resource) })
	return a
}

// Summed puts the amounts in name order, with one for each name.
func (a Amounts) Summed() (summed Amounts) {
	for _, amount := range a.Sorted() {
		if last := len(summed) - 1; last >= 0 && summed[last].Resource == amount.Resource {
			summed[last].Value += amount.Value
		} else {
			summed = append(summed, amount)
		}
	}
	return summed
}

// InPool makes plain amounts those of a pool, and returns them.
func (a Amounts) InPool(pool string) Amounts {
	for i := range a {
		a[i].Resource = reason.InPool(a[i].Resource, pool)
	}
	return a
}

// List returns the amounts that are in no pool, as Kubernetes writes them.
func (a Amounts) List() corev1.ResourceList { return a.ListIn("") }

// ListIn returns those in one pool, under their plain names.
func (a Amounts) ListIn(pool string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for _, amount := range a {
		if plain, in := reason.CutPool(amount.Resource); in == pool {
			list[plain] = amount.Quantity()
		}
	}
	return list
}

// Resource is the dense id of a resource name.
type Resource int32

// The resources that every cluster has.
const (
	// Unoffered stands for any name that no node or queue has mentioned. Pods cannot add names, so
	// tenants cannot make vectors grow.
	Unoffered Resource = iota
	PodSlots
	CPU
	Memory
)

// Resources gives resource names their ids.
type Resources struct {
	ids          map[corev1.ResourceName]Resource
	names        []corev1.ResourceName
	accelerators []bool
	bases        []Resource
	classes      map[corev1.ResourceName]corev1.ResourceName // by plain resource
	spareIDs     []Resource                                  // have the empty name
	allGPUs      Resource                                    // the id that reason.AllGPUs had when it was last settled
	kept         int                                         // how many names were left when some were last retired
}

func newResources() Resources {
	r := Resources{ids: map[corev1.ResourceName]Resource{}}
	for _, name := range []corev1.ResourceName{"", corev1.ResourcePods, corev1.ResourceCPU, corev1.ResourceMemory} {
		r.add(name)
	}
	return r
}

func (r *Resources) add(name corev1.ResourceName) {
	plain, pool := reason.CutPool(name)
	if pool != "" && r.ids[plain] == Unoffered {
		r.add(plain)
	}
	id := Resource(len(r.names))
	if len(r.spareIDs) > 0 {
		id, r.spareIDs = r.spareIDs[0], r.spareIDs[1:]
	} else {
		r.names, r.accelerators, r.bases = append(r.names, ""), append(r.accelerators, false), append(r.bases, id)
	}
	r.ids[name], r.names[id], r.accelerators[id] = id, name, pool == "" && IsAccelerator(name)
	r.bases[id] = r.ids[plain]
}

// Len is the number of ids, with those that are spare.
func (r *Resources) Len() int { return len(r.names) }

// Name returns the name behind an id.
func (r *Resources) Name(id Resource) corev1.ResourceName { return r.names[id] }

// Base returns the plain resource that one in a pool is a part of. A plain one is its own.
func (r *Resources) Base(id Resource) Resource { return r.bases[id] }

// PoolOf returns the name of the pool that a resource is in, which is empty for a plain one.
func (r *Resources) PoolOf(id Resource) string {
	_, pool := reason.CutPool(r.names[id])
	return pool
}

// IsAccelerator reports whether a resource is a GPU or the like. One in a pool is not, or it would count twice.
func (r *Resources) IsAccelerator(id Resource) bool { return r.accelerators[id] }

// Amounts lists what a vector holds.
func (r *Resources) Amounts(v Vector) Amounts {
	var amounts Amounts
	for id, value := range v {
		if value != 0 && Resource(id) != Unoffered {
			amounts = append(amounts, Amount{Resource: r.names[id], Value: value})
		}
	}
	return amounts.Sorted()
}

// Request gives each of the amounts its id.
func (r *Resources) Request(amounts Amounts) Request {
	request := make(Request, len(amounts))
	for i, amount := range amounts {
		request[i] = Ask{Amount: amount, ID: r.ids[amount.Resource]}
	}
	return request
}

// WithClasses returns a queue's amounts, in which one for a plain resource holds for its class, unless that has its own.
func (r *Resources) WithClasses(amounts Amounts) Amounts {
	all := slices.Clip(amounts)
	for _, amount := range amounts {
		plain, pool := reason.CutPool(amount.Resource)
		class := reason.InPool(r.classes[plain], pool)
		if r.ids[class] != Unoffered && !slices.ContainsFunc(all, func(other Amount) bool { return other.Resource == class }) {
			all = append(all, As(amount, class))
		}
	}
	return all
}

// Vector returns the amounts by id.
func (r *Resources) Vector(amounts Amounts) (v Vector) {
	v.Add(r.Request(amounts), 1)
	return v
}

// offer makes the names in amounts known, and returns the amounts as a vector.
func (c *Cluster) offer(amounts Amounts) Vector {
	known, spare := len(c.Resources.ids), len(c.Resources.spareIDs)
	for _, amount := range amounts {
		if c.Resources.ids[amount.Resource] == Unoffered {
			c.Resources.add(amount.Resource)
		}
	}
	if len(c.Resources.ids) > known {
		c.changes.Queues = c.changes.Queues || spare > 0 // their terms go by id
		for _, p := range c.pods {
			if p.Shape != nil && p.Shape.Request.Of(Unoffered) > 0 {
				c.reshape(p)
			}
		}
		for _, g := range c.gangs {
			if g.IsIncomplete() || (g.object != nil && len(g.object.MinResources) > 0) {
				c.unsettle(g)
			}
		}
	}
	return c.Resources.Vector(amounts)
}

// Ask is a positive amount of one resource.
type Ask struct {
	Amount
	ID Resource
}

// Request is what a pod asks for, in name order.
type Request []Ask

// Of returns how much of a resource is asked for.
func (r Request) Of(id Resource) int64 {
	for i := range r {
		if r[i].ID == id {
			return r[i].Value
		}
	}
	return 0
}

// Vector holds an amount of each resource, by id. Past its end, all are zero.
type Vector []int64

// Of returns the amount of a resource.
func (v Vector) Of(id Resource) int64 {
	if int(id) < len(v) {
		return v[id]
	}
	return 0
}

// Add adds a request so many times, which may be negative.
func (v *Vector) Add(request Request, times int) { *v = v.Plus(request, times) }

// Plus is Add in the manner of append, which lets a vector stay on the stack.
func (v Vector) Plus(request Request, times int) Vector {
	for i := range request {
		v = v.extended(int(request[i].ID) + 1)
		v[request[i].ID] += request[i].Value * int64(times)
	}
	return v
}

// AddVector adds another vector so many times, which may be negative.
func (v *Vector) AddVector(other Vector, times int) {
	*v = v.extended(len(other))
	for id, value := range other {
		(*v)[id] += value * int64(times)
	}
}

// Equal reports whether two vectors hold the same amounts.
func (v Vector) Equal(other Vector) bool { return slices.Equal(v.trimmed(), other.trimmed()) }

// AppendKey appends bytes that are equal exactly when the vectors are, and are the start of no others.
func (v Vector) AppendKey(key []byte) []byte {
	v = v.trimmed()
	key = binary.AppendUvarint(key, uint64(len(v)))
	for _, value := range v {
		key = binary.AppendVarint(key, value)
	}
	return key
}

func (v Vector) trimmed() Vector {
	for len(v) > 0 && v[len(v)-1] == 0 {
		v = v[:len(v)-1]
	}
	return v
}

// Raise lifts each amount to at least the other's.
func (v *Vector) Raise(other Vector) {
	*v = v.extended(len(other))
	for id, value := range other {
		(*v)[id] = max((*v)[id], value)
	}
}

// Limit lowers each amount to at most a value. One that has overflowed counts as larger.
func (v Vector) Limit(most int64) {
	for id, value := range v {
		if value > most || value < 0 {
			v[id] = most
		}
	}
}

// Exceeds reports whether any amount is more than the other's.
func (v Vector) Exceeds(other Vector) bool {
	for id, value := range v {
		if value > other.Of(Resource(id)) {
			return true
		}
	}
	return false
}

// Beyond returns by how much each amount exceeds the other's, or nil if none does.
func (v Vector) Beyond(other Vector) (beyond Vector) {
	for id, value := range v {
		if excess := value - other.Of(Resource(id)); excess > 0 {
			beyond = beyond.extended(len(v))
			beyond[id] = excess
		}
	}
	return beyond
}

func (v Vector) extended(length int) Vector {
	if missing := length - len(v); missing > 0 {
		const usual = 8 // enough for most clusters in one allocation
		v = slices.Grow(v, max(missing, usual-len(v)))[:length]
		clear(v[length-missing:])
	}
	return v
}
