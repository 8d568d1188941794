package explain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/inspect"
)

// Mark sets an annotation to true on those of a subject's gangs that wait to start, and returns them. It goes on a gang's
// object, which outlasts its pods, or with none on those.
func (c *Client) Mark(ctx context.Context, namespace string, subject Subject, key string) ([]inspect.ID, error) {
	m, gangs, err := c.findGangs(ctx, namespace, subject)
	if err != nil {
		return nil, err
	}
	var marked []inspect.ID
	var targets []object
	for _, g := range gangs {
		if g.Bound > 0 || g.Phase == v1alpha1.GangFinished {
			continue
		}
		own := objectOf(&g)
		if own == nil {
			own = m.podsOf(&g, (*inspect.Pod).Waits)
		}
		if len(own) > 0 {
			marked, targets = append(marked, g.ID), append(targets, own...)
		}
	}
	if len(marked) == 0 {
		return nil, fmt.Errorf("nothing of %s waits to start", subject)
	}
	return marked, c.annotate(ctx, targets, key, new("true"))
}

// Unmark takes an annotation off whichever of a subject's gangs and pods have it, and returns those gangs.
func (c *Client) Unmark(ctx context.Context, namespace string, subject Subject, key string) ([]inspect.ID, error) {
	m, gangs, err := c.findGangs(ctx, namespace, subject)
	if err != nil {
		return nil, err
	}
	var marked []inspect.ID
	var targets []object
	for _, g := range gangs {
		own := m.podsOf(&g, func(p *inspect.Pod) bool { return slices.Contains(p.Marks, key) })
		if slices.Contains(g.Marks, key) {
			own = append(own, objectOf(&g)...)
		}
		if len(own) > 0 {
			marked, targets = append(marked, g.ID), append(targets, own...)
		}
	}
	if len(marked) == 0 {
		return nil, fmt.Errorf("nothing of %s has the annotation %s", subject, key)
	}
	return marked, c.annotate(ctx, targets, key, nil)
}

// members holds pods by their gangs.
type members map[inspect.ID][]*inspect.Pod

func (c *Client) findGangs(ctx context.Context, namespace string, subject Subject) (members, []inspect.Gang, error) {
	if subject.kind == claimantKind {
		return nil, nil, errors.New("name a gang, pod or job")
	}
	s, err := c.search(ctx, namespace, subject)
	if err != nil {
		return nil, nil, err
	}
	if s.workload == nil && len(s.groups) > 0 { // no label need tie a group's pods to it
		s.listPods(namespace, metav1.ListOptions{FieldSelector: "spec.nodeName="})
		if err := s.wait(); err != nil {
			return nil, nil, err
		}
		s.pods = slices.DeleteFunc(s.pods, func(p inspect.Pod) bool {
			return !slices.ContainsFunc(s.groups, func(g inspect.Gang) bool { return g.ID == p.Gang })
		})
	}
	s.pods = uniquePods(s.pods)
	gangs, m := inspect.Gangs(s.groups, s.pods), members{}
	if len(gangs) == 0 && s.workload == nil {
		return m, nil, s.notFound()
	}
	for i, p := range s.pods {
		m[p.Gang] = append(m[p.Gang], &s.pods[i])
	}
	return m, gangs, nil
}

// objectOf is nil for another scheduler's group, whose controller may write over its annotations.
func objectOf(g *inspect.Gang) []object {
	if g.Kind != inspect.KindGang || !g.HasObject() {
		return nil
	}
	return []object{{v1alpha1.Gangs, g.Namespace, g.Name}}
}

func (m members) podsOf(g *inspect.Gang, picks func(*inspect.Pod) bool) (targets []object) {
	for _, p := range m[g.ID] {
		if picks(p) {
			targets = append(targets, object{pods, g.Namespace, p.Name})
		}
	}
	return targets
}

// annotate removes the annotation if the value is nil.
func (c *Client) annotate(ctx context.Context, targets []object, key string, value *string) error {
	patch, err := json.Marshal(map[string]map[string]map[string]*string{"metadata": {"annotations": {key: value}}})
	if err != nil {
		return err
	}
	var writes errgroup.Group
	writes.SetLimit(requestsInFlight)
	for _, t := range targets {
		writes.Go(func() error {
			_, err := c.metadata.Resource(t.GroupVersionResource).Namespace(t.namespace).Patch(ctx, t.name, types.MergePatchType, patch, metav1.PatchOptions{})
			if apierrors.IsNotFound(err) {
				return nil
			}
			return err
		})
	}
	return writes.Wait()
}
