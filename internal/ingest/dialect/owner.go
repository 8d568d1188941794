package dialect

import (
	"errors"
	"fmt"
	"hash/fnv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"berth.dev/berth/internal/ingest/wave"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// An OwnerFinder returns the object that a reference names. Its kind could be any.
// Manifests need not include owners, so there it may return nil and no error.
type OwnerFinder func(namespace string, owner *metav1.OwnerReference) (*unstructured.Unstructured, error)

// An OwnerReader is an OwnerFinder that returns no more than is needed of each.
type OwnerReader func(namespace string, owner *metav1.OwnerReference) (*Owner, error)

// ErrOwnerUnread is the answer of an OwnerReader that does not wait, until it has a better one.
var ErrOwnerUnread = errors.New("it has yet to be read")

// An Owner is what bears on the gang of an object's pods. They share it, so nothing may change it.
type Owner struct {
	Labels, Annotations map[string]string
	Controller          *metav1.OwnerReference
	// Layout is nil unless its kind gives a gang a shape.
	Layout *Layout
	// Later is nil unless it creates some pods only once others are ready.
	Later *wave.Later
}

// A Layout is the shape that an owner gives its gang.
type Layout struct {
	// Kind is the owner's, by its own word.
	Kind schema.GroupKind
	// Root is of no use if there is a Fault.
	Root  *model.GroupSpec
	Fault reason.Reason
	// Templates holds what each of its pod templates says to berth.
	Templates []map[string]string
	// HasOwnTopologies is whether the annotations below the owner speak for subgroups, and not for the whole gang.
	HasOwnTopologies bool
	// Size, if set, is how many pods it is for. In a rollout, older replicas may have another size.
	Size int
	// Segments is nil unless pods find their leaves by their indexes.
	Segments *Segments
	// LeaderFirst is whether the other pods are created once their leader is ready. Expected is what they will ask for.
	LeaderFirst bool
	Expected    map[string]*model.Needs
}

// Segments are runs of so many indexes, the first of which starts at Shift and has those before it too.
type Segments struct {
	Size, Shift int
	// LeaderApart is whether index 0 is in no segment.
	LeaderApart bool
}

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
