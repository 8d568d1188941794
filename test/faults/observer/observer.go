// Package observer judges a scheduler by the history of its cluster's objects. It shares no code with berth.
//
// It never goes by how long something took. A scheduler cannot be blamed for what it may not have heard of yet, so
// the observer holds against a binding only what the order of the history proves that it had heard.
package observer

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
)

const (
	gpu       corev1.ResourceName = "nvidia.com/gpu"
	rackLabel string              = "topology.example.com/rack"

	// EpochLabel is how a scheduler proves what it knows of the nodes. They come in one watch, so by binding a pod that
	// selects a new value of this label, it shows that it has heard of every change to a node before that value was set.
	EpochLabel = "faults.example.com/epoch"
)

// A Property is something that must hold.
type Property string

// The properties.
const (
	NoOvercommit Property = "no node is overcommitted"
	WholeGangs   Property = "no gang stays partly bound"
	Protections  Property = "no protection is broken"
	KeptClaims   Property = "no victim goes in vain"
	SparedJobs   Property = "no Job pays for an eviction"
	Promises     Property = "promises hold"
	Windows      Property = "Windows are kept clear"
	NoLeak       Property = "no quota leaks"
	AllRuns      Property = "all that fits runs"
)

// A Violation is a case of a property that does not hold.
type Violation struct {
	Property Property
	Detail   string
}

func (v Violation) String() string { return string(v.Property) + ": " + v.Detail }

type violations []Violation

func (vs *violations) add(property Property, format string, args ...any) {
	*vs = append(*vs, Violation{property, fmt.Sprintf(format, args...)})
}

// Terms are what a gang's owner asked for. All of its pods are alike.
type Terms struct {
	Queue    string
	Priority int32
	Min      int
	OneRack  bool
	// Tolerates is whether it may use a node with a taint.
	Tolerates bool

	Preemptibility v1alpha1.Preemptibility
	Cooldown       time.Duration
	MaxEvictions   int // 0 for no limit
	Checkpoints    bool
	IsBusy         bool // each pod, for its first seconds
}

// GangOf returns the gang that a pod, a Gang or a claimant belongs to: the start of its name.
func GangOf(name string) string {
	gang, _, _ := strings.Cut(name, "-")
	return gang
}

// A moment is a place in the history.
type moment int

// An Observer is not safe for concurrent use.
type Observer struct {
	// reserves is whether the scheduler may keep room idle for a gang that does not fit yet.
	reserves bool
	now      moment
	broken   violations

	pods   map[types.UID]*pod
	gangs  map[string]*gang
	nodes  map[string]*node
	queues map[string]*queue
	// pools holds the name of the Pool that each rack is.
	pools map[string]string
	// asked holds the names of the pods for which a binding was sent.
	asked map[string]bool
	// requests holds what was said of each eviction.
	requests map[types.UID]request

	// epochs holds when each was set, and nodesKnown is the latest that the scheduler has proved to know.
	epochs     map[string]moment
	nodesKnown moment
	// newsAt is when anything but a node last changed in a way that could let a gang start, and nodesAt when a node did.
	newsAt, nodesAt moment
	// leaderAt is when the present leader first wrote.
	leaderAt moment
}

type pod struct {
	*corev1.Pod
	gang *gang // nil for another scheduler's, and for a witness of an epoch
	gpus int64

	born, bound, went moment
	nodesKnown        moment // when it was born
	podsKnown         moment // when it was placed
	// isVictim is whether it was evicted for another gang.
	isVictim, wasNominated bool
	// isOfJob is whether the Job controller made it.
	isOfJob bool
	// wasStranded is whether it has been on a dead node.
	wasStranded bool
}

func (p *pod) holdsRoom() bool          { return p.went == 0 && p.bound > 0 }
func (p *pod) isLive() bool             { return p.went == 0 && p.DeletionTimestamp == nil }
func (p *pod) runs() bool               { return p.isLive() && p.bound > 0 }
func (p *pod) waits() bool              { return p.isLive() && p.bound == 0 }
func (p *pod) outlasted(at moment) bool { return p.went == 0 || p.went > at }
func (p *pod) isForeign() bool          { return p.Spec.SchedulerName == corev1.DefaultSchedulerName }

// surelyRuns reports whether the scheduler cannot have given up on a pod that runs.
func (p *pod) surelyRuns() bool { return p.runs() && !p.wasStranded }

// isTracked reports whether the Job controller would count the pod's end, as a success or as a failure.
func (p *pod) isTracked() bool { return slices.Contains(p.Finalizers, batchv1.JobTrackingFinalizer) }

// place is the node that the pod is bound or nominated to, if any.
func (p *pod) place() string { return cmp.Or(p.Spec.NodeName, p.Status.NominatedNodeName) }

type gang struct {
	Terms
	name string
	pods []*pod // all that it ever had
	// object is nil while it has no Gang. Once that was deleted, the scheduler may not know its terms.
	object     *v1alpha1.Gang
	wasDeleted bool

	// shortAt is the last write that found it below its minimum, and wholeAt the last that bound all of it.
	shortAt, wholeAt moment
	// lostAt is when a pod of its own last went or began to end.
	lostAt moment
	// unheardUntil is the first write that shows that the scheduler knows its Gang.
	unheardUntil moment
	losses       []loss
	// bequest is the last attempt that it left to an heir, and inheritance those that were left to it.
	heir           *gang
	claim, bequest *attempt
	// nominatedAt is when a pod of its was last nominated to another node.
	nominatedAt  moment
	inheritance  []*attempt
	wasNominated bool
	refusal
}

func (g *gang) count(is func(*pod) bool) (count int) {
	for _, p := range g.pods {
		if is(p) {
			count++
		}
	}
	return count
}

func (g *gang) firstWaiting() *pod {
	if at := slices.IndexFunc(g.pods, (*pod).waits); at >= 0 {
		return g.pods[at]
	}
	return nil
}

type queue struct {
	*v1alpha1.Queue
	wasDeleted bool
}

// New returns an observer of an empty cluster.
func New(reserves bool) *Observer {
	return &Observer{
		reserves: reserves, pools: map[string]string{}, asked: map[string]bool{}, epochs: map[string]moment{}, requests: map[types.UID]request{},
		pods: map[types.UID]*pod{}, gangs: map[string]*gang{}, nodes: map[string]*node{}, queues: map[string]*queue{},
	}
}

// Declare tells of a gang, before its first object is made.
func (o *Observer) Declare(name string, terms Terms) { o.gangs[name] = &gang{Terms: terms, name: name} }

// Violations returns what has gone wrong so far, and cannot be mended.
func (o *Observer) Violations() []Violation { return slices.Clone(o.broken) }

// Record takes the next write to a pod, node, Gang, Queue, Pool or Window. A Pool selects one rack, and a Window one node.
func (o *Observer) Record(object runtime.Object, gone bool) {
	o.now++
	switch object := object.(type) {
	case *corev1.Pod:
		o.recordPod(object, gone)
	case *corev1.Node:
		o.recordNode(object, gone)
	case *v1alpha1.Gang:
		g := o.gangs[GangOf(object.Name)]
		if object.Status.Phase == "" {
			g.unheardUntil = math.MaxInt
		} else {
			g.unheardUntil = min(g.unheardUntil, o.now)
		}
		if g.object = object; gone {
			g.object, g.wasDeleted = nil, true
		}
	case *v1alpha1.Queue:
		before := o.queues[object.Name]
		o.queues[object.Name] = &queue{object, gone || (before != nil && before.wasDeleted)}
	case *v1alpha1.Window:
		o.recordWindow(object, gone)
	case *v1alpha1.Pool:
		o.pools[object.Spec.NodeSelector.MatchLabels[rackLabel]] = object.Name
	}
}

func (o *Observer) recordPod(object *corev1.Pod, gone bool) {
	p := o.pods[object.UID]
	if p == nil {
		p = &pod{Pod: object, gang: o.gangs[GangOf(object.Name)], gpus: gpusIn(object.Spec.Containers[0].Resources.Limits), born: o.now, nodesKnown: o.nodesKnown}
		p.isOfJob = p.isTracked()
		if o.pods[object.UID], o.newsAt = p, o.now; p.gang != nil {
			p.gang.pods = append(p.gang.pods, p)
		}
	}
	g, wasLive := p.gang, p.isLive()
	if g != nil && g.count((*pod).surelyRuns) < g.Min {
		g.shortAt = o.now
	}
	if g != nil && object.Status.NominatedNodeName != "" && (p.Pod == nil || p.Status.NominatedNodeName != object.Status.NominatedNodeName) {
		g.nominatedAt = o.now
	}
	if p.Pod = object; gone {
		p.went = o.now
	}
	if p.bound == 0 && object.Spec.NodeName != "" {
		p.bound = o.now
		o.judgeBinding(p)
		o.noteStranded(p)
	}
	if g != nil && object.Status.NominatedNodeName != "" {
		g.wasNominated, p.wasNominated = true, true
	}
	if g != nil && wasLive && !p.isLive() {
		g.claim, g.lostAt = nil, o.now // it is no longer the gang that the room was for
		if at, was := conditionSince(object, corev1.DisruptionTarget); was {
			o.judgeEviction(p, at)
		}
	}
	if !p.isLive() || p.isForeign() {
		o.newsAt = o.now
	}
}

func conditionSince(pod *corev1.Pod, kind corev1.PodConditionType) (time.Time, bool) {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind && condition.Status == corev1.ConditionTrue {
			return condition.LastTransitionTime.Time, true
		}
	}
	return time.Time{}, false
}

func gpusIn(list corev1.ResourceList) int64 { return list.Name(gpu, "").Value() }

// gpusOf adds up the GPUs of some pods.
func (o *Observer) gpusOf(counts func(*pod) bool) (gpus int64) {
	for _, p := range o.pods {
		if counts(p) {
			gpus += p.gpus
		}
	}
	return gpus
}
