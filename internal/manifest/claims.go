package manifest

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/component-helpers/storage/volume"
)

// withClaims adds the claims that controllers would make for waiting pods, and gives all claims their defaults.
func (s *store) withClaims(objects []runtime.Object) []runtime.Object {
	var defaultClass *string
	for _, o := range objects {
		switch o := o.(type) {
		case *storagev1.StorageClass:
			if o.VolumeBindingMode = cmp.Or(o.VolumeBindingMode, new(storagev1.VolumeBindingImmediate)); o.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" {
				defaultClass = &o.Name
			}
		case *corev1.Pod:
			if o.Spec.NodeName == "" {
				objects = s.appendDeviceClaims(s.appendEphemeralClaims(objects, o), o)
			}
		}
	}
	for _, o := range objects {
		switch o := o.(type) {
		case *corev1.PersistentVolume:
			o.Status.Phase = cmp.Or(o.Status.Phase, corev1.VolumeAvailable)
		case *corev1.PersistentVolumeClaim:
			defaultVolumeClaim(o, defaultClass)
		case *resourcev1.ResourceClaim:
			defaultDeviceClaim(o)
		}
	}
	return objects
}

func (s *store) appendEphemeralClaims(objects []runtime.Object, pod *corev1.Pod) []runtime.Object {
	for _, v := range pod.Spec.Volumes {
		if v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil {
			objects = s.appendVolumeClaim(objects, ownedBy(pod, ephemeral.VolumeClaimName(pod, &v)), &v.Ephemeral.VolumeClaimTemplate.Spec)
		}
	}
	return objects
}

// appendVolumeClaim makes a claim, unless it was given.
func (s *store) appendVolumeClaim(objects []runtime.Object, meta metav1.ObjectMeta, spec *corev1.PersistentVolumeClaimSpec) []runtime.Object {
	const kind = "PersistentVolumeClaim"
	if !s.claim(key{kind, meta.Namespace, meta.Name}) {
		return objects
	}
	return append(objects, &corev1.PersistentVolumeClaim{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}, ObjectMeta: meta, Spec: *spec.DeepCopy()})
}

func (s *store) appendDeviceClaims(objects []runtime.Object, pod *corev1.Pod) []runtime.Object {
	const kind = "ResourceClaim"
	for _, named := range pod.Spec.ResourceClaims {
		if named.ResourceClaimTemplateName == nil ||
			slices.ContainsFunc(pod.Status.ResourceClaimStatuses, func(made corev1.PodResourceClaimStatus) bool { return made.Name == named.Name }) {
			continue
		}
		if at, given := s.places[key{kind + "Template", pod.Namespace, *named.ResourceClaimTemplateName}]; given {
			template, _ := s.entries[at].object.(*resourcev1.ResourceClaimTemplate)
			name := s.generateName(key{kind, pod.Namespace, pod.Name + "-" + named.Name + "-"}, 0)
			pod.Status.ResourceClaimStatuses = append(pod.Status.ResourceClaimStatuses, corev1.PodResourceClaimStatus{Name: named.Name, ResourceClaimName: &name})
			objects = append(objects, &resourcev1.ResourceClaim{
				TypeMeta:   metav1.TypeMeta{APIVersion: resourcev1.SchemeGroupVersion.String(), Kind: kind},
				ObjectMeta: ownedBy(pod, name), Spec: *template.Spec.Spec.DeepCopy(),
			})
		}
	}
	return objects
}

func ownedBy(pod *corev1.Pod, name string) metav1.ObjectMeta {
	owner := metav1.NewControllerRef(pod, corev1.SchemeGroupVersion.WithKind("Pod"))
	return metav1.ObjectMeta{Namespace: pod.Namespace, Name: name, OwnerReferences: []metav1.OwnerReference{*owner}}
}

func defaultVolumeClaim(claim *corev1.PersistentVolumeClaim, defaultClass *string) {
	if wasStored(claim) {
		return
	}
	if !volume.PersistentVolumeClaimHasClass(claim) {
		claim.Spec.StorageClassName = defaultClass
	}
	if claim.Spec.VolumeName != "" { // the volume controller would bind it
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnBindCompleted, "yes")
		claim.Status.Phase = corev1.ClaimBound
	}
}

func defaultDeviceClaim(claim *resourcev1.ResourceClaim) {
	fillIn := func(mode *resourcev1.DeviceAllocationMode, count *int64, tolerations []resourcev1.DeviceToleration) {
		if *mode = cmp.Or(*mode, resourcev1.DeviceAllocationModeExactCount); *mode == resourcev1.DeviceAllocationModeExactCount {
			*count = cmp.Or(*count, 1)
		}
		for i := range tolerations {
			tolerations[i].Operator = cmp.Or(tolerations[i].Operator, resourcev1.DeviceTolerationOpEqual)
		}
	}
	for _, request := range claim.Spec.Devices.Requests {
		if exactly := request.Exactly; exactly != nil {
			fillIn(&exactly.AllocationMode, &exactly.Count, exactly.Tolerations)
		}
		for i := range request.FirstAvailable {
			option := &request.FirstAvailable[i]
			fillIn(&option.AllocationMode, &option.Count, option.Tolerations)
		}
	}
}
