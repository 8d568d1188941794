package engine_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"pgregory.net/rapid"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

// TestRandomSupplies tells random stories of volumes and devices. Whenever one comes to rest, nothing may have been
// given out twice, and a new engine must see the same and find nothing more to place.
func TestRandomSupplies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := &supplyRun{randomRun: randomRun{story: newStory(t)}}
		r.place = "the last pass"
		defer func() { t.Log("\n" + r.transcript.String()) }()
		if r.reserves = rapid.Bool().Draw(t, "reserves"); !r.reserves {
			r.do("configure {reservations: {policy: %s}}", config.None)
		}
		r.do("nodes n 2 {cpu: 4, labels: {zone: a}}")
		r.do("node n2 {cpu: 4, gpu: 1, labels: {zone: b}}")
		r.do("devices h100 2 {on: [n0, n1], for: nvidia.com/gpu}")
		r.do("devices vgpu 1 {on: [n1, n2], memory: 3}")
		r.do("claim common {class: h100}")
		r.do("pvc alone {mode: ReadWriteOncePod, zone: a}")
		r.do("pvc common {class: late, mode: ReadWriteMany}")
		r.do("object {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late}, provisioner: disks, volumeBindingMode: WaitForFirstConsumer}")
		r.do("object {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}")
		r.do("object {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: n0}, spec: {drivers: [{name: disks, nodeID: n0, allocatable: {count: %d}}]}}", attachLimit)
		t.Repeat(map[string]func(*rapid.T){
			"gang": r.addGang, "volume": r.addVolume, "pod": r.touchPod,
			"decide":  func(*rapid.T) { r.do("decide") },
			"land":    func(*rapid.T) { r.do("land") },
			"restart": func(*rapid.T) { r.do("restart") },
			"rest":    r.rest,
		})
		r.rest(t)
	})
}

const attachLimit = 2

type supplyRun struct {
	randomRun
	names int
	// reserves is whether reservations are on. A new engine would make others, so there is then nothing to compare.
	reserves bool
}

func (r *supplyRun) addGang(t *rapid.T) {
	r.names++
	size := rapid.IntRange(1, 3).Draw(t, "size")
	r.do("gang g%d {minMember: %d}", r.names, rapid.IntRange(1, size).Draw(t, "minimum"))
	r.do("pods g%d %d {cpu: 1, priority: %d%s%s}", r.names, size, rapid.IntRange(0, 2).Draw(t, "priority"),
		rapid.SampledFrom([]string{
			"", ", devices: {class: h100}", ", devices: {class: h100, count: 2}", ", devices: {class: vgpu, memory: 1}",
			", devices: {class: vgpu, memory: 2}", ", claim: common", ", gpu: 1",
		}).Draw(t, "devices"),
		rapid.SampledFrom([]string{"", "", ", volume: {class: late}", ", volume: {class: local}", ", pvc: alone", ", pvc: common"}).Draw(t, "volumes"))
}

func (r *supplyRun) addVolume(t *rapid.T) {
	r.names++
	r.do("object {apiVersion: v1, kind: PersistentVolume, metadata: {name: disk%d}, status: {phase: Available}, spec: {storageClassName: local, accessModes: [ReadWriteOnce], "+
		"capacity: {storage: 1}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{operator: In, %s}]}]}}}}", r.names,
		rapid.SampledFrom([]string{"key: kubernetes.io/hostname, values: [n0]", "key: kubernetes.io/hostname, values: [n2]", "key: zone, values: [a]"}).Draw(t, "reach"))
}

func (r *supplyRun) touchPod(t *rapid.T) {
	pods := r.storedPods()
	if len(pods) == 0 {
		return
	}
	pod := pods[rapid.IntRange(0, len(pods)-1).Draw(t, "pod")]
	if pod.Spec.NodeName == "" && r.refusals[refTo(pod).Key] == 0 && rapid.Bool().Draw(t, "refuse") {
		r.do("refuse %s", pod.Name)
	} else {
		r.do("delete pod %s", pod.Name)
	}
}

func (r *supplyRun) rest(*rapid.T) {
	for {
		r.do("wait 10s")
		if !slices.ContainsFunc(r.storedPods(), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }) {
			break
		}
		r.do("end")
	}
	if r.requireNothingTwice(); r.reserves {
		return
	}
	settings := r.world.config
	settings.Eviction.Paused = true // it would not know which evictions were refused
	rebuilt := engine.New(settings)
	show(rebuilt, r.world.all()...)
	r.requireSame("decisions", spell(rebuilt.Schedule(r.world.now).Bindings), nil)
	r.requireSame("models", dumpPlacement(rebuilt), dumpPlacement(r.world.engine))
}

// dumpPlacement leaves out the queues, whose figures follow pauses that a new engine does not know of.
func dumpPlacement(e *engine.Engine) []string {
	return slices.DeleteFunc(dumpModel(e), func(line string) bool { return strings.HasPrefix(line, "queue ") })
}

func (r *supplyRun) requireNothingTwice() {
	used := map[string]int64{}
	use := func(what string, amount, most int64) {
		used[what] += amount
		r.require(used[what] <= most, "%s is overused", what)
	}
	for _, o := range r.world.all() {
		switch o := o.(type) {
		case *corev1.PersistentVolumeClaim:
			if o.Spec.VolumeName != "" {
				use(o.Spec.VolumeName, 1, 1)
			}
		case *resourcev1.ResourceClaim:
			if o.Status.Allocation == nil {
				continue
			}
			for _, result := range o.Status.Allocation.Devices.Results {
				if memory, isShared := result.ConsumedCapacity["memory"]; isShared {
					use(result.Pool+result.Device, memory.Value(), 3)
				} else {
					use(result.Pool+result.Device, 1, 1)
				}
			}
		}
	}
	attached := map[string]bool{}
	for _, pod := range r.storedPods() {
		if pod.Spec.NodeName == "" || len(pod.Spec.Volumes) == 0 {
			continue
		}
		name := pod.Spec.Volumes[0].PersistentVolumeClaim.ClaimName
		if name == "alone" {
			use("the ReadWriteOncePod volume", 1, 1)
		}
		if pod.Spec.NodeName == "n0" && !attached[name] && r.world.objects[ref{"persistentvolume", model.Key{Name: name + "-in-a"}}] != nil {
			attached[name] = true
			use("the attach limit", 1, attachLimit)
		}
	}
}
