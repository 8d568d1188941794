package migrate

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/yunikorn"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/quantity"
	"berth.dev/berth/internal/text"
)

func (r *Result) readYuniKorn(all fields) error {
	var partitions []fields
	if err := all.take(map[string]any{"partitions": &partitions, "checksum": new(any)}); err != nil {
		return err
	}
	for i, partition := range partitions {
		var name string
		var queues []fields
		var preemption fields
		var rules []placementRule
		enabled := true
		if err := partition.take(map[string]any{"name": &name, "queues": &queues, "preemption": &preemption, "placementrules": &rules}); err != nil {
			return err
		}
		where := "partition " + name
		if i > 0 {
			r.note(where, "left out, as berth has one tree of queues")
			continue
		}
		if err := preemption.take(map[string]any{"enabled": &enabled}); err != nil {
			return err
		}
		r.Config.Eviction.Paused = !enabled
		r.noteRest(where+": preemption", preemption)
		r.noteRest(where, partition)
		first := len(r.Queues)
		if err := r.readYuniKornQueues("", queues); err != nil {
			return err
		}
		r.applyPlacement(where+": placementrules", rules, r.Queues[first:])
	}
	r.noteRest("queues.yaml", all)
	return nil
}

func (r *Result) readYuniKornQueues(parent string, queues []fields) error {
	for _, queue := range queues {
		var name string
		var below []fields
		var properties fields
		var resources struct{ Guaranteed, Max corev1.ResourceList }
		err := queue.take(map[string]any{"name": &name, "queues": &below, "properties": &properties, "resources": &resources, "parent": new(bool)})
		path := strings.TrimPrefix(parent+"."+name, ".")
		where := "queue " + path
		if err != nil {
			return fmt.Errorf("%s: %w", where, err)
		}
		if strings.Count(path, ".") > model.MaxQueueDepth {
			return fmt.Errorf("%s: queues are at most %d deep", text.Shorten(where), model.MaxQueueDepth)
		}
		spec := v1alpha1.QueueSpec{Deserved: withCPU(resources.Guaranteed), Limit: withCPU(resources.Max)}
		if !isRoot(parent) {
			spec.Parent = yunikorn.QueueName(parent)
		}
		const policyKey = "preemption.policy"
		if strings.EqualFold(string(properties[policyKey]), `"disabled"`) {
			delete(properties, policyKey)
			spec.EvictionsPaused, r.Config.Eviction.Paused = true, r.Config.Eviction.Paused || isRoot(path)
			r.note(where, "preemption is disabled, so evictions from it, and for it, are paused")
		}
		if _, has := queue["limits"]; has { // unless pods have the label, a whole namespace would get one user's limit
			delete(queue, "limits")
			r.note(where, "limits are left out; the nearest is perUser.limit, which goes by the label %s", v1alpha1.UserLabel)
		}
		if !isRoot(path) {
			r.addQueue(where, yunikorn.QueueName(path), spec)
		} else if len(spec.Deserved)+len(spec.Limit) > 0 {
			r.note(where, "it is the whole cluster, so its resources are left out")
		}
		r.noteRest(where+": properties", properties)
		r.noteRest(where, queue)
		if err := r.readYuniKornQueues(path, below); err != nil {
			return err
		}
	}
	return nil
}

// readNamespace makes the queue that YuniKorn would for a namespace, if that has annotations which shape it.
func (r *Result) readNamespace(namespace *metav1.ObjectMeta) error {
	if yunikorn.UnkeptIn(&corev1.Namespace{ObjectMeta: *namespace}) == nil {
		return nil
	}
	where, annotations := "Namespace "+namespace.Name, namespace.Annotations
	spec := v1alpha1.QueueSpec{NamespaceSelector: selectorOf(namespace.Name)}
	for _, amounts := range []struct {
		key string
		to  *corev1.ResourceList
	}{{yunikorn.QuotaKey, &spec.Limit}, {yunikorn.GuaranteedKey, &spec.Deserved}} {
		var resources corev1.ResourceList
		if err := dialect.Decode([]byte(cmp.Or(annotations[amounts.key], "{}")), &resources); err != nil {
			return fmt.Errorf("%s: annotation %s: %w", where, amounts.key, err)
		}
		*amounts.to = withCPU(resources)
	}
	for _, older := range []struct {
		key string
		of  corev1.ResourceName
	}{{yunikorn.MaxCPUKey, corev1.ResourceCPU}, {yunikorn.MaxMemoryKey, corev1.ResourceMemory}} {
		if annotations[older.key] == "" || annotations[yunikorn.QuotaKey] != "" {
			continue
		}
		most, err := quantity.Parse(annotations[older.key])
		if err != nil {
			return fmt.Errorf("%s: annotation %s: %w", where, older.key, err)
		}
		if spec.Limit == nil {
			spec.Limit = corev1.ResourceList{}
		}
		spec.Limit[older.of] = most
	}
	name := namespace.Name
	if parent := annotations[yunikorn.ParentKey]; parent != "" && !isRoot(parent) {
		spec.Parent = yunikorn.QueueName(parent)
		name = spec.Parent + "." + name
	}
	for _, key := range []string{yunikorn.QueueKey, yunikorn.MaxAppsKey} {
		if annotations[key] != "" {
			r.note(where, "%s has no equal", key)
		}
	}
	r.addQueue(where, name, spec)
	return nil
}

func isRoot(path string) bool { return strings.EqualFold(path, "root") }

func withCPU(list corev1.ResourceList) corev1.ResourceList {
	if cores, has := list["vcore"]; has {
		list[corev1.ResourceCPU] = cores
		delete(list, "vcore")
	}
	return list
}
