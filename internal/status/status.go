// Package status writes the engine's view of gangs and queues as the API's status types. Ingest reads back
// from those what a restart needs.
package status

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/engine/share"
)

// OfGang returns a Gang's status.
func OfGang(gang engine.GangStatus) v1alpha1.GangStatus {
	status := v1alpha1.GangStatus{GangRecord: gang.Record, Queue: gang.Queue, Bound: int32(gang.Bound), Waiting: int32(len(gang.Pending))}
	for _, at := range []*metav1.Time{&status.AdmittedAt, &status.StartedAt, &status.EndsBy, &status.HealBy, &status.ClaimedAt} {
		*at = stored(at.Time)
	}
	if core := status.Core; core != nil {
		status.Core, status.Elastic = &v1alpha1.Core{Resources: gang.Core.List(), Parts: core.Parts}, gang.Elastic.List()
	}
	for _, warning := range gang.Warnings {
		status.Warnings = append(status.Warnings, warning.String())
	}
	if gang.Reason != nil {
		status.Reason, status.Message = string(gang.Reason.Code()), gang.Reason.String()
		status.Outlook = outlook(gang.Reason, gang.Place)
	}
	return status
}

// OfQueue returns a Queue's status.
func OfQueue(queue share.Status) v1alpha1.QueueStatus {
	status := v1alpha1.QueueStatus{
		Deserved: queue.Deserved.List(), Share: queue.Share.List(), Borrowed: queue.Borrowed.List(),
		Used: queue.Used.List(), Waiting: queue.Waiting.List(), Core: queue.Core.List(), Elastic: queue.Elastic.List(),
		RunningGangs: int32(queue.RunningGangs), WaitingGangs: int32(queue.WaitingGangs),
	}
	var summary []string
	for _, name := range slices.Sorted(maps.Keys(status.Deserved)) {
		used, deserved := status.Used[name], status.Deserved[name]
		summary = append(summary, fmt.Sprintf("%s %s/%s", name, &used, &deserved))
	}
	status.Summary = strings.Join(summary, ", ")
	if queue.Problem != nil {
		status.Message = queue.Problem.String()
	}
	if !queue.Record.At.IsZero() {
		status.PastUse = &v1alpha1.PastUse{Average: queue.Record.Average.List(), Time: stored(queue.Record.At)}
	}
	return status
}

// stored drops what the API server would, so that a status compares equal to the one that was written.
func stored(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }
