package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// A scene is a small, full cluster in plain values, which a story can stage and a brute force can judge.
// Every pod has one size, in GPUs.
type scene struct {
	nodes  []*sceneNode
	queues []*sceneQueue
	gangs  []*sceneGang
	// running holds the pods that could be victims. A set of them is a bit for each.
	running  []*scenePod
	claimant *sceneGang
	waited   time.Duration
	// allowed is what the PodDisruptionBudget allows, and pluginPods what the plugin does, if there is one.
	allowed, pluginPods int
	// asksCPUs has the sizes count in CPUs too.
	asksCPUs bool
}

type sceneNode struct {
	name, rack string
	size       int
}

type sceneQueue struct {
	name                               string
	deserved, guarantee, limit, weight int
	paused                             bool
	share                              float64
}

type sceneGang struct {
	name     string
	queue    *sceneQueue
	priority int
	// leaves has one that is unnamed if the gang has no subgroups.
	leaves                []*sceneLeaf
	minLeaves             int
	inOneRack, asksNoGPUs bool

	mode                                string
	evictions                           int
	isSpent, isVetoed, wantsCheckpoints bool
	// savedAgo is the age of its last checkpoint, if it has one.
	savedAgo time.Duration

	// pinnedTo is set for a node's own pod.
	pinnedTo   *sceneNode
	isCritical bool
}

type sceneLeaf struct {
	name string
	// protected is less than min if it has a minNonPreemptible.
	min, protected int
	pods           []*scenePod
}

type scenePod struct {
	name string
	gang *sceneGang
	bit  podSet
	node *sceneNode
	age  time.Duration
	podShape
	isCooling, isBusy bool
	reluctance        int
}

// A podShape is what makes pods interchangeable. Pods that avoid keep off the nodes of those that are marked.
type podShape struct {
	size                                  int
	hasPort, isMarked, avoids, isBudgeted bool
}

// dice draws scenes.
type dice struct{ *rand.Rand }

func (d dice) between(least, most int) int { return least + d.IntN(most-least+1) }
func (d dice) oneIn(n int) bool            { return d.IntN(n) == 0 }

// mostRunning keeps a brute force over every set of victims quick.
const mostRunning = 12

const mostPriority = 2

// newScene returns a scene with no claimant yet.
func (d dice) newScene() *scene {
	sc := &scene{allowed: d.between(0, 3)}
	if d.oneIn(8) {
		sc.pluginPods = d.between(1, 5)
	}
	for i := range d.between(2, 4) {
		sc.nodes = append(sc.nodes, &sceneNode{fmt.Sprint("n", i), fmt.Sprint("r", i%2), d.between(3, 6)})
	}
	mostDeserved := []int{0, 3, 8, 8, 8}[d.IntN(5)]
	for i := range d.between(1, 3) {
		weight := []int{0, 1, 1, 1, 3}[d.IntN(5)]
		sc.queues = append(sc.queues, &sceneQueue{name: fmt.Sprint("q", i), deserved: d.between(0, mostDeserved), weight: weight, paused: d.oneIn(40)})
	}
	for range 30 {
		if g := d.newGang(sc, fmt.Sprint("g", len(sc.gangs))); d.start(sc, g, g.pods()) {
			d.protect(sc, g)
			sc.gangs = append(sc.gangs, g)
		}
	}
	for _, q := range sc.queues {
		used := sc.used(q, 0)
		if d.oneIn(4) {
			q.limit = max(used+d.between(0, 2), q.deserved, 1)
		}
		if d.oneIn(5) {
			q.guarantee = min(d.between(1, 4), used+1, q.deserved)
		}
	}
	return sc
}

func (d dice) newGang(sc *scene, name string) *sceneGang {
	g := &sceneGang{name: name, queue: sc.queues[d.IntN(len(sc.queues))], priority: d.between(0, mostPriority), mode: "preemptible"}
	names, mostPods := []string{""}, 4
	if d.oneIn(4) {
		names, mostPods = []string{"a", "b", "c"}[:d.between(2, 3)], 2
	}
	g.minLeaves = d.between(1, len(names))
	for _, name := range names {
		leaf, shape := &sceneLeaf{name: name}, d.newShape()
		for range d.between(1, mostPods) {
			if d.oneIn(5) {
				shape = d.newShape()
			}
			leaf.pods = append(leaf.pods, &scenePod{gang: g, podShape: shape})
		}
		leaf.min = d.between(1, len(leaf.pods))
		leaf.protected, g.leaves = leaf.min, append(g.leaves, leaf)
	}
	for i, p := range g.pods() {
		p.name = fmt.Sprint(name, "-", i)
	}
	return g
}

func (d dice) newShape() podShape {
	return podShape{size: max(d.between(0, 3), 1), hasPort: d.oneIn(10), isMarked: d.oneIn(6), avoids: d.oneIn(10), isBudgeted: d.oneIn(6)}
}

// start puts some pods of a gang on nodes, all or none.
func (d dice) start(sc *scene, g *sceneGang, pods []*scenePod) bool {
	before, age := len(sc.running), time.Duration(d.between(1, 50))*time.Minute
	for _, p := range pods {
		nodes := slices.DeleteFunc(slices.Clone(sc.nodes), func(n *sceneNode) bool { return !n.takes(p, sc.running) })
		if len(nodes) == 0 || len(sc.running) == mostRunning {
			sc.running = sc.running[:before]
			return false
		}
		p.node, p.age, p.bit = nodes[d.IntN(len(nodes))], age, 1<<len(sc.running)
		if sc.running = append(sc.running, p); d.oneIn(4) {
			age = time.Duration(d.between(1, 50)) * time.Minute
		}
	}
	g.wantsCheckpoints = d.oneIn(10)
	return true
}

func (d dice) protect(sc *scene, g *sceneGang) {
	switch d.IntN(12) {
	case 0:
		g.mode = "non-preemptible"
	case 1, 2:
		if g.mode = "semi-preemptible"; len(g.leaves) == 1 {
			g.leaves[0].protected = d.between(0, g.leaves[0].min)
		}
	case 3:
		g.evictions, g.isSpent = d.between(1, 3), d.oneIn(2)
	case 4:
		g.savedAgo = time.Duration(d.between(1, 10)) * time.Minute
	default:
		g.isVetoed = sc.pluginPods > 0 && d.oneIn(4)
	}
	for _, p := range g.pods() {
		p.isCooling, p.isBusy, p.reluctance = d.oneIn(25), d.oneIn(25), max(d.between(-4, 2), 0)
	}
}

// addClaimant adds a gang that waits to start, one that would grow by a pod, or a node's own pod.
func (d dice) addClaimant(sc *scene) {
	g := d.newGang(sc, "claimant")
	sc.claimant, g.priority, sc.waited = g, d.between(1, mostPriority+1), time.Duration(d.between(0, 2))*20*time.Minute
	switch pods := g.pods(); d.IntN(6) {
	case 0:
		g.pinnedTo, g.isCritical, g.queue, sc.asksCPUs = sc.nodes[0], d.oneIn(2), nil, true
		g.leaves, g.minLeaves = []*sceneLeaf{{min: 1, pods: pods[:1]}}, 1
	case 1:
		home := &sceneNode{"home", "r0", 1}
		sc.nodes = append(sc.nodes, home)
		first := &scenePod{name: "claimant-0", gang: g, node: home, age: time.Minute, podShape: podShape{size: 1}}
		pods[0].name, sc.running = "claimant-1", append(sc.running, first)
		g.leaves, g.minLeaves = []*sceneLeaf{{min: 1, protected: 1, pods: []*scenePod{first, pods[0]}}}, 1
	default:
		g.inOneRack, g.evictions = d.oneIn(3), max(d.between(-2, 1), 0)
	}
}

func (g *sceneGang) pods() (pods []*scenePod) {
	for _, leaf := range g.leaves {
		pods = append(pods, leaf.pods...)
	}
	return pods
}

// stage tells a story of the scene. Its pods have their ages at the epoch.
func (sc *scene) stage(s *story) {
	if sc.pluginPods > 0 {
		var vetoed []string
		for _, g := range sc.gangs {
			if g.isVetoed {
				vetoed = append(vetoed, g.name)
			}
		}
		s.do("filter plugin {pods: %d, vetoes: [%s]}", sc.pluginPods, strings.Join(vetoed, ", "))
	}
	for _, n := range sc.nodes {
		s.do("node %s {rack: %s, gpu: %d, cpu: %[3]d}", n.name, n.rack, n.size)
	}
	for _, q := range sc.queues {
		spec := fields{fmt.Sprintf("deserved: {gpu: %d}, weight: %d", q.deserved, q.weight)}
		spec.add(q.limit > 0, "limit: {gpu: %d}", q.limit)
		spec.add(q.guarantee > 0, "guarantee: {gpu: %d}", q.guarantee)
		spec.add(q.paused, "evictionsPaused: true")
		s.do("queue %s %s", q.name, spec)
	}
	s.do("budget budgeted %d", sc.allowed)
	for _, g := range sc.gangs {
		sc.stageGang(s, g)
	}
	if sc.claimant != nil {
		s.do("skip %s", -sc.waited)
		sc.stageGang(s, sc.claimant)
		s.do("skip %s", sc.waited)
	}
}

func (sc *scene) stageGang(s *story, g *sceneGang) {
	if g.pinnedTo == nil {
		s.do("gang %s %s", g.name, g.spec())
	} else {
		s.do("daemonset claimant {cpu: 3}")
	}
	if g.evictions > 0 {
		s.do("patch gang %s {status: {evictions: %d}}", g.name, g.evictions)
	}
	if g.savedAgo > 0 {
		s.do("patch gang %s {metadata: {annotations: {berth.dev/checkpointed-at: %q}}}", g.name, ago(g.savedAgo))
	}
	for _, leaf := range g.leaves {
		for _, p := range leaf.pods {
			body := p.body()
			body.add(leaf.name != "", "subgroup: %s", leaf.name)
			body.add(sc.asksCPUs, "cpu: %d", p.size)
			s.do("pods %s 1 %s", g.name, body)
		}
	}
}

func ago(age time.Duration) string { return epoch.Add(-age).Format(time.RFC3339) }

func (g *sceneGang) spec() fields {
	spec := fields{"queue: " + g.queue.name}
	spec.add(g.mode != "preemptible", "preemptibility: %s", g.mode)
	spec.add(g.name == "claimant", "patience: 0s") // the twin knows only the plans of this moment
	spec.add(g.inOneRack, "topology: {required: rack}")
	var protection, subGroups fields
	protection.add(g.isSpent, "maxEvictions: %d", g.evictions)
	protection.add(g.wantsCheckpoints, "checkpointTimeout: 10s")
	spec.add(protection != nil, "protection: %s", protection)
	if leaf := g.leaves[0]; leaf.name == "" {
		spec.add(true, "minMember: %d", leaf.min)
		spec.add(leaf.protected < leaf.min, "minNonPreemptible: %d", leaf.protected)
		return spec
	}
	for _, leaf := range g.leaves {
		subGroups.add(true, "{name: %s, minMember: %d}", leaf.name, leaf.min)
	}
	spec.add(true, "minSubGroup: %d, subGroups: [%s]", g.minLeaves, strings.Join(subGroups, ", "))
	return spec
}

func (p *scenePod) body() fields {
	var body, labels, annotations, spec fields
	switch g := p.gang; {
	case g.isCritical:
		body.add(true, "lone: true, priority: 2000000000")
	case g.pinnedTo != nil:
		body.add(true, "lone: true, priority: %d, owner: DaemonSet/claimant", g.priority)
	default:
		body.add(true, "priority: %d", g.priority)
		body.add(!g.asksNoGPUs, "gpu: %d", p.size)
	}
	if n := p.gang.pinnedTo; n != nil {
		spec.add(true, "nodeSelector: {kubernetes.io/hostname: %s}", n.name)
	}
	if p.node != nil {
		body.add(true, "on: [%s], status: {startTime: %q}", p.node.name, ago(p.age))
	}
	labels.add(p.isMarked, "marked: x")
	labels.add(p.isBudgeted, "budget: budgeted")
	annotations.add(p.isCooling, "berth.dev/cooldown: 55m")
	annotations.add(p.isBusy, "berth.dev/busy-until: %q", ago(-20*time.Minute))
	annotations.add(p.reluctance > 0, "berth.dev/eviction-order: %s", []string{"", "late", "last"}[p.reluctance])
	spec.add(p.hasPort, "containers: [{name: main, ports: [{containerPort: 80, hostPort: 80}]}]")
	spec.add(p.avoids, "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "+
		"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {marked: x}}}]}}")
	body.add(labels != nil, "labels: %s", labels)
	body.add(annotations != nil, "annotations: %s", annotations)
	body.add(spec != nil, "spec: %s", spec)
	return body
}
