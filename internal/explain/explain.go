package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// Explain says why a subject waits, and who evicted it.
func (c *Client) Explain(ctx context.Context, namespace string, subject Subject) (*Explanation, error) {
	s, err := c.search(ctx, namespace, subject)
	if err != nil {
		return nil, err
	}
	return s.explain()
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
	s.addWarnings(e.Gangs)
	s.askOwners(gangs)
	if err := s.wait(); err != nil {
		return nil, err
	}
	e.Halted, e.Queues, e.Evictions = s.halted, inspect.Tree(s.queues), s.evictions(gangs)
	if len(e.Gangs)+len(e.Evictions) == 0 && s.workload == nil {
		return s.explainOperators(e)
	}
	s.annotate(e)
	return e, s.nameClaimants(e)
}

// addWarnings gives gangs that have no object the warnings in their pods' events, by the next call of wait.
func (s *search) addWarnings(gangs []inspect.Gang) {
	byPod := map[types.UID]*inspect.Gang{}
	for i, g := range gangs {
		for _, p := range g.Members {
			if !g.HasObject() {
				byPod[p.UID] = &gangs[i]
			}
		}
	}
	if len(byPod) == 0 {
		return
	}
	s.listEvents(s.namespace, metav1.ListOptions{FieldSelector: "reason=" + v1alpha1.SettingNotKept}, func(e *corev1.Event) {
		if g := byPod[e.InvolvedObject.UID]; g != nil && !slices.Contains(g.Warnings, e.Message) {
			g.Warnings = append(g.Warnings, e.Message)
		}
	})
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
