package engine_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/plugin"
)

const gracePeriod = 30 * time.Second

// carryOut does what the live driver does with a pass's claims: it writes nominations and requests for
// checkpoints, and then evicts. It reports whether the engine has anything new to see.
func (s *story) carryOut(when string, decisions engine.Decisions) (changed bool) {
	pods := decisions.Pods
	for _, key := range decisions.Gangs {
		gang, _ := s.world.engine.Gang(key)
		pods = slices.Concat(pods, gang.Pending, gang.Asked)
	}
	for _, pod := range s.storedPods() { // a request that it sees may be from before a restart
		if pod.Annotations[v1alpha1.CheckpointRequestedAnnotation] != "" {
			pods = append(pods, refTo(pod).Key)
		}
	}
	statuses := map[model.Key]engine.PodStatus{}
	for _, key := range pods {
		statuses[key] = s.world.engine.Pod(key)
	}
	byName := func(a, b model.Key) int { return strings.Compare(a.String(), b.String()) }
	for _, key := range slices.SortedFunc(maps.Keys(statuses), byName) {
		changed = s.writePod(when, key, statuses[key]) || changed
	}
	for i := range decisions.Evictions {
		s.evict(when, &decisions.Evictions[i])
	}
	return changed || len(decisions.Evictions) > 0
}

// requireNoneInVain holds every pass of every story to this: its victims are not its own bindings, and their claimants hold room.
func (s *story) requireNoneInVain(decisions engine.Decisions) {
	for _, batch := range decisions.Evictions {
		s.require(batch.For.Name == "" || s.world.engine.IsWanted(&batch), "pods are evicted for %s, which holds no room", batch.For)
		for _, victim := range batch.Victims {
			s.require(!slices.ContainsFunc(decisions.Bindings, func(b engine.Binding) bool { return b.Pod == victim.Pod }), "%s is bound, and evicted", victim.Pod)
		}
	}
}

func (s *story) writePod(when string, key model.Key, status engine.PodStatus) (changed bool) {
	pod := s.world.pod(key)
	if pod == nil || status.IsEvicted {
		return false
	}
	annotations := labels.Merge(pod.Annotations, nil)
	delete(annotations, v1alpha1.CheckpointRequestedAnnotation)
	delete(annotations, v1alpha1.CheckpointDeadlineAnnotation)
	if !status.AskedAt.IsZero() {
		annotations[v1alpha1.CheckpointRequestedAnnotation] = status.AskedAt.Format(time.RFC3339)
		annotations[v1alpha1.CheckpointDeadlineAnnotation] = status.CheckpointBy.Format(time.RFC3339)
	}
	isAskedAsBefore := maps.Equal(annotations, pod.Annotations)
	isListedAsBefore := pod.Spec.NodeName != "" || status.Destinations == ingest.Destinations(pod)
	if !isListedAsBefore {
		if dropCondition(pod, v1alpha1.DestinationsCondition); status.Destinations != "" {
			pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: v1alpha1.DestinationsCondition, Message: string(status.Destinations)})
		}
	}
	if delete(annotations, v1alpha1.NominationsAnnotation); s.isInHaste {
		if !slices.Contains(engine.Listers(s.world.engine.Nominees(status.Gang)), key) {
			status.Nominated = ""
		} else if status.Nominations != "" {
			annotations[v1alpha1.NominationsAnnotation] = string(status.Nominations)
		}
	}
	switch {
	case isListedAsBefore && maps.Equal(annotations, pod.Annotations) && status.Nominated == pod.Status.NominatedNodeName:
		return false
	case isAskedAsBefore:
	case status.AskedAt.IsZero():
		s.printf("%s%s is no longer asked to checkpoint", when, nameOf(key))
	default:
		s.printf("%s%s is asked to checkpoint by %s", when, nameOf(key), status.CheckpointBy.Format(time.TimeOnly))
	}
	pod.Annotations, pod.Status.NominatedNodeName = annotations, status.Nominated
	s.world.put(pod)
	return true
}

func (s *story) haste(call) { s.isInHaste = true }

// evict begins the deletion of a batch's victims, up to the first that is refused.
func (s *story) evict(when string, batch *engine.Evictions) {
	if !s.passesTrials(when, batch) {
		return
	}
	s.batches = append(s.batches, batch)
	for _, gang := range batch.Grounds {
		s.printf("%s%s is nominated first", when, nameOf(gang.Key))
	}
	var names []string
	for i, victim := range batch.Victims {
		names = append(names, nameOf(victim.Pod))
		if i+1 == len(batch.Victims) || batch.Victims[i+1].Why != victim.Why {
			s.printf("%s%s of %s: %s", when, victim.Kind, strings.Join(names, ", "), victim.Why)
			names = nil
		}
	}
	for i, victim := range batch.Victims {
		if s.refusals[victim.Pod] > 0 {
			s.refusals[victim.Pod]--
			s.printf("%s%s is refused", when, nameOf(victim.Pod))
			s.world.engine.Spare(batch, batch.Victims[i:], &victim, s.world.now)
			return
		}
		if s.require(s.world.engine.IsRecorded(victim), "%s is evicted before its count is stored", victim.Pod); !s.survives() {
			return
		}
		pod := s.world.pod(victim.Pod)
		s.require(pod.DeletionTimestamp == nil, "%s is evicted twice", victim.Pod)
		if victim.GraceSeconds != nil {
			s.printf("%s%s has %d seconds to end", when, nameOf(victim.Pod), *victim.GraceSeconds)
		}
		pod.DeletionTimestamp = new(metav1.NewTime(s.world.now.Add(gracePeriod)))
		s.world.put(pod)
		s.evicted = append(s.evicted, victim)
	}
}

func (s *story) wanted(call) {
	for _, batch := range s.batches {
		s.printf("%s for %s: %t", nameOf(batch.Victims[0].Pod), nameOf(batch.For.Key), s.world.engine.IsWanted(batch))
	}
}

func (s *story) storedPods() (pods []*corev1.Pod) {
	for _, o := range s.world.objects {
		if pod, is := o.(*corev1.Pod); is {
			pods = append(pods, pod)
		}
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return pods
}

// endTerminating removes the pods that are being deleted, and returns them.
func (s *story) endTerminating() []*corev1.Pod {
	pods := slices.DeleteFunc(s.storedPods(), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil })
	for _, pod := range pods {
		s.world.remove(pod)
	}
	return pods
}

func (s *story) end(c call) {
	s.endTerminating()
	s.schedule(c)
}

func (s *story) recreate(c call) {
	for _, old := range s.endTerminating() {
		pod := old.DeepCopy()
		pod.DeletionTimestamp, pod.Spec.NodeName, pod.Status = nil, "", corev1.PodStatus{}
		delete(pod.Annotations, v1alpha1.CheckpointRequestedAnnotation)
		delete(pod.Annotations, v1alpha1.CheckpointDeadlineAnnotation)
		s.world.put(pod)
	}
	s.schedule(c)
}

func (s *story) nominations() (parts []string) {
	for _, pod := range s.storedPods() {
		if node := pod.Status.NominatedNodeName; node != "" && pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil {
			parts = append(parts, nameOf(refTo(pod).Key)+" to "+node)
		}
	}
	return parts
}

func (s *story) nominated(call) {
	s.settle("")
	s.printf("%s", cmp.Or(strings.Join(s.nominations(), ", "), "none"))
}

// record reads the stored statuses, so it also shows a change that a pass failed to name.
func (s *story) record(c call) {
	s.settle("")
	for _, name := range c.words {
		gang := s.world.gang(keyOf(name))
		s.require(gang != nil, "there is no Gang %s", name)
		parts := []string{fmt.Sprint("evictions ", gang.Status.Evictions)}
		if core := gang.Status.Core; core != nil {
			parts = append(parts, fmt.Sprintf("core %v of %s GPUs, %s elastic", core.Parts, core.Resources.Name(gpu, ""), gang.Status.Elastic.Name(gpu, "")))
		}
		s.printf("%s: %s", name, strings.Join(append(parts, gang.Status.Warnings...), "; "))
	}
}

type filterBody struct {
	// Vetoes names gangs, which it spares Until a time, or else for ever.
	Vetoes []string    `json:"vetoes"`
	Until  metav1.Time `json:"until"`
	// Costs is what it adds for each gang.
	Costs map[string]float64 `json:"costs"`
	// Pods is how many pods a plan may evict, if not any number.
	Pods int64 `json:"pods"`
	// Tells has it print each question the first time that it is asked.
	Tells bool `json:"tells"`
}

type storyFilter struct {
	filterBody
	name  string
	story *story
	told  []string
}

func (s *story) putFilter(c call) {
	s.world.plugins = append(s.world.plugins, &storyFilter{filterBody: decode[filterBody](s, c), name: s.name(c), story: s})
	s.restart(c)
}

func (f *storyFilter) Name() string { return f.name }

func (f *storyFilter) Filter(ctx plugin.EvictionContext, victim plugin.Victim) plugin.Verdict {
	if question := describeQuestion(ctx, victim); f.Tells && !slices.Contains(f.told, question) {
		f.told = append(f.told, question)
		f.story.printf("%s is asked about %s", f.name, question)
	}
	vetoes := slices.Contains(f.Vetoes, victim.Gang.Name) && (f.Until.IsZero() || ctx.Now.Before(f.Until.Time))
	verdict := plugin.Verdict{Veto: vetoes, Until: f.Until.Time, Message: "hands off", Cost: f.Costs[victim.Gang.Name]}
	if f.Pods > 0 {
		verdict.Draws = []plugin.Draw{{Budget: "pods", Amount: int64(len(victim.Pods)), Allowed: f.Pods}}
	}
	return verdict
}

func describeQuestion(ctx plugin.EvictionContext, victim plugin.Victim) string {
	names := func(pods []plugin.Pod) (names []string) {
		for _, pod := range pods {
			names = append(names, pod.Name)
		}
		return names
	}
	parts := fields{fmt.Sprint(ctx.Kind, " of ", names(victim.Pods))}
	parts.add(victim.Breaks, "breaks")
	parts.add(victim.SubGroup != "", "subgroup %s", victim.SubGroup)
	if ctx.Claimant != nil {
		parts.add(true, "for %s %v", ctx.Claimant.Name, names(ctx.Pods))
	}
	if ctx.Task != nil {
		parts.add(true, "task %s", ctx.Task.Name)
	}
	parts.add(ctx.Domain != plugin.Domain{}, "in %s %s", ctx.Domain.Label, ctx.Domain.Value)
	return strings.Join(parts, ", ")
}

func (s *story) putBudget(c call) {
	name, allowed := s.nameAndCount(c)
	s.world.put(&policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: labels.Set{"budget": name}}},
		Status:     policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: int32(allowed)},
	})
}

// putDaemonSet gives it the UID by which podBody's Owner names it, and a selector that takes any pod.
func (s *story) putDaemonSet(c call) {
	key := keyOf(s.name(c))
	set := &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, UID: types.UID("DaemonSet/" + key.Name)},
		Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{}, Template: corev1.PodTemplateSpec{Spec: decode[podBody](s, c).pod(key, 0).Spec},
		},
	}
	s.world.objects[refTo(set)] = set
	s.world.put(set)
}
