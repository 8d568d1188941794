package model

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Fractions holds amounts that need not be whole: millicores of CPU, and units of any other resource.
type Fractions map[corev1.ResourceName]float64

// FractionsOf is the reverse of List.
func FractionsOf(list corev1.ResourceList) Fractions {
	f := Fractions{}
	for name, quantity := range list {
		if f[name] = quantity.AsApproximateFloat64(); name == corev1.ResourceCPU {
			f[name] *= 1000
		}
	}
	return f
}

// List returns the amounts as Kubernetes writes them, with small ones to a thousandth.
func (f Fractions) List() corev1.ResourceList {
	list := corev1.ResourceList{}
	for name, value := range f {
		list[name] = Amount{Resource: name, Value: int64(math.Round(value))}.Quantity()
		if name != corev1.ResourceCPU && value < 1e6 {
			list[name] = *resource.NewMilliQuantity(int64(math.Round(value*1000)), resource.DecimalSI)
		}
	}
	return list
}
