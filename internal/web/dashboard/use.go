package dashboard

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"berth.dev/berth/internal/history"
	"berth.dev/berth/internal/inspect"
)

// Samples lie a second apart at first, and further as they grow too many, until they cover about a day.
const mostSamples, longestStep = 200, 512

// mostCharted is how many queues have a series of their own.
const mostCharted = 6

// A useLog holds the GPUs that each queue has used since the board began. It grows only when they change.
type useLog struct {
	samples []sample
	step    int64
}

type sample struct {
	at   int64
	gpus map[string]float64
}

func newUseLog(now int64) useLog { return useLog{[]sample{{now, map[string]float64{}}}, 1} }

func (l *useLog) note(queue string, gpus float64, now int64) {
	last := l.samples[len(l.samples)-1]
	if last.gpus[queue] == gpus {
		return
	}
	if last.at/l.step != now/l.step {
		last = sample{now, maps.Clone(last.gpus)}
		l.samples = append(l.samples, last)
	}
	if last.gpus[queue] = gpus; gpus == 0 {
		delete(last.gpus, queue)
	}
	for len(l.samples) > mostSamples {
		l.thin()
	}
}

func (l *useLog) thin() {
	if l.step == longestStep {
		l.samples = l.samples[1:]
		return
	}
	l.step *= 2
	slices.Reverse(l.samples) // to keep the latest of each step
	l.samples = slices.CompactFunc(l.samples, func(a, b sample) bool { return a.at/l.step == b.at/l.step })
	slices.Reverse(l.samples)
}

// A useChart has a series for each of the queues that used most, and one with no name for the rest.
type useChart struct {
	Times  []int64  `json:"times"`
	Series []series `json:"series"`
}

type series struct {
	Queue string    `json:"queue"`
	GPUs  []float64 `json:"gpus"`
}

// chart leaves out parents, whose use is their children's.
func (l *useLog) chart(queues []inspect.Queue) useChart {
	peaks := map[string]float64{}
	for _, s := range l.samples {
		for queue, gpus := range s.gpus {
			peaks[queue] = max(peaks[queue], gpus)
		}
	}
	for _, q := range queues {
		delete(peaks, q.Parent)
	}
	chart := useChart{Times: []int64{}, Series: []series{}}
	for _, s := range l.samples {
		chart.Times = append(chart.Times, s.at)
	}
	for rank, queue := range slices.SortedFunc(maps.Keys(peaks), func(a, b string) int { return cmp.Or(cmp.Compare(peaks[b], peaks[a]), cmp.Compare(a, b)) }) {
		if rank < mostCharted {
			chart.Series = append(chart.Series, series{queue, make([]float64, len(l.samples))})
		} else if rank == mostCharted {
			chart.Series = append(chart.Series, series{"", make([]float64, len(l.samples))})
		}
		for i, s := range l.samples {
			chart.Series[min(rank, mostCharted)].GPUs[i] += s.gpus[queue]
		}
	}
	return chart
}

// noteUse follows a change to a queue.
func (b *Board) noteUse(before, after *digest, now int64) {
	if after != nil && after.queue != nil {
		var count gpuCount
		for name, used := range after.queue.Used {
			count.add(name, inspect.GPUsIn(name, used))
		}
		b.use.note(after.queue.Name, count.total(), now)
	} else if before != nil && before.queue != nil {
		b.use.note(before.queue.Name, 0, now)
	}
}

// recallUse puts the hourly means of the last day before the board's own samples, as far as a history has them.
func (b *Board) recallUse(ctx context.Context, from history.Reader) {
	var earlier []sample
	for until := b.began; b.began.Sub(until) < 24*time.Hour; until = until.Add(-time.Hour) {
		usage, err := from.Usage(ctx, history.Query{Since: until.Add(-time.Hour), Until: until})
		if err != nil || !usage.Since.Before(usage.Until) {
			break
		}
		mean := sample{usage.Since.Unix(), map[string]float64{}}
		for _, row := range usage.Rows {
			if queue := row.Group["queue"]; queue != "" && row.GPUHours > 0 {
				mean.gpus[queue] = row.GPUHours / usage.Until.Sub(usage.Since).Hours()
			}
		}
		earlier = slices.Insert(earlier, 0, mean)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.use.samples = append(earlier, b.use.samples...)
	b.outdate()
}
