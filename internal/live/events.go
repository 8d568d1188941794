package live

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record/util"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/engine/tell"
	"berth.dev/berth/internal/model"
)

// Events hold no state, so they come last, at a measured pace, and are dropped if too many wait.
// client-go's broadcaster is not used because it cannot make way for bindings.
const (
	eventsPerSecond = 250
	// Those that must wait go in bunches, since waking up for each would cost more than to send it.
	eventPeriod     = 250 * time.Millisecond
	eventsInFlight  = 32
	maxQueuedEvents = 20_000
	mostWarned      = 10_000
	maxNoteBytes    = 1024
)

const failedScheduling = "FailedScheduling"

// An event is about a pod.
type event struct {
	pod                        model.Key
	uid                        types.UID
	kind, reason, action, note string
}

// bound reports a binding that has landed.
func (r *reporter) bound(b engine.Binding) {
	r.log.Debug("bound", "pod", b.Pod, "node", b.Node, "gang", b.Gang)
	r.emit(event{b.Pod, b.UID, corev1.EventTypeNormal, "Scheduled", "Binding", fmt.Sprintf("Successfully assigned %s to %s", b.Pod, b.Node)})
}

func (r *reporter) emit(e event) {
	if r.events.Len() < maxQueuedEvents {
		r.events.Add(&e)
	}
}

// warn tells a pod of a setting of its own that does not hold, once.
func (r *reporter) warn(gang model.GangKey, warning tell.Warning) {
	if gang.Lone {
		warning.Pod = gang.Key
	}
	if pod := r.watches.pods.get(warning.Pod); pod != nil {
		e := event{pod.Key, pod.uid, corev1.EventTypeWarning, v1alpha1.SettingNotKept, "Scheduling", warning.Why.String()}
		if _, told := r.warned.Get(e); !told {
			r.warned.Add(e, struct{}{})
			r.emit(e)
		}
	}
}

func (r *reporter) recordInTurn(ctx context.Context, e *event) (again bool) {
	r.urgent.yieldFor(ctx, eventsInFlight*longestYield/2)        // so many workers must not take more from a burst of bindings than two would
	if e.reason == failedScheduling && r.waiting(e.pod) == nil { // it is no longer news
		return false
	}
	if delay := r.eventLimit.Reserve().Delay(); delay > 0 {
		turn, cancel := context.WithDeadline(ctx, time.Now().Add(delay+eventPeriod).Truncate(eventPeriod))
		<-turn.Done()
		cancel()
	}
	name := util.GenerateEventName(e.pod.Name, time.Now().UnixNano())
	_ = r.record(ctx, *e, metav1.ObjectMeta{Name: name}) // it is not worth a second try
	return false
}

func (r *reporter) record(ctx context.Context, e event, meta metav1.ObjectMeta) error {
	err := r.clients.events.RESTClient().Post().Namespace(e.pod.Namespace).Resource("events").Timeout(requestTimeout).Body(&eventsv1.Event{
		ObjectMeta: meta,
		Regarding:  corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: e.pod.Namespace, Name: e.pod.Name, UID: e.uid},
		EventTime:  metav1.NowMicro(), ReportingController: "berth", ReportingInstance: r.identity,
		Type: e.kind, Reason: e.reason, Action: e.action, Note: strings.ToValidUTF8(e.note[:min(len(e.note), maxNoteBytes)], ""),
	}).Do(ctx).Error()
	if err != nil {
		r.log.Debug("cannot record an event", "pod", e.pod, "error", err)
	}
	return err
}
