package place

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/engine/steps"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules"
)

const (
	gpu  = "nvidia.com/gpu"
	host = corev1.LabelHostname
	rack = "rack"
	zone = "zone"
)

type labels = map[string]string

// A world is a cluster with a placer, and the objects that it was given.
type world struct {
	*model.Cluster
	t       *testing.T
	placer  *Placer
	budget  steps.Budget
	objects map[string]model.Object
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{t: t, Cluster: model.New(), objects: map[string]model.Object{}}
	w.placer = New(w.Present(), &w.budget)
	return w
}

// withRacks is a world of empty nodes, twenty to a rack, in three zones.
func withRacks(t *testing.T, nodes int) *world {
	t.Helper()
	w := newWorld(t)
	for i := range nodes {
		w.node(fmt.Sprint("n", i), 8, labels{rack: fmt.Sprint("r", i/20), zone: fmt.Sprint("z", i/20%3)})
	}
	return w
}

func (w *world) set(name string, o model.Object) {
	w.objects[name] = o
	w.Set(o)
}

func (w *world) remove(name string) {
	if o := w.objects[name]; o != nil {
		delete(w.objects, name)
		w.Remove(o)
	}
}

// rebuilt has the same objects, given in another order.
func (w *world) rebuilt() *world {
	other := newWorld(w.t)
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(w.objects))) {
		other.Set(w.objects[name])
	}
	other.Settle()
	return other
}

func (w *world) node(name string, gpus int64, has labels) {
	has[host] = name
	w.set(name, &model.NodeSpec{Name: name, Labels: has, Allocatable: model.Amounts{
		{Resource: "cpu", Value: 96_000}, {Resource: "memory", Value: 768 << 30}, model.Count(gpu, gpus), {Resource: "pods", Value: 110},
	}})
}

// A pod has the label app, and its terms select those with the app that it has, or else with that of its peers.
type pod struct {
	gpus, milliCPUs, megabytes int64
	app, peers, subgroup, on   string
	selects                    labels
	seeks, avoids, shuns       string
	spreads                    []string
	port                       int32
}

func (p pod) object() *corev1.Pod {
	if p.peers == "" {
		p.peers = p.app
	}
	selector, container := &metav1.LabelSelector{MatchLabels: labels{"app": p.peers}}, corev1.Container{}
	container.Resources.Requests = corev1.ResourceList{
		gpu: *resource.NewQuantity(p.gpus, ""), "cpu": *resource.NewMilliQuantity(p.milliCPUs, ""), "memory": *resource.NewQuantity(p.megabytes<<20, ""),
	}
	container.Ports = []corev1.ContainerPort{{HostPort: p.port}}
	terms := func(level string) (terms []corev1.PodAffinityTerm) {
		if level != "" {
			terms = append(terms, corev1.PodAffinityTerm{LabelSelector: selector, TopologyKey: level})
		}
		return terms
	}
	anti := &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms(p.avoids)}
	for _, term := range terms(p.shuns) {
		anti.PreferredDuringSchedulingIgnoredDuringExecution = []corev1.WeightedPodAffinityTerm{{Weight: 10, PodAffinityTerm: term}}
	}
	spec := corev1.PodSpec{Containers: []corev1.Container{container}, NodeSelector: p.selects, Affinity: &corev1.Affinity{
		PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms(p.seeks)}, PodAntiAffinity: anti,
	}}
	for _, level := range p.spreads {
		spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{MaxSkew: 1, TopologyKey: level, LabelSelector: selector})
	}
	return &corev1.Pod{Spec: spec}
}

func keyOf(gang string) model.GangKey { return model.GangKey{Key: model.Key{Name: gang}} }

// pod adds one to a gang or, if that has no name, another scheduler's.
func (w *world) pod(name, gang string, p pod) {
	needs, _ := rules.Needs(p.object())
	w.set(name, &model.PodSpec{
		Key: model.Key{Name: name}, Labels: model.PackLabels(labels{"app": p.app}), Needs: needs, NodeName: p.on,
		Membership: model.Membership{GangKey: keyOf(gang), SubGroup: p.subgroup},
	})
}

func (w *world) gang(name string, root model.GroupSpec, pods ...pod) *model.Gang {
	w.set(name, &model.GangSpec{Key: keyOf(name), Root: &root})
	for i, p := range pods {
		w.pod(fmt.Sprint(name, "-", i), name, p)
	}
	w.Settle()
	return w.Gang(keyOf(name))
}

func each(count int, podAt func(i int) pod) (pods []pod) {
	for i := range count {
		pods = append(pods, podAt(i))
	}
	return pods
}

func times(count int, p pod) []pod { return slices.Repeat([]pod{p}, count) }

// step takes a gang's next step within the steps that the placer asks for, and returns the nodes that its pods got.
func (w *world) step(g *model.Gang) (nodes []string, outcome Outcome) {
	w.budget.Allow(w.placer.StepsFor(g))
	result := w.placer.Next(g, nil)
	for _, move := range result.Plan {
		for range move.Count {
			w.Assume(move.Batch, move.Node, time.Time{})
			nodes = append(nodes, move.Node.Name)
		}
	}
	return nodes, result.Outcome
}

// start takes all of a gang's steps, and returns the nodes that its pods got.
func (w *world) start(g *model.Gang) (nodes []string) {
	w.t.Helper()
	for HasNext(g) {
		more, outcome := w.step(g)
		if outcome != Placed {
			w.t.Fatalf("%s has placed %d pods, and its next step has the outcome %d", g.Key.Name, len(nodes), outcome)
		}
		nodes = append(nodes, more...)
	}
	return nodes
}
