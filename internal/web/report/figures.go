package report

import (
	"fmt"
	"math"
	"slices"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	numbers "golang.org/x/text/number"

	"berth.dev/berth/internal/text"
)

// A figure is one headline, with a value for each run.
type figure struct {
	Title  string
	Values []value
}

type value struct {
	Text string
	// Change is from the first run, and Verdict is "good" or "bad" for it.
	Change, Verdict string
}

// A direction is the way in which a figure improves.
type direction float64

const (
	lessIsBetter direction = iota - 1
	neitherIsBetter
	moreIsBetter
)

// figuresOf passes no verdict on runs that did not finish the same jobs, since what is left undone costs nothing.
func figuresOf(runs []Run) []figure {
	of := func(title string, better direction, write writer, read func(Run) float64) figure {
		f, values := figure{Title: title}, readEach(runs, read)
		for i, written := range write(values...) {
			v := value{Text: written}
			v.Change, v.Verdict = better.judge(values[0], values[i])
			f.Values = append(f.Values, v)
		}
		return f
	}
	cost := lessIsBetter
	if !finishedAlike(runs) {
		cost = neitherIsBetter
	}
	figures := []figure{
		finishedFigure(runs),
		// Lost work counts as use.
		of("GPUs in use", neitherIsBetter, each(percent), func(r Run) float64 { return 100 * r.GPUUtilization }),
		of("Evictions", cost, each(number), func(r Run) float64 { return float64(r.Evictions) }),
		of("GPU-hours lost to evictions", cost, each(number), func(r Run) float64 { return r.LostGPUHours }),
		of("Mean wait", cost, text.Spans, func(r Run) float64 { return r.Mean }),
		of("99th percentile wait", cost, text.Spans, func(r Run) float64 { return r.P99 }),
		of("GPU-weighted wait", cost, text.Spans, func(r Run) float64 { return r.WeightedMean }),
	}
	if runs[0].Large.Measured > 0 {
		figures = append(figures, of("Mean wait, "+runs[0].Large.Name+" GPUs", cost, text.Spans, func(r Run) float64 { return r.Large.Mean }))
	}
	if slices.ContainsFunc(runs, func(r Run) bool { return r.Moves > 0 }) {
		figures = append(figures,
			of("Moves, among the evictions", neitherIsBetter, each(number), func(r Run) float64 { return float64(r.Moves) }),
			of("GPU-hours lost to moves", neitherIsBetter, each(number), func(r Run) float64 { return r.LostGPUHoursToMoves }))
	}
	if !slices.ContainsFunc(runs, func(r Run) bool { return r.Resilience == nil }) {
		figures = append(figures,
			of("Goodput", -cost, each(percent), func(r Run) float64 { return 100 * r.Goodput }),
			of("Faults that stopped a job", cost, each(number), func(r Run) float64 { return float64(r.Breaks) }),
			of("GPU-hours lost to faults", cost, each(number), func(r Run) float64 { return r.LostGPUHoursToFaults }),
			of("GPU-hours idle in broken gangs", cost, each(number), func(r Run) float64 { return r.IdleGPUHours }))
	}
	return figures
}

// finishedFigure gives a change in jobs, since the few that never run may be the largest.
func finishedFigure(runs []Run) figure {
	return figure{"Jobs finished", readEach(runs, func(run Run) value {
		v := value{Text: number(float64(run.Finished))}
		if more := float64(run.Finished - runs[0].Finished); more != 0 {
			v.Change, v.Verdict = fmt.Sprintf("%+.0f", more), moreIsBetter.verdict(more)
		}
		return v
	})}
}

func (d direction) judge(before, after float64) (change, verdict string) {
	rise := math.Round(100 * (after - before) / before)
	switch {
	case before == after || rise == 0:
		return "", ""
	case before == 0:
		change = "up from 0"
	case rise >= 1000:
		change = "×" + number(after/before)
	default:
		change = fmt.Sprintf("%+.0f%%", rise)
	}
	return change, d.verdict(after - before)
}

func (d direction) verdict(rise float64) string {
	switch gain := rise * float64(d); {
	case gain > 0:
		return "good"
	case gain < 0:
		return "bad"
	default:
		return ""
	}
}

// A writer words values that are compared, and so gives them one unit.
type writer func(values ...float64) []string

func each(write func(float64) string) writer {
	return func(values ...float64) []string { return readEach(values, write) }
}

func readEach[T, Value any](items []T, read func(T) Value) (values []Value) {
	for _, item := range items {
		values = append(values, read(item))
	}
	return values
}

// number groups the digits of a large number, and keeps the decimals of a small one.
func number(n float64) string {
	decimals := 0
	if n < 1 {
		decimals = 3
	} else if n < 100 {
		decimals = 1
	}
	return message.NewPrinter(language.English).Sprint(numbers.Decimal(n, numbers.MaxFractionDigits(decimals)))
}

func percent(n float64) string { return fmt.Sprintf("%.1f%%", n) }
