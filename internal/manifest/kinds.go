package manifest

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/text"
)

// kinds are the kinds that are read. Any other is skipped.
var kinds = []kind{
	newKind[corev1.Node](corev1.SchemeGroupVersion, clusterScoped),
	newKind[corev1.Pod](corev1.SchemeGroupVersion, namespaced),
	newKind[corev1.Namespace](corev1.SchemeGroupVersion, clusterScoped),
	newKind[corev1.ResourceQuota](corev1.SchemeGroupVersion, namespaced),
	newKind[schedulingv1.PriorityClass](schedulingv1.SchemeGroupVersion, clusterScoped),
	newKind[policyv1.PodDisruptionBudget](policyv1.SchemeGroupVersion, namespaced),
	newKind[appsv1.DaemonSet](appsv1.SchemeGroupVersion, namespaced),
	newKind[appsv1.Deployment](appsv1.SchemeGroupVersion, namespaced),
	newKind[appsv1.ReplicaSet](appsv1.SchemeGroupVersion, namespaced),
	newKind[appsv1.StatefulSet](appsv1.SchemeGroupVersion, namespaced),
	newKind[batchv1.Job](batchv1.SchemeGroupVersion, namespaced),
	newKind[corev1.PersistentVolume](corev1.SchemeGroupVersion, clusterScoped),
	newKind[corev1.PersistentVolumeClaim](corev1.SchemeGroupVersion, namespaced),
	newKind[storagev1.StorageClass](storagev1.SchemeGroupVersion, clusterScoped),
	newKind[storagev1.CSINode](storagev1.SchemeGroupVersion, clusterScoped),
	newKind[storagev1.CSIDriver](storagev1.SchemeGroupVersion, clusterScoped),
	newKind[storagev1.CSIStorageCapacity](storagev1.SchemeGroupVersion, namespaced),
	newKind[storagev1.VolumeAttachment](storagev1.SchemeGroupVersion, clusterScoped),
	newKind[resourcev1.DeviceClass](resourcev1.SchemeGroupVersion, clusterScoped),
	newKind[resourcev1.DeviceTaintRule](resourcev1.SchemeGroupVersion, clusterScoped),
	newKind[resourcev1.ResourceSlice](resourcev1.SchemeGroupVersion, clusterScoped),
	newKind[resourcev1.ResourceClaim](resourcev1.SchemeGroupVersion, namespaced),
	newKind[resourcev1.ResourceClaimTemplate](resourcev1.SchemeGroupVersion, namespaced),
	newKind[v1alpha1.Gang](v1alpha1.GroupVersion, namespaced),
	newKind[v1alpha1.Queue](v1alpha1.GroupVersion, clusterScoped),
}

type object interface {
	runtime.Object
	metav1.Object
}

type scope int

const (
	clusterScoped scope = iota
	namespaced
)

type kind struct {
	schema.GroupVersionKind
	apiVersion string
	scope      scope
	new        func() object
}

func newKind[T any, P interface {
	*T
	object
}](version schema.GroupVersion, scope scope) kind {
	return kind{version.WithKind(reflect.TypeFor[T]().Name()), version.String(), scope, func() object { return P(new(T)) }}
}

func kindOf(t metav1.TypeMeta) (*kind, bool) {
	for i := range kinds {
		if k := &kinds[i]; k.Kind == t.Kind && k.apiVersion == t.APIVersion {
			return k, true
		}
	}
	k, found := foreignKinds[t]
	return k, found
}

// namesake returns the known kind with that name in any letter case.
func namesake(name string) (*kind, bool) {
	i := slices.IndexFunc(kinds, func(k kind) bool { return strings.EqualFold(k.Kind, name) })
	if i < 0 {
		return nil, false
	}
	return &kinds[i], true
}

var kindName = regexp.MustCompile(`^[A-Za-z][-A-Za-z0-9]*$`)

// misspelt says what is wrong with an unknown type, if it looks meant for berth to read.
func misspelt(t metav1.TypeMeta) *flaw {
	group := groupOf(t)
	meant, found := namesake(t.Kind)
	switch {
	case t.Kind == "":
		return flawf("/kind", "missing")
	case !kindName.MatchString(t.Kind):
		return flawf("/kind", "%s is not the name of a kind", text.Quote(t.Kind))
	case strings.EqualFold(t.Kind, "List"):
		return flawf("/kind", "%s should be \"List\"", text.Quote(t.Kind))
	case !found && group == v1alpha1.GroupVersion.Group:
		return flawf("/kind", "%s has no kind %s, only %s", group, text.Quote(t.Kind), strings.Join(kindsIn(group), ", "))
	case !found || isThirdParty(group):
		return nil
	case t.Kind != meant.Kind:
		return flawf("/kind", "%s should be %q", text.Quote(t.Kind), meant.Kind)
	case t.APIVersion == "":
		return flawf("/apiVersion", "missing; it should be %q", meant.apiVersion)
	default:
		return flawf("/apiVersion", "%s should be %q", text.Quote(t.APIVersion), meant.apiVersion)
	}
}

func groupOf(t metav1.TypeMeta) string {
	group, _, _ := strings.Cut(t.APIVersion, "/")
	return strings.ToLower(group)
}

// isThirdParty reports whether a group may have a Job, Queue or Node of its own, as Volcano and Longhorn do.
func isThirdParty(group string) bool {
	return strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") && !strings.Contains(group, "berth.")
}

func kindsIn(group string) []string {
	var names []string
	for _, k := range kinds {
		if k.Group == group {
			names = append(names, k.Kind)
		}
	}
	return names
}

// skippedName adds the group to a kind that could be taken for one that is read.
func skippedName(t metav1.TypeMeta) string {
	if _, found := namesake(t.Kind); found {
		return text.Printable(t.Kind + "." + groupOf(t))
	}
	return t.Kind
}
