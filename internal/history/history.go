// Package history keeps what ran on a cluster in an SQLite file, whichever scheduler placed it, and answers from that.
package history

import (
	"context"
	"time"

	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/trace"
)

// A Reader answers from a history: a file, or the one that a cluster serves.
type Reader interface {
	Usage(context.Context, Query) (*Usage, error)
	// Notices returns the latest of those about the gangs and pods whose names start with the query's.
	Notices(context.Context, Query) ([]inspect.Notice, error)
	// Runs visits those that were submitted in the period, in that order. The ones that go on end at the history's end.
	Runs(context.Context, Query, func(*Run) error) error
	Nodes(context.Context) ([]trace.Node, error)
}

// A Query picks a part of a history. What is unset leaves nothing out.
type Query struct {
	Namespace    string
	Since, Until time.Time
	// By is for usage, and Name for notices.
	By   []string
	Name string
}

// Millis is a time, or a length of time, as the file has it. The zero time is 0.
type Millis int64

func millis(t time.Time) Millis {
	if t.IsZero() {
		return 0
	}
	return Millis(t.UnixMilli())
}

func (m Millis) time() time.Time         { return time.UnixMilli(int64(m)).UTC() }
func (m Millis) duration() time.Duration { return time.Duration(m) * time.Millisecond }

// wholeSecond is the time as the API would give it.
func (m Millis) wholeSecond() Millis { return m - m%1000 }

// A Run is a pod, from its submission to its end. schema.sql explains the fields.
type Run struct {
	UID, Namespace, Pod, Gang, Owner   string
	Queue, User, Pool, Node            string
	Outcome                            Outcome
	Priority                           int32
	Minimum                            int
	MaxRuntime                         Millis
	MilliCPU, Memory                   int64
	GPUs                               float64
	Submitted, Started, Evicted, Ended Millis
	Borrowed                           float64
	Lost                               Millis
}

// fields are in the order of the table's columns.
func (r *Run) fields() []any {
	return []any{
		&r.UID, &r.Namespace, &r.Pod, &r.Gang, &r.Owner, &r.Queue, &r.User, &r.Pool, &r.Node, &r.Outcome, &r.Priority, &r.Minimum,
		&r.MaxRuntime, &r.MilliCPU, &r.Memory, &r.GPUs, &r.Submitted, &r.Started, &r.Evicted, &r.Ended, &r.Borrowed, &r.Lost,
	}
}

// Outcome is how a run ended.
type Outcome string

// The outcomes.
const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Evicted   Outcome = "evicted"
	Deleted   Outcome = "deleted"
	// Unknown is for a pod that went in a gap. It ends where that begins.
	Unknown Outcome = "unknown"
)
