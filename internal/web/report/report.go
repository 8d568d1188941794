// Package report draws replays as one page that needs no script and no other file. Whatever could grow with the
// trace is bounded, so the page does not.
//
// The page is built in Go. One template anywhere would keep the linker from dropping unused methods, which doubles
// the binary and adds a sixth to the scheduler's memory.
package report

import (
	_ "embed" // for the style
	"fmt"
	"io"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"berth.dev/berth/internal/replay"
	"berth.dev/berth/internal/text"
	"berth.dev/berth/internal/web"
)

// mostRows bounds each table.
const mostRows = 12

//go:embed report.css
var style string

// A Run is one replay, and what tells it from the other.
type Run struct {
	Settings string
	*replay.Report
}

// Write draws one replay of a trace, or two side by side.
func Write(out io.Writer, trace string, runs ...Run) error {
	// A swatch tells one run from the other, where there are two.
	swatch := g.If(len(runs) > 1, h.I(h.Class("swatch")))
	return h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(g.Attr("http-equiv", "Content-Security-Policy"), h.Content("default-src 'none'; style-src 'unsafe-inline'")),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.TitleEl(g.Text("berth replay: "+trace)),
			h.StyleEl(g.Raw(web.Theme+style)),
		),
		h.Body(
			h.Header(h.Class("masthead"), h.H1(g.Text("berth replay")), aside(trace)),
			h.Main(
				h.Ul(h.Class("card runs"), eachRun(runs, drawLegend)),
				h.Dl(h.Class("tiles"), g.Map(figuresOf(runs), func(f figure) g.Node { return f.draw(swatch) })),
				useChart(runs).draw(),
				backlogChart(runs).draw(),
				h.Div(h.Class("flow"), g.Map(waitTablesOf(runs), waitTable.draw), percentileChart(runs).draw()),
				lostChart(runs).draw(),
				eachRun(runs, func(index int, run Run) g.Node { return drawStranded(index, run.NeverRan, swatch) }),
			),
		),
	)).Render(out)
}

func drawLegend(index int, run Run) g.Node {
	return h.Li(colourOf(index), h.I(h.Class("swatch")), g.If(index > 0, g.Text("The same, but with ")), h.Code(g.Text(run.Settings)),
		h.Span(h.Class("soft"), g.Textf("\u2002 %s jobs on %s GPUs, over %s", count(run.Jobs), count(run.GPUs), text.Span(run.MakespanSeconds))))
}

func drawStranded(index int, jobs []replay.Stranded, swatch g.Node) g.Node {
	return g.If(len(jobs) > 0, h.Section(h.Class(fmt.Sprint("card run", index)),
		h.Header(h.H2(swatch, g.Text("Jobs that never ran: "+count(len(jobs))))),
		h.Table(h.Class("stranded"),
			h.THead(h.Tr(h.Th(g.Text("Job")), h.Th(numeric("GPUs")), h.Th(g.Text("Why")))),
			g.Map(jobs[:min(len(jobs), mostRows)], func(job replay.Stranded) g.Node {
				return h.TBody(h.Tr(h.Td(g.Text(text.Shorten(job.Job))), h.Td(numeric(count(job.GPUs))), h.Td(g.Text(job.Message))))
			}),
		),
		g.If(len(jobs) > mostRows, h.P(h.Class("soft"), h.Code(g.Text("-o json")), g.Text(" lists them all."))),
	))
}
