package model

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestShapesAreGivenBack(t *testing.T) {
	const count = 10_000
	c := New()
	var pods []*PodSpec
	for i := range count {
		name := fmt.Sprint("example.com/kind-", i)
		needs := &Needs{Key: name, Amounts: Amounts{{Resource: corev1.ResourceName(name), Value: 1}}}
		pods = append(pods, &PodSpec{Key: Key{Name: name}, Needs: needs, NodeName: "n0"})
		c.Set(pods[i])
		c.Set(&Quota{Key: Key{Namespace: name}, Hard: needs.Amounts})
	}
	if c.Settle(); len(c.shapes.byKey) != count || c.Resources.Len() != int(Memory)+1 {
		t.Fatalf("%d shapes and %d resources; want %d, and none that a pod or a quota has added", len(c.shapes.byKey), c.Resources.Len(), count)
	}
	for _, pod := range pods {
		c.Remove(pod)
	}
	if left := len(c.shapes.byKey); left > 0 {
		t.Errorf("%d shapes outlast their pods", left)
	}
}

func TestResourceNamesAreGivenBack(t *testing.T) {
	c := New()
	nodeWith := func(i int) *NodeSpec {
		return &NodeSpec{Name: fmt.Sprint("n", i), Allocatable: Amounts{{Resource: corev1.ResourceName(fmt.Sprint("example.com/kind-", i)), Value: 2}}}
	}
	c.Set(nodeWith(0))
	c.Set(nodeWith(1))
	c.Set(&PodSpec{Key: Key{Name: "stays"}, NodeName: "n1", Needs: &Needs{Key: "stays", Amounts: nodeWith(1).Allocatable}})
	c.Remove(nodeWith(1))
	for i := 2; i < 2_000; i++ {
		c.Set(nodeWith(i))
		c.Settle()
		if got, want := fmt.Sprint(c.Resources.Amounts(c.Capacity())), fmt.Sprint(append(nodeWith(0).Allocatable, nodeWith(i).Allocatable...)); got != want {
			t.Fatalf("the capacity is %s, not %s", got, want)
		}
		c.Remove(nodeWith(i))
	}
	if c.Resources.Len() > 2*fewNames {
		t.Errorf("%d ids are in use for 3 names", c.Resources.Len())
	}
	if c.Set(nodeWith(1)); !c.Node("n1").Free.Equal(nil) {
		t.Errorf("the pod that outlasted its node no longer fills it: %v is free", c.Resources.Amounts(c.Node("n1").Free))
	}
}
