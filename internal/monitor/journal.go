package monitor

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

const (
	// mostNodes bounds the nodes that a line names.
	mostNodes = 8
	// flushAt bounds what a journal holds back.
	flushAt = 64 << 10
)

// A journal logs decisions, one line for each gang. It writes those of a pass together, so that a burst costs few system calls.
type journal struct {
	out     io.Writer
	lines   bytes.Buffer
	handler slog.Handler
}

func newJournal(log Log) *journal {
	j := &journal{out: log.Out}
	j.handler = log.handler(&j.lines)
	return j
}

func (j *journal) admitted(at time.Time, gang model.GangKey, queue string) {
	j.add(at, slog.LevelInfo, "admitted", gang, slog.String("queue", queue))
}

func (j *journal) placed(at time.Time, bindings []engine.Binding, queue string, waited time.Duration) {
	step := "minimum"
	if bindings[0].Surplus != 0 {
		step = "surplus"
	}
	j.add(at, slog.LevelInfo, "placed", bindings[0].Gang, slog.String("queue", queue), slog.String("step", step), slog.Int("pods", len(bindings)),
		nodes(bindings, func(b *engine.Binding) string { return b.Node }), slog.Int64("waitedSeconds", int64(waited.Seconds())))
}

func (j *journal) evicting(at time.Time, victims []engine.Eviction) {
	var lost float64
	for _, victim := range victims {
		lost += victim.LostGPUSeconds
	}
	first := victims[0]
	j.add(at, slog.LevelInfo, "evicting", first.Gang, slog.String("queue", first.Queue), slog.String("kind", first.Kind.String()),
		slog.String("for", first.Why.For), slog.Int("pods", len(victims)), nodes(victims, func(v *engine.Eviction) string { return v.Node }),
		slog.Int64("lostGPUSeconds", int64(lost)), slog.String("why", first.Why.String()))
}

func (j *journal) futile(at time.Time, outcome engine.Outcome) {
	j.add(at, slog.LevelWarn, "claimant never started", outcome.For, slog.Int("victims", outcome.Victims))
}

func (j *journal) inherited(at time.Time, outcome engine.Outcome) {
	j.add(at, slog.LevelInfo, "room inherited", outcome.For, slog.String("heir", outcome.Heir.String()), slog.Int("victims", outcome.Victims))
}

func (j *journal) displaced(at time.Time, d engine.Displacement) {
	j.add(at, slog.LevelInfo, "claimant displaced", d.Gang, slog.String("by", d.By.String()))
}

func (j *journal) add(at time.Time, level slog.Level, decision string, gang model.GangKey, attrs ...slog.Attr) {
	record := slog.NewRecord(at, level, decision, 0)
	record.AddAttrs(slog.String("gang", gang.String()))
	record.AddAttrs(attrs...)
	_ = j.handler.Handle(context.Background(), record) // a buffer takes all
	if j.lines.Len() >= flushAt {
		j.flush()
	}
}

func (j *journal) flush() {
	_, _ = j.lines.WriteTo(j.out) // a lost log must not stop the scheduling
	j.lines.Reset()
}

func nodes[T any](pods []T, nodeOf func(*T) string) slog.Attr {
	names := make([]string, 0, mostNodes+1)
	for i := 0; i < len(pods) && len(names) <= mostNodes; i++ {
		if name := nodeOf(&pods[i]); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > mostNodes {
		names[mostNodes] = "..."
	}
	return slog.String("nodes", strings.Join(names, ","))
}

// byGang groups a pass's decisions in order of each gang's first. It copies only those of gangs that took turns.
func byGang[T any](all []T, gangOf func(*T) model.GangKey) (groups [][]T) {
	at := map[model.GangKey]int{}
	for len(all) > 0 {
		gang, end := gangOf(&all[0]), 1
		for end < len(all) && gangOf(&all[end]) == gang {
			end++
		}
		if i, is := at[gang]; is {
			groups[i] = append(groups[i], all[:end]...)
		} else {
			at[gang], groups = len(groups), append(groups, all[:end:end])
		}
		all = all[end:]
	}
	return groups
}
