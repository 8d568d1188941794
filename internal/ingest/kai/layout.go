package kai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
)

const (
	segmentKey   = prefix + "segment-size"
	jobSetPrefix = "jobset.sigs.k8s.io/"
)

// A drafting is the reading of one owner's layout.
type drafting struct {
	dialect.Reading
	dialect.Layout

	kind        string
	annotations map[string]string
	spec        map[string]any
}

// ReadOwner reduces a pod's owner to what bears on the pod's gang.
func ReadOwner(object *unstructured.Unstructured) *dialect.Owner {
	owner := &dialect.Owner{Labels: object.GetLabels(), Annotations: object.GetAnnotations(), Controller: metav1.GetControllerOf(object)}
	maps.DeleteFunc(owner.Annotations, func(key, _ string) bool { return !strings.HasPrefix(key, prefix) })
	if read := layoutReader(object.GroupVersionKind().GroupKind()); read != nil {
		d := &drafting{kind: object.GetKind(), annotations: owner.Annotations}
		d.spec, _ = object.Object["spec"].(map[string]any)
		d.Root = read(d)
		d.Layout.Fault = d.Reading.Fault
		owner.Layout = new(d.Layout)
	}
	return owner
}

// layoutReader returns nil for a kind whose pods are simply counted.
func layoutReader(of schema.GroupKind) func(*drafting) *model.GroupSpec {
	switch {
	case of == schema.GroupKind{Group: "ray.io", Kind: "RayCluster"}:
		return (*drafting).rayCluster
	case of == schema.GroupKind{Group: "jobset.x-k8s.io", Kind: "JobSet"}:
		return (*drafting).jobSet
	case of == schema.GroupKind{Group: "leaderworkerset.x-k8s.io", Kind: "LeaderWorkerSet"}:
		return (*drafting).leaderWorkerSet
	case of.Group == "kubeflow.org" && strings.HasSuffix(of.Kind, "Job"):
		return (*drafting).kubeflowJob
	default:
		return nil
	}
}

// leafOf names a pod's leaf in the layout of some kind of owner.
func leafOf(kind string, segments *dialect.Segments, pod *corev1.Pod, index int) string {
	role := strings.ToLower(pod.Labels["training.kubeflow.org/replica-type"])
	switch {
	case kind == "RayCluster":
		return pod.Labels["ray.io/group"]
	case kind == "JobSet":
		return replicaName(pod.Labels[jobSetPrefix+"replicatedjob-name"], pod.Labels[jobSetPrefix+"job-index"])
	case segments == nil || role == "master":
		return role
	case index == 0 && segments.LeaderApart:
		return "leader"
	default:
		return segmentName(max(index-segments.Shift, 0) / segments.Size)
	}
}

func replicaName(job, index string) string { return job + "-replica-" + index }
func segmentName(number int) string        { return "segment-" + strconv.Itoa(number) }

func decode[Spec any](d *drafting, fields any) (spec Spec) {
	text, err := json.Marshal(fields)
	if err == nil {
		err = dialect.Decode(text, &spec)
	}
	d.Require(err == nil, d.kind+"'s spec", "%v", err)
	return spec
}

type template struct {
	Metadata struct {
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
}

// leaf returns a subgroup of so many pods.
func (d *drafting) leaf(name string, pods int64, topology constraint) *model.GroupSpec {
	shape := Shape{MinMember: new(int32(min(max(pods, -1), dialect.MaxMinimum+1))), Topology: topology}
	shape.Topology.Topology = cmp.Or(topology.Topology, d.annotations[prefix+"topology"])
	group := shape.group(&d.Reading, fmt.Sprintf("%s's group %q", d.kind, name), 0)
	group.Name = name
	return group
}

func allOf(name string, children []*model.GroupSpec) *model.GroupSpec {
	return &model.GroupSpec{Name: name, Min: len(children), Children: children}
}

// minimumIn returns the minimum that some annotations set, or else the usual one.
func (d *drafting) minimumIn(annotations map[string]string, usual int64) int64 {
	if text := annotations[minimumKey]; text != "" {
		return int64(d.MinimumIn("annotation "+minimumKey, text))
	}
	return usual
}

// rayCluster needs the head, and of each group of workers its minReplicas or, if that is 0, its replicas.
func (d *drafting) rayCluster() *model.GroupSpec {
	spec := decode[struct {
		HeadGroupSpec    struct{ Template template }
		WorkerGroupSpecs []struct {
			GroupName                         string
			Replicas, MinReplicas, NumOfHosts int32
			Suspend                           bool
			Template                          template
		}
	}](d, d.spec)
	d.HasOwnTopologies = true
	groups := []*model.GroupSpec{d.leaf("headgroup", 1, constraintIn(spec.HeadGroupSpec.Template.Metadata.Annotations, ""))}
	for _, workers := range spec.WorkerGroupSpecs {
		if !d.mayHave(len(groups) + 1) {
			break
		}
		pods := int64(cmp.Or(workers.MinReplicas, workers.Replicas)) * int64(max(workers.NumOfHosts, 1))
		if workers.Suspend {
			pods = 0
		}
		isTaken := slices.ContainsFunc(groups, func(other *model.GroupSpec) bool { return other.Name == workers.GroupName })
		d.Require(workers.GroupName != "" && !isTaken, "RayCluster's workerGroupSpecs", "the name %.64q is empty or used twice", workers.GroupName)
		groups = append(groups, d.leaf(workers.GroupName, pods, constraintIn(workers.Template.Metadata.Annotations, "")))
	}
	return allOf("", groups)
}

// jobSet needs every Job of each replicated job that is created at the start. One that comes later starts whole.
func (d *drafting) jobSet() *model.GroupSpec {
	spec := decode[struct {
		StartupPolicy  struct{ StartupPolicyOrder string }
		ReplicatedJobs []struct {
			Name      string
			Replicas  *int32
			DependsOn []struct{}
			Template  struct {
				template
				Spec struct{ Parallelism, Completions *int32 }
			}
		}
	}](d, d.spec)
	d.HasOwnTopologies = true
	root, leaves := &model.GroupSpec{}, 0
	for _, job := range spec.ReplicatedJobs {
		count, annotations := int(max(ptr.Deref(job.Replicas, 1), 0)), job.Template.Metadata.Annotations
		if leaves += count; !d.mayHave(leaves) {
			break
		}
		pods := ptr.Deref(job.Template.Spec.Parallelism, 1)
		each := d.leaf(job.Name, d.minimumIn(annotations, int64(min(pods, ptr.Deref(job.Template.Spec.Completions, pods)))), constraintIn(annotations, ""))
		var replicas []*model.GroupSpec
		for i := range count {
			replica := *each
			replica.Name = replicaName(job.Name, strconv.Itoa(i))
			replicas = append(replicas, &replica)
		}
		if count > 0 {
			root.Children = append(root.Children, allOf(job.Name, replicas))
		}
		if count > 0 && len(job.DependsOn) == 0 && (root.Min == 0 || spec.StartupPolicy.StartupPolicyOrder != "InOrder") {
			root.Min++
		}
	}
	root.Min = min(max(int(d.minimumIn(d.annotations, int64(root.Min))), 1), len(root.Children))
	return root
}

func (d *drafting) mayHave(leaves int) bool {
	d.Require(leaves <= v1alpha1.MaxSubGroups, d.kind+"'s spec", "it makes more than %d subgroups", v1alpha1.MaxSubGroups)
	return leaves <= v1alpha1.MaxSubGroups
}

type workerTemplate struct {
	template
	Spec struct {
		dialect.Placement
		Containers []struct {
			Resources struct{ Requests, Limits corev1.ResourceList }
		}
	}
}

func (t *workerTemplate) needs() *model.Needs {
	var containers []corev1.ResourceList
	for _, container := range t.Spec.Containers {
		requests := corev1.ResourceList{}
		maps.Copy(requests, container.Resources.Limits)
		maps.Copy(requests, container.Resources.Requests)
		containers = append(containers, requests)
	}
	return t.Spec.Expect(containers...)
}

// leaderWorkerSet returns the layout of one replica.
func (d *drafting) leaderWorkerSet() *model.GroupSpec {
	spec := decode[struct {
		StartupPolicy        string
		LeaderWorkerTemplate struct {
			Size           int32
			WorkerTemplate workerTemplate
			SubGroupPolicy struct {
				SubGroupSize       int
				SubGroupPolicyType string
			}
		}
	}](d, d.spec)
	replica := &spec.LeaderWorkerTemplate
	size, annotations := d.Minimum("LeaderWorkerSet's size", max(replica.Size, 1)), replica.WorkerTemplate.Metadata.Annotations
	root := &model.GroupSpec{Min: size}
	d.Size = size
	if each := cmp.Or(max(replica.SubGroupPolicy.SubGroupSize, 0), d.segmentSize(annotations)); each > 0 && size > 1 {
		d.Segments = &dialect.Segments{Size: each, LeaderApart: replica.SubGroupPolicy.SubGroupPolicyType == "LeaderExcluded"}
		if d.Segments.LeaderApart || (size-1)%each == 0 { // otherwise the leader counts toward the first segment's size
			d.Segments.Shift = 1
		}
		root = allOf("", d.segments(size-d.Segments.Shift, annotations))
		if d.Segments.LeaderApart {
			root = allOf("", slices.Insert(root.Children, 0, d.leaf("leader", 1, constraint{})))
		} else if len(root.Children) > 0 {
			root.Children[0].Min += d.Segments.Shift
		}
	}
	worker := replica.WorkerTemplate.needs()
	d.LeaderFirst, d.Expected = spec.StartupPolicy == "LeaderReady", map[string]*model.Needs{"": worker}
	for _, segment := range root.Children {
		d.Expected[segment.Name] = worker
	}
	return root
}

// segmentSize returns 0 if there are no segments.
func (d *drafting) segmentSize(ofTemplate map[string]string) int {
	text := cmp.Or(d.annotations[segmentKey], ofTemplate[segmentKey])
	if text == "" {
		return 0
	}
	size := d.MinimumIn("annotation "+segmentKey, text)
	d.Require(size > 0, "annotation "+segmentKey, "must be at least 1")
	return size
}

// segments splits so many pods by their indexes. The last segment may be short.
func (d *drafting) segments(pods int, ofTemplate map[string]string) (segments []*model.GroupSpec) {
	annotations, size := map[string]string{}, d.Segments.Size
	maps.Copy(annotations, d.annotations)
	maps.Copy(annotations, ofTemplate)
	for first := 0; first < pods && d.mayHave(len(segments)+1); first += size {
		segments = append(segments, d.leaf(segmentName(len(segments)), int64(min(size, pods-first)), constraintIn(annotations, "segment-")))
	}
	return segments
}

type kubeflowRole struct {
	Replicas *int32
	Template template
}

func (r kubeflowRole) count() int64 { return int64(max(ptr.Deref(r.Replicas, 1), 0)) }

// kubeflowJob needs minAvailable or all replicas, less a launcher that comes late. A PyTorchJob's master is among them.
func (d *drafting) kubeflowJob() *model.GroupSpec {
	spec := decode[struct {
		LauncherCreationPolicy string
		ElasticPolicy          struct{ MinReplicas *int64 }
		RunPolicy              struct {
			SchedulingPolicy struct{ MinAvailable *int64 }
		}
	}](d, d.spec)
	var roles map[string]kubeflowRole
	var total int64
	for _, field := range slices.Sorted(maps.Keys(d.spec)) {
		if strings.HasSuffix(field, "ReplicaSpecs") {
			roles = decode[map[string]kubeflowRole](d, d.spec[field])
		}
	}
	for _, role := range roles {
		total += role.count()
	}
	total = d.minimumIn(d.annotations, *cmp.Or(spec.RunPolicy.SchedulingPolicy.MinAvailable, spec.ElasticPolicy.MinReplicas, &total))
	if launcher, has := roles["Launcher"]; has && spec.LauncherCreationPolicy == "WaitForWorkersReady" {
		total = max(total-launcher.count(), 1)
	}
	worker, hasWorkers := roles["Worker"]
	if d.kind != "PyTorchJob" || !hasWorkers {
		return d.leaf("", total, constraint{})
	}
	var groups []*model.GroupSpec
	if master, has := roles["Master"]; has {
		groups, total = append(groups, d.leaf("master", master.count(), constraint{})), max(total-master.count(), 0)
	}
	workers := d.leaf("worker", total, constraint{})
	if size := d.segmentSize(worker.Template.Metadata.Annotations); size > 0 {
		d.Segments = &dialect.Segments{Size: size}
		workers.Children = d.segments(int(worker.count()), worker.Template.Metadata.Annotations)
		workers.Min = min((workers.Min+size-1)/size, len(workers.Children))
	}
	return allOf("", append(groups, workers))
}
