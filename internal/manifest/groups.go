package manifest

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/internal/ingest/kube"
	"berth.dev/berth/internal/ingest/volcano"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/model"
)

// appendVolcanoJob adds the PodGroup and the first pods that Volcano's controller would make for a Job.
func (s *store) appendVolcanoJob(objects []runtime.Object, e entry, job *volcano.Job, classes priorityClasses) ([]runtime.Object, *flaw) {
	objects = append(objects, job.Submit(s.nameGroup(volcano.PodGroups, job)))
	for i := range job.Spec.Tasks {
		task, at := &job.Spec.Tasks[i], jsontext.Pointer("/spec/tasks/"+strconv.Itoa(i))
		w := &workload{
			object: job, role: "-" + task.Name, template: &task.Template, templateField: at + "/template",
			count: task.FirstPods(), countField: at + "/replicas", finish: task.Number,
		}
		var flaw *flaw
		if objects, flaw = s.appendPods(objects, e, w, classes); flaw != nil {
			return objects, flaw
		}
	}
	return objects, nil
}

// appendGroup adds the PodGroup that Volcano's controller, or the Job controller, would make for a workload, if any.
func (s *store) appendGroup(objects []runtime.Object, w *workload) []runtime.Object {
	switch job, isJob := w.object.(*batchv1.Job); {
	case volcano.LacksGroup(w.template):
		return append(objects, volcano.GroupFor(w, w.template, s.nameGroup(volcano.PodGroups, w)))
	case isJob && kube.LacksGroup(job):
		return append(objects, kube.GroupFor(job, s.nameGroup(kube.PodGroups, job)))
	default:
		return objects
	}
}

// nameGroup gives a group its owner's name, if that is free.
func (s *store) nameGroup(kind kinds.Kind, owner object) string {
	name := key{kind.GroupKind().String(), owner.GetNamespace(), owner.GetName()}
	if s.claim(name) {
		return name.name
	}
	name.name += "-"
	return s.generateName(name, 1)
}

// withVolcanoQueue adds the default Queue, which a cluster with Volcano's objects has from its scheduler's start.
func (s *store) withVolcanoQueue(objects []runtime.Object) []runtime.Object {
	isVolcanos := func(o runtime.Object) bool { return o.GetObjectKind().GroupVersionKind().Group == volcano.Queues.Group }
	if !slices.ContainsFunc(objects, isVolcanos) || !s.claim(key{kind: volcano.Queues.GroupKind().String(), name: model.DefaultQueue}) {
		return objects
	}
	queue := &volcano.Queue{}
	queue.SetGroupVersionKind(volcano.Queues.GroupVersionKind)
	queue.Name = model.DefaultQueue
	return append(objects, queue)
}
