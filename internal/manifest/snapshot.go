package manifest

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest"
)

const snapshotFormat = 1

var snapshotType = metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Snapshot"}

// A Snapshot says that the other objects in its file are a cluster's state. No API server has this kind.
type Snapshot struct {
	metav1.TypeMeta `json:",inline"`

	Format   int       `json:"format"`
	Time     time.Time `json:"time"`
	Redacted bool      `json:"redacted,omitempty"`
}

// NewSnapshot returns the first object of a snapshot.
func NewSnapshot(at time.Time, redacted bool) *Snapshot {
	return &Snapshot{TypeMeta: snapshotType, Format: snapshotFormat, Time: at.UTC(), Redacted: redacted}
}

// DeepCopyObject implements runtime.Object.
func (s *Snapshot) DeepCopyObject() runtime.Object { return new(*s) }

func decodeSnapshot(value jsontext.Value) (*Snapshot, *flaw) {
	var s Snapshot
	err := json.Unmarshal(value, &s)
	switch {
	case s.Format > snapshotFormat:
		return nil, flawf("/format", "%d is newer than this berth, which reads format %d", s.Format, snapshotFormat)
	case err != nil:
		return nil, explain(err)
	case s.Format < 1:
		return nil, flawf("/format", "missing")
	case s.Time.IsZero():
		return nil, flawf("/time", "missing")
	default:
		return &s, nil
	}
}

// Time returns when the snapshot was taken, or else now.
func (s *Set) Time(now time.Time) time.Time {
	if s.Snapshot == nil {
		return now
	}
	return s.Snapshot.Time
}

// IsRedacted reports whether the objects are those of a redacted snapshot.
func (s *Set) IsRedacted() bool { return s.Snapshot != nil && s.Snapshot.Redacted }

// Translator returns the one for these objects.
func (s *Set) Translator(schedulerNames []string) ingest.Translator {
	return ingest.Translator{SchedulerNames: schedulerNames, Owners: ingest.ReadOwners(s.Owners), Redacted: s.IsRedacted()}
}
