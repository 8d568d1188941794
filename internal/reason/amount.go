package reason

import (
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Quantity is the amount as Kubernetes writes it.
func (a Amount) Quantity() resource.Quantity {
	switch {
	case Unit(a.Resource) == Whole:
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
	if Unit(a.Resource) == Whole {
		return strconv.FormatFloat(float64(a.Value)/Whole, 'f', -1, 64)
	}
	return strconv.FormatInt(a.Value, 10)
}

// String is the amount in words: "16 GPUs", "2.5 CPUs" or "4Gi of memory".
func (a Amount) String() string {
	if plain, pool := CutPool(a.Resource); pool != "" {
		return fmt.Sprintf("%s in Pool %q", Amount{Resource: plain, Value: a.Value}, pool)
	}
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

func (a Amount) plain() corev1.ResourceName {
	plain, _ := CutPool(a.Resource)
	return plain
}

func (a Amount) inBytes() bool {
	name := a.plain()
	return name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

func resourceNoun(name corev1.ResourceName) string {
	switch plain, pool := CutPool(name); {
	case pool != "":
		return fmt.Sprintf("%s in Pool %q", resourceNoun(plain), pool)
	case name == corev1.ResourceCPU:
		return "CPUs"
	case name == corev1.ResourcePods:
		return "pod slots"
	case strings.HasSuffix(string(name), "/gpu") || name == AllGPUs:
		return "GPUs"
	default:
		return string(name)
	}
}
