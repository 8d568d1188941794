package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
)

// A Gang is where a gang of any dialect stands.
type Gang struct {
	ID

	Queue string `json:"queue,omitempty"`
	// Phase is empty if berth has written nothing on it.
	Phase v1alpha1.GangPhase `json:"phase,omitempty"`
	// Bound and Waiting count its pods.
	Bound   int32     `json:"bound"`
	Waiting int32     `json:"waiting"`
	Created time.Time `json:"created,omitzero"`
	Started time.Time `json:"started,omitzero"`

	// Reason is empty unless it, or its surplus, waits.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	v1alpha1.Outlook

	Evictions    int32              `json:"evictions,omitempty"`
	LastEviction *v1alpha1.Eviction `json:"lastEviction,omitempty"`
	Warnings     []string           `json:"warnings,omitempty"`

	// Marks are those of the annotations for hold and bump that its object has.
	Marks []string `json:"-"`
	// Reference is what victims in other namespaces know it by.
	Reference string `json:"-"`
	// Owners are those of its object. PartOf is set for a group that is only a part of a gang.
	Owners []metav1.OwnerReference `json:"-"`
	PartOf ID                      `json:"-"`

	// Members are those of its pods that were read.
	Members []*Pod `json:"-"`

	hasObject bool
}

// HasObject reports whether its object was read. Only that keeps its last eviction.
func (g *Gang) HasObject() bool { return g.hasObject }

// GangOf reads a Gang, or another scheduler's group.
func GangOf(object runtime.Object) (Gang, bool) {
	switch o := typed(object).(type) {
	case *v1alpha1.Gang:
		gang := gangOf(ID{o.Namespace, o.Name, KindGang}, o, &o.Status)
		if o.Labels[v1alpha1.GeneratedLabel] == "true" && len(o.OwnerReferences) > 0 {
			gang.Reference = v1alpha1.ReferenceTo(o.Name, o.OwnerReferences[0].UID)
		}
		return gang, true
	case dialect.Object:
		switch spec, isGroup := o.Translate(&dialect.Reading{SchedulerNames: translator.SchedulerNames}).(*model.GangSpec); {
		case !isGroup:
		case spec.IsSubGroup():
			return Gang{ID: IDOf(spec.Key), PartOf: IDOf(spec.Parent)}, true
		default:
			gang := gangOf(IDOf(spec.Key), o, cmp.Or(dialect.Recall[v1alpha1.GangStatus](o), &v1alpha1.GangStatus{}))
			gang.Queue = cmp.Or(gang.Queue, spec.Queue)
			if warnings := o.GetAnnotations()[v1alpha1.WarningsAnnotation]; warnings != "" {
				gang.Warnings = strings.Split(warnings, "\n")
			}
			return gang, true
		}
	}
	return Gang{}, false
}

func gangOf(id ID, object metav1.Object, s *v1alpha1.GangStatus) Gang {
	return Gang{
		ID: id, Queue: s.Queue, Phase: s.Phase, Bound: s.Bound, Waiting: s.Waiting, Created: object.GetCreationTimestamp().Time, Started: s.StartedAt.Time,
		Reason: s.Reason, Message: s.Message, Outlook: s.Outlook, Evictions: s.Evictions, LastEviction: s.LastEviction, Warnings: s.Warnings,
		Reference: v1alpha1.ReferenceTo(id.Name, object.GetUID()), Owners: object.GetOwnerReferences(), Marks: marksOf(object), hasObject: true,
	}
}

func marksOf(object metav1.Object) (marks []string) {
	for _, key := range []string{v1alpha1.HoldAnnotation, v1alpha1.BumpAnnotation} {
		if _, has := object.GetAnnotations()[key]; has {
			marks = append(marks, key)
		}
	}
	return marks
}

// GPUs counts those that the gang's bound pods request.
func (g *Gang) GPUs() (gpus float64) {
	for _, p := range g.Members {
		if p.Node != "" && !ingest.HasEnded(p.Phase) {
			gpus += p.GPUs
		}
	}
	return gpus
}

// Gangs returns the gangs of some groups and pods, and some that are known only by name, in order of name.
// Pods stand in for a gang that has no object.
func Gangs(groups []Gang, pods []Pod, named ...ID) []Gang {
	byID := make(map[ID]*Gang, len(groups))
	for _, id := range named {
		byID[id] = &Gang{ID: id}
	}
	for _, g := range groups {
		byID[g.ID] = &g
	}
	for _, g := range groups {
		if g.PartOf != (ID{}) && byID[g.PartOf] == nil {
			byID[g.PartOf] = &Gang{ID: g.PartOf}
		}
	}
	members := map[ID][]*Pod{}
	for i := range pods {
		id := topOf(pods[i].Gang, byID)
		if members[id] = append(members[id], &pods[i]); byID[id] == nil {
			byID[id] = &Gang{ID: id}
		}
	}
	gangs := make([]Gang, 0, len(byID))
	for id, g := range byID {
		if g.PartOf == (ID{}) {
			g.join(members[id])
			gangs = append(gangs, *g)
		}
	}
	slices.SortFunc(gangs, func(a, b Gang) int { return a.compare(b.ID) })
	return gangs
}

// mostParts ends a climb through groups whose parents form a cycle.
const mostParts = 32

// topOf returns the gang that a group is, or is a part of.
func topOf(id ID, groups map[ID]*Gang) ID {
	for range mostParts {
		g := groups[id]
		if g == nil || g.PartOf == (ID{}) {
			break
		}
		id = g.PartOf
	}
	return id
}

// join fills in from a gang's pods what its object does not say.
func (g *Gang) join(pods []*Pod) {
	var bound, waiting int32
	hasStatus := g.Phase != ""
	g.Members = pods
	for _, p := range pods {
		if p.Waits() {
			waiting++
		} else if !ingest.HasEnded(p.Phase) {
			bound++
		}
		if g.Created.IsZero() || (!hasStatus && p.Created.Before(g.Created)) {
			g.Created = p.Created
		}
		if !hasStatus && !p.Bound.IsZero() && (g.Started.IsZero() || p.Bound.Before(g.Started)) {
			g.Started = p.Bound
		}
		switch o := p.Outlook; {
		case hasStatus:
		case o != nil:
			g.Phase, g.Queue, g.Reason, g.Message, g.Outlook = o.Phase, o.Queue, o.Reason, p.Message, o.Outlook
		case g.Reason == "":
			g.Queue, g.Reason, g.Message = cmp.Or(g.Queue, p.Queue), p.Reason, p.Message
		}
	}
	if g.Kind == KindPod && len(pods) > 0 {
		g.Reference = v1alpha1.ReferenceTo(g.Name, pods[0].UID)
	}
	g.Bound, g.Waiting = max(g.Bound, bound), max(g.Waiting, waiting) // either may be all that was read
}

// PlaceInWords gives a published place as the range that it stands for.
func PlaceInWords(published int32) string {
	switch first, last := v1alpha1.PlaceRange(int(published)); {
	case published <= 0:
		return "-"
	case first == last:
		return strconv.Itoa(first)
	default:
		return fmt.Sprintf("%d-%d", first, last)
	}
}

// Waiting returns the gangs that wait, whole or for their surplus: by queue, and then in line.
func Waiting(gangs []Gang) []Gang {
	waiting := slices.DeleteFunc(slices.Clone(gangs), func(g Gang) bool { return g.Reason == "" })
	slices.SortStableFunc(waiting, func(a, b Gang) int {
		return cmp.Or(cmp.Compare(a.Queue, b.Queue), model.TrueFirst(a.Place > 0, b.Place > 0), cmp.Compare(a.Place, b.Place), a.Created.Compare(b.Created))
	})
	return waiting
}
