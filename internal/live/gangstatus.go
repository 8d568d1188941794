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
	if r.binder.isBinding(key) {
		return nil // it has another turn when that is over
	}
	r.rush.yield(ctx)
	var gang engine.GangStatus
	var exists bool
	r.ask(func(e *engine.Engine) { gang, exists = e.Gang(key) })
	if !exists {
		return nil
	}
	// An operator that waits for admission before it makes pods must not be kept waiting.
	if isCue := (key.Kind != "" || (gang.Record.Phase == v1alpha1.GangAdmitted && !gang.Record.Admitted.IsZero())) && len(gang.Pending) == 0; gang.Reason != nil && !turn.waited && !isCue {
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
	if key.Lone || gang.Spec == nil || r.binder.isBinding(key) {
		return nil
	}
	if key.Kind != "" {
		return r.syncGroup(ctx, key, gang, mayReword)
	}
	seen := r.watches.gangs.get(key.Key)
	if seen == nil && gang.Bound+len(gang.Pending)+len(gang.Record.Evicting) == 0 {
		return nil // its owner may be gone, and the garbage collector would only delete a new record too
	}
	if want := recordFor(gang.Spec); want != nil && (seen == nil || (seen.note.record != nil && !want.equal(seen.note.record))) {
		return r.putRecord(ctx, key, want, seen) // its status follows when the watch shows it
	}
	want := status.OfGang(gang)
	if seen == nil || seen.object == nil || equality.Semantic.DeepEqual(want, seen.note.status) {
		return nil
	}
	reworded := seen.note.status
	if reworded.Message = want.Message; !mayReword && equality.Semantic.DeepEqual(want, reworded) {
		r.rewords.Add(reword{gang: key})
		return nil
	}
	return putStatus(ctx, r, v1alpha1.Gangs, seen, want)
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
