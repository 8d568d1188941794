package operator

import (
	"cmp"
	"errors"
	"maps"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/wave"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

const (
	maxOwners = 8
	// nameSalt is in the hash of every gang's name. Stored Gangs are found by those, so it cannot change.
	nameSalt = "kai"
)

// A Chain is a pod's owners, with the settings of them all and of the pod. The higher of two settings wins.
type Chain struct {
	// OwnerReference is the workload whose pods are one gang: the first with a layout, or else the topmost. It is zero if there is none.
	metav1.OwnerReference

	Labels, Annotations map[string]string
	// Upper holds the labels and annotations from the nearest of an operator's objects up.
	Upper map[string]string
	// Layout is nil unless the workload was read, and gives its gang a shape.
	Layout *dialect.Layout
	// IsUnseen is whether an owner is missing from the manifests that are being read.
	IsUnseen bool

	// operated is the nearest of an operator's objects, or nil.
	operated *metav1.OwnerReference
}

// Trace walks up a pod's owners for as long as they are to be followed. If one cannot be read, the pod waits, and
// the chain ends with that one.
func Trace(r *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec, follows func(*metav1.OwnerReference) bool) (_ *Chain, isRead bool) {
	c := &Chain{Labels: map[string]string{}, Annotations: map[string]string{}, Upper: map[string]string{}}
	at := &dialect.Owner{Labels: pod.Labels, Annotations: pod.Annotations, Controller: metav1.GetControllerOfNoCopy(pod)}
	for range maxOwners {
		maps.Copy(c.Labels, at.Labels)
		maps.Copy(c.Annotations, at.Annotations)
		if c.Layout = cmp.Or(c.Layout, at.Layout); c.operated != nil {
			maps.Copy(c.Upper, labels.Merge(at.Annotations, at.Labels))
		}
		ref := at.Controller
		if ref == nil || !follows(ref) {
			break
		}
		if c.Layout == nil && !isSequencer(ref) {
			c.OwnerReference = *ref
		}
		if c.operated == nil && find(KindOf(ref)).mark != "" {
			c.operated = ref
		}
		var err error
		if at, err = r.Owner(pod.Namespace, ref); err != nil {
			// Its protections are not known either. An answer that tenants can bring about does not shield it.
			spec.Signals.Shielded = !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err)
			r.Refuse(unreadable(ref.Kind, err))
			c.OwnerReference, c.Layout = *ref, nil
			return c, false
		}
		if c.IsUnseen = at == nil; c.IsUnseen {
			break
		}
	}
	if c.Layout != nil && c.Layout.Size > 0 && pod.Annotations[lwsSize] != strconv.Itoa(c.Layout.Size) {
		c.Layout = nil
	}
	return c, true
}

func unreadable(kind string, err error) reason.Reason {
	if errors.Is(err, dialect.ErrOwnerUnread) {
		return reason.Ungrouped{Controller: "berth, which is reading its " + kind + ","}
	}
	return reason.Invalid{Field: "metadata.ownerReferences", Fault: "cannot read its " + kind + ", and will try again: " + err.Error()}
}

// isSequencer reports whether an owner only starts other workloads, each of which is a gang.
func isSequencer(ref *metav1.OwnerReference) bool {
	of := KindOf(ref)
	return of.Kind == "CronJob" || of.String() == "Workflow.argoproj.io" || (of.Group == "run.ai" && strings.HasSuffix(of.Kind, "Workload"))
}

// Gather puts a pod in its workload's gang, and starts that gang's spec. It returns nil for a pod that stands by itself.
func (c *Chain) Gather(pod *corev1.Pod, spec *model.PodSpec) *model.GangSpec {
	name := c.gangName(pod)
	if name == "" {
		return nil
	}
	gang := dialect.Gather(pod, spec, name)
	if o := c.operated; o != nil { // its pods have different controllers, which come and go
		gang.Owner = &metav1.OwnerReference{APIVersion: o.APIVersion, Kind: o.Kind, Name: o.Name, UID: o.UID}
	}
	return gang
}

func (c *Chain) gangName(pod *corev1.Pod) string {
	switch labels := pod.Labels; {
	case labels[sparkApp] != "":
		return dialect.GangName(labels[sparkApp], nameSalt)
	case labels[lwsReplica] != "": // the hash alone is too short to tell hundreds of replicas apart
		return dialect.GangName(labels[lwsPrefix+"name"]+"-"+labels[lwsPrefix+"group-index"], labels[lwsReplica])
	case labels[jobSetName] != "":
		return dialect.GangName(labels[jobSetName], nameSalt+"JobSet")
	case c.Kind == "" || c.Kind == "Deployment" || c.Kind == "ReplicaSet":
		return ""
	default:
		return dialect.GangName(c.Name, nameSalt+c.Kind+string(c.UID))
	}
}

// Shape returns the root of a pod's gang as its operator has it, or nil if that is unknown. The caller may change the root itself.
func (c *Chain) Shape(r *dialect.Reading, pod *corev1.Pod) *model.GroupSpec {
	switch {
	case c.Layout != nil:
		if c.Layout.Fault != nil {
			r.Refuse(c.Layout.Fault)
		}
		return new(*c.Layout.Root)
	case pod.Labels[lwsReplica] != "":
		return &model.GroupSpec{Min: r.MinimumIn("annotation "+lwsSize, pod.Annotations[lwsSize])}
	case pod.Labels[sparkApp] != "":
		return &model.GroupSpec{Min: 1}
	default:
		return nil
	}
}

// LacksLayout reports whether the workload would have given a shape, had it been seen.
func (c *Chain) LacksLayout(pod *corev1.Pod) bool {
	return c.IsUnseen && (c.operated != nil || pod.Labels[jobSetName] != "")
}

// Topology returns what KAI's annotations ask for the whole gang.
func (c *Chain) Topology() Constraint {
	if c.Layout != nil && c.Layout.HasOwnTopologies { // a pod's are then for its subgroup
		return constraintIn(c.Upper, "")
	}
	return constraintIn(c.Annotations, "")
}

// Seat gives a pod its place in its gang, which must have its root by now.
func (c *Chain) Seat(pod *corev1.Pod, spec *model.PodSpec) {
	if c.Layout == nil || spec.Implied.Root == nil {
		return
	}
	spec.Implied.Expected = c.Layout.Expected
	if leader := wave.Of(spec); c.Layout.LeaderFirst && leader.Total > 0 {
		leader.First = 1
		spec.Forecaster = leader
	}
	if len(spec.Implied.Root.Children) > 0 {
		spec.SubGroup = find(c.Layout.Kind).leaf(c, pod, spec)
	}
}
