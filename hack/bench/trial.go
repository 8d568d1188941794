package main

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

const nodesPerRack = 16

// A trial is a fresh cluster, which has nodes but no kubelets or controllers, and the contestant whose turn it is.
type trial struct {
	settings

	cluster *testbed.Cluster
	who     contestant

	mu       sync.Mutex
	bound    int
	lastBind time.Time
	// awaited holds, by a pod's name, a channel for the time of its bind.
	awaited sync.Map
}

func runRound(ctx context.Context, s settings, entrants []contestant, b benchmark) (values round, err error) {
	if b.prepare != nil {
		return runTrial(ctx, s, entrants, b)
	}
	for one := range slices.Chunk(entrants, 1) {
		its, err := runTrial(ctx, s, one, b)
		if err != nil {
			return nil, err
		}
		values = append(values, its...)
	}
	return values, nil
}

func runTrial(ctx context.Context, s settings, entrants []contestant, b benchmark) (values round, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	cluster, err := testbed.Start(ctx, testbed.Options{})
	if err != nil {
		return nil, err
	}
	defer func() {
		cancel() // first, or the watch would complain of losing its server
		cluster.Stop()
	}()

	nodes := make([]client.Object, s.nodes)
	for i := range nodes {
		nodes[i] = testbed.Node(nodeName(i), rackName(i))
	}
	if err := cluster.CreateAll(ctx, nodes...); err != nil {
		return nil, err
	}
	t := &trial{settings: s, cluster: cluster, who: contestants[0]}
	if err := t.watchBinds(ctx); err != nil {
		return nil, err
	}
	if b.prepare != nil {
		if err := b.prepare(ctx, t); err != nil {
			return nil, err
		}
	}
	for _, t.who = range entrants {
		its, err := b.measure(ctx, t)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.who.name, err)
		}
		values = append(values, its)
		progress("  %s: %s", t.who.name, oneLine(b.metrics, its))
	}
	if s.keep {
		progress("export KUBECONFIG=%s", cluster.Kubeconfig)
		<-ctx.Done()
	}
	return values, nil
}

func nodeName(i int) string { return fmt.Sprint("node-", i) }

func rackName(node int) string { return fmt.Sprint("rack-", node/nodesPerRack) }

func (s settings) gpus() int { return s.nodes * testbed.GPUsPerNode }

// fill is how many gangs of one-GPU pods the empty cluster holds.
func (s settings) fill() int { return s.gpus() / s.gangSize }

// gangs describes count gangs of size pods each. The options for a pod depend on its number among them all.
func (t *trial) gangs(prefix string, count, size int, options func(pod int) []testbed.PodOption) (gangs, pods []client.Object) {
	for g := range count {
		name := fmt.Sprint(prefix, "-", g)
		if t.who.gangs {
			gangs = append(gangs, &v1alpha1.Gang{
				ObjectMeta: metav1.ObjectMeta{Name: name},
				Spec:       v1alpha1.GangSpec{Minimum: v1alpha1.Minimum{MinMember: new(int32(size))}},
			})
		}
		for member := range size {
			all := append(options(len(pods)), testbed.InGang(name), testbed.ForScheduler(t.who.schedulerName))
			pods = append(pods, testbed.Pod(fmt.Sprint(name, "-", member), all...))
		}
	}
	return gangs, pods
}

// submit creates such gangs, and then their pods.
func (t *trial) submit(ctx context.Context, prefix string, count, size int, options func(pod int) []testbed.PodOption) error {
	gangs, pods := t.gangs(prefix, count, size, options)
	return t.createInOrder(ctx, gangs, pods)
}

func (t *trial) createInOrder(ctx context.Context, lots ...[]client.Object) error {
	for _, objects := range lots {
		if err := t.cluster.CreateAll(ctx, objects...); err != nil {
			return err
		}
	}
	return nil
}

// fitsOn gives the floor its answer.
func fitsOn(node int) testbed.PodOption {
	return func(pod *corev1.Pod) { metav1.SetMetaDataAnnotation(&pod.ObjectMeta, answerAnnotation, nodeName(node)) }
}

// watchBinds counts pods as they get a node, which is when a kubelet would hear of them.
func (t *trial) watchBinds(ctx context.Context) error {
	informer := coreinformers.NewFilteredPodInformer(t.cluster.Clientset, metav1.NamespaceAll, 0, nil,
		func(options *metav1.ListOptions) { options.FieldSelector = "spec.nodeName!=" })
	err := informer.SetTransform(func(pod any) (any, error) { // whole pods would keep the garbage collector busy beside the contestant
		name, err := cache.ObjectToName(pod)
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name.Name}}, err
	})
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(onNewPod(func(pod *corev1.Pod) {
		if bound, is := t.awaited.LoadAndDelete(pod.Name); is {
			bound.(chan time.Time) <- time.Now()
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		t.bound++
		t.lastBind = time.Now()
	}))
	if err != nil {
		return err
	}
	go informer.RunWithContext(ctx)
	cache.WaitForCacheSync(ctx.Done(), informer.HasSynced)
	return ctx.Err()
}

func (t *trial) boundSoFar() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.bound
}

// awaitBound waits until exactly that many pods have nodes, and returns when the last got its own.
func (t *trial) awaitBound(ctx context.Context, want int) (last time.Time, err error) {
	err = t.cluster.Await(ctx, func() error {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.bound != want {
			return fmt.Errorf("%d pods are bound, want %d", t.bound, want)
		}
		last = t.lastBind
		return nil
	})
	return last, err
}
