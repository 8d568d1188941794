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
func (in *Input) Notes() []string {
	cluster := model.New() // since a queue's parents have a say, and a pool's nodes
	for _, n := range in.Nodes {
		cluster.Set(translator.Translate(nodeObject(n)))
	}
	for _, p := range in.Pools {
		cluster.Set(translator.Translate(p))
	}
	for _, q := range queueObjects(in.Queues, in.Trace.Jobs) {
		cluster.Set(translator.Translate(q))
	}
	cluster.Settle()
	return slices.Concat(in.undefinedQueues(), in.warnings(cluster), in.cutProtections(cluster))
}

func (in *Input) warnings(cluster *model.Cluster) (notes []string) {
	for _, p := range in.Pools {
		if status, _ := cluster.PoolStatus(p.Name); status.Problem != nil {
			notes = append(notes, text.Printable(fmt.Sprintf("Pool %q: %s.", p.Name, status.Problem)))
		} else if status.Nodes == 0 {
			notes = append(notes, fmt.Sprintf("Pool %q selects no node. A node's model is its label %s.", p.Name, modelLabel))
		}
	}
	for _, q := range cluster.Queues() {
		if q.Warning != nil {
			notes = append(notes, text.Printable(fmt.Sprintf("Queue %q: %s.", q.Spec.Name, q.Warning)))
		}
	}
	return notes
}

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

func (in *Input) cutProtections(cluster *model.Cluster) (notes []string) {
	limits := map[string]time.Duration{}
	for _, q := range cluster.Queues() {
		limits[q.Spec.Name] = q.MaxProtection()
	}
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
