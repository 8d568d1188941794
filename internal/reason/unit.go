package reason

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Whole is one accelerator, as an amount.
const Whole = 1000

// AllGPUs is the resource that counts a pod's GPUs in every form, as KAI does: plain, claimed by a class that is
// named for GPUs, and one for each compute slice of a MIG device. It is no accelerator, or they would count twice.
const AllGPUs corev1.ResourceName = "berth.dev/gpus"

// Device plugins also advertise NICs, VFs and slices of GPU memory, which are not worth keeping whole.
var acceleratorKind = regexp.MustCompile(`(?i)^(v?gpu|tpu|[nxd]pu|dcu|mlu|gaudi|neuron(device)?|ascend[0-9a-z]*|mig-.*|i915|xe)$`)

// IsAccelerator reports whether a name is that of a GPU or the like.
func IsAccelerator(name corev1.ResourceName) bool {
	_, kind, isExtended := strings.Cut(string(name), "/")
	return isExtended && (kind == "gpu" || strings.HasSuffix(string(name), corev1.ResourceClaimsPerClass) || acceleratorKind.MatchString(kind))
}

// Unit returns what a quantity of 1 is as an amount. CPUs and accelerators are counted in thousandths.
func Unit(name corev1.ResourceName) int64 {
	if plain, _ := CutPool(name); plain == corev1.ResourceCPU || plain == AllGPUs || IsAccelerator(plain) {
		return Whole
	}
	return 1
}
