package dialect

import (
	"fmt"
	"hash/fnv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"berth.dev/berth/internal/model"
)

// An OwnerFinder returns the object that a reference names. Its kind could be any.
// Manifests need not include owners, so there it may return nil and no error.
type OwnerFinder func(namespace string, owner *metav1.OwnerReference) (*unstructured.Unstructured, error)

// GangName makes a name for a gang that has no object, from one that people know and what else tells it apart.
func GangName(name, identity string) string {
	const maxName = 240 // leaves room for the hash within an object's name
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(name + "/" + identity))
	return fmt.Sprintf("%s-%05x", strings.TrimRight(name[:min(len(name), maxName)], "-."), hash.Sum32()>>12)
}

// Gather puts a pod in a gang that has no object, and starts that gang's spec. The Gang that keeps its status will
// end with the pod's controller, or else with the pod.
func Gather(pod *corev1.Pod, spec *model.PodSpec, name string) *model.GangSpec {
	spec.GangKey, spec.SubGroup = Key("", pod.Namespace, name), ""
	owner := metav1.OwnerReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}
	if c := metav1.GetControllerOfNoCopy(pod); c != nil {
		owner = metav1.OwnerReference{APIVersion: c.APIVersion, Kind: c.Kind, Name: c.Name, UID: c.UID}
	}
	spec.Implied = &model.GangSpec{Key: spec.GangKey, Generated: true, Owner: &owner}
	return spec.Implied
}
