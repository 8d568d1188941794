package explain

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/inspect"
)

// A search is an inquiry about a subject.
type search struct {
	*inquiry
	Subject
	namespace string

	// pod or workload is set if the subject is one. named holds gangs that are the subject's, pods or no pods.
	pod      *inspect.Pod
	workload *workload
	named    []inspect.ID
	halted   *Halted
	// hasNotices is whether the namespace's events have been asked for.
	hasNotices bool
}

// workload is what Jobs, Deployments and StatefulSets have in common.
type workload struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Selector *metav1.LabelSelector  `json:"selector"`
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`

	Halted *Halted `json:"-"`
}

func (c *Client) search(ctx context.Context, namespace string, subject Subject) (*search, error) {
	s := &search{inquiry: c.inquire(ctx), Subject: subject, namespace: namespace}
	// Each step is tried only while nothing has been found. The first is alone so that the rest share its connection.
	steps := []func() error{s.findGang, s.findByName, s.findByTraces}
	if subject.kind == claimantKind {
		steps = []func() error{s.findClaimant}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
		if len(s.groups)+len(s.pods)+len(s.named) > 0 {
			break
		}
	}
	return s, s.readGroups()
}

func (s *search) findGang() error {
	if s.mayBe(v1alpha1.Gangs) {
		s.get(v1alpha1.Gangs, s.namespace, s.name, s.keepGroup)
	}
	return s.wait()
}

// findByName takes the first that exists of a group, a workload and a pod.
func (s *search) findByName() error {
	for _, kind := range groupKinds() {
		if s.mayBe(kind.GroupVersionResource) {
			s.get(kind.GroupVersionResource, s.namespace, s.name, s.keepGroup)
		}
	}
	found := make([]*workload, len(workloads))
	for i, resource := range workloads {
		if s.mayBe(resource) {
			s.get(resource, s.namespace, s.name, func(o *unstructured.Unstructured) {
				if w := new(workload); runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, w) == nil {
					found[i], w.Halted = w, haltedOf(o)
				}
			})
		}
	}
	if s.mayBe(pods) {
		s.get(pods, s.namespace, s.name, s.keepPod)
	}
	if err := s.wait(); err != nil {
		return err
	}
	switch workload := cmp.Or(found...); {
	case len(s.groups) > 0:
		s.pods = nil
	case workload != nil:
		s.pods, s.workload, s.halted = nil, workload, workload.Halted
		return s.findMembers()
	case len(s.pods) > 0:
		s.pod = new(s.pods[0])
	}
	return nil
}

// findMembers reads a workload's pods, and notes the gang that its later ones will be in.
func (s *search) findMembers() error {
	selector, err := metav1.LabelSelectorAsSelector(s.workload.Spec.Selector)
	if err != nil {
		return err
	}
	s.listPods(s.namespace, metav1.ListOptions{LabelSelector: selector.String()})
	template := s.workload.Spec.Template
	template.Namespace = s.namespace
	if pod, _ := inspect.PodOf(&corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}); pod.Gang.Kind != inspect.KindPod {
		s.named = append(s.named, pod.Gang)
	}
	return s.wait()
}

// findByTraces looks for a subject that has no pods or no object, or is of a kind that berth does not know: among
// the owners of gangs, the labels of pods, and the events of evictions.
func (s *search) findByTraces() error {
	if s.mayOwn() {
		s.listGroups(s.namespace, s.owns)
	}
	if s.mayBe(v1alpha1.Gangs) {
		s.listLabelled(s.name)
	}
	if err := s.wait(); err != nil || len(s.groups)+len(s.pods) > 0 {
		return err
	}
	s.readNotices()
	if err := s.wait(); err != nil {
		return err
	}
	for _, n := range s.notices {
		if n.Role == v1alpha1.VictimNotice && s.isNamedIn(&n.Eviction) && n.GangKind != inspect.KindPod {
			s.named = append(s.named, n.GangID())
		}
	}
	return nil
}

func (s *search) isNamedIn(e *inspect.Eviction) bool {
	return (s.mayBe(pods) && e.Pod == s.name) || (s.mayBe(v1alpha1.Gangs) && e.Gang == s.name) ||
		(s.mayOwn() && e.Owner != "" && e.GangKind == inspect.KindGang && madeUpSuffix.ReplaceAllString(e.Gang, "") == s.name)
}

func (s *search) listLabelled(gang string) {
	if len(validation.IsValidLabelValue(gang)) == 0 {
		s.listPods(s.namespace, metav1.ListOptions{LabelSelector: labels.Set{v1alpha1.GangLabel: gang}.String()})
	}
}

func (s *search) readNotices() {
	if !s.hasNotices {
		s.hasNotices = true
		s.listNotices(s.namespace, v1alpha1.NoticeLabel)
		s.recallNotices(s.namespace, s.name)
	}
}

// findClaimant resolves a reference in all namespaces, or failing that in the asker's. Events are quicker to search
// than gangs, but expire.
func (s *search) findClaimant() error {
	for _, namespace := range []string{metav1.NamespaceAll, s.namespace} {
		s.listNotices(namespace, claimantSelector(s.name))
		if err := s.wait(); err != nil {
			return err
		}
		if len(s.notices) > 0 {
			s.namespace, s.named = s.notices[0].Namespace, []inspect.ID{s.notices[0].GangID()}
			return nil
		}
		s.listGroups(namespace, func(g *inspect.Gang) bool { return g.Reference == s.name })
		if err := s.wait(); err != nil {
			return err
		}
		if len(s.groups) > 0 {
			s.namespace = s.groups[0].Namespace
			return nil
		}
	}
	return nil
}

func claimantSelector(references ...string) string {
	return fmt.Sprintf("%s=%s,%s in (%s)", v1alpha1.NoticeLabel, v1alpha1.ClaimantNotice, v1alpha1.ClaimantLabel, strings.Join(references, ","))
}

// readGroups reads the objects of the gangs that have been found, up to the top of any that is only a part.
// Where a gang has none, its pods must speak for it.
func (s *search) readGroups() error {
	for asked := -1; asked < len(s.asked); {
		asked = len(s.asked)
		wanted := sets.New(s.named...)
		for _, p := range s.pods {
			if p.Gang.Kind != inspect.KindPod {
				wanted.Insert(p.Gang)
			}
		}
		for _, g := range s.groups {
			wanted.Insert(g.PartOf)
		}
		for _, g := range s.groups {
			wanted.Delete(g.ID)
		}
		s.getGangs(wanted)
		if err := s.wait(); err != nil {
			return err
		}
	}
	if s.pod == nil && len(s.pods) > 0 {
		return nil // they were listed
	}
	for _, g := range inspect.Gangs(s.groups, s.pods, s.named...) {
		if g.Kind == inspect.KindGang && g.Phase == "" {
			s.listLabelled(g.Name)
		}
	}
	return s.wait()
}

func (s *search) getGangs(ids sets.Set[inspect.ID]) {
	kinds := groupKinds()
	for id := range ids {
		if id.Kind == inspect.KindPod {
			s.get(pods, id.Namespace, id.Name, s.keepPod)
		}
		for _, kind := range kinds {
			if kind.kind == id.Kind {
				s.get(kind.GroupVersionResource, id.Namespace, id.Name, s.keepGroup)
			}
		}
	}
}
