package operator

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/wave"
	"berth.dev/berth/internal/model"
)

const (
	kubeflowPrefix   = "training.kubeflow.org/"
	kubeflowOperator = kubeflowPrefix + "operator-name"
	kubeflowRole     = kubeflowPrefix + "job-role"
	kubeflowType     = kubeflowPrefix + "replica-type"
	mpiOperator      = "mpi-operator"
)

func kubeflow(name string, later func(*drafting) *wave.Later) kind {
	return kind{group: "kubeflow.org", name: name, mark: kubeflowOperator, layout: kubeflowLayout, leaf: kubeflowLeaf, later: later, expand: expandKubeflow}
}

type kubeflowSpec struct {
	LauncherCreationPolicy string
	ElasticPolicy          struct{ MinReplicas *int64 }
	RunPolicy              struct {
		Suspend          bool
		SchedulingPolicy struct{ MinAvailable *int64 }
	}
	// roles are under a field that is named after the kind.
	roles map[string]replicaSpec
}

type replicaSpec struct {
	Replicas *int32
	Template corev1.PodTemplateSpec
}

func (r *replicaSpec) count() int64 { return int64(max(ptr.Deref(r.Replicas, 1), 0)) }

// UnmarshalJSON implements json.Unmarshaler.
func (s *kubeflowSpec) UnmarshalJSON(text []byte) error {
	type plain kubeflowSpec
	var fields map[string]json.RawMessage
	err := cmp.Or(dialect.Decode(text, &fields), dialect.Decode(text, (*plain)(s)))
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if strings.HasSuffix(field, "ReplicaSpecs") {
			err = cmp.Or(err, dialect.Decode(fields[field], &s.roles))
		}
	}
	return err
}

// kubeflowLayout needs minAvailable or all replicas. A PyTorchJob's master is among them.
func kubeflowLayout(d *drafting) *model.GroupSpec {
	var spec kubeflowSpec
	d.decode(&spec)
	var total int64
	for _, name := range slices.Sorted(maps.Keys(spec.roles)) {
		role := spec.roles[name]
		total += role.count()
		d.note(&role.Template)
	}
	total = d.minimumIn(d.annotations, *cmp.Or(spec.RunPolicy.SchedulingPolicy.MinAvailable, spec.ElasticPolicy.MinReplicas, &total))
	worker, hasWorkers := spec.roles["Worker"]
	if d.Kind.Kind != "PyTorchJob" || !hasWorkers {
		return d.leaf("", total, Constraint{})
	}
	var groups []*model.GroupSpec
	if master, has := spec.roles["Master"]; has {
		groups, total = append(groups, d.leaf("master", master.count(), Constraint{})), max(total-master.count(), 0)
	}
	workers := d.leaf("worker", total, Constraint{})
	if size := d.segmentSize(worker.Template.Annotations); size > 0 {
		d.Segments = &dialect.Segments{Size: size}
		workers.Children = d.segments(int(worker.count()), worker.Template.Annotations)
		workers.Min = min((workers.Min+size-1)/size, len(workers.Children))
	}
	return allOf("", append(groups, workers))
}

func kubeflowLeaf(c *Chain, pod *corev1.Pod, spec *model.PodSpec) string {
	if role := strings.ToLower(pod.Labels[kubeflowType]); c.Layout.Segments == nil || role == "master" {
		return role
	}
	return segmentOf(c, pod, spec)
}

func lateLauncher(d *drafting) *wave.Later {
	var spec kubeflowSpec
	d.decode(&spec)
	launcher, workers := spec.roles["Launcher"], spec.roles["Worker"]
	if spec.LauncherCreationPolicy != "WaitForWorkersReady" {
		return nil
	}
	return &wave.Later{After: int(workers.count()), Others: needsOf(&launcher.Template)}
}

func expandKubeflow(e *Expansion) {
	var spec kubeflowSpec
	e.decode(e.workload.Spec, &spec)
	e.suspendIf(spec.RunPolicy.Suspend, "/spec/runPolicy/suspend")
	for _, name := range slices.Sorted(maps.Keys(spec.roles)) {
		role, name := spec.roles[name], strings.ToLower(name)
		marks := labels.Set{kubeflowPrefix + "job-name": e.workload.Name, kubeflowType: name, kubeflowOperator: strings.ToLower(e.workload.Kind) + "-controller"}
		if e.workload.Kind == "MPIJob" {
			marks[kubeflowOperator], marks[kubeflowRole] = mpiOperator, name
		} else if name == "master" || name == "chief" {
			marks[kubeflowRole] = "master"
		}
		e.add(name, role.count(), role.Template, marks, func(pod *corev1.Pod, ordinal int) {
			pod.Labels[kubeflowPrefix+"replica-index"] = strconv.Itoa(ordinal)
		})
	}
}
