package live

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/ingest/autoscaler"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/kai"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/status"
)

// foreignNote is what berth has written on an object of another scheduler's.
type foreignNote struct {
	// group and queue are nil unless its status is berth's to write.
	group            dialect.Reporter
	queue            dialect.Accountant
	record, warnings string
	// unkept is what the warnings should be, unless it is a gang.
	unkept []string
	// Pools and Windows are followed in the same way, since a cluster may lack their CRDs.
	pool   v1alpha1.PoolStatus
	window *windowNote
	// podSets are a ProvisioningRequest's.
	podSets []autoscaler.PodSet
	request *kai.BindRequest
}

// A foreignObject names one that is not a gang.
type foreignObject struct {
	resource *optionalResource
	key      model.Key
}

func (m *mirror) noteForeign(object feed.Object) foreignNote {
	switch o := object.(type) {
	case *kai.BindRequest:
		return foreignNote{request: o.Trimmed()}
	case *v1alpha1.Pool:
		return foreignNote{pool: o.Status}
	case *autoscaler.ProvisioningRequest:
		return foreignNote{podSets: o.Spec.PodSets}
	case *v1alpha1.Window:
		return foreignNote{window: &windowNote{o.Status, o.Generation}}
	}
	o, _ := object.(dialect.Object)
	note := foreignNote{record: o.GetAnnotations()[v1alpha1.RecordAnnotation], warnings: o.GetAnnotations()[v1alpha1.WarningsAnnotation]}
	for _, why := range m.translator.Unkept(o) {
		note.unkept = append(note.unkept, why.String())
	}
	o.SetManagedFields(nil)
	o.SetAnnotations(nil)
	note.group, _ = o.(dialect.Reporter)
	note.queue, _ = o.(dialect.Accountant)
	return note
}

func (r *reporter) foreignSeen(resource *optionalResource, seen *digest[foreignNote]) {
	if gang, is := seen.object.(*model.GangSpec); is && !gang.IsSubGroup() {
		r.gangChanged(gang.Key)
	} else if _, is := seen.object.(*model.PoolSpec); is {
		r.poolsChanged()
	} else if request, is := seen.object.(*model.NodeRequest); is {
		r.nodeRequests.Add(request.Gang)
	} else if seen.note.window != nil {
		r.windowsChanged()
	} else if seen.note.request == nil {
		r.objects.Add(foreignObject{resource, seen.Key})
	}
}

// memberSeen keeps a foreign group's counters current. A pod that starts is no news to the engine.
func (r *reporter) memberSeen(pod *digest[*podNote]) {
	if spec, is := pod.object.(*model.PodSpec); is && spec.GangKey.Kind != "" && spec.NodeName != "" && spec.Health != model.Unstarted {
		r.gangs.AddAfter(gangTurn{key: spec.GangKey, waited: true}, patience)
	}
}

// foreignQueueChanged has the queues of a name looked at, since their use, or which of them holds, may have changed.
func (r *reporter) foreignQueueChanged(name string) {
	for _, resource := range r.optional {
		if _, objects, is := resource.followed(); is && objects.get(model.Key{Name: name}) != nil {
			r.objects.Add(foreignObject{resource, model.Key{Name: name}})
		}
	}
}

func (r *reporter) syncObject(ctx context.Context, o foreignObject) error {
	_, objects, _ := o.resource.followed()
	seen := objects.get(o.key)
	if seen == nil {
		return nil
	}
	warnings := strings.Join(seen.note.unkept, "\n")
	if queue, is := seen.object.(*model.QueueSpec); is {
		return r.syncForeignQueue(ctx, o.resource, seen, queue.Kind, warnings)
	}
	if warnings == seen.note.warnings {
		return nil
	}
	var patch foreignPatch
	patch.annotate(v1alpha1.WarningsAnnotation, seen.note.warnings, warnings)
	return r.patchForeign(ctx, o.resource, seen, &patch)
}

// syncForeignQueue writes a queue's status to its record, and its use where its own scheduler would.
func (r *reporter) syncForeignQueue(ctx context.Context, resource *optionalResource, seen *digest[foreignNote], kind, warnings string) error {
	r.urgent.yield(ctx)
	var queue share.Status
	var holder string
	var exists bool
	r.loop.ask(func(e *engine.Engine) {
		queue, _ = e.Queue(seen.Name)
		holder, exists = e.QueueKind(seen.Name)
	})
	if !exists {
		return nil
	}
	record := status.QueueRecord(seen.uid, queue)
	if holder != kind {
		record, warnings = "", "a Queue of another API has this name, and holds in its place"
	}
	var annotations, account foreignPatch
	annotations.annotate(v1alpha1.RecordAnnotation, seen.note.record, record)
	annotations.annotate(v1alpha1.WarningsAnnotation, seen.note.warnings, warnings)
	if seen.note.queue != nil {
		account.Status = seen.note.queue.Account(queue.Used.List())
	}
	version := seen.version
	write := func(patch *foreignPatch, subresource ...string) (err error) {
		if version, err = r.patchVersion(ctx, resource, seen.Key, version, patch, subresource...); err != nil {
			return err
		}
		return r.queueLimit.Wait(ctx)
	}
	if account.Status != nil { // first, since a webhook may refuse every other write to the queue
		if err := write(&account, "status"); err != nil {
			return err
		}
	}
	if len(annotations.Metadata.Annotations) == 0 || (seen.note.queue != nil && seen.note.queue.IsFrozen()) {
		return nil
	}
	return write(&annotations)
}

// syncGroup writes a gang's record and status to its foreign object.
func (r *reporter) syncGroup(ctx context.Context, turn gangTurn, gang engine.GangStatus) error {
	key, mayReword := turn.key, turn.mayReword
	resource, seen := r.groupOf(key)
	if seen == nil {
		return nil
	}
	var patch foreignPatch
	patch.annotate(v1alpha1.RecordAnnotation, seen.note.record, r.foreignRecord(turn, seen, gang))
	patch.annotate(v1alpha1.WarningsAnnotation, seen.note.warnings, strings.Join(status.OfGang(gang).Warnings, "\n"))
	var change dialect.Change
	if seen.note.group != nil {
		change = seen.note.group.Report(status.Progress(gang, time.Now()))
	}
	switch annotates := len(patch.Metadata.Annotations) > 0; {
	case annotates && !change.IsInline: // its status follows when the watch shows this
		return r.patchForeign(ctx, resource, seen, &patch)
	case !annotates && change.Patch == nil:
		return nil
	case !annotates && change.IsWording && !mayReword:
		r.rewords.Add(reword{gang: key})
		return nil
	}
	if patch.Status = change.Patch; change.IsInline {
		return r.patchForeign(ctx, resource, seen, &patch)
	}
	return r.patchForeign(ctx, resource, seen, &patch, "status")
}

func (r *reporter) groupOf(key model.GangKey) (*optionalResource, *digest[foreignNote]) {
	for _, resource := range r.optional {
		if _, objects, is := resource.followed(); is {
			if seen := objects.get(key.Key); seen != nil {
				if gang, is := seen.object.(*model.GangSpec); is && gang.Key == key && !gang.IsSubGroup() {
					return resource, seen
				}
			}
		}
	}
	return nil, nil
}

// foreignPatch has no spec, so it overwrites no one's even where status is not a subresource.
type foreignPatch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Annotations     map[string]*string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Status json.RawMessage `json:"status,omitempty"`
}

// annotate sets an annotation, or removes one that is to be empty.
func (p *foreignPatch) annotate(key, has, want string) {
	if has == want {
		return
	}
	if p.Metadata.Annotations == nil {
		p.Metadata.Annotations = map[string]*string{}
	}
	if p.Metadata.Annotations[key] = nil; want != "" {
		p.Metadata.Annotations[key] = &want
	}
}

func (r *reporter) patchForeign(ctx context.Context, resource *optionalResource, seen *digest[foreignNote], patch *foreignPatch, subresource ...string) error {
	if !seen.isServed.Load() {
		return errEngineIsBehind
	}
	_, err := r.patchVersion(ctx, resource, seen.Key, seen.version, patch, subresource...)
	return err
}

// patchVersion changes an object if it is still at a version, and returns its next.
func (r *reporter) patchVersion(ctx context.Context, resource *optionalResource, key model.Key, version string, patch *foreignPatch, subresource ...string) (string, error) {
	patch.Metadata.ResourceVersion = version
	body, err := json.Marshal(patch)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	served, _, _ := resource.followed()
	patched, err := r.clients.metadata.Resource(served).Namespace(key.Namespace).Patch(ctx, key.Name, types.MergePatchType, body, metav1.PatchOptions{}, subresource...)
	if err != nil {
		return "", err
	}
	return patched.ResourceVersion, nil
}
