package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/inspect"
)

// An Explanation is all that berth has said of a subject.
type Explanation struct {
	// Halted is set if the subject, or its owner, is suspended or has ended.
	Halted *Halted `json:"halted,omitempty"`
	// Pod is set if the subject is a pod that exists.
	Pod *inspect.Pod `json:"pod,omitempty"`
	// Gangs are those of the subject, with the ones that wait first. A Job of separate pods has many.
	Gangs  []inspect.Gang  `json:"gangs"`
	Queues []inspect.Queue `json:"queues,omitempty"`
	// Evictions are those that no gang's status keeps, and that of a pod which was asked about.
	Evictions []inspect.Eviction `json:"evictions,omitempty"`
	// Notes say what is left out, and why.
	Notes []string `json:"notes,omitempty"`

	now time.Time
}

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

// Explain says why a subject waits, and who evicted it.
func (c *Client) Explain(ctx context.Context, namespace string, subject Subject) (*Explanation, error) {
	s, err := c.search(ctx, namespace, subject)
	if err != nil {
		return nil, err
	}
	return s.explain()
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

func (s *search) explain() (*Explanation, error) {
	s.pods = uniquePods(s.pods)
	gangs := inspect.Gangs(s.groups, s.pods, s.named...)
	gangs = slices.Concat(inspect.Waiting(gangs), slices.DeleteFunc(gangs, func(g inspect.Gang) bool { return g.Reason != "" }))
	e := &Explanation{Pod: s.pod, Gangs: append([]inspect.Gang{}, gangs...), now: time.Now()}
	for _, g := range gangs {
		for _, resource := range queueKinds() {
			s.get(resource, "", g.Queue, s.keepQueue)
		}
		if !g.HasObject() {
			s.readNotices()
		}
	}
	s.askOwners(gangs)
	if err := s.wait(); err != nil {
		return nil, err
	}
	e.Halted, e.Queues, e.Evictions = s.halted, inspect.Tree(s.queues), s.evictions(gangs)
	if len(e.Gangs)+len(e.Evictions) == 0 && s.workload == nil {
		return nil, s.notFound()
	}
	s.annotate(e)
	return e, s.nameClaimants(e)
}

func uniquePods(all []inspect.Pod) []inspect.Pod {
	compare := func(a, b inspect.Pod) int {
		return cmp.Or(cmp.Compare(a.Gang.Namespace, b.Gang.Namespace), cmp.Compare(a.Name, b.Name))
	}
	slices.SortFunc(all, compare)
	return slices.CompactFunc(all, func(a, b inspect.Pod) bool { return compare(a, b) == 0 })
}

// evictions returns those of the subject by name, of its gangs that have no object, and of its controller's lone pods.
func (s *search) evictions(gangs []inspect.Gang) []inspect.Eviction {
	owners, unrecorded := sets.New[types.UID](), sets.New[inspect.ID]()
	for _, p := range s.pods {
		owners.Insert(p.Owner)
	}
	if s.workload != nil {
		owners.Insert(s.workload.UID)
	}
	for _, g := range gangs {
		if !g.HasObject() {
			unrecorded.Insert(g.ID)
		}
	}
	return slices.DeleteFunc(inspect.History(s.notices, s.groups), func(e inspect.Eviction) bool {
		isSibling := e.GangKind == inspect.KindPod && e.Owner != "" && owners.Has(e.Owner)
		return !isSibling && !unrecorded.Has(e.GangID()) && !s.isNamedIn(&e)
	})
}

// nameClaimants resolves the references to gangs in other namespaces, if the asker may read them all.
func (s *search) nameClaimants(e *Explanation) error {
	unnamed := map[string][]*v1alpha1.Claimant{}
	note := func(c *v1alpha1.Claimant) {
		if c.Name == "" && c.Reference != "" && len(validation.IsValidLabelValue(c.Reference)) == 0 {
			unnamed[c.Reference] = append(unnamed[c.Reference], c)
		}
	}
	for _, g := range e.Gangs {
		if g.LastEviction != nil {
			note(&g.LastEviction.Claimant)
			note(&g.LastEviction.Heir)
		}
	}
	for i := range e.Evictions {
		note(&e.Evictions[i].Claimant)
		note(&e.Evictions[i].Heir)
	}
	if len(unnamed) == 0 {
		return nil
	}
	s.notices = nil
	s.listNotices(metav1.NamespaceAll, claimantSelector(sets.List(sets.KeySet(unnamed))...))
	if err := s.wait(); err != nil {
		return err
	}
	for _, n := range s.notices {
		for _, claimant := range unnamed[n.Claimant.Reference] {
			claimant.Name = n.GangID().String()
		}
		delete(unnamed, n.Claimant.Reference)
	}
	if left := sets.List(sets.KeySet(unnamed)); len(left) > 0 {
		e.Notes = append(e.Notes, "Whoever may read the claimant's namespace can name it: berth explain "+unnamed[left[0]][0].Mention()+" -n NAMESPACE")
	}
	return nil
}

func (s *search) annotate(e *Explanation) {
	note := func(format string, args ...any) { e.Notes = append(e.Notes, fmt.Sprintf(format, args...)) }
	hidden := s.forbiddenOf(s.namespace, groupsInUse(s.pods)...)
	if hidden != "" {
		note("You may not read %s, so this is only what the pods say.", hidden)
	}
	isUnknown := func(g inspect.Gang) bool { return g.Phase == "" && g.Bound == 0 }
	switch {
	case s.isForbidden(pods, s.namespace) && (len(e.Gangs) == 0 || slices.ContainsFunc(e.Gangs, isUnknown)):
		note("You may not read pods, so what they say is left out.")
	case s.workload != nil && len(s.pods) == 0 && s.halted == nil:
		note("It has no pods. If it should, kubectl describe may say why.")
	}
	if s.isForbidden(events, s.namespace) {
		note("You may not read events, so evictions may be left out.")
	}
	if len(e.Queues) == 0 && s.isForbidden(v1alpha1.Queues, "") {
		note("You may not read queues, so the queue's figures are left out.")
	}
	hasStatus := slices.ContainsFunc(e.Gangs, func(g inspect.Gang) bool { return g.Phase != "" })
	if at := slices.IndexFunc(s.pods, func(p inspect.Pod) bool { return p.Waits() }); at >= 0 && !hasStatus && hidden == "" {
		note("berth has written nothing on it yet. Check that berth runs, and answers to its schedulerName %q.", s.pods[at].Scheduler)
	}
}

func (s *search) notFound() error {
	if s.kind == claimantKind {
		return fmt.Errorf("no gang that you may read is known as claimant/%s; if it is in one other namespace, give that with -n", s.name)
	}
	tried := slices.DeleteFunc([]schema.GroupVersionResource{v1alpha1.Gangs, pods, workloads[0]}, func(r schema.GroupVersionResource) bool { return !s.mayBe(r) })
	for _, kind := range groupKinds() {
		if s.kind != "" && s.mayBe(kind.GroupVersionResource) {
			tried = append(tried, kind.GroupVersionResource)
		}
	}
	if kinds := s.forbiddenOf(s.namespace, append(tried, events)...); kinds != "" {
		return fmt.Errorf("found no %s in the namespace %q, where you may not read %s", s.Subject, s.namespace, kinds)
	}
	return fmt.Errorf("there is no %s in the namespace %q, and no event of its eviction", s.Subject, s.namespace)
}
