package status

import (
	"encoding/json"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/ingest/dialect"
)

// Record returns what a restart, or a person, needs of a foreign group's status, for its annotation. It is empty if
// there is no such thing.
func Record(uid types.UID, all v1alpha1.GangStatus) string {
	record := dialect.Record{GangRecord: all.GangRecord}
	if all.Reason != "" {
		record.Reason, record.Message, record.Outlook, record.Bound, record.Waiting = all.Reason, all.Message, all.Outlook, all.Bound, all.Waiting
	}
	if all.Core != nil {
		record.Core = &v1alpha1.Core{Parts: all.Core.Parts}
	}
	if all.Phase != v1alpha1.GangFinished && reflect.DeepEqual(record, dialect.Record{GangRecord: v1alpha1.GangRecord{Phase: all.Phase}}) {
		return ""
	}
	record.UID, record.Queue = uid, all.Queue
	text, err := json.Marshal(record)
	utilruntime.Must(err)
	return string(text)
}

// Recall returns the status that a foreign group's Record stands for. It is zero if that cannot be read.
func Recall(uid types.UID, record string) v1alpha1.GangStatus {
	if record == "" {
		return v1alpha1.GangStatus{}
	}
	group := &metav1.ObjectMeta{UID: uid, Annotations: map[string]string{v1alpha1.RecordAnnotation: record}}
	return ptr.Deref(dialect.Recall[v1alpha1.GangStatus](group), v1alpha1.GangStatus{})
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
