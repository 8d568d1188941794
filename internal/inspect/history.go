package inspect

import (
	"cmp"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/api/v1alpha1"
)

// A Notice is an event that tells of an eviction. All such events have the label v1alpha1.NoticeLabel.
type Notice struct {
	Role v1alpha1.NoticeRole
	Eviction
}

// An Eviction is one pod that was evicted.
type Eviction struct {
	Namespace string `json:"namespace"`
	Pod       string `json:"pod"`
	v1alpha1.Notice
}

// GangID names the pod's gang.
func (e *Eviction) GangID() ID { return ID{e.Namespace, e.Gang, e.GangKind} }

// NoticeOf reads an Event of either API.
func NoticeOf(object runtime.Object) (Notice, bool) {
	var event metav1.Object
	var notice Notice
	switch o := object.(type) {
	case *corev1.Event:
		event, notice.Pod = o, o.InvolvedObject.Name
	case *eventsv1.Event:
		event, notice.Pod = o, o.Regarding.Name
	}
	if notice.Pod == "" {
		return Notice{}, false
	}
	notice.Namespace, notice.Role = event.GetNamespace(), v1alpha1.NoticeRole(event.GetLabels()[v1alpha1.NoticeLabel])
	return notice, notice.Role != "" && json.Unmarshal([]byte(event.GetAnnotations()[v1alpha1.NoticeAnnotation]), &notice.Notice) == nil
}

// History returns the evictions that some notices tell of, oldest first, each with its outcome. It names
// a claimant in another namespace if that one's own notice or group is among those given.
func History(notices []Notice, groups []Gang) []Eviction {
	type episode struct {
		victim    ID
		reference string
	}
	history, outcomes := []Eviction{}, map[episode][]v1alpha1.Eviction{}
	for _, n := range notices {
		switch key := (episode{n.GangID(), n.Claimant.Reference}); n.Role {
		case v1alpha1.VictimNotice:
			history = append(history, n.Eviction)
		case v1alpha1.OutcomeNotice:
			outcomes[key] = append(outcomes[key], n.Notice.Eviction)
		case v1alpha1.ClaimantNotice:
		}
	}
	for _, g := range groups { // an outcome that came after a restart has no event
		if last := g.LastEviction; last != nil && last.Claimant.Outcome != v1alpha1.ClaimantWaiting {
			key := episode{g.ID, last.Claimant.Reference}
			outcomes[key] = append(outcomes[key], *last)
		}
	}
	names := claimants(notices, groups)
	for i := range history {
		e := &history[i]
		// An outcome has the time of the last eviction that it covers, so the first that is not earlier is this one's.
		var first *v1alpha1.Eviction
		for _, outcome := range outcomes[episode{e.GangID(), e.Claimant.Reference}] {
			if !outcome.Time.Before(&e.Time) && (first == nil || outcome.Time.Before(&first.Time)) {
				first = &outcome
			}
		}
		if first != nil {
			e.Claimant.Outcome, e.Heir = first.Claimant.Outcome, first.Heir
		}
		names.resolve(&e.Claimant)
		names.resolve(&e.Heir)
	}
	slices.SortFunc(history, func(a, b Eviction) int {
		return cmp.Or(a.Time.Compare(b.Time.Time), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Pod, b.Pod))
	})
	// An event may come from the cluster and from its history too.
	return slices.CompactFunc(history, func(a, b Eviction) bool { return a.Time.Equal(&b.Time) && a.Namespace == b.Namespace && a.Pod == b.Pod })
}

// InWords completes a sentence about an eviction's claimant.
func InWords(e *v1alpha1.Eviction) string {
	if e.Heir.Reference != "" {
		return "lost its room to " + cmp.Or(e.Heir.Name, e.Heir.Mention()) + ", which " + outcomeInWords(e.Heir.Outcome)
	}
	return outcomeInWords(e.Claimant.Outcome)
}

func outcomeInWords(outcome v1alpha1.Outcome) string {
	switch outcome {
	case v1alpha1.ClaimantWaiting:
		return "has yet to start"
	case v1alpha1.ClaimantStarted:
		return "then started"
	case v1alpha1.ClaimantDidNotStart:
		return "gave up before it started"
	default:
		return "is gone, and may or may not have started"
	}
}

// references holds gangs by what their victims know them by.
type references map[string]ID

func claimants(notices []Notice, groups []Gang) references {
	known := references{}
	for _, g := range groups {
		known[g.Reference] = g.ID
	}
	for _, n := range notices {
		if n.Role == v1alpha1.ClaimantNotice {
			known[n.Claimant.Reference] = n.GangID()
		}
	}
	delete(known, "")
	return known
}

func (r references) resolve(claimant *v1alpha1.Claimant) {
	if id, is := r[claimant.Reference]; is && claimant.Name == "" {
		claimant.Name = id.String()
	}
}
