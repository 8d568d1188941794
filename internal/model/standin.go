package model

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/reason"
)

// mostStandIns bounds those of one gang. Beyond it, room for later pods is held as amounts alone.
const mostStandIns = 10_000

// HasStandIns reports whether the gang lacks pods of which it is known what they will ask for.
func (g *Gang) HasStandIns() bool {
	return slices.ContainsFunc(g.late, func(l lateLeaf) bool { return l.standIns != nil })
}

// LatePods returns how many pods that do not exist count toward the gang's minimum at present.
func (g *Gang) LatePods() (pods int) {
	for _, l := range g.late {
		if g.countsLate {
			pods += l.missing
		}
	}
	return pods
}

// IsIncomplete reports whether the gang's pods come in waves, and some are yet to be placed.
func (g *Gang) IsIncomplete() bool { return len(g.late) > 0 }

// HasLateArrivals reports whether any of the pods that an incomplete gang lacked now wait for a node.
func (g *Gang) HasLateArrivals() bool {
	return slices.ContainsFunc(g.late, func(l lateLeaf) bool { return l.Waiting > 0 && l.Placed < l.whole.Min })
}

// CountLatePods sets whether the gang's minimum includes all of its waves, with stand-ins for the pods that are missing.
func (g *Gang) CountLatePods(count bool) {
	if g.countsLate == count {
		return
	}
	g.countsLate = count
	for _, l := range g.late {
		waiting := 0
		if l.Spec = l.born; count {
			l.Spec = l.whole
		}
		switch {
		case l.standIns == nil:
		case count:
			l.Batches, waiting = append(l.Batches, l.standIns), l.missing
		default:
			l.Batches, waiting = slices.DeleteFunc(l.Batches, func(b *Batch) bool { return b == l.standIns }), -l.missing
		}
		l.recount(waiting)
	}
}

// makeStandIns gives them to every leaf that misses pods, or to none.
func (c *Cluster) makeStandIns(g *Gang, lead *Pod, missing int) {
	if missing > mostStandIns {
		return
	}
	needs, leads, rest := make([]*Needs, len(g.late)), g.leadsByLeaf(), g.restPerPod(missing)
	for i, l := range g.late {
		if needs[i] = g.Spec.Expected[l.Spec.Name]; needs[i] == nil && l.missing > 0 {
			if needs[i] = g.guess(lead, leads[l.Group], rest); needs[i] == nil {
				return
			}
		}
	}
	for i, l := range g.late {
		if l.missing > 0 {
			standIn := &Pod{PodSpec: &PodSpec{Key: Key{Namespace: g.Key.Namespace}, Priority: lead.Priority, Index: -1}, Gang: g, Group: l.Group}
			standIn.Shape = c.takeStandInShape(needs[i], g.nodes)
			standIn.Needs = standIn.Shape.needs
			g.late[i].standIns = &Batch{Group: l.Group, Shape: standIn.Shape, Pods: slices.Repeat([]*Pod{standIn}, l.missing), IsStandIn: true}
		}
	}
}

// restPerPod divides among the missing pods what the others leave of MinResources. It keeps a zero for each name.
func (g *Gang) restPerPod(missing int) (each Amounts) {
	born := g.bornRequest()
	for _, total := range g.Spec.MinResources {
		if total.Resource != corev1.ResourcePods {
			each = append(each, Amount{Resource: total.Resource, Value: max(total.Value-born.of(total.Resource), 0) / int64(missing)})
		}
	}
	return each
}

func (a Amounts) of(name corev1.ResourceName) int64 {
	if at := slices.IndexFunc(a, func(has Amount) bool { return has.Resource == name }); at >= 0 {
		return a[at].Value
	}
	return 0
}

// guess returns what a leaf's missing pods will ask for, or nil if a wrong guess could keep the gang from ever starting.
func (g *Gang) guess(lead *Pod, leadsOfLeaf []*Pod, rest Amounts) *Needs {
	if len(leadsOfLeaf) > 0 {
		lead = leadsOfLeaf[0]
	}
	isUnlike := func(a Amount) bool { return a.Value != lead.Needs.Amounts.of(a.Resource) }
	isLarger := func(a Amount) bool { return a.Value > lead.Needs.Amounts.of(a.Resource) }
	switch {
	case slices.ContainsFunc(leadsOfLeaf, func(p *Pod) bool { return standInKey(p.Needs) != standInKey(lead.Needs) }):
		return nil
	case lead.Wave.Late > 0 && slices.ContainsFunc(rest, isLarger): // it might fit no node
		return nil
	case lead.Wave.Late > 0:
		return onAnyNode(rest)
	case !slices.ContainsFunc(rest, isUnlike) && lead.Pin == Pin{}:
		return lead.Needs
	case lead.Wave.Total > 0 && slices.ContainsFunc(rest, func(a Amount) bool { return a.Value > 0 }):
		return onAnyNode(rest)
	default:
		return nil
	}
}

// onAnyNode returns the needs of a pod of which only the requests are known.
func onAnyNode(requests Amounts) *Needs {
	amounts := slices.DeleteFunc(slices.Clone(requests), func(a Amount) bool { return a.Value == 0 })
	return &Needs{Amounts: amounts.plus(Amount{Resource: corev1.ResourcePods, Value: 1}), Filter: inService{}}
}

// inService is the filter for pods whose selectors and tolerations are not known.
type inService struct{}

func (inService) Key() string { return "in service" }

func (inService) Rejects(node *NodeSpec) reason.Cause {
	if node.Cordoned || slices.ContainsFunc(node.Taints, func(t corev1.Taint) bool { return strings.HasPrefix(t.Key, "node.kubernetes.io/") }) {
		return reason.Cordoned
	}
	return reason.None
}

// standInKey leaves out what concerns other pods, which a stand-in knows nothing of.
func standInKey(needs *Needs) string {
	key := fmt.Sprintf("stand-in%v%v", needs.Amounts, needs.Ports)
	if needs.Filter != nil {
		key += needs.Filter.Key()
	}
	return key
}

func (c *Cluster) takeStandInShape(like *Needs, nodes nodeSelectors) *Shape {
	needs := &Needs{Key: standInKey(like), Amounts: like.Amounts, Filter: like.Filter, Ports: like.Ports}
	key := fmt.Sprint(needs.Key, nodes, c.pools.generation, c.Resources.Vector(needs.Amounts))
	shape := c.shapes.byKey[key]
	if shape == nil {
		shape = c.newShape(key, needs, &Demand{}, nodes, nil)
	}
	shape.pods++
	return shape
}

func (c *Cluster) releaseStandIns(late []lateLeaf) {
	for _, l := range late {
		if l.standIns != nil {
			c.shapes.release(l.standIns.Shape)
		}
	}
}
