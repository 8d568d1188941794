package model

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/reason"
)

// GangKey names a gang.
type GangKey struct {
	Key
	// Lone marks a gang of one, which has its pod's name and no Gang object.
	Lone bool
	// Kind keeps apart the groups of different APIs that have one name. It is empty for berth's own.
	Kind string
}

// Compare orders gangs by name.
func (k GangKey) Compare(other GangKey) int {
	if k.Namespace != other.Namespace {
		return strings.Compare(k.Namespace, other.Namespace)
	}
	if order := strings.Compare(k.Name, other.Name); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(k.Kind, other.Kind), TrueFirst(other.Lone, k.Lone))
}

// GangSpec is a gang as its object, or its pods' labels, describe it.
type GangSpec struct {
	Key     GangKey
	UID     types.UID
	Created time.Time
	// Generated marks a spec that was read from pods' labels, and also the Gang that berth makes to hold its status.
	Generated bool
	// Owner is the controller of the pods that a spec from labels was read from, if they have one.
	Owner *metav1.OwnerReference

	// OnlyWithPods marks an object that may be meant for another scheduler. It counts while berth has pods in it.
	OnlyWithPods bool

	Queue         string
	PriorityClass string
	Spread        bool
	Labels        map[string]string
	MinResources  Amounts
	// NodeSelector is a label selector for the nodes of the pool that it names, or empty.
	NodeSelector string
	// DefaultPriority, if set, stands in for a class that is unset or missing, unless the cluster has a default one.
	DefaultPriority *int32
	// IsClassImplied is whether no one wrote its PriorityClass, which is then not missed.
	IsClassImplied bool
	// NeverPreempts is whether it may evict no one, and EvictionDelay how long it waits before it may.
	NeverPreempts bool
	EvictionDelay time.Duration
	// HealTimeout stands in for the configured one. If it is Longest, the gang's remains are never released.
	HealTimeout Span
	// MaxWait and MaxRuntime are zero if unset.
	MaxWait, MaxRuntime time.Duration
	// Patience is how long it may wait for room to free by itself, rather than evict.
	Patience Span
	// Spares is for how many more members room is to be held.
	Spares int
	Protection
	Signals Signals
	// Grouper, if set, refines Root.
	Grouper Grouper
	// Parent, if set, makes this no gang but a subgroup with an object of its own, which its pods name as their gang.
	Parent GangKey
	// StartsWhole is whether it waits for all of its minimum, whatever its pods say of waves.
	StartsWhole bool
	// Staged is whether it may start without some pods that come later, for which room must be held.
	Staged bool
	// Expected holds what such pods will ask for, by the name of their leaf, where that is known.
	Expected map[string]*Needs
	// Loose is whether its pods share only a count of evictions. Each starts, and is evicted, as a gang of one.
	Loose bool
	// Unkept holds the settings that are not honoured, though the gang runs.
	Unkept []reason.Reason
	// Root is nil, and Invalid says why, if the gang could never start.
	Root    *GroupSpec
	Invalid reason.Reason

	// Record is nil if it has none. It is read only until the object is first settled.
	Record *v1alpha1.GangRecord
}

func (s *GangSpec) equal(other *GangSpec) bool { return s == other || reflect.DeepEqual(s, other) }

// Gang is a gang in the model. Its exported fields are current as of the last Settle or Assume.
type Gang struct {
	Key GangKey
	// Spec is nil while its pods name a Gang that does not exist.
	Spec *GangSpec
	links
	Created time.Time
	// User is whose it is, and IsBumped whether it goes before that user's other gangs.
	User     string
	IsBumped bool
	// Pods are in order of rank.
	Pods []*Pod
	// Root is nil unless Spec has one.
	Root *Group
	// Used is the room that its pods hold, and Wanted what those in its batches ask for.
	Used, Wanted Vector
	// Leaving is the part of Used whose pods are ending, or have been asked to.
	Leaving Vector
	// Checkpointed is the latest that it, or any of its pods, has reported.
	Checkpointed time.Time
	// Core is set by GrantCore, and Evictions by CountEviction.
	Core      []CorePart
	Evictions int
	// EndsBy is the end that it promised in order to backfill, or zero. It is set by PromiseEnd, and outlasts its object.
	EndsBy time.Time
	// Started is when it last went from no placed pod to some, or zero if it has none.
	Started time.Time
	// Record is what its object's status held when that was first seen. Incarnation counts the objects of its name that have gone.
	Record      *v1alpha1.GangRecord
	Incarnation int
	// Gone is set once it has neither pods nor an object.
	Gone bool

	object   *GangSpec
	unread   *v1alpha1.GangRecord
	evicting []types.UID // as its object last had it
	pools    []*Pool     // where its pods with accelerators run
	runs     runs
	access   Access
	// checkpoints are the last two that it has reported, the later last.
	checkpoints [2]time.Time
	late        []LateLeaf
	countsLate  bool
	vacancies   []*vacancy
	standIns    int // of those, in its batches
	unsettled   bool
	// podsQueue is the queue that the oldest pod with such a label names, if the group is another API's.
	// Users cannot label a group that a controller makes.
	podsQueue string
}

// links is what a gang's references resolve to.
type links struct {
	// Queue is nil if there is none to be in.
	Queue    *Queue
	Priority int32
	// NeverPreempts is whether it may evict no one.
	NeverPreempts bool
	Rights        Rights
	// MaxRuntime is its own or its queue's, or zero.
	MaxRuntime time.Duration
	// Problem is why it cannot be scheduled at all, or nil.
	Problem reason.Reason
	// Warning is a reference that resolves otherwise than it is written, or nil.
	Warning reason.Reason

	// isAllCore is whether its pods' rights keep them from being victims, so that its queue must have room for a core.
	isAllCore bool
	nodes     nodeSelectors
}

// Compare orders gangs by name.
func (g *Gang) Compare(other *Gang) int { return g.Key.Compare(other.Key) }

// IsRunning reports whether the gang has its minimum, and pods that have not ended.
func (g *Gang) IsRunning() bool {
	return g.Root != nil && g.Root.IsFormed() && g.Root.Placed+g.Root.Succeeded > 0 && g.Root.Placed+g.Root.Waiting > 0
}

// IsDormant reports whether the gang's object may be another scheduler's, since berth has no pod in it and no past.
func (g *Gang) IsDormant() bool {
	return g.object != nil && g.object.OnlyWithPods && len(g.Pods)+len(g.runs)+g.Evictions == 0
}

// IsLoose reports whether the gang's pods stand each by itself.
func (g *Gang) IsLoose() bool { return g.Spec != nil && g.Spec.Loose }

// Signals returns what the gang's object says, if it has one.
func (g *Gang) Signals() Signals {
	if g.object == nil {
		return Signals{}
	}
	return g.object.Signals
}

// Requested returns what all of the gang's pods that have not ended ask for, placeable or not.
func (g *Gang) Requested() (requested Vector) {
	for _, p := range g.Pods {
		if p.Shape != nil {
			requested.Add(p.Shape.Request, 1)
		}
	}
	return requested
}

// HasEnded reports whether the gang has had pods that ended by themselves, and has no other. So has one that is
// known only by pods that are stuck on dead nodes.
func (g *Gang) HasEnded() bool {
	isNotStuck := func(p *Pod) bool { return !p.IsLost() || !p.Deleting }
	if g.Spec != nil && g.Spec.Generated && !g.HasVacancies() && len(g.Pods) > 0 && !slices.ContainsFunc(g.Pods, isNotStuck) {
		return true
	}
	return !slices.ContainsFunc(g.Pods, (*Pod).IsLive) &&
		(len(g.runs) > 0 || slices.ContainsFunc(g.Pods, func(p *Pod) bool { return p.Outcome == Failed && !p.Deleting }))
}

func (s *GangSpec) setIn(c *Cluster) {
	if s.IsSubGroup() {
		c.putSubGroup(s, true)
		return
	}
	g := c.gangNamed(s.Key)
	if g.object != nil && g.object.UID != s.UID {
		s.removeFrom(c)
	}
	if g.object == nil || g.unread != nil { // a standby is never settled, so it keeps the leader's latest
		g.unread = cmp.Or(s.Record, noRecord)
	}
	g.evicting = cmp.Or(s.Record, noRecord).Evicting
	if s.Record = nil; !g.object.equal(s) {
		g.object, c.changes.Protections = s, true
		c.unsettle(g)
	}
}

func (s *GangSpec) removeFrom(c *Cluster) {
	if s.IsSubGroup() {
		c.putSubGroup(s, false)
	} else if g := c.gangs[s.Key]; g != nil && g.object != nil {
		if !g.object.Generated || len(g.Pods) == 0 {
			g.runs, g.Record, g.Core, g.Evictions = nil, noRecord, nil, 0
			g.Incarnation++
		}
		g.object, g.unread, g.evicting = nil, nil, nil
		c.unsettle(g)
	}
}

// OnlyHub returns the pod that all the gang's others depend on, or nil if it has none or several.
func (g *Gang) OnlyHub() *Pod {
	isHub := func(p *Pod) bool { return p.IsHub && p.IsLive() }
	at := slices.IndexFunc(g.Pods, isHub)
	if at < 0 || g.IsLoose() || slices.ContainsFunc(g.Pods[at+1:], isHub) {
		return nil
	}
	return g.Pods[at]
}

func (c *Cluster) gangNamed(key GangKey) *Gang {
	g := c.gangs[key]
	if g == nil {
		g = &Gang{Key: key, Record: noRecord}
		c.gangs[key] = g
	}
	return g
}

func (c *Cluster) join(p *Pod) {
	g := c.gangNamed(c.topOf(p.GangKey))
	at := len(g.Pods)
	if at > 0 && g.Pods[at-1].Compare(p) > 0 {
		at, _ = slices.BinarySearchFunc(g.Pods, p, (*Pod).Compare)
	}
	p.Gang, g.Pods = g, slices.Insert(g.Pods, at, p)
	if g.Spec != nil { // its pod may be gone before the gang is next settled
		g.noteSuccess(p)
	}
	c.unsettle(g)
	c.countInRevision(p, 1)
}

func (c *Cluster) leave(p *Pod) {
	g := p.Gang
	at, _ := slices.BinarySearchFunc(g.Pods, p, (*Pod).Compare)
	g.Pods = slices.Delete(g.Pods, at, at+1)
	c.unsettle(g)
	c.countInRevision(p, -1)
}

func (c *Cluster) unsettle(g *Gang) {
	if g != nil && !g.unsettled {
		g.unsettled = true
		c.changes.Gangs = append(c.changes.Gangs, g)
	}
}
