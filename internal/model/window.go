package model

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"berth.dev/berth/internal/reason"
)

// Forever is later than any time that an object can give.
var Forever = time.Date(10_000, time.January, 1, 0, 0, 0, 0, time.UTC)

// WindowSpec is a window as its object describes it. Its times are in UTC.
type WindowSpec struct {
	Name                string
	Created, Start, End time.Time
	Selector            labels.Selector
	// Count is how many of the selected nodes it has, or zero for all.
	Count  int
	Queues []string
	// Invalid is why it sets nothing aside, or nil.
	Invalid reason.Reason
	// Picked names the nodes that its status says it has. It is read only until the window has been given some.
	Picked []string
}

// A Window sets nodes aside for a time.
type Window struct {
	*WindowSpec
	// Nodes, in name order, and IsOpen are set by SetAside.
	Nodes  []*Node
	IsOpen bool

	picked   []string
	selected filter
}

type windows struct {
	byName  map[string]*Window
	version uint64
}

func (s *WindowSpec) setIn(c *Cluster) {
	picked := s.Picked
	s.Picked = nil
	w := c.windows.byName[s.Name]
	if w == nil || !reflect.DeepEqual(w.WindowSpec, s) {
		if w != nil && w.Nodes != nil && w.Count > 0 && w.Created.Equal(s.Created) {
			picked = w.picked
		}
		s.removeFrom(c)
		w = &Window{WindowSpec: s, selected: filter{NodeFilter: selectorFilter{s.Selector, reason.NotSelected}}}
		c.windows.byName[s.Name] = w
	}
	if w.Nodes == nil {
		w.picked = slices.Sorted(slices.Values(picked))
	}
}

func (s *WindowSpec) removeFrom(c *Cluster) {
	if w := c.windows.byName[s.Name]; w != nil {
		c.SetAside(w, nil, false)
		delete(c.windows.byName, s.Name)
	}
	c.windows.version++
}

// Window returns the window of that name, or nil.
func (c *Cluster) Window(name string) *Window { return c.windows.byName[name] }

// Windows returns them all, the oldest first.
func (c *Cluster) Windows() []*Window {
	return slices.SortedFunc(maps.Values(c.windows.byName), func(a, b *Window) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name)) })
}

// WindowsVersion changes when a window comes or goes, or its spec changes.
func (c *Cluster) WindowsVersion() uint64 { return c.windows.version }

// SelectedBy returns the nodes that a window may have, in name order.
func (c *Cluster) SelectedBy(w *Window) (nodes []*Node) {
	c.refresh(&w.selected)
	for _, n := range c.Nodes() {
		if w.selected.passes.Test(uint(n.ID)) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// HasPicked reports whether a window has a node, or had it before a restart or a change to its spec.
func (w *Window) HasPicked(n *Node) bool {
	_, has := slices.BinarySearch(w.picked, n.Name)
	return has
}

// IsFor reports whether a queue, which may be nil, may use the window's nodes.
func (w *Window) IsFor(q *Queue) bool {
	return q != nil && (slices.Contains(w.Queues, q.Spec.Name) || w.IsFor(q.Parent))
}

// HasInWay reports whether a pod on one of the window's nodes is one of berth's that runs, and may not stay there.
func (w *Window) HasInWay(p *Pod) bool {
	return p.Gang != nil && p.IsLive() && p.Gang.Rights == NoRights && !w.IsFor(p.Gang.Queue)
}

// Overlaps reports whether two windows are ever open together.
func (w *Window) Overlaps(other *Window) bool {
	return w != other && w.Start.Before(other.End) && other.Start.Before(w.End)
}

// Windows returns those that have the node.
func (n *Node) Windows() []*Window { return n.windows }

// IsOutOfService reports whether the node is down for any cause but a window.
func (n *Node) IsOutOfService() bool { return n.Spec.isDown() }

func (n *Node) isUnderMaintenance() bool {
	return slices.ContainsFunc(n.windows, func(w *Window) bool { return w.IsOpen && len(w.Queues) == 0 })
}

// SetAside gives a window some nodes, in name order, in the place of those that it has. It returns those that this changes.
func (c *Cluster) SetAside(w *Window, nodes []*Node, isOpen bool) (changed []*Node) {
	if w.IsOpen == isOpen && slices.Equal(w.Nodes, nodes) {
		return nil
	}
	changed, w.picked = slices.Concat(w.Nodes, nodes), nil
	for _, n := range w.Nodes {
		n.windows = slices.DeleteFunc(n.windows, func(other *Window) bool { return other == w })
	}
	for _, n := range nodes {
		n.windows, w.picked = append(n.windows, w), append(w.picked, n.Name)
	}
	w.Nodes, w.IsOpen = nodes, isOpen
	changed = slices.DeleteFunc(changed, func(n *Node) bool { return n.Spec == nil })
	for _, n := range changed {
		c.alter(n, func() { n.down = n.Spec.isDown() || n.isUnderMaintenance() })
		c.Touch(n)
		c.noteFreed(n)
		c.layout.note(n)
	}
	c.changes.Sizes, c.changes.Peers = true, true
	return changed
}

// Access says how a gang may use the nodes of all windows, by when those start. The zero value is for a cluster with none.
type Access struct {
	// The gang keeps off the windows that start by Barred, and takes those that start by LastResort only if nothing else
	// is free. It ends before any later one.
	Barred, LastResort time.Time
	// Lead is how long before its start a window comes to bar the gang.
	Lead time.Duration
	// Queues names those of its queue and the ones above it that any window is for, with commas between.
	Queues string
	// Prefers is whether there may be nodes that it should use before others, since fewer gangs can.
	Prefers bool
}

// Access returns the gang's.
func (g *Gang) Access() Access { return g.access }

// SetAccess changes a settled gang's, and with it the shapes of its pods.
func (c *Cluster) SetAccess(g *Gang, access Access) {
	if wasListed := g.unsettled; g.access != access {
		g.access, g.unsettled = access, true
		c.settle(g)
		g.unsettled = wasListed
	}
}

// LookAhead gives a gang's waiting pods the shapes that the windows will leave them at a later time, until it is undone.
func (c *Cluster) LookAhead(g *Gang, at time.Time) (undo func()) {
	rule := windowFilter{cluster: c, Access: g.access}
	for _, w := range c.windows.byName {
		switch {
		case w.Nodes == nil:
		case !w.End.After(at) && w.End.After(rule.over):
			rule.over = w.End
		case !w.Start.After(at.Add(rule.Lead)) && w.Start.After(rule.Barred) && w.End.After(at):
			rule.Barred = w.Start
		}
	}
	if g.access == (Access{}) || (rule.Access == g.access && rule.over.IsZero()) {
		return func() {}
	}
	ahead := &filter{NodeFilter: rule}
	return g.swapShapes(func(s *Shape) *Shape {
		c.shapes.lastID++
		later := *s
		later.ID, later.plain, later.filters = c.shapes.lastID, s.Plain(), slices.Clone(s.filters)
		for i, f := range later.filters {
			if _, isOfWindows := f.NodeFilter.(windowFilter); isOfWindows {
				later.filters[i] = ahead
			}
		}
		return &later
	})
}

// Unsettle lists a gang among the next changes.
func (c *Cluster) Unsettle(g *Gang) { c.unsettle(g) }

// lastResort outweighs a pod's own preferences, each of which is at most 100.
const lastResort = 512

type windowFilter struct {
	cluster *Cluster
	Access
	// over is set in a look ahead. The windows that end by then bar no one.
	over time.Time
}

func (a Access) appendKey(key []byte) []byte {
	if a == (Access{}) {
		return key
	}
	return fmt.Appendf(key, "\x00windows %d %d %t %s\x00", a.Barred.Unix(), a.LastResort.Unix(), a.Prefers, a.Queues)
}

func (f windowFilter) Key() string { return fmt.Sprint(string(f.appendKey(nil)), f.over.Unix()) }

func (f windowFilter) isOwn(w *Window) bool {
	return f.Queues != "" && slices.ContainsFunc(strings.Split(f.Queues, ","), func(name string) bool { return slices.Contains(w.Queues, name) })
}

func (f windowFilter) Rejects(node *NodeSpec) reason.Cause {
	if slices.ContainsFunc(f.cluster.nodes[node.Name].windows, func(w *Window) bool { return !w.Start.After(f.Barred) && w.End.After(f.over) && !f.isOwn(w) }) {
		return reason.SetAside
	}
	return reason.None
}

func (f windowFilter) Dislikes(node *NodeSpec) int {
	windows := f.cluster.nodes[node.Name].windows
	switch {
	case slices.ContainsFunc(windows, func(w *Window) bool { return w.IsOpen && f.isOwn(w) }):
		return 0
	case slices.ContainsFunc(windows, func(w *Window) bool { return !w.Start.After(f.LastResort) }):
		return lastResort
	case len(windows) == 0 && f.Prefers:
		return 1
	default:
		return 0
	}
}
