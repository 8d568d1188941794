package faults

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
	"berth.dev/berth/test/faults/observer"
)

// A run has four nodes of eight GPUs in two racks, and a fifth with none. Its jobs want about half as much again.
const (
	nodes       = 4
	usualJobs   = 8
	deserved    = 12
	oversold    = 24
	taint       = "faults.example.com/special"
	cappedLimit = 24
)

// Jobs mostly outrank those before them, which keeps evictions going. The top priority is for faults.
const topPriority = 40

// A run's Queues. The last is for pods that need no GPU.
const capped, open, spare = "capped", "open", "spare"

func (r *run) queue(name string) string { return r.namespace + "-" + name }

func gpus(count int64) corev1.ResourceList {
	return corev1.ResourceList{testbed.GPU: *resource.NewQuantity(count, resource.DecimalSI)}
}

func (r *run) queues() (queues []*v1alpha1.Queue) {
	promise := int64(deserved)
	if r.isOversold {
		promise = oversold
	}
	// Each queue has most of its promise in another pool.
	specOf := func(byPool ...int64) v1alpha1.QueueSpec {
		spec := v1alpha1.QueueSpec{Deserved: gpus(promise)}
		for i, pool := range r.pools() {
			spec.Pools = append(spec.Pools, v1alpha1.QueuePool{Name: pool.Name, Deserved: gpus(byPool[i])})
		}
		return spec
	}
	limited := specOf(promise*2/3, promise/2)
	limited.Limit = gpus(cappedLimit)
	for name, spec := range map[string]v1alpha1.QueueSpec{capped: limited, open: specOf(promise/2, promise*2/3), spare: {}} {
		queues = append(queues, &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: r.queue(name), Labels: map[string]string{runLabel: r.namespace}}, Spec: spec})
	}
	return queues
}

func (r *run) pools() (pools []*v1alpha1.Pool) {
	for i := 0; r.hasPools && i < nodes/2; i++ {
		rack := fmt.Sprint("rack", i)
		pools = append(pools, &v1alpha1.Pool{
			ObjectMeta: metav1.ObjectMeta{Name: r.namespace + "-" + rack, Labels: map[string]string{runLabel: r.namespace}},
			Spec:       v1alpha1.PoolSpec{NodeSelector: &metav1.LabelSelector{MatchLabels: map[string]string{testbed.RackLabel: rack}}},
		})
	}
	return pools
}

func (r *run) node(i int) *corev1.Node {
	node := testbed.Node(fmt.Sprint(r.namespace, "-n", i), fmt.Sprint("rack", i/2))
	if node.Labels[runLabel] = r.namespace; i == nodes {
		delete(node.Status.Allocatable, testbed.GPU)
	}
	if r.hasTaint && i == 0 {
		node.Spec.Taints = []corev1.Taint{{Key: taint, Effect: corev1.TaintEffectNoSchedule}}
	}
	return node
}

// A form is a way to make a gang.
type form int

const (
	withGang form = iota
	withOwner
	withName // both labels, and no owner, so that berth keeps no record of it
	alone
)

// A job keeps a number of pods in being, as a controller would.
type job struct {
	observer.Terms
	name string
	form form
	pods int
	gpus int64
	// reusesNames has a pod replaced once it is gone, under its name. Otherwise that is as soon as it begins to end.
	reusesNames bool

	generations map[int]int // by the pod's index
}

func (r *run) randomJob(dice *rand.Rand) *job {
	j := &job{form: form(dice.IntN(6) % 4), pods: 2 + dice.IntN(3), gpus: 1 << dice.IntN(3), reusesNames: dice.IntN(2) == 0}
	if j.form == alone {
		j.pods, j.gpus = 1, 2*j.gpus
	}
	r.drawn++
	j.Terms = observer.Terms{Queue: r.queue(oneOf(dice, capped, open)), Priority: (r.drawn/2 + dice.Int32N(3)) % topPriority, Min: j.pods, OneRack: dice.IntN(5) == 0}
	if dice.IntN(3) == 0 {
		j.Min = 1 + dice.IntN(j.pods)
	}
	j.Tolerates = r.hasTaint && dice.IntN(3) == 0
	switch dice.IntN(12) {
	case 0:
		j.Preemptibility = v1alpha1.NonPreemptible
	case 1:
		j.Preemptibility = v1alpha1.SemiPreemptible
	case 2:
		j.Cooldown = 2 * time.Second
	case 3:
		j.IsBusy = true
	case 4:
		j.Checkpoints = true
	case 5, 6, 7:
		if j.form <= withOwner {
			j.MaxEvictions = 1 + dice.IntN(3)/2
		}
	}
	return j
}

// fragmentingJob is one of those that together leave some room. Half of the large ones outrank the rest and so are
// promised, since in a small pool a borrower may find nothing that it may move.
func (r *run) fragmentingJob(dice *rand.Rand) *job {
	j := &job{Terms: observer.Terms{Queue: r.queue(open), Min: 1, Tolerates: true}, form: withOwner, pods: 1, gpus: oneOf[int64](dice, 1, 2, 2, 3, 3, 8)}
	if j.gpus == 8 {
		j.Priority = dice.Int32N(2)
	}
	return j
}

func oneOf[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

// jobName gives names that sort in the order of submission.
func jobName(number int) string { return fmt.Sprintf("job%04d", number) }

func (r *run) submit(j *job) *job {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.world.submitted++
	j.name, j.generations = jobName(r.world.submitted), map[int]int{}
	r.world.jobs[j.name] = j
	r.observer.Declare(j.name, j.Terms)
	r.journal = append(r.journal, stamped(fmt.Sprintf("submitted %+v", *j)))
	return j
}

// churn submits a job, and withdraws one if there are enough. One that waits is the less likely to go.
func (r *run) churn(dice *rand.Rand) {
	next, luck := r.randomJob(dice), rand.New(rand.NewPCG(dice.Uint64(), 0))
	r.locked(func() {
		if r.world.wantsMoves {
			next = r.fragmentingJob(luck)
		}
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(r.world.jobs)), func(name string) bool { return r.world.kept[name] })
		for len(names) >= usualJobs {
			if i := luck.IntN(len(names)); r.world.isBound(names[i]) || luck.IntN(3) == 0 {
				delete(r.world.jobs, names[i])
				names = slices.Delete(names, i, i+1)
			}
		}
	})
	r.submit(next)
}

func (j *job) podName(index int) string {
	return fmt.Sprint(j.name, "-", index, "-", j.generations[index])
}

func (r *run) pod(name string, options ...testbed.PodOption) *corev1.Pod {
	pod := testbed.Pod(name, options...)
	pod.Namespace, pod.Spec.NodeSelector = r.namespace, map[string]string{runLabel: r.namespace}
	return pod
}

func (r *run) podOf(j *job, index int) *corev1.Pod {
	pod := r.pod(j.podName(index), testbed.GPUs(j.gpus))
	pod.Labels, pod.Annotations, pod.Spec.PriorityClassName = map[string]string{}, map[string]string{}, priorityClass(j.Priority)
	if j.Tolerates {
		pod.Spec.Tolerations = []corev1.Toleration{{Key: taint, Operator: corev1.TolerationOpExists}}
	}
	if j.IsBusy {
		pod.Annotations[v1alpha1.BusyUntilAnnotation] = timestamp(time.Now().Add(3 * time.Second))
	}
	switch j.form {
	case withGang:
		pod.Labels[v1alpha1.GangLabel] = j.name
		return pod
	case withName:
		pod.Labels[v1alpha1.GangLabel] = j.name
	case withOwner:
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: j.name, UID: types.UID(j.name), Controller: new(true)}}
		pod.Finalizers = []string{batchv1.JobTrackingFinalizer}
	case alone:
	}
	set := func(keys map[string]string, key, value string, applies bool) {
		if applies {
			keys[key] = value
		}
	}
	pod.Labels[v1alpha1.QueueLabel] = j.Queue
	set(pod.Labels, v1alpha1.MinMemberLabel, strconv.Itoa(j.Min), j.form != alone)
	set(pod.Labels, v1alpha1.PreemptibilityLabel, string(j.Preemptibility), j.Preemptibility != "")
	set(pod.Labels, v1alpha1.CooldownKey, j.Cooldown.String(), j.Cooldown > 0)
	set(pod.Labels, v1alpha1.MaxEvictionsLabel, strconv.Itoa(j.MaxEvictions), j.MaxEvictions > 0)
	set(pod.Labels, v1alpha1.CheckpointTimeoutLabel, "1h", j.Checkpoints)
	set(pod.Annotations, v1alpha1.RequiredTopologyAnnotation, testbed.RackLabel, j.OneRack)
	return pod
}

func (r *run) gangOf(j *job) *v1alpha1.Gang {
	spec := v1alpha1.GangSpec{Queue: j.Queue, Minimum: v1alpha1.Minimum{MinMember: new(int32(j.Min))}, Preemptibility: j.Preemptibility}
	if j.OneRack {
		spec.Topology.Required = testbed.RackLabel
	}
	if j.Cooldown > 0 {
		spec.Protection.Cooldown = new(intstr.FromString(j.Cooldown.String()))
	}
	if j.MaxEvictions > 0 {
		spec.Protection.MaxEvictions = new(int32(j.MaxEvictions))
	}
	if j.Checkpoints {
		spec.Protection.CheckpointTimeout = new(intstr.FromString("1h"))
	}
	return &v1alpha1.Gang{ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: j.name}, Spec: spec}
}

func priorityClass(value int32) string { return fmt.Sprint("priority-", value) }

func timestamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }
