package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

// hardPacking takes a long search to rule out: each pod needs a node to itself, and a rack has one node too few.
var hardPacking = besideHardWork("hard-packing", "40 gangs that no rack can hold, whose pods all differ",
	func(t *trial) (gangs, pods []client.Object) {
		gangs, pods = t.gangs("hard", 40, nodesPerRack+1, func(pod int) []testbed.PodOption {
			return []testbed.PodOption{requests(corev1.ResourceCPU, fmt.Sprint(49_000+pod, "m"))}
		})
		editGangs(gangs, func(spec *v1alpha1.GangSpec) { spec.Queue, spec.Topology.Required = "tenant", testbed.RackLabel })
		return gangs, pods
	})

// hardEviction has very many ways to choose its pods, their nodes and its victims.
var hardEviction = besideHardWork("hard-eviction", "a gang that may reclaim whole nodes for any 7 of its 14 pods, which all differ and must spread",
	func(t *trial) (gangs, pods []client.Object) {
		gangs, pods = t.gangs("hard", 1, 14, func(pod int) []testbed.PodOption {
			return []testbed.PodOption{testbed.GPUs(testbed.GPUsPerNode), requests(corev1.ResourceMemory, fmt.Sprint(100+pod, "Mi")), spreadsOverNodes}
		})
		editGangs(gangs, func(spec *v1alpha1.GangSpec) {
			spec.Queue, spec.MinMember, spec.Topology.Preferred = "tenant", new(int32(7)), testbed.RackLabel
		})
		return gangs, pods
	})

// besideHardWork times small pods in a full cluster, before and after another tenant submits work that is hard to decide on.
func besideHardWork(name, what string, work func(*trial) (gangs, pods []client.Object)) benchmark {
	return benchmark{
		name: name,
		describe: func(s settings) string {
			return fmt.Sprintf("%d small pods come to %d full nodes, and as many after %s", s.probes, s.nodes, what)
		},
		metrics: []string{"usual ms", "median ms beside", "slowest ms beside", "median over usual"},
		measure: func(ctx context.Context, t *trial) ([]float64, error) {
			if err := t.fillWithBorrowers(ctx); err != nil {
				return nil, err
			}
			meter, err := t.startScheduler(ctx)
			if err != nil {
				return nil, err
			}
			if _, err := t.timeSmallPods(ctx, "first", 1); err != nil { // which only shows that the scheduler is up
				return nil, err
			}
			if _, err := meter.awaitRest(ctx); err != nil {
				return nil, err
			}
			usual, err := t.timeSmallPods(ctx, "usual", t.probes)
			if err != nil {
				return nil, err
			}
			gangs, pods := work(t)
			if err := t.createInOrder(ctx, pods, gangs); err != nil { // or a gang would be decided on its first few pods
				return nil, err
			}
			beside, err := t.timeSmallPods(ctx, "beside", t.probes)
			if err != nil {
				return nil, err
			}
			return []float64{median(usual), median(beside), slices.Max(beside), median(beside) / median(usual)}, nil
		},
	}
}

// fillWithBorrowers gives every GPU to scattered gangs, of a queue that deserves three quarters of them.
func (t *trial) fillWithBorrowers(ctx context.Context) error {
	const podsPerNode, podsPerGang = 4, 4
	queues := []client.Object{&v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: "default"}}} // for the small pods
	for name, quarters := range map[string]int{"borrower": 3, "tenant": 1} {
		deserved := corev1.ResourceList{testbed.GPU: *resource.NewQuantity(int64(quarters*t.gpus()/4), resource.DecimalSI)}
		queues = append(queues, &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.QueueSpec{Deserved: deserved}})
	}
	slots := rand.New(rand.NewPCG(1, 0)).Perm(t.nodes * podsPerNode)
	gangs, pods := t.gangs("running", len(slots)/podsPerGang, podsPerGang, func(pod int) []testbed.PodOption {
		return []testbed.PodOption{testbed.GPUs(testbed.GPUsPerNode / podsPerNode), testbed.OnNode(nodeName(slots[pod] / podsPerNode)), endsAtOnce}
	})
	editGangs(gangs, func(spec *v1alpha1.GangSpec) { spec.Queue = "borrower" })
	return t.createInOrder(ctx, queues, gangs, pods)
}

// timeSmallPods submits pods that need no GPU, one by one, and returns the milliseconds until each is bound.
func (t *trial) timeSmallPods(ctx context.Context, prefix string, count int) (waits []float64, _ error) {
	for i := range count {
		pod := testbed.Pod(fmt.Sprint(prefix, "-", i), testbed.ForScheduler(t.who.schedulerName), fitsOn(i%t.nodes))
		bound := make(chan time.Time, 1)
		t.awaited.Store(pod.Name, bound)
		began := time.Now()
		if err := t.cluster.CreateAll(ctx, pod); err != nil {
			return nil, err
		}
		select {
		case at := <-bound:
			waits = append(waits, at.Sub(began).Seconds()*1000)
		case <-ctx.Done():
			return nil, fmt.Errorf("%s was not bound: %w", pod.Name, ctx.Err())
		}
		time.Sleep(probePause)
	}
	return waits, nil
}

func editGangs(gangs []client.Object, edit func(*v1alpha1.GangSpec)) {
	for _, gang := range gangs {
		edit(&gang.(*v1alpha1.Gang).Spec)
	}
}

func requests(name corev1.ResourceName, amount string) testbed.PodOption {
	return func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Requests[name] = resource.MustParse(amount) }
}

func spreadsOverNodes(pod *corev1.Pod) {
	pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.DoNotSchedule,
		LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.GangLabel: "hard-0"}},
	}}
}
