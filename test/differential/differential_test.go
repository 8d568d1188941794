// Package differential asks berth's engine and the real kube-scheduler whether a pod fits on a node, in generated
// clusters, and fails where they disagree.
package differential

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/sim"
	"berth.dev/berth/internal/testbed"
)

var (
	cases = flag.Int("cases", 400, "how many clusters to generate")
	seed  = flag.Uint64("seed", 1, "decides what they are")
	only  = flag.String("family", "", "generate this family of rules alone")
	show  = flag.Bool("show", false, "print the objects of each case that differs")
)

const (
	// batchSize is how many cases share a control plane. Both schedulers look at every node for every probe.
	batchSize = 700
	patience  = 5 * time.Minute
	// A family proves little unless each verdict has this share of its cases.
	leastShare = 0.1
)

// A family is the generator for some rules.
type family struct {
	name     string
	generate func(*scene)
}

var families = []family{
	{"resources", resources}, {"node-affinity", nodeAffinity}, {"taints", taints}, {"ports", ports}, {"features", features},
	{"pod-affinity", podAffinity}, {"anti-affinity", antiAffinity}, {"spread", spread},
	{"bound-volumes", boundVolumes}, {"static-volumes", staticVolumes}, {"provisioning", provisioning},
	{"storage-capacity", storageCapacity}, {"exclusive-volumes", exclusiveVolumes}, {"attach-limits", attachLimits},
	{"ephemeral-volumes", ephemeralVolumes},
	{"claims", claims}, {"allocated-claims", allocatedClaims}, {"consumable-capacity", consumableCapacity},
	{"extended-resources", extendedResources},
	{"mixed", mixed},
}

// mixed has two sorts of rule meet.
func mixed(s *scene) {
	sorts := [][]func(*scene){
		{resources, nodeAffinity, taints, ports}, {podAffinity, antiAffinity, spread},
		{boundVolumes, staticVolumes, storageCapacity, attachLimits}, {claims, consumableCapacity, extendedResources},
	}
	for _, i := range s.Perm(len(sorts))[:2] {
		pick(s, sorts[i]...)(s)
	}
}

// A verdict is the node that a probe was given, or else why none.
type verdict struct{ node, why string }

func (v verdict) String() string {
	if v.node != "" {
		return "places it on " + v.node
	}
	return "refuses: " + v.why
}

func TestBerthPlacesWhatKubeSchedulerPlaces(t *testing.T) {
	chosen := slices.DeleteFunc(slices.Clone(families), func(f family) bool { return *only != "" && f.name != *only })
	if len(chosen) == 0 {
		t.Fatalf("there is no family %q", *only)
	}
	scenes := make([]*scene, *cases)
	for i := range scenes {
		scenes[i] = newScene(*seed, i, chosen[i%len(chosen)])
	}
	all, placed := map[string]int{}, map[string]int{}
	for batch := range slices.Chunk(scenes, batchSize) {
		ours, theirs, err := judge(t.Context(), batch)
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range batch {
			if all[s.family]++; theirs[s.name].node != "" {
				placed[s.family]++
			}
			if ours[s.name] == (verdict{}) {
				t.Errorf("case %s (%s): berth neither places the probe nor says why\n%s", s.name, s.family, s.describe(*show))
			} else if ours[s.name].node != theirs[s.name].node {
				t.Errorf("case %s (%s):\nberth %s\nkube-scheduler %s\n%s", s.name, s.family, ours[s.name], theirs[s.name], s.describe(*show))
			}
		}
	}
	for _, f := range chosen {
		yes, no := placed[f.name], all[f.name]-placed[f.name]
		t.Logf("%-20s %4d placed, %4d refused", f.name, yes, no)
		if float64(min(yes, no)) < leastShare*float64(yes+no) {
			t.Errorf("the cases of %s are too one-sided", f.name)
		}
	}
}

// judge stores a batch in a new cluster, and returns each scheduler's verdicts by the name of the case.
func judge(ctx context.Context, batch []*scene) (ours, theirs map[string]verdict, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cluster, err := testbed.Start(ctx, testbed.Options{})
	if err != nil {
		return nil, nil, err
	}
	defer cluster.Stop()

	var stored []runtime.Object
	var group errgroup.Group
	group.SetLimit(32)
	for _, s := range append([]*scene{deviceClasses()}, batch...) {
		group.Go(func() error { return s.store(ctx, cluster) })
		for _, step := range s.steps {
			stored = append(stored, step.object)
		}
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	if theirs, err = askKubeScheduler(ctx, cluster, len(batch)); err != nil {
		return nil, nil, err
	}
	return askBerth(stored), theirs, nil
}

func askBerth(stored []runtime.Object) map[string]verdict {
	objects := make([]runtime.Object, len(stored))
	for i, object := range stored {
		objects[i] = object.DeepCopyObject()
	}
	translator := ingest.Translator{SchedulerNames: []string{corev1.DefaultSchedulerName}}
	report := sim.Simulate(engine.New(config.Default()), objects, translator, time.Now(), 0)
	verdicts := map[string]verdict{}
	for _, pending := range report.Pending {
		namespace, _, _ := cache.SplitMetaNamespaceKey(pending.Gang) // it is namespace/name
		verdicts[namespace] = verdict{why: pending.Message}
	}
	for _, binding := range report.Bindings {
		namespace, _, _ := cache.SplitMetaNamespaceKey(binding.Pod)
		verdicts[namespace] = verdict{node: binding.Node}
	}
	return verdicts
}

// askKubeScheduler takes the first word on each probe. No controller runs, so a pod that waits for its volumes is
// never bound, but it is nominated to its node.
func askKubeScheduler(ctx context.Context, cluster *testbed.Cluster, probes int) (map[string]verdict, error) {
	pods := cache.NewFilteredListWatchFromClient(cluster.Clientset.CoreV1().RESTClient(), "pods", metav1.NamespaceAll,
		func(options *metav1.ListOptions) { options.FieldSelector = "metadata.name=" + probeName })
	before, err := cluster.Clientset.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return nil, err
	}
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, before.ResourceVersion, pods)
	if err != nil {
		return nil, err
	}
	defer watcher.Stop()
	if _, err := cluster.StartKubeScheduler(); err != nil {
		return nil, err
	}
	verdicts := map[string]verdict{}
	for event := range watcher.ResultChan() {
		pod, is := event.Object.(*corev1.Pod)
		if !is || verdicts[pod.Namespace] != (verdict{}) {
			continue
		}
		if v := (verdict{cmp.Or(pod.Spec.NodeName, pod.Status.NominatedNodeName), testbed.Refusal(pod).Message}); v != (verdict{}) {
			if verdicts[pod.Namespace] = v; len(verdicts) == probes {
				return verdicts, nil
			}
		}
	}
	return nil, fmt.Errorf("kube-scheduler judged %d of %d probes: %w", len(verdicts), probes, errors.Join(ctx.Err(), cluster.Crashed()))
}
