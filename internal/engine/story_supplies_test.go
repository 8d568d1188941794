package engine_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules/devices"
)

const zoneLabel = "zone"

type devicesBody struct {
	On []string `json:"on"`
	// Memory makes each a device that claims share by that capacity.
	Memory *resource.Quantity `json:"memory"`
	// For is the plain resource that the class stands in for.
	For *string `json:"for"`
}

// putDevices gives the class a driver of its own name.
func (s *story) putDevices(c call) {
	class, count := s.nameAndCount(c)
	body := decode[devicesBody](s, c)
	s.world.put(&resourcev1.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: class}, Spec: resourcev1.DeviceClassSpec{
		Selectors:            []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{Expression: fmt.Sprintf("device.driver == %q", class)}}},
		ExtendedResourceName: body.For,
	}})
	for _, node := range body.On {
		slice := &resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: node + "-" + class}, Spec: resourcev1.ResourceSliceSpec{
			Driver: class, NodeName: &node, Pool: resourcev1.ResourcePool{Name: node, ResourceSliceCount: 1},
		}}
		for i := range count {
			device := resourcev1.Device{Name: fmt.Sprint(class, "-", i)}
			if body.Memory != nil {
				device.AllowMultipleAllocations = new(true)
				device.Capacity = map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{"memory": {Value: *body.Memory}}
			}
			slice.Spec.Devices = append(slice.Spec.Devices, device)
		}
		s.world.put(slice)
	}
}

type claimBody struct {
	Class  string             `json:"class"`
	Count  int64              `json:"count"`
	Memory *resource.Quantity `json:"memory"`
}

func (b claimBody) claim(key model.Key) *resourcev1.ResourceClaim {
	request := &resourcev1.ExactDeviceRequest{DeviceClassName: b.Class, AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: max(b.Count, 1)}
	if b.Memory != nil {
		request.Capacity = &resourcev1.CapacityRequirements{Requests: map[resourcev1.QualifiedName]resource.Quantity{"memory": *b.Memory}}
	}
	return &resourcev1.ResourceClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
		Spec:       resourcev1.ResourceClaimSpec{Devices: resourcev1.DeviceClaim{Requests: []resourcev1.DeviceRequest{{Name: "main", Exactly: request}}}},
	}
}

func (s *story) putClaim(c call) { s.world.put(decode[claimBody](s, c).claim(keyOf(s.name(c)))) }

type pvcBody struct {
	Class string                            `json:"class"`
	Mode  corev1.PersistentVolumeAccessMode `json:"mode"`
	// Zone binds it from the start, to a volume there.
	Zone string `json:"zone"`
}

func (s *story) putPVC(c call) { s.addPVC(keyOf(s.name(c)), decode[pvcBody](s, c)) }

func (s *story) addPVC(key model.Key, body pvcBody) {
	pvc := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, Spec: corev1.PersistentVolumeClaimSpec{
		StorageClassName: &body.Class, AccessModes: []corev1.PersistentVolumeAccessMode{cmp.Or(body.Mode, corev1.ReadWriteOnce)},
	}}
	if s.world.put(pvc); body.Zone != "" {
		s.world.provision(key, body.Zone)
	}
}

// supplyBody is the part of a podBody that names volumes and devices.
type supplyBody struct {
	// Devices and Volume give each pod a claim of its own name, and Claim and PVC name one that they share.
	Devices *claimBody `json:"devices"`
	Volume  *pvcBody   `json:"volume"`
	Claim   string     `json:"claim"`
	PVC     string     `json:"pvc"`
}

func (s *story) supply(pod *corev1.Pod, b supplyBody) {
	key := refTo(pod).Key
	if b.Devices != nil {
		b.Claim = pod.Name
		s.world.put(b.Devices.claim(key))
	}
	if b.Volume != nil {
		b.PVC = pod.Name
		s.addPVC(key, *b.Volume)
	}
	if b.Claim != "" {
		pod.Spec.ResourceClaims = append(pod.Spec.ResourceClaims, corev1.PodResourceClaim{Name: "devices", ResourceClaimName: &b.Claim})
	}
	if b.PVC != "" {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "data", VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: b.PVC},
		}})
	}
}

// prepare writes what a binding needs, as the live driver does, and acts as the controllers that follow it up.
func (w *world) prepare(b engine.Binding) {
	if b.Prepare == nil {
		return
	}
	for _, pv := range b.Prepare.Volumes {
		w.bindVolume(pv.DeepCopy())
	}
	for _, key := range b.Prepare.Provisions {
		w.provision(key, w.objects[ref{"node", model.Key{Name: b.Node}}].GetLabels()[zoneLabel])
	}
	for _, reservation := range b.Prepare.Devices {
		claim := cmp.Or(w.claim(refTo(reservation.Claim).Key), reservation.Claim.DeepCopy())
		claim.Status.Allocation = cmp.Or(claim.Status.Allocation, reservation.Allocation)
		claim.Status.ReservedFor = append(claim.Status.ReservedFor, resourcev1.ResourceClaimConsumerReference{Resource: "pods", Name: b.Pod.Name, UID: b.UID})
		if reservation.IsNew {
			metav1.SetMetaDataAnnotation(&claim.ObjectMeta, resourcev1.ExtendedResourceClaimAnnotation, "true")
		}
		w.put(claim)
	}
}

func (w *world) provision(claim model.Key, zone string) {
	w.bindVolume(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: claim.Name + "-in-" + zone}, Spec: corev1.PersistentVolumeSpec{
		ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name},
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "disks", VolumeHandle: claim.String()}},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: zoneLabel, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}}},
		}}}},
	}})
}

func (w *world) bindVolume(pv *corev1.PersistentVolume) {
	key := model.Key{Namespace: pv.Spec.ClaimRef.Namespace, Name: pv.Spec.ClaimRef.Name}
	pvc := w.objects[ref{"persistentvolumeclaim", key}].(*corev1.PersistentVolumeClaim).DeepCopy()
	pv.Status.Phase, pvc.Spec.VolumeName = corev1.VolumeBound, pv.Name
	metav1.SetMetaDataAnnotation(&pvc.ObjectMeta, volume.AnnBindCompleted, "yes")
	w.put(pv)
	w.put(pvc)
}

// claim returns a copy of the stored object, or nil.
func (w *world) claim(key model.Key) *resourcev1.ResourceClaim {
	claim, _ := w.objects[ref{"resourceclaim", key}].(*resourcev1.ResourceClaim)
	return claim.DeepCopy()
}

// releaseClaims gives back the devices of abandoned placements, as the live driver does, and those of pods that
// have gone, as the claim controller does. It reports whether there were any.
func (s *story) releaseClaims(when string, returns []devices.Return) (changed bool) {
	for _, r := range returns {
		s.printf("%sclaim %s is given back", when, nameOf(r.Claim))
	}
	var keys []model.Key
	for r := range maps.Keys(s.world.objects) {
		if r.kind == "resourceclaim" {
			keys = append(keys, r.Key)
		}
	}
	slices.SortFunc(keys, func(a, b model.Key) int { return strings.Compare(a.String(), b.String()) })
	for _, key := range keys {
		claim := s.world.claim(key)
		before := len(claim.Status.ReservedFor)
		claim.Status.ReservedFor = slices.DeleteFunc(claim.Status.ReservedFor, func(r resourcev1.ResourceClaimConsumerReference) bool {
			pod := s.world.pod(model.Key{Namespace: key.Namespace, Name: r.Name})
			return pod == nil || pod.UID != r.UID || slices.Contains(returns, devices.Return{Claim: key, Pod: r.UID})
		})
		switch left := len(claim.Status.ReservedFor); {
		case left == before:
			continue
		case left > 0:
			s.world.put(claim)
		case claim.Annotations[resourcev1.ExtendedResourceClaimAnnotation] != "":
			s.world.remove(claim)
		default:
			claim.Status.Allocation = nil
			s.world.put(claim)
		}
		changed = true
	}
	return changed
}

func (s *story) claims(call) {
	s.settle("")
	for _, o := range s.world.all() {
		switch o := o.(type) {
		case *corev1.PersistentVolumeClaim:
			s.printf("%s: %s", o.Name, cmp.Or(o.Spec.VolumeName, "no volume"))
		case *resourcev1.ResourceClaim:
			var names []string
			if o.Status.Allocation != nil {
				for _, result := range o.Status.Allocation.Devices.Results {
					names = append(names, result.Pool+"/"+result.Device)
				}
			}
			s.printf("%s: %s", o.Name, cmp.Or(strings.Join(names, ", "), "no devices"))
		}
	}
}
