package ingest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/yunikorn"
	"berth.dev/berth/internal/model"
)

// A protection that does not parse is a warning, not a fault: the gang runs, protected for as long as its queue
// allows. The checkers here collect those warnings.

func (c *checker) span(field string, value *v1alpha1.Duration) model.Span {
	if value == nil {
		return model.Span{}
	}
	length, err := v1alpha1.ParseDuration(value.String())
	if c.that(err == nil, field, "%v; it protects for as long as the queue allows", err); err != nil {
		return model.Longest
	}
	return model.Span{Length: length, IsSet: true}
}

func (c *checker) mode(field string, mode v1alpha1.Preemptibility) model.Mode {
	modes := map[v1alpha1.Preemptibility]model.Mode{
		"": model.Preemptible, v1alpha1.Preemptible: model.Preemptible,
		v1alpha1.SemiPreemptible: model.SemiPreemptible, v1alpha1.NonPreemptible: model.NonPreemptible,
	}
	known, is := modes[v1alpha1.Preemptibility(strings.ToLower(string(mode)))]
	c.that(is, field, "%.64q is not preemptible, semi-preemptible or non-preemptible", mode)
	if !is {
		return model.NonPreemptible
	}
	return known
}

// trimmable returns how many of a gang's minimum it needs only to start.
func (c *checker) trimmable(field string, protected int, spec *model.GangSpec, root *model.GroupSpec) int {
	c.that(spec.Mode == model.SemiPreemptible && len(root.Children) == 0 && spec.Grouper == nil, field, "is for a semi-preemptible gang with no subgroups or segments")
	if c.that(protected >= 0 && protected <= root.Min, field, "%d is not from 0 to the minimum, %d", protected, root.Min); c.fault != nil {
		return 0
	}
	return root.Min - protected
}

// protectByLabels reads the protections of a gang that has no object.
func protectByLabels(labels map[string]string, spec *model.GangSpec, root *model.GroupSpec, check *checker) {
	var warn checker
	if mode, has := labels[v1alpha1.PreemptibilityLabel]; has {
		spec.Mode = check.mode("label "+v1alpha1.PreemptibilityLabel, v1alpha1.Preemptibility(mode))
	}
	if text, has := labels[v1alpha1.MinNonPreemptibleLabel]; has {
		protected, err := strconv.Atoi(text)
		check.that(err == nil, "label "+v1alpha1.MinNonPreemptibleLabel, "%.64q is not a whole number", text)
		root.Trimmable = check.trimmable("label "+v1alpha1.MinNonPreemptibleLabel, protected, spec, root)
	}
	if text, has := labels[v1alpha1.MaxEvictionsLabel]; has {
		most, err := strconv.ParseUint(text, 10, 31)
		if warn.that(err == nil, "label "+v1alpha1.MaxEvictionsLabel, "%.64q is not a whole number such as 3; it counts as 0", text); err != nil {
			most = 0
		}
		spec.MaxEvictions = new(int(most))
	}
	if text, has := labels[v1alpha1.CheckpointTimeoutLabel]; has {
		spec.CheckpointTimeout = warn.span("label "+v1alpha1.CheckpointTimeoutLabel, new(intstr.FromString(text))).Length
	}
	spec.Signals.Warning = warn.fault
}

// farFuture stands for a lease whose end does not parse.
var farFuture = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

func signals(annotations map[string]string, warn *checker) model.Signals {
	read := func(key string, ifWrong time.Time) time.Time {
		text := strings.TrimSpace(annotations[key])
		if text == "" {
			return time.Time{}
		}
		at, err := time.Parse(time.RFC3339, strings.ToUpper(strings.Replace(text, " ", "T", 1)))
		if warn.that(err == nil, "annotation "+key, "%.64q is not a time such as 2030-01-31T12:00:00Z", text); err != nil {
			return ifWrong
		}
		return at.UTC()
	}
	isSet := func(key string) bool {
		text := strings.ToLower(cmp.Or(strings.TrimSpace(annotations[key]), "false"))
		warn.that(text == "true" || text == "false", "annotation "+key, "%.64q is neither true nor false; it counts as true", text)
		return text != "false"
	}
	isOnHold, isBumped := isSet(v1alpha1.HoldAnnotation), isSet(v1alpha1.BumpAnnotation)
	return model.Signals{
		IsOnHold: isOnHold, IsBumped: isBumped,
		BusyUntil: read(v1alpha1.BusyUntilAnnotation, farFuture), Checkpointed: read(v1alpha1.CheckpointedAnnotation, time.Time{}),
		Asked: read(v1alpha1.CheckpointRequestedAnnotation, time.Time{}), AskedBy: read(v1alpha1.CheckpointDeadlineAnnotation, time.Time{}),
		Warning: warn.fault,
	}
}

// protectPod reads what bears on a pod's own eviction.
func protectPod(pod *corev1.Pod, spec *model.PodSpec) {
	var warn checker
	if text := settingOf(pod, v1alpha1.CooldownKey); text != "" {
		spec.OwnCooldown = warn.span(v1alpha1.CooldownKey, new(intstr.FromString(text)))
	}
	switch order := settingOf(pod, v1alpha1.EvictionOrderKey); {
	case order == "last" || spec.IsHub:
		spec.Reluctance = model.Driver
	case order != "" || yunikorn.OptsOut(pod):
		warn.that(order == "" || order == "late", v1alpha1.EvictionOrderKey, "%.64q is neither late nor last; it counts as late", order)
		spec.Reluctance = model.OptedOut
	}
	yunikorn.RankVictim(pod, spec)
	owner := metav1.GetControllerOfNoCopy(pod)
	spec.IsStateless = warn.truth(pod, v1alpha1.StatelessKey, owner != nil && owner.Kind == "ReplicaSet")
	spec.IsMovable = warn.truth(pod, v1alpha1.MovableKey, owner != nil)
	if spec.IsMovable && owner == nil {
		warn.that(false, v1alpha1.MovableKey, "the pod has no controller to replace it, so it is never moved")
		spec.IsMovable = false
	}
	spec.Signals, spec.Health, spec.Startup = signals(pod.Annotations, &warn), health(pod), startup(pod)
}

// settingOf returns a pod's label, or else its annotation of that key.
func settingOf(pod *corev1.Pod, key string) string {
	return cmp.Or(pod.Labels[key], pod.Annotations[key])
}

func (c *checker) truth(pod *corev1.Pod, key string, unset bool) bool {
	text := settingOf(pod, key)
	if text == "" {
		return unset
	}
	is, err := strconv.ParseBool(text)
	c.that(err == nil, key, "%.64q is neither true nor false; it counts as false", text)
	return is
}

// longestStartup tells a start from a recovery, since a pod's status keeps only the last time that it became ready.
const longestStartup = time.Hour

func startup(pod *corev1.Pod) time.Duration {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			if took := condition.LastTransitionTime.Sub(ScheduledTime(pod)); took > 0 && took <= longestStartup {
				return took
			}
		}
	}
	return 0
}

// health takes a pod in a manifest, which has no status, to be ready.
func health(pod *corev1.Pod) model.Health {
	if pod.Status.Phase == corev1.PodPending {
		return model.Unstarted
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status != corev1.ConditionTrue {
			return model.Unready
		}
	}
	return model.Ready
}

// pin returns the one node that a pod's affinity names, as the DaemonSet controller writes it, or its selector.
func pin(pod *corev1.Pod) model.Pin {
	pin := model.Pin{NodeName: pod.Spec.NodeSelector[corev1.LabelHostname]}
	if a := pod.Spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		if terms := a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms; len(terms) == 1 {
			for _, r := range append(slices.Clone(terms[0].MatchExpressions), terms[0].MatchFields...) {
				if (r.Key == metav1.ObjectNameField || r.Key == corev1.LabelHostname) && r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 {
					pin.NodeName = r.Values[0]
				}
			}
		}
	}
	if pin.NodeName == "" {
		return model.Pin{}
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == "DaemonSet" {
		pin.DaemonSet = owner.Name
	}
	return pin
}
