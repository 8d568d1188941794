package ingest

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/lru"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/coscheduling"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/kai"
	"berth.dev/berth/internal/ingest/koordinator"
	"berth.dev/berth/internal/ingest/kube"
	"berth.dev/berth/internal/ingest/operator"
	"berth.dev/berth/internal/ingest/volcano"
	"berth.dev/berth/internal/ingest/wave"
	"berth.dev/berth/internal/ingest/yunikorn"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// dialects are in the order in which they may claim a pod.
var dialects = []dialect.Dialect{kai.Dialect, volcano.Dialect, kube.Dialect, coscheduling.Dialect, yunikorn.Dialect, koordinator.Dialect}

// ReadOwner reduces a pod's owner to what bears on the pod's gang.
func ReadOwner(object *unstructured.Unstructured) *dialect.Owner { return operator.ReadOwner(object) }

// ReadOwners reduces what a finder returns. It remembers the latest, since an owner's pods tend to come together.
func ReadOwners(find dialect.OwnerFinder) dialect.OwnerReader {
	if find == nil {
		return nil
	}
	const remembered = 1000
	read := lru.New(remembered)
	return func(namespace string, ref *metav1.OwnerReference) (*dialect.Owner, error) {
		object, err := find(namespace, ref)
		if object == nil {
			return nil, err
		}
		known, _ := read.Get(object)
		owner, is := known.(*dialect.Owner)
		if !is {
			owner = ReadOwner(object)
			read.Add(object, owner)
		}
		return owner, nil
	}
}

func (t Translator) namespace(n *corev1.Namespace) *model.Namespace {
	namespace := &model.Namespace{Name: n.Name, Labels: n.Labels}
	if t.reading().StandsInFor(yunikorn.SchedulerName) {
		namespace.Unkept = yunikorn.UnkeptIn(n)
	}
	return namespace
}

func (t Translator) reading() *dialect.Reading {
	return &dialect.Reading{SchedulerNames: t.SchedulerNames, Owners: t.Owners}
}

func (t Translator) foreign(o dialect.Object) model.Object {
	object := o.Translate(t.reading())
	switch spec := object.(type) {
	case *model.GangSpec:
		var warn checker
		shielded := spec.Signals.Shielded
		spec.Signals = signals(o.GetAnnotations(), &warn)
		spec.Signals.Shielded = shielded
		if kept := dialect.Recall[v1alpha1.GangStatus](o); kept != nil {
			spec.Record = record(kept)
		}
		limitGang(spec)
	case *model.QueueSpec:
		if kept := dialect.Recall[v1alpha1.QueueStatus](o); kept != nil {
			spec.Record = queueRecord(kept)
		}
	}
	return object
}

// Unkept returns the settings of an object's that berth does not honour. Those of a gang are in its status instead.
func (t Translator) Unkept(o dialect.Object) []reason.Reason {
	r := t.reading()
	if _, isGang := o.Translate(r).(*model.GangSpec); isGang {
		return nil
	}
	if r.Fault != nil {
		return slices.Insert(r.Unkept, 0, r.Fault)
	}
	return r.Unkept
}

// joinForeign moves a pod whose labels name no gang or minimum of berth's to the gang that it has in another dialect,
// or else by its operator.
func joinForeign(r *dialect.Reading, pod *corev1.Pod, spec *model.PodSpec) {
	own := spec.Implied
	if first := operator.WaveOf(r, pod); first != (wave.Wave{}) {
		spec.Forecaster = first
	}
	isFree := spec.GangKey.Lone || (pod.Labels[v1alpha1.GangLabel] == "" && settingsOf(pod)[v1alpha1.MinMemberLabel] == "")
	if isFree && !slices.ContainsFunc(dialects, func(d dialect.Dialect) bool { return d.Join(r, pod, spec) }) {
		for _, d := range dialects {
			if d.Adopt != nil && d.Adopt(r, pod, spec) {
				break
			}
		}
	}
	if spec.Implied != own {
		noteOverruled(r, pod, spec.GangKey.Kind != "")
	} else if isFree && r.Fault == nil && operator.Made(pod) {
		joinWorkload(r, pod, spec)
	}
}

// noteOverruled tells of berth's settings for a gang on a pod whose gang another dialect describes.
func noteOverruled(r *dialect.Reading, pod *corev1.Pod, hasPodGroup bool) {
	const fault = "the pod's gang is described in another scheduler's terms, and only those count"
	settings := settingsOf(pod)
	for _, key := range gangSettings {
		switch {
		case settings[key] == "":
		case key == v1alpha1.QueueLabel:
			r.WarnIf(hasPodGroup && pod.Labels[key] == "", "annotation "+key, "on a PodGroup's pod, only the label counts")
		case key == v1alpha1.RequiredTopologyAnnotation:
			r.Refuse(reason.Invalid{Field: "annotation " + key, Fault: fault})
		default:
			r.WarnIf(true, key, fault)
		}
	}
}

// readForeign gives a pod all that other dialects say of it: its gang, a warning, and what it must wait for.
func (t Translator) readForeign(pod *corev1.Pod, spec *model.PodSpec) {
	r := t.reading()
	joinForeign(r, pod, spec)
	for _, d := range dialects {
		if d.Vet != nil {
			d.Vet(r, pod, spec)
		}
	}
	if spec.Blocked = cmp.Or(spec.Blocked, r.Fault); len(r.Unkept) > 0 {
		spec.Signals.Warning = cmp.Or(spec.Signals.Warning, r.Unkept[0])
	}
}
