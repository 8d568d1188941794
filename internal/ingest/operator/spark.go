package operator

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

const (
	sparkApp  = "spark-app-selector"
	sparkRole = "spark-role"
)

type sparkSpec struct {
	Suspend                                    bool
	Type, MemoryOverheadFactor, BatchScheduler string
	NodeSelector                               map[string]string
	Driver, Executor                           sparkPod
	DynamicAllocation                          struct {
		Enabled                        bool
		InitialExecutors, MinExecutors int32
	}
}

type sparkPod struct {
	corev1.PodSpec

	Labels, Annotations    map[string]string
	Template               corev1.PodTemplateSpec
	Sidecars               []corev1.Container
	Instances              *int32
	Cores                  int32
	CoreRequest            *resource.Quantity
	Memory, MemoryOverhead string
	GPU                    struct {
		Name     corev1.ResourceName
		Quantity int32
	}
}

func expandSpark(e *Expansion) {
	var spec sparkSpec
	e.decode(e.workload.Spec, &spec)
	e.suspendIf(spec.Suspend, "/spec/suspend")
	executors := ptr.Deref(spec.Executor.Instances, 2)
	if dynamic := spec.DynamicAllocation; dynamic.Enabled {
		executors = max(ptr.Deref(spec.Executor.Instances, 0), dynamic.InitialExecutors, dynamic.MinExecutors)
	}
	e.addSparkPods(&spec, "driver", 1, &spec.Driver)
	e.addSparkPods(&spec, "executor", executors, &spec.Executor)
}

func (e *Expansion) addSparkPods(app *sparkSpec, role string, count int32, p *sparkPod) {
	template, spec := &p.Template, &p.Template.Spec
	p.NodeSelector, p.SchedulerName = labels.Merge(app.NodeSelector, p.NodeSelector), cmp.Or(app.BatchScheduler, p.SchedulerName)
	overlayTemplate(template, &corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: p.Labels, Annotations: p.Annotations}, Spec: p.PodSpec})
	if len(spec.Containers) == 0 {
		spec.Containers = []corev1.Container{{Name: "spark-kubernetes-" + role}}
	}
	requests := corev1.ResourceList{}
	maps.Copy(requests, spec.Containers[0].Resources.Requests)
	requests[corev1.ResourceCPU] = ptr.Deref(p.CoreRequest, *resource.NewQuantity(int64(max(p.Cores, 1)), resource.DecimalSI))
	requests[corev1.ResourceMemory] = e.sparkMemory(app, role, p)
	if p.GPU.Name != "" && p.GPU.Quantity > 0 {
		requests[p.GPU.Name] = *resource.NewQuantity(int64(p.GPU.Quantity), resource.DecimalSI)
	}
	spec.Containers[0].Resources.Requests = requests
	spec.Containers, spec.InitContainers = slices.Concat(spec.Containers, p.Sidecars), slices.Concat(spec.InitContainers, p.InitContainers)
	e.add(role, int64(count), *template, labels.Set{sparkApp: e.workload.Name, sparkRole: role}, nil)
}

// sparkMemory returns the heap with its overhead, which is a larger part outside the JVM.
func (e *Expansion) sparkMemory(app *sparkSpec, role string, p *sparkPod) resource.Quantity {
	const leastOverhead = 384
	factor := "0.4"
	if app.Type == "Java" || app.Type == "Scala" {
		factor = "0.1"
	}
	part, err := strconv.ParseFloat(cmp.Or(app.MemoryOverheadFactor, factor), 64)
	if err != nil || !(part >= 0 && part <= 100) {
		e.Err = cmp.Or(e.Err, fmt.Errorf("memoryOverheadFactor: %.64q is not a number from 0 to 100", app.MemoryOverheadFactor))
	}
	heap := e.mebibytes(role+".memory", cmp.Or(p.Memory, "1g"))
	overhead := max(int64(part*float64(heap)), leastOverhead)
	if p.MemoryOverhead != "" {
		overhead = e.mebibytes(role+".memoryOverhead", p.MemoryOverhead)
	}
	return *resource.NewQuantity((heap+overhead)<<20, resource.BinarySI)
}

var jvmSize = regexp.MustCompile(`^(\d{1,9})(?:([kmgt])b?)?$`)

// mebibytes reads a size as Spark writes it.
func (e *Expansion) mebibytes(field, text string) int64 {
	parts := jvmSize.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		e.Err = cmp.Or(e.Err, fmt.Errorf("%s: %.64q is not a size such as 512m or 4g", field, text))
		return 0
	}
	number, _ := strconv.ParseInt(parts[1], 10, 64) // it is a few digits
	return min(number<<(10*strings.Index("kmgt", cmp.Or(parts[2], "m")))>>10, 1<<30)
}
