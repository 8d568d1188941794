package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/internal/testbed"
)

// podsPerNode is how many pods a rule's benchmark has for each node.
const podsPerNode = 5

// A rule gives the pod of that number a placement rule, and returns the objects which that needs.
type rule func(t *trial, number int, pod *corev1.Pod) []client.Object

// underRule is a burst in which every pod has the rule.
func underRule(name, pods string, apply rule) benchmark {
	return benchmark{
		name: name,
		describe: func(s settings) string {
			return fmt.Sprintf("%d pods in gangs of %d on %d empty nodes, %s", s.ruleGangs()*s.gangSize, s.gangSize, s.nodes, pods)
		},
		metrics: burst.metrics,
		measure: func(ctx context.Context, t *trial) ([]float64, error) {
			var needed []client.Object
			gangs, pods := t.gangs(name, t.ruleGangs(), t.gangSize, func(number int) []testbed.PodOption {
				return []testbed.PodOption{fitsOn(number % t.nodes), func(pod *corev1.Pod) { needed = append(needed, apply(t, number, pod)...) }}
			})
			if err := t.createInOrder(ctx, needed, gangs, pods); err != nil {
				return nil, err
			}
			return t.timeBinds(ctx, 0, len(pods))
		},
	}
}

func (s settings) ruleGangs() int { return s.nodes * podsPerNode / s.gangSize }

// peers labels a pod as one of as many as there are nodes, and returns their selector.
func (s settings) peers(number int, pod *corev1.Pod) *metav1.LabelSelector {
	app := fmt.Sprint("app-", number/s.nodes)
	testbed.Label("app", app)(pod)
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

var antiAffinity = underRule("anti-affinity", "in five sets that each allow one pod a node", func(t *trial, number int, pod *corev1.Pod) []client.Object {
	pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: t.peers(number, pod), TopologyKey: corev1.LabelHostname}},
	}}
	return nil
})

var spread = underRule("spread", "in five sets that are each even over the racks", func(t *trial, number int, pod *corev1.Pod) []client.Object {
	pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		LabelSelector: t.peers(number, pod), TopologyKey: testbed.RackLabel, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule,
	}}
	return nil
})

var volumes = underRule("volumes", "each with a bound volume that one rack can reach", func(t *trial, number int, pod *corev1.Pod) []client.Object {
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	pod.Spec.Volumes = []corev1.Volume{{
		Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: pod.Name}},
	}}
	return []client.Object{
		&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes, ClaimRef: &corev1.ObjectReference{Namespace: metav1.NamespaceDefault, Name: pod.Name},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "disk.example.com", VolumeHandle: pod.Name}},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: testbed.RackLabel, Operator: corev1.NodeSelectorOpIn, Values: []string{rackName(number % t.nodes)}}},
			}}}},
		}},
		&corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Annotations: map[string]string{volume.AnnBindCompleted: "yes"}},
			Spec:       corev1.PersistentVolumeClaimSpec{AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}, VolumeName: pod.Name},
		},
	}
})

// deviceAnnotation tells the floor which of its node's devices a pod gets.
const deviceAnnotation = "bench.berth.dev/device"

var devices = underRule("devices", "each with a ResourceClaim for one GPU", func(t *trial, number int, pod *corev1.Pod) (needed []client.Object) {
	if number == 0 {
		needed = append(needed, testbed.GPUClass())
		for node := range t.nodes {
			needed = append(needed, testbed.GPUSlice(nodeName(node)))
		}
	}
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, deviceAnnotation, testbed.GPUName(number/t.nodes))
	pod.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu", ResourceClaimName: &pod.Name}}
	return append(needed, &resourcev1.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Spec: testbed.GPUClaim(1)})
})

var sharing = underRule("sharing", "each with a ResourceClaim for a quarter of a GPU's memory", func(t *trial, number int, pod *corev1.Pod) (needed []client.Object) {
	if number == 0 {
		needed = append(needed, testbed.GPUClass())
		for node := range t.nodes {
			slice := testbed.GPUSlice(nodeName(node))
			for i := range slice.Spec.Devices {
				slice.Spec.Devices[i].AllowMultipleAllocations = new(true)
				slice.Spec.Devices[i].Capacity = map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{"memory": {Value: resource.MustParse("80Gi")}}
			}
			needed = append(needed, slice)
		}
	}
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, deviceAnnotation, testbed.GPUName(number/t.nodes/4))
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, shareAnnotation, "20Gi")
	pod.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu", ResourceClaimName: &pod.Name}}
	return append(needed, &resourcev1.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Spec: claimOf(pod)})
})

// shareAnnotation has the memory that a pod claims of its GPU, unless it claims all.
const shareAnnotation = "bench.berth.dev/share"

func claimOf(pod *corev1.Pod) resourcev1.ResourceClaimSpec {
	spec := testbed.GPUClaim(1)
	if memory := pod.Annotations[shareAnnotation]; memory != "" {
		spec.Devices.Requests[0].Exactly.Capacity = &resourcev1.CapacityRequirements{Requests: map[resourcev1.QualifiedName]resource.Quantity{"memory": resource.MustParse(memory)}}
	}
	return spec
}
