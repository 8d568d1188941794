package kai

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/wave"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

const (
	maxOwners  = 8
	sparkApp   = "spark-app-selector"
	minimumKey = prefix + "batch-min-member"
	sizeKey    = dialect.LWSPrefix + "size"
)

var awaitsGrouper = reason.Ungrouped{Controller: "KAI's pod-grouper"}

// Owners from these API groups have a shape of their own in KAI, which berth does not work out.
var groupersOwn = []string{"grove.io", "serving.knative.dev", "run.ai", "amlarc.azureml.com", "egx.nvidia.io"}

// A workload is the owner whose pods are one gang, with the settings of the whole chain. The higher of two settings wins.
type workload struct {
	// OwnerReference is zero for a pod that is a gang by itself.
	metav1.OwnerReference

	labels, annotations map[string]string
	// upper holds the annotations from the owner with the layout up.
	upper map[string]string
	// layout is nil unless the owner was read, and gives its gang a shape.
	layout *dialect.Layout
	// isUnseen is whether an owner is missing from the manifests that are being read.
	isUnseen bool
}

// adopt does the work of KAI's pod-grouper, for a pod that has no PodGroup.
func adopt(r *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) bool {
	if pod.Spec.SchedulerName != SchedulerName || spec.Pin.DaemonSet != "" {
		return false
	}
	w, err := workloadOf(r, pod)
	if err != nil {
		// Its protections are not known either. An answer that tenants can bring about does not shield it.
		spec.Signals.Shielded = !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err)
		r.Refuse(unreadable(w.Kind, err))
	}
	if w.annotations[prefix+"skip-podgrouper"] == "true" {
		r.Refuse(reason.Ungrouped{Controller: "its creator"})
	}
	group, gang := w.settings(pod), spec.Implied
	group.Queue = cmp.Or(group.Queue, gang.Queue)
	if name := w.gangName(pod); name != "" && err == nil {
		gang = dialect.Gather(pod, spec, name)
		group.MinMember = new(w.minimum(r, pod))
	}
	if gang.Invalid != nil {
		r.Refuse(gang.Invalid)
	}
	gang.NodeSelector = nodesOf(r, w.labels)
	if group.describe(r, gang); gang.Invalid != nil {
		gang.Root = nil
	} else if w.layout != nil {
		w.arrange(pod, spec)
	}
	r.Unkept = nil // the gang has them
	return true
}

func unreadable(kind string, err error) reason.Reason {
	if errors.Is(err, dialect.ErrOwnerUnread) {
		return reason.Ungrouped{Controller: "berth, which is reading its " + kind + ","}
	}
	return reason.Invalid{Field: "metadata.ownerReferences", Fault: "cannot read its " + kind + ", and will try again: " + err.Error()}
}

// workloadOf walks up a pod's owners. The first that gives a shape is the workload, or else the topmost.
// With an error, the workload is the owner that could not be read.
func workloadOf(r *dialect.Reading, pod *corev1.Pod) (*workload, error) {
	w := &workload{labels: map[string]string{}, annotations: map[string]string{}, upper: map[string]string{}}
	at := &dialect.Owner{Labels: pod.Labels, Annotations: pod.Annotations, Controller: metav1.GetControllerOfNoCopy(pod)}
	for range maxOwners {
		maps.Copy(w.labels, at.Labels)
		maps.Copy(w.annotations, at.Annotations)
		ref := at.Controller
		if w.layout = cmp.Or(w.layout, at.Layout); w.layout != nil {
			maps.Copy(w.upper, at.Annotations)
		}
		if ref == nil {
			break
		}
		if w.layout == nil && !isSequencer(ref) {
			w.OwnerReference = *ref
		}
		if r.Owners == nil {
			break
		}
		var err error
		if at, err = r.Owners(pod.Namespace, ref); err != nil {
			w.OwnerReference, w.layout = *ref, nil
			return w, err
		} else if at == nil {
			break
		}
	}
	w.isUnseen = at == nil || (r.Owners == nil && at.Controller != nil)
	if w.layout != nil && w.layout.Size > 0 && pod.Annotations[sizeKey] != strconv.Itoa(w.layout.Size) {
		w.layout = nil
	}
	return w, nil
}

func kindOf(ref *metav1.OwnerReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
}

// isSequencer reports whether an owner only starts other workloads, each of which is a gang.
func isSequencer(ref *metav1.OwnerReference) bool {
	return ref.Kind == "CronJob" || kindOf(ref) == schema.GroupKind{Group: "argoproj.io", Kind: "Workflow"} ||
		(kindOf(ref).Group == "run.ai" && strings.HasSuffix(ref.Kind, "Workload"))
}

// gangName is empty for a pod that is a gang by itself.
func (w *workload) gangName(pod *corev1.Pod) string {
	switch {
	case pod.Labels[sparkApp] != "":
		return dialect.GangName(pod.Labels[sparkApp], kind)
	case pod.Labels[dialect.LWSPrefix+"group-key"] != "":
		// The hash alone is too short to tell hundreds of replicas apart.
		return dialect.GangName(pod.Labels[dialect.LWSPrefix+"name"]+"-"+pod.Labels[dialect.LWSPrefix+"group-index"], pod.Labels[dialect.LWSPrefix+"group-key"])
	case pod.Labels[jobSetPrefix+"jobset-name"] != "":
		return dialect.GangName(pod.Labels[jobSetPrefix+"jobset-name"], kind+"JobSet")
	case w.Kind == "" || w.Kind == "Deployment" || w.Kind == "ReplicaSet":
		return ""
	default:
		return dialect.GangName(w.Name, kind+w.Kind+string(w.UID))
	}
}

func (w *workload) settings(pod *corev1.Pod) *groupSpec {
	usual := map[string]string{"Deployment": "inference", "ReplicaSet": "inference", "Notebook": "build"}[w.Kind]
	project := w.labels["project"]
	if pool := pod.Labels[PoolLabel]; project != "" && pool != "" {
		project += "-" + pool
	}
	group := &groupSpec{
		Queue:             cmp.Or(w.labels[prefix+"queue"], project),
		PriorityClassName: cmp.Or(w.labels["ray.io/priority-class-name"], w.labels["priorityClassName"], pod.Spec.PriorityClassName, usual, "train"),
		Preemptibility:    w.labels[prefix+"preemptibility"],
		PreemptionDelay:   w.annotations[prefix+"preemption-delay"], StalenessGracePeriod: w.annotations[prefix+"staleness-grace-period"],
		Shape: Shape{Topology: constraintIn(w.annotations, "")},
	}
	if w.layout != nil && w.layout.HasOwnTopologies { // a pod's are then for its subgroup
		group.Topology = constraintIn(w.upper, "")
	}
	return group
}

// constraintIn reads the topology in some annotations, whose keys may have one more word at their start.
func constraintIn(annotations map[string]string, of string) constraint {
	return constraint{
		Topology: annotations[prefix+"topology"],
		Required: annotations[prefix+of+"topology-required-placement"], Preferred: annotations[prefix+of+"topology-preferred-placement"],
	}
}

// minimum returns that of a gang with no layout, and refuses a pod whose gang should have one.
func (w *workload) minimum(r *dialect.Reading, pod *corev1.Pod) int32 {
	switch of := kindOf(&w.OwnerReference); {
	case w.layout != nil:
		if w.layout.Fault != nil {
			r.Refuse(w.layout.Fault)
		}
	case w.annotations[segmentKey] != "" && w.isUnseen:
		r.Refuse(awaitsGrouper)
	case pod.Labels[dialect.LWSPrefix+"group-key"] != "":
		return int32(r.MinimumIn("annotation "+sizeKey, pod.Annotations[sizeKey]))
	case w.annotations[minimumKey] != "":
		return int32(r.MinimumIn("annotation "+minimumKey, w.annotations[minimumKey]))
	case layoutReader(of) != nil || slices.Contains(groupersOwn, of.Group) || (w.isUnseen && pod.Labels[jobSetPrefix+"jobset-name"] != ""):
		r.Refuse(awaitsGrouper)
	}
	r.WarnIf(w.annotations[segmentKey] != "" && (w.layout == nil || w.layout.Segments == nil), "annotation "+segmentKey,
		"only the workers of a PyTorchJob or a LeaderWorkerSet are split into segments")
	return 1
}

// arrange gives a pod's gang its layout, and the pod its place in that.
func (w *workload) arrange(pod *corev1.Pod, spec *model.PodSpec) {
	gang, root := spec.Implied, *w.layout.Root
	root.Required, root.Preferred = gang.Root.Required, gang.Root.Preferred
	gang.Root, gang.Expected = &root, w.layout.Expected
	if leader := wave.Of(spec); w.layout.LeaderFirst && leader.Total > 0 {
		leader.First = 1
		spec.Forecaster = leader
	}
	if len(root.Children) > 0 {
		spec.SubGroup = leafOf(w.Kind, w.layout.Segments, pod, spec.Index)
	}
}
