package volcano

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

const (
	// VGPU is what the GPUs in a node's register are counted as. No pod names it.
	VGPU corev1.ResourceName = "volcano.sh/vgpu"

	vgpuNumber, vgpuMemory, vgpuCores = VGPU + "-number", VGPU + "-memory", VGPU + "-cores"
	vgpuPercentage                    = VGPU + "-memory-percentage"

	// RegisterKey is where the device plugin lists a node's GPUs.
	RegisterKey = "volcano.sh/node-vgpu-register"
	// AssignedKey is where a pod has its own.
	AssignedKey = "volcano.sh/vgpu-ids-new"
	// LockKey on a node has the time since which a pod is on its way to the device plugin, which then removes it.
	LockKey = "hamivgpu"
	// LockLife is when a lock is taken for abandoned.
	LockLife = 5 * time.Minute

	mostCards, mostMemory = 1024, 1 << 30
)

// CardRules are the annotations by which a pod picks among GPUs.
var CardRules = []string{
	"nvidia.com/use-gputype", "nvidia.com/nouse-gputype", "volcano.sh/vgpu-use-gpuuuid", "volcano.sh/vgpu-nouse-gpuuuid", "volcano.sh/vgpu-podgroup-policy",
}

// cards reads a register: for each GPU, "uuid,pods,memory,type,healthy,mode:". One that is unwell, or that the plugin
// would have to divide by MIG, takes no more pods.
func cards(node *corev1.Node, spec *model.NodeSpec) {
	listed := model.Cards{Resource: VGPU}
	for entry := range strings.SplitSeq(node.Annotations[RegisterKey], ":") {
		fields := strings.Split(entry, ",")
		if len(fields) < 5 || len(listed.Listed) == mostCards {
			continue
		}
		card := model.Card{Name: fields[0], Memory: figure(fields[2])}
		if isHealthy, _ := strconv.ParseBool(fields[4]); isHealthy && !slices.Contains(fields[5:], "mig") {
			card.Pods = figure(fields[1])
		}
		listed.Listed, listed.Memory = append(listed.Listed, card), max(listed.Memory, card.Memory)
	}
	if number := node.Status.Allocatable[vgpuNumber]; listed.Listed != nil && !number.IsZero() {
		spec.Cards, spec.Allocatable = listed, append(spec.Allocatable, model.Count(VGPU, int64(len(listed.Listed)))).Summed()
	}
}

func figure(text string) int64 {
	value, _ := strconv.ParseInt(text, 10, 64) // what is no number counts as none
	return min(max(value, 0), mostMemory)
}

// partOf returns what a container asks for. With no memory, that is all of it.
func partOf(c *corev1.Container) model.Part {
	of := func(name corev1.ResourceName, most int64) int64 {
		quantity := cmp.Or(c.Resources.Limits[name], c.Resources.Requests[name])
		return int64(min(max(quantity.AsApproximateFloat64(), 0), float64(most)))
	}
	part := model.Part{Resource: VGPU, GPUs: int(of(vgpuNumber, mostCards+1)), Fraction: of(vgpuPercentage, 101) * 10, Cores: of(vgpuCores, 101)}
	if part.Fraction == 0 {
		if part.Memory = of(vgpuMemory, mostMemory); part.Memory == 0 {
			part.Fraction = model.Whole
		}
	}
	return part
}

func share(r *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) {
	if !slices.ContainsFunc(spec.Needs.Amounts, func(a model.Amount) bool { return strings.HasPrefix(string(a.Resource), string(VGPU)+"-") }) {
		return
	}
	// No node advertises a percentage.
	spec.Needs.Amounts = slices.DeleteFunc(spec.Needs.Amounts, func(a model.Amount) bool { return a.Resource == vgpuPercentage })
	all := &spec.Needs.Part
	for i := range pod.Spec.Containers {
		if part := partOf(&pod.Spec.Containers[i]); part.GPUs > 0 { // one that runs already counts as its largest container, on each GPU
			r.Require(all.GPUs == 0, "resources", "the device plugin serves %s to only one container of a pod", vgpuNumber)
			*all = model.Part{Resource: VGPU, GPUs: all.GPUs + part.GPUs, Fraction: max(all.Fraction, part.Fraction), Memory: max(all.Memory, part.Memory), Cores: max(all.Cores, part.Cores)}
		}
	}
	r.Require(all.GPUs > 0, "resources", "a part of a GPU needs %s, on a container that is not an init container", vgpuNumber)
	r.Require(all.Cores <= 100 && all.Fraction <= model.Whole, "resources", "%s and %s cannot be above 100", vgpuCores, vgpuPercentage)
	if r.Forbid(pod.Annotations, CardRules...); pod.Annotations["volcano.sh/vgpu-mode"] == "mig" {
		r.Refuse(reason.Unsupported{Field: "the annotation volcano.sh/vgpu-mode"})
	}
	for entry := range strings.FieldsFuncSeq(pod.Annotations[AssignedKey], func(r rune) bool { return r == ':' || r == ';' }) {
		if name, _, _ := strings.Cut(entry, ","); len(spec.OnCards) < all.GPUs {
			spec.OnCards = append(spec.OnCards, name)
		}
	}
}

// Container returns the position of the container that asks for a part of a GPU, if any does.
func Container(pod *corev1.Pod) int {
	for i := range pod.Spec.Containers {
		if count := pod.Spec.Containers[i].Resources.Requests[vgpuNumber]; !count.IsZero() {
			return i
		}
	}
	return 0
}

// Assignment returns the annotations by which the device plugin finds a pod, and gives one of its containers a share.
func Assignment(node string, container int, share *model.Share, now time.Time) map[string]string {
	list := []byte(strings.Repeat(";", container))
	for _, card := range share.Cards {
		list = fmt.Appendf(list, "%s,NVIDIA,%d,%d:", card.Name, cmp.Or(share.Memory, card.Memory*share.Fraction/model.Whole), share.Cores)
	}
	devices, seconds := string(list), strconv.FormatInt(now.Unix(), 10)
	return map[string]string{
		AssignedKey: devices, "volcano.sh/devices-to-allocate": devices, "volcano.sh/vgpu-node": node,
		"volcano.sh/vgpu-time": seconds, "volcano.sh/bind-time": seconds, "volcano.sh/bind-phase": "allocating",
	}
}
