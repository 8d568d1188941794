package model

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/reason"
)

// DaemonSet is what it takes to tell a DaemonSet's pod from one that only says so.
type DaemonSet struct {
	Key
	UID      types.UID
	Selector labels.Selector
	// Nodes, PriorityClass and Amounts are its template's.
	Nodes         NodeFilter
	PriorityClass string
	Amounts       Amounts
}

// Pin is what ties a pod to one node.
type Pin struct {
	// NodeName is the only node that its affinity allows, or empty.
	NodeName string
	// DaemonSet names its controller, if that is one.
	DaemonSet string
}

// daemonPods holds the pods that say that they are a DaemonSet's, by the node on whose traits their rights depend.
type daemonPods map[string]map[*Pod]struct{}

func (ds daemonPods) put(p *Pod, exists bool) {
	if p.Pin.DaemonSet != "" {
		PutUnder(ds, p.Pin.NodeName, p, struct{}{}, exists)
	}
}

func (d *DaemonSet) setIn(c *Cluster) {
	old := c.daemonSets[d.Key]
	c.daemonSets[d.Key] = d
	if old == nil || old.UID != d.UID || old.PriorityClass != d.PriorityClass || old.Nodes.Key() != d.Nodes.Key() || !slices.Equal(old.Amounts, d.Amounts) {
		c.relink = true
	}
}

func (d *DaemonSet) removeFrom(c *Cluster) {
	delete(c.daemonSets, d.Key)
	c.relink = true
}

// SetRequiredNodeNamespaces narrows required-node rights to some namespaces. With none, all have them.
func (c *Cluster) SetRequiredNodeNamespaces(names []string) {
	c.requiredNodeNamespaces, c.relink = names, true
}

// Rights is a pod's standing on the node that it is pinned to.
type Rights uint8

// The rights. The last two need no queue, and may evict from any.
const (
	NoRights Rights = iota
	// Daemon is a DaemonSet's pod that goes through its queue all the same.
	Daemon
	RequiredNode
	CriticalNode
)

func (c *Cluster) rightsOf(g *Gang) Rights {
	if !g.Key.Lone || len(g.Pods) != 1 || g.Pods[0].Pin.NodeName == "" || g.Pods[0].Shape == nil {
		return NoRights
	}
	p := g.Pods[0]
	mayHave := len(c.requiredNodeNamespaces) == 0 || slices.Contains(c.requiredNodeNamespaces, p.Namespace)
	d := c.daemonSets[Key{Namespace: p.Namespace, Name: p.Pin.DaemonSet}]
	switch {
	case mayHave && p.Priority >= SystemCritical:
		return CriticalNode
	case d == nil || (d.UID != p.Owner && d.UID != "") || !d.Selector.Matches(p.Labels):
		return NoRights
	case mayHave && p.Shape.Accelerators == 0 && len(p.Shape.Perhaps) == 0 && (p.NodeName != "" || c.couldHaveMade(d, p)):
		return RequiredNode
	default:
		return Daemon
	}
}

// injected is what a pod may ask for beyond its template, for sidecars and defaults that admission adds.
var injected = Vector{CPU: 1000, Memory: 1 << 30}

// couldHaveMade keeps a tenant from passing off a pod of its own as that of a DaemonSet in its namespace.
func (c *Cluster) couldHaveMade(d *DaemonSet, p *Pod) bool {
	n := c.Node(p.Pin.NodeName)
	if n == nil || d.Nodes.Rejects(n.Spec) == reason.NotSelected || (d.PriorityClass != "" && d.PriorityClass != p.PriorityClass) {
		return false
	}
	most := c.Resources.Vector(d.Amounts)
	most.AddVector(injected, 1)
	return p.Shape.Request.FitsIn(most) > 0
}
