// Package status writes the engine's view of gangs and queues as the API's status types. Ingest reads back
// from those what a restart needs.
package status

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/text"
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
		status.Outlook = outlook(gang.Reason, gang.Place, gang.Expected)
	}
	return status
}

// OfQueue returns a Queue's status.
func OfQueue(queue share.Status) v1alpha1.QueueStatus {
	status := v1alpha1.QueueStatus{
		Deserved: queue.Deserved.List(), Share: queue.Share.List(), Borrowed: queue.Borrowed.List(),
		Used: queue.Used.List(), Waiting: queue.Waiting.List(), Core: queue.Core.List(), Elastic: queue.Elastic.List(),
		RunningGangs: int32(queue.RunningGangs), WaitingGangs: int32(queue.WaitingGangs), EvictionsPaused: queue.EvictionsPaused,
	}
	summary := summarize(status.Used, status.Deserved, "")
	for _, name := range poolsOf(queue) {
		pool := v1alpha1.QueuePoolStatus{
			Name: name, Deserved: queue.Deserved.ListIn(name), Share: queue.Share.ListIn(name), Borrowed: queue.Borrowed.ListIn(name),
			Used: queue.Used.ListIn(name), Waiting: queue.Waiting.ListIn(name), Core: queue.Core.ListIn(name), PastUse: queue.Record.Average.ListIn(name),
		}
		status.Pools, summary = append(status.Pools, pool), append(summary, summarize(pool.Used, pool.Deserved, " in "+name)...)
	}
	status.Summary = strings.Join(summary, ", ")
	if queue.Problem != nil {
		status.Message = queue.Problem.String()
	}
	if !queue.Record.At.IsZero() {
		status.PastUse = &v1alpha1.PastUse{Average: queue.Record.Average.List(), Time: stored(queue.Record.At), Users: map[string]int32{}}
		for user, part := range queue.Record.Users {
			status.PastUse.Users[user] = int32(math.Round(part * 1e6))
		}
	}
	return status
}

func summarize(used, deserved corev1.ResourceList, where string) (parts []string) {
	for _, name := range slices.Sorted(maps.Keys(deserved)) {
		parts = append(parts, fmt.Sprintf("%s %s/%s%s", name, text.Amount(used[name]), text.Amount(deserved[name]), where))
	}
	return parts
}

// poolsOf names the pools of which a queue's status has anything to say, in order.
func poolsOf(queue share.Status) []string {
	pools := sets.New[string]()
	note := func(name corev1.ResourceName) {
		_, pool := reason.CutPool(name)
		pools.Insert(pool)
	}
	for _, amount := range slices.Concat(queue.Used, queue.Waiting) {
		note(amount.Resource)
	}
	for _, fractions := range []model.Fractions{queue.Deserved, queue.Share, queue.Record.Average} {
		for name := range fractions {
			note(name)
		}
	}
	return sets.List(pools.Delete(""))
}

// OfPool returns a Pool's status.
func OfPool(pool model.PoolStatus) v1alpha1.PoolStatus {
	status := v1alpha1.PoolStatus{Nodes: int32(pool.Nodes), Allocatable: pool.Allocatable.List()}
	if pool.Problem != nil {
		status.Message = pool.Problem.String()
	}
	return status
}

// stored drops what the API server would, so that a status compares equal to the one that was written.
func stored(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }
