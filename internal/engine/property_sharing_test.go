package engine_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

// The nodes n0 and n1 have three GPUs of 16,000 MiB, n2 has two of 40,000, and v lists two of 16,000 that take three pods each.
var (
	cardsOf  = map[string]int64{"n0": 3, "n1": 3, "n2": 2, "v": 2}
	memoryOf = map[string]int64{"n0": 16000, "n1": 16000, "n2": 40000, "v": 16000}
)

// TestRandomSharing tells random stories of parts of GPUs, in gangs that reserve, evict and are refused. No GPU may ever
// be overcommitted. At rest, a new engine must see the same and find nothing more to place.
func TestRandomSharing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := &supplyRun{randomRun: randomRun{story: newStory(t)}}
		r.place = "the last pass"
		defer func() { t.Log("\n" + r.transcript.String()) }()
		if r.reserves = rapid.Bool().Draw(t, "reserves"); !r.reserves {
			r.do("configure {reservations: {policy: %s}}", config.None)
		}
		r.do(`nodes n 2 {gpu: 3, labels: {nvidia.com/gpu.memory: "16000"}}`)
		r.do(`node n2 {gpu: 2, labels: {nvidia.com/gpu.memory: "40000"}}`)
		r.do(`node v {resources: {volcano.sh/vgpu-number: 6, volcano.sh/vgpu-memory: 32000, volcano.sh/vgpu-cores: 200}}`)
		r.do(`patch node v {metadata: {annotations: {volcano.sh/node-vgpu-register: "a,3,16000,NVIDIA-T4,true,hami-core:b,3,16000,NVIDIA-T4,true,hami-core:"}}}`)
		t.Repeat(map[string]func(*rapid.T){
			"gang": r.addSharers, "another gang": r.addSharers, "pod": r.touchPod,
			"decide":  func(*rapid.T) { r.do("decide") },
			"land":    func(*rapid.T) { r.do("land") },
			"end":     func(*rapid.T) { r.do("end") },
			"restart": func(*rapid.T) { r.do("restart") },
			"rest":    r.rest,
			"":        r.requireNoCardOvercommitted,
		})
		r.rest(t)
		r.requireNoCardOvercommitted(t)
	})
}

func (r *supplyRun) addSharers(t *rapid.T) {
	r.names++
	sizes := rapid.SliceOfN(rapid.IntRange(1, 3), 1, 2).Draw(t, "sizes")
	priority := rapid.IntRange(0, 2).Draw(t, "priority")
	r.do("gang g%d {minMember: %d}", r.names, rapid.IntRange(1, sizes[0]+len(sizes)-1).Draw(t, "minimum"))
	for _, size := range sizes {
		r.do("pods g%d %d {priority: %d, %s}", r.names, size, priority, rapid.SampledFrom([]string{
			`annotations: {gpu-fraction: "0.25"}`, `annotations: {gpu-fraction: "0.4"}`, `annotations: {gpu-fraction: "0.6"}`,
			`annotations: {gpu-fraction: "0.5", gpu-fraction-num-devices: "2"}`, `annotations: {gpu-memory: "10000"}`, `gpu: 1`, `gpu: 2`,
			`resources: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 3000, volcano.sh/vgpu-cores: 40}`,
			`resources: {volcano.sh/vgpu-number: 2, volcano.sh/vgpu-memory: 1000}`, `resources: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 9000}`,
		}).Draw(t, "ask"))
	}
}

// requireNoCardOvercommitted goes by the stored pods, as if the bindings in flight had landed.
func (r *supplyRun) requireNoCardOvercommitted(*rapid.T) {
	landed, taken := &world{objects: map[ref]object{}, now: r.world.now}, map[string]int64{}
	for _, stored := range r.storedPods() {
		pod := stored.DeepCopy()
		if at := slices.IndexFunc(r.inFlight, func(b engine.Binding) bool { return b.UID == pod.UID && r.world.engine.IsPending(b) }); at >= 0 {
			pod.Spec.NodeName = r.inFlight[at].Node
			landed.assign(pod, r.inFlight[at])
		}
		spec := translator.Translate(pod).(*model.PodSpec)
		r.require(pod.Spec.NodeName == "" || len(spec.OnCards) == spec.Needs.Part.GPUs, "%s is on the GPUs %v", pod.Name, spec.OnCards)
		landed.objects[refTo(pod)] = pod
		taken[pod.Spec.NodeName] += pod.Spec.Containers[0].Resources.Requests.Name(gpu, "").Value()
	}
	for card, pods := range landed.sharers() {
		node, _, _ := strings.Cut(card, "/")
		var memory, cores int64
		for _, pod := range pods {
			part := pod.Needs.Part
			memory, cores = memory+part.Memory+part.Fraction*memoryOf[node]/1000, cores+part.Cores
		}
		taken[node]++
		r.require(memory <= memoryOf[node] && cores <= 100 && (node != "v" || len(pods) <= 3), "%s has %d pods, of %d MiB and %d%% of its cores", card, len(pods), memory, cores)
	}
	for node, most := range cardsOf {
		r.require(taken[node] <= most, "%d GPUs of %s are in use", taken[node], node)
	}
}
