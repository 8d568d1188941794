package shadow

import (
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/text"
)

// A Summary is the comparison so far.
type Summary struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	Comparison
	Queues []Comparison `json:"queues"`
	// HeldBack counts, by berth's reason, the gangs that really run and would still wait.
	HeldBack map[reason.Code]int `json:"heldBack"`
	// Warnings say why the comparison may leave work out.
	Warnings []string `json:"warnings,omitempty"`
}

// A Comparison is of one queue's gangs, or of all.
type Comparison struct {
	Queue string `json:"queue,omitempty"`
	Gangs int    `json:"gangs"`
	// Sooner, Same and Later count the gangs by how their wait under berth compares with the real one.
	Sooner int  `json:"sooner"`
	Same   int  `json:"same"`
	Later  int  `json:"later"`
	Berth  Side `json:"berth"`
	Actual Side `json:"actual"`
	// SparedGPUs were really evicted while berth had their pods running. Their room came to berth for nothing.
	SparedGPUs int64 `json:"sparedGPUs"`
	// DeletedGPUs are those of running pods that were deleted with no scheduler's mark. Some may have been evicted.
	DeletedGPUs int64 `json:"deletedGPUs"`
}

// A Side is how the gangs fared under one scheduler.
type Side struct {
	Started int `json:"started"`
	// Waiting gangs have yet to start. Of those, the ones InPart hold room for fewer pods than their minimum.
	Waiting int `json:"waiting"`
	InPart  int `json:"inPart"`
	// NeverStarted gangs really ended, or were deleted, first.
	NeverStarted    int     `json:"neverStarted"`
	WaitSecondsMean float64 `json:"waitSecondsMean"`
	WaitSecondsP50  float64 `json:"waitSecondsP50"`
	WaitSecondsP99  float64 `json:"waitSecondsP99"`
	WaitSecondsMax  float64 `json:"waitSecondsMax"`
	EvictedPods     int     `json:"evictedPods"`
	EvictedGPUs     int64   `json:"evictedGPUs"`
	LostGPUHours    float64 `json:"lostGPUHours"`
}

// Summary compares all that has happened since the start.
func (s *Shadow) Summary(now time.Time) *Summary {
	summary := &Summary{Since: s.since.UTC(), Until: now.UTC(), Queues: []Comparison{}, HeldBack: map[reason.Code]int{}}
	byQueue := tallies{}
	for queue, past := range s.tallies {
		byQueue[queue] = &tally{}
		byQueue[queue].merge(past)
	}
	for _, g := range s.gangs {
		if g.isSettled {
			continue
		}
		if byQueue.of(g.queue).add(g, now); g.sides[actual].hasStarted() && g.why != "" {
			summary.HeldBack[g.why]++
		}
	}
	var all tally
	for _, queue := range slices.Sorted(maps.Keys(byQueue)) {
		all.merge(byQueue[queue])
		summary.Queues = append(summary.Queues, byQueue[queue].comparison(queue))
	}
	summary.Comparison = all.comparison("")
	return summary
}

func (t *tally) comparison(queue string) Comparison {
	return Comparison{
		Queue: queue, Gangs: t.sooner + t.same + t.later, Sooner: t.sooner, Same: t.same, Later: t.later,
		Berth: t.sides[berth].side(), Actual: t.sides[actual].side(), SparedGPUs: t.sparedGPUs, DeletedGPUs: t.deletedGPUs,
	}
}

func (t *sideTally) side() Side {
	return Side{
		Started: t.started, Waiting: t.waiting, InPart: t.inPart, NeverStarted: t.neverStarted,
		WaitSecondsMean: t.waits.sum / float64(max(t.waits.count, 1)), WaitSecondsMax: t.waits.max,
		WaitSecondsP50: t.waits.percentile(50), WaitSecondsP99: t.waits.percentile(99),
		EvictedPods: t.evictedPods, EvictedGPUs: t.evictedGPUs, LostGPUHours: t.lostGPUHours,
	}
}

// Figures returns the totals as the fields of a log line.
func (s *Summary) Figures() []slog.Attr {
	side := func(name string, s Side) slog.Attr {
		return slog.Group(name, "started", s.Started, "waiting", s.Waiting, "waitSecondsMean", s.WaitSecondsMean, "waitSecondsP99", s.WaitSecondsP99,
			"evictedGPUs", s.EvictedGPUs, "lostGPUHours", s.LostGPUHours)
	}
	return []slog.Attr{
		slog.Time("since", s.Since), slog.Int("sooner", s.Sooner), slog.Int("same", s.Same), slog.Int("later", s.Later),
		side("berth", s.Berth), side("actual", s.Actual),
	}
}

// WriteTable writes the summary for people.
func (s *Summary) WriteTable(out io.Writer) error {
	sides := text.Table{{"", "BERTH", "ACTUAL"}}
	row := func(title string, figure func(Side) string) {
		sides = append(sides, []string{title, figure(s.Berth), figure(s.Actual)})
	}
	row("Gangs started", func(s Side) string { return strconv.Itoa(s.Started) })
	row("Still waiting", func(s Side) string { return strconv.Itoa(s.Waiting) })
	row("  with only some pods bound", func(s Side) string { return strconv.Itoa(s.InPart) })
	row("Gone before they started", func(s Side) string { return strconv.Itoa(s.NeverStarted) })
	row("Mean wait", func(s Side) string { return text.Span(s.WaitSecondsMean) })
	row("Median wait", func(s Side) string { return text.Span(s.WaitSecondsP50) })
	row("99th percentile", func(s Side) string { return text.Span(s.WaitSecondsP99) })
	row("Longest wait", func(s Side) string { return text.Span(s.WaitSecondsMax) })
	row("Pods evicted", func(s Side) string { return strconv.Itoa(s.EvictedPods) })
	row("GPUs evicted", func(s Side) string { return fmt.Sprint(s.EvictedGPUs) })
	row("GPU-hours lost", func(s Side) string { return fmt.Sprintf("%.1f", s.LostGPUHours) })

	queues := text.Table{{"QUEUE", "GANGS", "MEAN WAIT: BERTH", "ACTUAL", "GPUS EVICTED: BERTH", "ACTUAL"}}
	for _, q := range s.Queues {
		queues = append(queues, []string{
			q.Queue, strconv.Itoa(q.Gangs), text.Span(q.Berth.WaitSecondsMean), text.Span(q.Actual.WaitSecondsMean),
			fmt.Sprint(q.Berth.EvictedGPUs), fmt.Sprint(q.Actual.EvictedGPUs),
		})
	}
	held := text.Table{{"RUNNING, BUT BERTH WOULD HOLD BACK", "GANGS"}}
	for _, code := range slices.Sorted(maps.Keys(s.HeldBack)) {
		held = append(held, []string{string(code), strconv.Itoa(s.HeldBack[code])})
	}
	if err := text.WriteTables(out, sides, queues, held); err != nil {
		return err
	}
	verdict := fmt.Sprintf("Gangs in %s: %d would have waited less under berth, %d as long, %d longer.\n",
		text.Span(s.Until.Sub(s.Since).Seconds()), s.Sooner, s.Same, s.Later)
	if s.SparedGPUs > 0 {
		verdict += fmt.Sprintf("GPUs that were really evicted, that berth had left running, and whose room it then got for nothing: %d.\n", s.SparedGPUs)
	}
	if s.DeletedGPUs > 0 {
		verdict += fmt.Sprintf("GPUs of running pods that were deleted with no scheduler's mark, and do not count as evicted: %d.\n", s.DeletedGPUs)
	}
	_, err := io.WriteString(out, verdict+strings.Join(append(slices.Clip(s.Warnings), ""), "\n"))
	return err
}
