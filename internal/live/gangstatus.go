package live

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/status"
)

type gangNote struct {
	status v1alpha1.GangStatus
	// record is set for a Gang that berth made.
	record *record
}

// A record is the part of a generated Gang that mirrors its pods' labels.
type record struct {
	owners []metav1.OwnerReference
	spec   v1alpha1.GangSpec
}

func noteGang(g *v1alpha1.Gang) gangNote {
	note := gangNote{status: g.Status}
	if g.Labels[v1alpha1.GeneratedLabel] == "true" {
		note.record = &record{g.OwnerReferences, g.Spec}
	}
	return note
}

func (r *reporter) gangSeen(gang *digest[gangNote]) { r.gangChanged(model.GangKey{Key: gang.Key}) }

// A gangTurn is a look at one gang's status.
type gangTurn struct {
	key model.GangKey
	// waited is whether patience has run out, and mayReword whether a new message alone is worth a write.
	waited, mayReword bool
}

func (r *reporter) syncGang(ctx context.Context, turn gangTurn) error {
	key, mayReword := turn.key, turn.mayReword
	if isBinding, isStalled := r.inFlight.has(key); isBinding && !isStalled {
		return nil // it has another turn when that is over
	}
	gang, exists, isSettled := r.gangStatus(key)
	// What has gone or has nothing to be told does not wait, or a burst of bindings that never ends would pile such turns up.
	if hasNews := exists && (!key.Lone || gang.Reason != nil); hasNews && r.urgent.yield(ctx) {
		gang, exists, isSettled = r.gangStatus(key)
	}
	if r.nodesMayHaveChanged(key, turn.waited && gang.Reason != nil); !exists {
		return r.syncDeserted(ctx, key)
	}
	// An operator that waits for admission before it makes pods must not be kept waiting.
	if isCue := (key.Kind != "" || (gang.Record.Phase == v1alpha1.GangAdmitted && !gang.Record.AdmittedAt.IsZero())) && len(gang.Pending) == 0; gang.Reason != nil && !turn.waited && !isCue {
		r.gangs.AddAfter(gangTurn{key: key, waited: true}, patience)
		return nil
	}
	if !mayReword {
		for _, pod := range gang.Pending {
			r.pods.Add(pod)
		}
	}
	for _, warning := range gang.Warnings {
		r.warn(key, warning)
	}
	if key.Lone || gang.Spec == nil || !isSettled {
		return nil
	}
	if key.Kind != "" {
		return r.syncGroup(ctx, turn, gang)
	}
	seen := r.watches.gangs.get(key.Key)
	if seen == nil && gang.Bound+len(gang.Pending)+len(gang.Record.Evicting) == 0 {
		return nil // its owner may be gone, and the garbage collector would only delete a new record too
	}
	if want := recordFor(gang.Spec); want != nil && (seen == nil || (seen.note.record != nil && !want.equal(seen.note.record))) {
		return r.putRecord(ctx, key, want, seen) // its status follows when the watch shows it
	}
	if seen == nil || seen.object == nil {
		return nil
	}
	return r.writeStatus(ctx, turn, seen, gang)
}

// gangStatus returns what a gang's own namespace may be told of it. It is not settled while it counts on
// bindings that are merely on their way.
func (r *reporter) gangStatus(key model.GangKey) (gang engine.GangStatus, exists, isSettled bool) {
	r.loop.ask(func(e *engine.Engine) {
		gang, exists = e.Gang(key)
		heldUp, why := r.inFlight.ofGang(e, key)
		isBinding, _ := r.inFlight.has(key)
		if isSettled = len(heldUp) > 0 || !isBinding; len(heldUp) > 0 {
			gang = status.HeldUp(gang, heldUp, why)
		}
	})
	gang.Reason = reason.ForTenant(gang.Reason, key.Namespace)
	return gang, exists, isSettled
}

func (r *reporter) writeStatus(ctx context.Context, turn gangTurn, seen *digest[gangNote], gang engine.GangStatus) error {
	has, want := seen.note.status, status.OfGang(gang)
	want.LastEviction = r.outcomes.lastEviction(turn.key, has.LastEviction, gang.Spec.Created)
	switch {
	case equality.Semantic.DeepEqual(has, want):
		return nil
	case !turn.mayReword && status.IsRewording(has, want):
		r.rewords.Add(reword{gang: turn.key})
		return nil
	default:
		return putStatus(ctx, r, v1alpha1.Gangs, seen, want)
	}
}

// foreignRecord returns what a foreign group's annotation is to hold after this turn.
func (r *reporter) foreignRecord(turn gangTurn, seen *digest[foreignNote], gang engine.GangStatus) string {
	has, want := status.Recall(seen.uid, seen.note.record), status.OfGang(gang)
	want.LastEviction = r.outcomes.lastEviction(turn.key, has.LastEviction, gang.Spec.Created)
	if want.Reason != "" && has.Reason == "" && !turn.waited { // its pods are most likely on their way
		want.Reason = ""
		r.gangs.AddAfter(gangTurn{key: turn.key, waited: true}, patience)
	}
	record := status.Record(seen.uid, want)
	if record == seen.note.record || turn.mayReword {
		return record
	}
	// A record counts pods only for people.
	if has.Bound, has.Waiting, has.Message, has.Outlook = want.Bound, want.Waiting, want.Message, want.Outlook; has.Reason != "" && status.Record(seen.uid, has) == record {
		r.rewords.Add(reword{gang: turn.key})
		return seen.note.record
	}
	return record
}

// syncDeserted records an eviction on a foreign group that has no pods left, for which the engine no longer speaks.
func (r *reporter) syncDeserted(ctx context.Context, key model.GangKey) error {
	if key.Kind == "" {
		return nil
	}
	resource, seen := r.groupOf(key)
	if seen == nil || seen.note.record == "" {
		return nil
	}
	spec, _ := seen.object.(*model.GangSpec)
	record := status.Recall(seen.uid, seen.note.record)
	last := r.outcomes.lastEviction(key, record.LastEviction, spec.Created)
	if record.Reason == "" && equality.Semantic.DeepEqual(last, record.LastEviction) {
		return nil
	}
	if record.Reason, record.LastEviction = "", last; record.Phase != v1alpha1.GangFinished {
		record.Phase, record.StartedAt = v1alpha1.GangPending, metav1.Time{}
	}
	var patch foreignPatch
	patch.annotate(v1alpha1.RecordAnnotation, seen.note.record, status.Record(seen.uid, record))
	return r.patchForeign(ctx, resource, seen, &patch)
}

// recordFor returns the Gang that is to keep the status of a gang formed by labels. It returns nil for
// any other gang, and for one with no owner whose end would clean it up.
func recordFor(spec *model.GangSpec) *record {
	if spec.Owner == nil || spec.Root == nil || len(validation.IsDNS1123Subdomain(spec.Key.Name)) > 0 {
		return nil
	}
	want := &record{owners: []metav1.OwnerReference{*spec.Owner}, spec: v1alpha1.GangSpec{
		Queue:    spec.Queue,
		Minimum:  v1alpha1.Minimum{MinMember: new(int32(spec.Root.Min))},
		Topology: v1alpha1.Topology{Required: spec.Root.Required, Preferred: spec.Root.Preferred},
	}}
	if spec.Spread {
		want.spec.Strategy = v1alpha1.Spread
	}
	return want
}

func (r *record) equal(other *record) bool {
	return equality.Semantic.DeepEqual(r.owners, other.owners) && equality.Semantic.DeepEqual(r.spec, other.spec)
}

func (r *reporter) putRecord(ctx context.Context, key model.GangKey, want *record, seen *digest[gangNote]) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&v1alpha1.Gang{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Gang"},
		ObjectMeta: metav1.ObjectMeta{Name: key.Name, Labels: map[string]string{v1alpha1.GeneratedLabel: "true"}, OwnerReferences: want.owners},
		Spec:       want.spec,
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	gangs, object := r.clients.custom.Resource(v1alpha1.Gangs).Namespace(key.Namespace), &unstructured.Unstructured{Object: fields}
	if seen == nil {
		_, err = gangs.Create(ctx, object, metav1.CreateOptions{})
		return err
	}
	object.SetResourceVersion(seen.version)
	_, err = gangs.Update(ctx, object, metav1.UpdateOptions{})
	return err
}
