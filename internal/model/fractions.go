package model

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"berth.dev/berth/internal/reason"
)

// Fractions holds amounts that need not be whole: in the units of an Amount.
type Fractions map[corev1.ResourceName]float64

// Read is the reverse of ListIn.
func (f Fractions) Read(list corev1.ResourceList, pool string) {
	for name, quantity := range list {
		f[reason.InPool(name, pool)] = quantity.AsApproximateFloat64() * float64(reason.Unit(name))
	}
}

// ListIn returns the amounts in one pool, or in none, as Kubernetes writes them, with small ones to a thousandth.
func (f Fractions) ListIn(pool string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for name, value := range f {
		switch name, in := reason.CutPool(name); {
		case in != pool:
		case reason.Unit(name) == 1 && value < 1e6:
			list[name] = *resource.NewMilliQuantity(int64(math.Round(value*1000)), resource.DecimalSI)
		default:
			list[name] = Amount{Resource: name, Value: int64(math.Round(value))}.Quantity()
		}
	}
	return list
}

// List returns those in no pool.
func (f Fractions) List() corev1.ResourceList { return f.ListIn("") }

// InUnits returns the amounts in CPUs, accelerators and bytes.
func (f Fractions) InUnits() map[corev1.ResourceName]float64 {
	units := make(map[corev1.ResourceName]float64, len(f))
	for name, value := range f {
		units[name] = value / float64(reason.Unit(name))
	}
	return units
}
