package reason

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Quantity is the amount as Kubernetes writes it.
func (a Amount) Quantity() resource.Quantity {
	switch {
	case a.Resource == corev1.ResourceCPU:
		return *resource.NewMilliQuantity(a.Value, resource.DecimalSI)
	case a.inBytes() && a.Value%(1<<20) == 0:
		return *resource.NewQuantity(a.Value, resource.BinarySI)
	default:
		return *resource.NewQuantity(a.Value, resource.DecimalSI)
	}
}

// Figure is the amount without its resource: "16", "2.5" or "4Gi".
func (a Amount) Figure() string {
	if a.inBytes() {
		quantity := a.Quantity()
		return quantity.String()
	}
	if a.Resource == corev1.ResourceCPU {
		return strconv.FormatFloat(float64(a.Value)/1000, 'f', -1, 64)
	}
	return strconv.FormatInt(a.Value, 10)
}

// String is the amount in words: "16 GPUs", "2.5 CPUs" or "4Gi of memory".
func (a Amount) String() string {
	figure, noun := a.Figure(), resourceNoun(a.Resource)
	switch {
	case a.inBytes():
		return figure + " of " + noun
	case figure == "1" && noun != string(a.Resource):
		return figure + " " + strings.TrimSuffix(noun, "s")
	default:
		return figure + " " + noun
	}
}

func (a Amount) inBytes() bool {
	return a.Resource == corev1.ResourceMemory || a.Resource == corev1.ResourceEphemeralStorage ||
		strings.HasPrefix(string(a.Resource), corev1.ResourceHugePagesPrefix)
}

func resourceNoun(name corev1.ResourceName) string {
	switch {
	case name == corev1.ResourceCPU:
		return "CPUs"
	case name == corev1.ResourcePods:
		return "pod slots"
	case strings.HasSuffix(string(name), "/gpu"):
		return "GPUs"
	default:
		return string(name)
	}
}
