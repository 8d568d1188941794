package model

import (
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
	figure, _, _ := strings.Cut(profile, "g.")
	if count, err := strconv.ParseInt(figure, 10, 8); isMIG && err == nil {
		return max(count, 0)
	}
	return 0
}

// SizeOf returns how many accelerators an amount of one kind comes to. A MIG device is a part of one.
func SizeOf(a Amount) float64 {
	if slices := slicesOf(a.Resource); slices > 0 {
		return float64(a.Value) * float64(slices) / slicesPerGPU / Whole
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
