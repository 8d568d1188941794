package replay

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/text"
	"berth.dev/berth/internal/trace"
)

// Notes tells where the input will not hold as it is written.
func (in *Input) Notes() []string { return append(in.undefinedQueues(), in.cutProtections()...) }

func (in *Input) undefinedQueues() []string {
	undefined := map[string]bool{}
	for i := range in.Trace.Jobs {
		undefined[queueOf(&in.Trace.Jobs[i])] = true
	}
	for _, q := range in.Queues {
		delete(undefined, q.Name)
	}
	if len(in.Queues) == 0 || len(undefined) == 0 {
		return nil
	}
	names := text.Printable(text.Shorten(strings.Join(slices.Sorted(maps.Keys(undefined)), ", ")))
	return []string{"Queues of the trace that -f does not define, which get a weight of 1 and no promise: " + names + "."}
}

func (in *Input) cutProtections() (notes []string) {
	limits := in.maxProtections()
	for _, protection := range []struct {
		name string
		of   func(*trace.Job) *time.Duration
	}{
		{"cooldown", func(j *trace.Job) *time.Duration { return j.Cooldown }},
		{"checkpointTimeout", func(j *trace.Job) *time.Duration { return j.CheckpointTimeout }},
		{"busy lease", func(j *trace.Job) *time.Duration { return j.Busy }},
	} {
		cut := map[time.Duration]int{}
		for i := range in.Trace.Jobs {
			j := &in.Trace.Jobs[i]
			if length := protection.of(j); length != nil && *length > limits[queueOf(j)] {
				cut[limits[queueOf(j)]]++
			}
		}
		for _, limit := range slices.Sorted(maps.Keys(cut)) {
			notes = append(notes, fmt.Sprintf("The %s of %s holds for only %s, which is the queue's maxProtection. A Queue in -f can raise that.",
				protection.name, reason.Count(cut[limit], "job"), text.Span(limit.Seconds())))
		}
	}
	return notes
}

// maxProtections returns each queue's. It asks the model, since a queue's parents have a say.
func (in *Input) maxProtections() map[string]time.Duration {
	cluster, limits := model.New(), map[string]time.Duration{}
	for _, q := range queueObjects(in.Queues, in.Trace.Jobs) {
		cluster.Set(translator.Translate(q))
	}
	cluster.Settle()
	for _, q := range cluster.Queues() {
		limits[q.Spec.Name] = q.MaxProtection()
	}
	return limits
}
