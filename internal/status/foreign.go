package status

import (
	"encoding/json"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/ingest/dialect"
)

// Record returns what a restart needs of a foreign group, for its annotation. It is empty if a restart needs nothing.
func Record(uid types.UID, gang engine.GangStatus) string {
	all := OfGang(gang)
	record := dialect.Record{
		AdmittedAt: all.AdmittedAt, StartedAt: all.StartedAt, HealBy: all.HealBy, ClaimedAt: all.ClaimedAt,
		Lapses: all.Lapses, Evictions: all.Evictions, Evicting: all.Evicting, Succeeded: all.Succeeded,
	}
	if all.Core != nil {
		record.Core = &v1alpha1.Core{Parts: all.Core.Parts}
	}
	if all.Phase != v1alpha1.GangFinished && reflect.DeepEqual(record, dialect.Record{}) {
		return ""
	}
	record.UID, record.Phase = uid, all.Phase
	text, err := json.Marshal(record)
	utilruntime.Must(err)
	return string(text)
}

// QueueRecord returns a foreign queue's status, for its annotation.
func QueueRecord(uid types.UID, queue share.Status) string {
	text, err := json.Marshal(dialect.QueueRecord{UID: uid, QueueStatus: OfQueue(queue)})
	utilruntime.Must(err)
	return string(text)
}

// Progress returns where a gang stands, for the status of a foreign group.
func Progress(gang engine.GangStatus, now time.Time) *dialect.Progress {
	p := &dialect.Progress{
		Phase: gang.Record.Phase, NeedsNoVote: gang.IsSound && len(gang.Spec.MinResources) == 0, Now: stored(now).Time,
		Waiting: len(gang.Pending), Running: gang.Running, Succeeded: gang.Succeeded, Failed: gang.Failed,
	}
	if p.Phase != v1alpha1.GangRunning && p.Phase != v1alpha1.GangFinished {
		p.Reason = gang.Reason
	}
	return p
}
