package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"berth.dev/berth/internal/reason"
)

const poolGPU corev1.ResourceName = "nvidia.com/gpu"

// ofKinds passes the nodes whose kind is one of its letters, or any if it has none.
type ofKinds string

func (f ofKinds) Key() string { return string(f) }

func (f ofKinds) Rejects(n *NodeSpec) reason.Cause {
	switch {
	case f != "" && !strings.Contains(string(f), n.Labels["kind"]):
		return reason.NotSelected
	case n.Cordoned:
		return reason.Cordoned
	default:
		return reason.None
	}
}

// nodeOfKind is of the kind that its name starts with.
func nodeOfKind(name string) *NodeSpec {
	return &NodeSpec{Name: name, Labels: labels.Set{"kind": name[:1]}, Allocatable: Amounts{{Resource: "cpu", Value: 8000}, Count(poolGPU, 8)}}
}

func poolOfKind(name, kind string) *PoolSpec {
	return &PoolSpec{Name: name, Nodes: labels.SelectorFromSet(labels.Set{"kind": kind})}
}

func queueNaming(resource corev1.ResourceName, pools ...string) *QueueSpec {
	q := &QueueSpec{Name: DefaultQueue}
	for _, pool := range pools {
		q.Limit = append(q.Limit, Amount{Resource: reason.InPool(resource, pool), Value: 1})
	}
	return q
}

var pooledGang = &GangSpec{Key: GangKey{Key: Key{Name: "g"}}, Root: &GroupSpec{Min: 1}}

func memberAsking(name string, resource corev1.ResourceName, kinds, node string) *PodSpec {
	needs := &Needs{Key: string(resource) + " " + kinds, Amounts: Amounts{Count(resource, 2)}, Filter: ofKinds(kinds)}
	return &PodSpec{Key: Key{Name: name}, Needs: needs, NodeName: node, Membership: Membership{GangKey: pooledGang.Key}}
}

// pooledCluster has the nodes a1 and b1 in the Pools a and b, and x1 in none.
func pooledCluster(more ...Object) *Cluster {
	c := New()
	for _, o := range append([]Object{nodeOfKind("a1"), nodeOfKind("b1"), nodeOfKind("x1"), poolOfKind("a", "a"), poolOfKind("b", "b"), new(*pooledGang)}, more...) {
		c.Set(o)
	}
	c.Settle()
	return c
}

// choicesOf has a line for each choice, with each batch's nodes and what it asks for there, or with ? may get.
func choicesOf(c *Cluster) (lines []string) {
	g := c.Gang(pooledGang.Key)
	for _, choice := range c.PoolsFor(g) {
		undo, words := c.Confine(g, choice), []string{cmp.Or(choice.Name, "-") + ":"}
		for _, b := range g.Root.Batches {
			for _, n := range those(c.Nodes(), func(n *Node) bool { return c.Admits(b.Shape, n) }) {
				words = append(words, n.Name)
			}
			for _, ask := range b.Shape.Request[1:] {
				words = append(words, "+"+c.Resources.PoolOf(ask.ID))
			}
			for _, ask := range b.Shape.Perhaps {
				words = append(words, "?"+c.Resources.PoolOf(ask.ID))
			}
			words = append(words, "|")
		}
		undo()
		lines = append(lines, strings.Join(words[:len(words)-1], " "))
	}
	return lines
}

func TestChoicesOfPool(t *testing.T) {
	gpus := func(name, kinds string) *PodSpec { return memberAsking(name, poolGPU, kinds, "") }
	cpus := func(name, kinds string) *PodSpec { return memberAsking(name, "cpu", kinds, "") }
	cordoned := nodeOfKind("b1")
	cordoned.Cordoned = true
	for name, test := range map[string]struct {
		objects []Object
		want    []string
	}{
		"any pool will do":        {[]Object{queueNaming(poolGPU, "a"), gpus("p", "")}, []string{"a: a1 +a", "b: b1", "-: x1"}},
		"selectors narrow it":     {[]Object{gpus("p", "ab"), gpus("q", "bx")}, []string{"b: b1 | b1"}},
		"selectors split it":      {[]Object{gpus("p", "a"), gpus("q", "b"), gpus("r", "ab")}, []string{"a: a1 | b1 | a1", "b: a1 | b1 | b1"}},
		"it stays where it runs":  {[]Object{memberAsking("p", poolGPU, "", "b1"), gpus("q", "")}, []string{"b: b1"}},
		"even while that is down": {[]Object{cordoned, memberAsking("p", poolGPU, "", "b1"), gpus("q", "")}, []string{"b:"}},
		"no node suits it":        {[]Object{gpus("p", "z")}, []string{"-:"}},
		"no pool counts CPUs":     {[]Object{queueNaming(poolGPU, "a"), cpus("p", ""), cpus("q", "")}, []string{"-: a1 b1 x1"}},
		"one pod of CPUs":         {[]Object{queueNaming("cpu", "a"), cpus("p", "")}, []string{"-: b1 x1", "a: a1 +a"}},
		"pods of CPUs may span pools": {
			[]Object{queueNaming("cpu", "a", "b"), cpus("p", ""), cpus("q", "")}, []string{"-: x1", "a: a1 +a", "b: b1 +b", "-: a1 b1 x1 ?a ?b"},
		},
		"a launcher may go elsewhere": {
			[]Object{queueNaming("cpu", "a", "b"), gpus("p", "a"), cpus("q", "")}, []string{"a: a1 | a1 x1 ?a", "a: a1 | a1 b1 x1 ?a ?b"},
		},
	} {
		if got := choicesOf(pooledCluster(test.objects...)); !slices.Equal(got, test.want) {
			t.Errorf("%s: the choices are %q, not %q", name, got, test.want)
		}
	}
}

func TestAPodKeepsItsConfinedShapeOnItsNode(t *testing.T) {
	c := pooledCluster(queueNaming(poolGPU, "a"), memberAsking("p", poolGPU, "", ""), memberAsking("q", poolGPU, "", ""))
	g := c.Gang(pooledGang.Key)
	choice, plain := c.PoolsFor(g)[0], g.Root.Batches[0].Shape
	undo := c.Confine(g, choice)
	confined := g.Root.Batches[0].Shape
	p, _ := c.Assume(g.Root.Batches[0], c.Node("a1"), time.Time{})
	if undo(); p.Shape != confined || g.Root.Batches[0].Shape != plain {
		t.Error("the pod that was placed, or the one that waits, has the wrong shape")
	}
	if got, want := fmt.Sprint(c.Resources.Amounts(g.Used), c.Resources.Amounts(g.Wanted)), `[2 GPUs 2 GPUs in Pool "a"] [2 GPUs]`; got != want {
		t.Errorf("it uses and wants %s, not %s", got, want)
	}
	c.Unassume(p)
	c.Set(&QueueSpec{Name: "another"})
	c.Set(nodeOfKind("a2"))
	c.Settle()
	if c.Confine(g, choice); g.Root.Batches[0].Shape != confined || len(g.Root.Batches[0].Pods) != 2 {
		t.Error("the same choice has given the pods another shape")
	}
}

func TestFaultsOfPoolsAreReported(t *testing.T) {
	c := pooledCluster(poolOfKind("later", "a"), queueNaming(poolGPU, "missing"))
	status, _ := c.PoolStatus("later")
	if got, want := fmt.Sprint(status.Nodes, status.Problem), `0 spec.nodeSelector: it selects 1 node that an earlier Pool has, such as "a1" in "a"`; got != want {
		t.Errorf("the Pool says %s, not %s", got, want)
	}
	if got, want := fmt.Sprint(c.Queues()[0].Warning), `spec.pools: Pool "missing" does not exist`; got != want {
		t.Errorf("the Queue says %s, not %s", got, want)
	}
	c.Set(poolOfKind("missing", "x"))
	if c.Settle(); c.Queues()[0].Warning != nil {
		t.Errorf("the Queue still says %s", c.Queues()[0].Warning)
	}
}

func TestPoolsFollowEveryChange(t *testing.T) {
	describe := func(c *Cluster) (lines []string) {
		g := c.Gang(pooledGang.Key)
		for _, n := range c.Nodes() {
			lines = append(lines, fmt.Sprint(n.Name, n.Pool.Name, c.Resources.Amounts(n.Free)))
		}
		return append(lines, fmt.Sprint(c.Resources.Amounts(c.Capacity()), c.Resources.Amounts(g.Used), choicesOf(c)))
	}
	rapid.Check(t, func(t *rapid.T) {
		pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "pick") }
		resource := func() corev1.ResourceName { return corev1.ResourceName(pick("cpu", string(poolGPU))) }
		base := []Object{nodeOfKind("x1"), new(*pooledGang)}
		c, objects := New(), map[string]Object{}
		c.Set(base[0])
		c.Set(base[1])
		for range 40 {
			name := pick("a", "b", "n1", "n2", "p1", "p2", "p3", "queue")
			var o Object
			switch name[0] {
			case 'n':
				node := nodeOfKind(name)
				node.Labels["kind"] = pick("a", "b", "x")
				o = node
			case 'p':
				o = memberAsking(name, resource(), pick("", "a", "bx"), pick("", "n1", "n2"))
			case 'q':
				o = queueNaming(resource(), strings.Fields(pick("", "a", "b", "a b"))...)
			default:
				o = poolOfKind(name, pick("a", "b"))
			}
			if pick("set", "set", "remove") == "set" {
				c.Set(o)
				objects[name] = o
			} else {
				c.Remove(o)
				delete(objects, name)
			}
			if pick("settle", "go on") == "go on" {
				continue
			}
			fresh := New()
			for _, o := range slices.AppendSeq(slices.Clone(base), maps.Values(objects)) {
				fresh.Set(o)
			}
			c.Settle()
			fresh.Settle()
			if got, want := describe(c), describe(fresh); !slices.Equal(got, want) {
				t.Fatalf("the cluster is\n%q\nand one built afresh is\n%q", got, want)
			}
		}
	})
}
