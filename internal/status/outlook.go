package status

import (
	"cmp"
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/reason"
)

func outlook(why reason.Reason, place int, expected time.Time) v1alpha1.Outlook {
	return v1alpha1.Outlook{Place: int32(place), ExpectedStart: stored(cmp.Or(expected, reason.ExpectedStart(why))), Remedy: reason.Remedy(why)}
}

// PodOutlook returns the annotation of a pod that waits. It is empty unless the pod speaks for its gang.
func PodOutlook(pod engine.PodStatus) string {
	if pod.Speaks == nil {
		return ""
	}
	text, err := json.Marshal(v1alpha1.PodOutlook{
		Phase: pod.Speaks.Phase, Queue: pod.Speaks.Queue, Reason: string(pod.Reason.Code()), Outlook: outlook(pod.Reason, pod.Speaks.Place, pod.Speaks.Expected),
	})
	utilruntime.Must(err)
	return string(text)
}

// IsRewording reports whether two statuses differ only in what is there for people, so that the write can wait.
func IsRewording(has, want v1alpha1.GangStatus) bool {
	has.Message, has.Outlook = want.Message, want.Outlook
	return equality.Semantic.DeepEqual(has, want)
}

// HeldUp returns where a gang stands while some of the bindings that the engine counts on have not landed.
func HeldUp(gang engine.GangStatus, bindings []engine.Binding, why reason.Placed) engine.GangStatus {
	gang.Bound, gang.Reason, gang.Place = gang.Bound-len(bindings), reason.Surplus{Reason: why}, 0
	for _, b := range bindings {
		if gang.Pending = append(gang.Pending, b.Pod); b.Surplus == 0 {
			gang.Reason, gang.Core, gang.Elastic = why, nil, nil
			gang.Record.Phase, gang.Record.StartedAt, gang.Record.Core = v1alpha1.GangAdmitted, metav1.Time{}, nil
		}
	}
	return gang
}
