package report

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"berth.dev/berth/internal/text"
)

// A position is a part of a chart's width or height, so that the chart stretches and its text does not.
type position float64

func (p position) String() string { return fmt.Sprintf("%.2f%%", 100*p) }

// A chart is ready to be drawn. If it has no curves, Empty says why.
type chart struct {
	Title, Caption, Empty string
	X, Y                  []mark
	Curves                []curve
	// Readings are what the pointer finds in each hundredth of the width.
	Readings []mark
}

type mark struct {
	At    position
	Label string
}

type curve struct {
	// Line is an SVG path in a box of 100 by 100.
	Line    string
	Ceiling *position
}

// A series is a value that changes in steps, from zero on.
type series struct {
	steps []step
	// ceiling is the most that the value could be, if there is such a thing.
	ceiling float64
}

// highestCeiling is how many times the peak a ceiling may be. A higher one would flatten the curves, and is left out.
const highestCeiling = 4

type step struct{ until, value float64 }

// A quantity is what an axis measures.
type quantity struct {
	write writer
	// units are what the axis may count in, largest first.
	units []unit
}

type unit struct {
	size   float64
	suffix string
}

var (
	amounts     = quantity{each(number), []unit{{1e6, "M"}, {1e3, "k"}, {1, ""}}}
	seconds     = quantity{text.Spans, []unit{{86400, "d"}, {3600, "h"}, {60, "m"}, {1, "s"}}}
	percentiles = quantity{each(func(p float64) string { return number(math.Ceil(p)) + "%" }), []unit{{1, "%"}}}
)

// marks returns about so many round values from zero up to the end.
func (q quantity) marks(end float64, about int) (marks []mark) {
	counted := q.units[len(q.units)-1]
	if at := slices.IndexFunc(q.units, func(u unit) bool { return end >= 3*u.size }); at >= 0 {
		counted = q.units[at]
	}
	gap := roundNear(end / counted.size / float64(about))
	for i := 0.0; i*gap*counted.size <= end; i++ {
		marks = append(marks, mark{position(i * gap * counted.size / end), number(i*gap) + counted.suffix})
	}
	marks[0].Label = "0"
	return marks
}

// roundNear returns a power of ten times 1, 2 or 5.
func roundNear(n float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(n)))
	for _, factor := range []float64{1, 2, 5} {
		if n <= 1.5*factor*power {
			return factor * power
		}
	}
	return 10 * power
}

// plot draws a series for each run, unless all of them stay at zero.
func (c chart) plot(x, y quantity, all []series) chart {
	var width, height float64
	for _, s := range all {
		for _, step := range s.steps {
			width, height = max(width, step.until), max(height, step.value)
		}
	}
	if height == 0 {
		return c
	}
	for peak, i := height, 0; i < len(all); i++ {
		if all[i].ceiling <= highestCeiling*peak {
			height = max(height, all[i].ceiling)
		}
	}
	c.X, c.Y = x.marks(width, 5), y.marks(height, 4)
	for i := range c.Y {
		c.Y[i].At = 1 - c.Y[i].At
	}
	for _, s := range all {
		c.Curves = append(c.Curves, s.curve(width, height))
	}
	for column := range 100 {
		at := width * (float64(column) + 0.5) / 100
		c.Readings = append(c.Readings, mark{position(column) / 100, "At " + x.write(at)[0] + ": " + y.reading(all, at)})
	}
	return c
}

func (s series) curve(width, height float64) (c curve) {
	var line strings.Builder
	move := "M0,"
	for _, step := range s.steps {
		fmt.Fprintf(&line, "%s%.1fH%.2f", move, 100*(1-step.value/height), 100*step.until/width)
		move = "V"
	}
	if c.Line = line.String(); s.ceiling > 0 && s.ceiling <= height {
		c.Ceiling = new(position(1 - s.ceiling/height))
	}
	return c
}

// reading words each series' value at one place.
func (q quantity) reading(all []series, at float64) string {
	values, isOver := make([]float64, len(all)), make([]bool, len(all))
	for i, s := range all {
		step := sort.Search(len(s.steps), func(step int) bool { return s.steps[step].until >= at })
		if isOver[i] = step == len(s.steps); !isOver[i] {
			values[i] = s.steps[step].value
		}
	}
	words := q.write(values...)
	for i := range words {
		if isOver[i] {
			words[i] = "none"
		}
	}
	return strings.Join(words, " against ")
}
