package report

import (
	"fmt"
	"math"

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

func figuresOf(runs []Run) []figure {
	of := func(title string, better direction, write func(float64) string, read func(Run) float64) figure {
		f := figure{Title: title}
		for _, run := range runs {
			v := value{Text: write(read(run))}
			v.Change, v.Verdict = better.judge(read(runs[0]), read(run))
			f.Values = append(f.Values, v)
		}
		return f
	}
	return []figure{
		// Lost work counts as use.
		of("GPUs in use", neitherIsBetter, percent, func(r Run) float64 { return 100 * r.GPUUtilization }),
		of("Mean wait", lessIsBetter, text.Span, func(r Run) float64 { return r.Mean }),
		of("99th percentile wait", lessIsBetter, text.Span, func(r Run) float64 { return r.P99 }),
		of("Evictions", lessIsBetter, number, func(r Run) float64 { return float64(r.Evictions) }),
		of("GPU-hours lost", lessIsBetter, number, func(r Run) float64 { return r.LostGPUHours }),
		of("Jobs finished", moreIsBetter, number, func(r Run) float64 { return float64(r.Finished) }),
	}
}

func (d direction) judge(before, after float64) (change, verdict string) {
	rise := math.Round(100 * (after - before) / before)
	if before == 0 || rise == 0 {
		return "", ""
	}
	if change = fmt.Sprintf("%+.0f%%", rise); rise >= 1000 {
		change = "×" + number(after/before)
	}
	if gain := rise * float64(d); gain > 0 {
		verdict = "good"
	} else if gain < 0 {
		verdict = "bad"
	}
	return change, verdict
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
