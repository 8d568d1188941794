package operator

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/wave"
	"berth.dev/berth/internal/model"
)

const volcanoTask = "volcano.sh/task-spec"

// dependentTasks tells of the tasks of a Volcano Job that wait for others. Its PodGroup counts their pods all the same.
func dependentTasks(d *drafting) *wave.Later {
	var spec struct {
		Tasks []struct {
			Name      string
			Replicas  int32
			DependsOn struct{ Name []string }
			Template  corev1.PodTemplateSpec
		}
	}
	d.decode(&spec)
	later := &wave.Later{Needs: map[string]*model.Needs{}}
	for _, task := range spec.Tasks {
		if len(task.DependsOn.Name) == 0 {
			later.After = min(later.After+int(max(task.Replicas, 0)), dialect.MaxMinimum)
			continue
		}
		later.Needs[task.Name] = needsOf(&task.Template)
		later.Others = cmp.Or(later.Others, later.Needs[task.Name])
	}
	if later.Others == nil {
		return nil
	}
	return later
}
