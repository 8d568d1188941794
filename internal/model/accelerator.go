package model

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/reason"
)

// Whole is one accelerator, as an amount.
const Whole = reason.Whole

// slicesPerGPU is how many compute slices MIG divides most GPUs into.
const slicesPerGPU = 7

// IsAccelerator reports whether a name is that of a GPU or the like.
func IsAccelerator(name corev1.ResourceName) bool { return reason.IsAccelerator(name) }

// Count returns so many of a resource.
func Count(name corev1.ResourceName, count int64) Amount {
	return Amount{Resource: name, Value: min(count, MaxAmount/Whole) * reason.Unit(name)}
}

// As returns the same quantity of another resource.
func As(a Amount, name corev1.ResourceName) Amount {
	if a.Value < MaxAmount {
		a.Value = min(a.Value*reason.Unit(name)/reason.Unit(a.Resource), MaxAmount)
	}
	return Amount{Resource: name, Value: a.Value}
}

// slicesOf returns the compute slices of a MIG device, such as 3 for nvidia.com/mig-3g.20gb, or else zero.
func slicesOf(name corev1.ResourceName) int64 {
	profile, isMIG := strings.CutPrefix(string(name), "nvidia.com/mig-")
	if !isMIG {
		return 0
	}
	figure, _, _ := strings.Cut(profile, "g.")
	if count, err := strconv.ParseInt(figure, 10, 8); err == nil {
		return max(count, 0)
	}
	return 0
}

// SizeOf returns how many accelerators an amount of one kind comes to. A MIG device is a part of one.
func SizeOf(a Amount) float64 {
	if count := slicesOf(a.Resource); count > 0 {
		return float64(a.Value) * float64(count) / slicesPerGPU / Whole
	}
	return float64(a.Value) / Whole
}

// Accelerators returns how many a vector holds, of any kind. One that a class backs counts once, as the class's.
func (r *Resources) Accelerators(v Vector) (count float64) {
	for id, value := range v {
		if value > 0 && r.accelerators[id] && r.classes[r.names[id]] == "" {
			count += SizeOf(Amount{Resource: r.names[id], Value: value})
		}
	}
	return count
}

// gpusIn returns how much of reason.AllGPUs some amounts come to, or zero unless a queue names that.
func (r *Resources) gpusIn(amounts Amounts) (total Amount) {
	if total.Resource = reason.AllGPUs; r.allGPUs == Unoffered {
		return total
	}
	for _, amount := range amounts {
		name := string(amount.Resource)
		class, isClass := strings.CutSuffix(name, corev1.ResourceClaimsPerClass)
		switch {
		case r.classes[amount.Resource] != "": // its class has it too
		case strings.HasSuffix(name, "/gpu"), isClass && (strings.Contains(class, "gpu") || r.classes[GPU] == amount.Resource):
			total.Value += amount.Value
		default:
			total.Value += slicesOf(amount.Resource) * amount.Value
		}
	}
	if slices.ContainsFunc(amounts, func(a Amount) bool { return a.Value == Boundless && IsAccelerator(a.Resource) }) && total.Value >= Boundless {
		total.Value = Boundless
	}
	total.Value = min(total.Value, MaxAmount)
	return total
}

// withAllGPUs adds to some amounts how many GPUs they come to.
func (r *Resources) withAllGPUs(amounts Amounts) Amounts {
	if total := r.gpusIn(amounts); total.Value > 0 {
		return append(slices.Clip(amounts), total).Summed()
	}
	return amounts
}

// IsAllGPUs reports whether a resource is reason.AllGPUs, in all or in a pool.
func (r *Resources) IsAllGPUs(id Resource) bool { return r.names[r.bases[id]] == reason.AllGPUs }

// settleAllGPUs has the nodes and the pods count all their GPUs together, once a queue names that.
func (c *Cluster) settleAllGPUs() {
	id := c.Resources.ids[reason.AllGPUs]
	if id == c.Resources.allGPUs {
		return
	}
	c.Resources.allGPUs = id
	c.SetClusterWide(slices.DeleteFunc(c.Resources.Amounts(c.supplies.clusterWide), func(a Amount) bool { return a.Resource == reason.AllGPUs }))
	for _, n := range c.Nodes() {
		c.respecify(n, n.Spec)
	}
	c.InvalidatePods()
}
