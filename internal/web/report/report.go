// Package report draws replays as one page that needs no script and no other file. Whatever could grow with the
// trace is bounded, so the page does not.
package report

import (
	_ "embed" // for the page and its style
	"html/template"
	"io"

	"berth.dev/berth/internal/replay"
	"berth.dev/berth/internal/text"
	"berth.dev/berth/internal/web"
)

// mostRows bounds each table.
const mostRows = 12

var (
	//go:embed report.html
	layout string
	//go:embed report.css
	style string
)

// A Run is one replay, and what tells it from the other.
type Run struct {
	Settings string
	*replay.Report
}

type page struct {
	Trace    string
	Style    template.CSS
	Runs     []Run
	Compares bool

	Figures                         []figure
	Use, Backlog, Percentiles, Lost chart
	Waits                           []waitTable
}

// Write draws one replay of a trace, or two side by side.
func Write(out io.Writer, trace string, runs ...Run) error {
	parsed, err := template.New("report").Funcs(template.FuncMap{
		"count": func(n int) string { return number(float64(n)) }, "span": replay.Span, "shorten": text.Shorten,
		"firstOf": func(jobs []replay.Stranded) []replay.Stranded { return jobs[:min(len(jobs), mostRows)] },
	}).Parse(layout)
	if err != nil {
		return err
	}
	return parsed.Execute(out, page{
		Trace: trace, Style: template.CSS(web.Theme + style), Runs: runs, Compares: len(runs) > 1,
		Figures: figuresOf(runs), Waits: waitTablesOf(runs),
		Use: useChart(runs), Backlog: backlogChart(runs), Percentiles: percentileChart(runs), Lost: lostChart(runs),
	})
}
