package observer

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/api/v1alpha1"
)

type node struct {
	rack              string
	isTainted, isDead bool
	// rooms holds the GPUs that it has offered to new pods, from its first version to its last.
	rooms []room
	// window is nil unless it has had one.
	window *window
}

type room struct {
	since moment
	gpus  int64
}

func (n *node) room() room { return n.rooms[len(n.rooms)-1] }

// A window starts too soon for any work to end in time.
type window struct {
	queues []string
	// knownAt is when its status first showed that the scheduler knows it.
	knownAt moment
	isGone  bool
}

func (w *window) excludes(g *gang) bool { return w != nil && !slices.Contains(w.queues, g.Queue) }

// bars reports whether a Window keeps a gang off the node at present.
func (n *node) bars(g *gang) bool { return n.window.excludes(g) && !n.window.isGone }

func (o *Observer) recordNode(object *corev1.Node, gone bool) {
	n := o.nodes[object.Name]
	if n == nil {
		n = &node{rack: object.Labels[rackLabel], isTainted: len(object.Spec.Taints) > 0}
		o.nodes[object.Name] = n
	} else if object.Labels[EpochLabel] == "" {
		o.nodesAt = o.now
	}
	n.isDead = slices.ContainsFunc(object.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnreachable })
	offers := gpusIn(object.Status.Allocatable)
	if gone || object.Spec.Unschedulable || n.isDead {
		offers = 0
	}
	n.rooms = append(n.rooms, room{o.now, offers})
	if epoch := object.Labels[EpochLabel]; epoch != "" && o.epochs[epoch] == 0 {
		o.epochs[epoch] = o.now
	}
	for _, p := range o.pods {
		o.noteStranded(p)
	}
}

// noteStranded follows a pod that is on a dead node. There is no telling when the scheduler gives up on it.
func (o *Observer) noteStranded(p *pod) {
	if p.wasStranded || !o.isStranded(p) {
		return
	}
	if p.wasStranded = true; p.gang != nil {
		p.gang.claim, p.gang.lostAt = nil, o.now
	}
}

func (o *Observer) isStranded(p *pod) bool {
	n := o.nodes[p.Spec.NodeName]
	return p.holdsRoom() && n != nil && n.isDead
}

// mayHaveLost reports whether a gang has had a pod on a dead node since some moment.
func (g *gang) mayHaveLost(since moment) bool {
	return g.count(func(p *pod) bool { return p.wasStranded && p.outlasted(since) }) > 0
}

func (o *Observer) recordWindow(object *v1alpha1.Window, gone bool) {
	n := o.nodes[object.Spec.NodeSelector.MatchLabels[corev1.LabelHostname]]
	if n.window == nil || gone {
		n.rooms, o.nodesAt = append(n.rooms, room{o.now, n.room().gpus}), o.now
	}
	if n.window == nil {
		n.window = &window{queues: object.Spec.Queues}
	}
	if n.window.isGone = gone; n.window.knownAt == 0 && object.Status.Phase != "" {
		n.window.knownAt = o.now
	}
}

// judgeWindow holds that a Window's node takes only its queues' pods.
func (o *Observer) judgeWindow(p *pod) {
	if n := o.nodes[p.Spec.NodeName]; n != nil && n.bars(p.gang) && n.window.knownAt > 0 && p.born > n.window.knownAt {
		o.broken.add(Windows, "%s was bound to %s, which a Window sets aside", p.Name, p.Spec.NodeName)
	}
}

// judgeClearing holds that a Window takes pods only from a gang that was in its way.
func (o *Observer) judgeClearing(victim *pod) {
	g := victim.gang
	if g.count(func(p *pod) bool {
		n := o.nodes[p.Spec.NodeName]
		return n != nil && n.window.excludes(g) && p.outlasted(victim.born)
	}) == 0 {
		o.broken.add(Windows, "%s was evicted for a Window, and its gang was in the way of none", victim.Name)
	}
}

// isInWay reports whether a gang runs on a node that a Window has taken from it.
func (o *Observer) isInWay(g *gang) bool {
	return g.count(func(p *pod) bool { return p.runs() && o.nodes[p.Spec.NodeName].bars(g) }) > 0
}
