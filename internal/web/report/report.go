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
	"slices"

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
	// Notes tell where those did not hold.
	Notes []string
	*replay.Report
}

// Write draws one replay of a trace, or two side by side.
func Write(out io.Writer, trace string, runs ...Run) error {
	if !finishedAlike(runs) {
		runs = slices.Clone(runs)
		runs[0].Report, runs[1].Report = runs[0].Beside(runs[1].Report), runs[1].Beside(runs[0].Report)
	}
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
				g.If(!finishedAlike(runs), h.P(h.Class("card bad unlike"), g.Textf(
					"The runs did not finish the same jobs. Waits are of the %s that both finished, and even those gain from the room that other jobs never took.",
					count(runs[0].Measured)))),
				h.Dl(h.Class("tiles"), g.Map(figuresOf(runs), func(f figure) g.Node { return f.draw(swatch) })),
				useChart(runs).draw(),
				backlogChart(runs).draw(),
				h.Div(h.Class("flow"), g.Map(waitTablesOf(runs), waitTable.draw), percentileChart(runs).draw(),
					eachRun(runs, func(index int, run Run) g.Node { return drawActual(index, run.BesideActual(), swatch) })),
				lostChart(runs).draw(),
				eachRun(runs, func(index int, run Run) g.Node {
					return g.Group{
						drawUnfinished("Jobs that never ran", index, run.NeverRan, swatch),
						drawUnfinished("Jobs stopped at their maxRuntime", index, run.Stopped, swatch),
					}
				}),
			),
		),
	)).Render(out)
}

func finishedAlike(runs []Run) bool { return runs[0].FinishedAlike(runs[len(runs)-1].Report) }

func drawLegend(index int, run Run) g.Node {
	return h.Li(colourOf(index), h.I(h.Class("swatch")), g.If(index > 0, g.Text("The same, but with ")),
		g.If(run.Settings == "", g.Text("With no flags")), h.Code(g.Text(run.Settings)),
		h.Span(h.Class("soft"), g.Textf("\u2002 %s jobs on %s GPUs, over %s", count(run.Jobs), count(run.GPUs), text.Span(run.MakespanSeconds))),
		g.Map(run.Notes, func(note string) g.Node { return h.P(h.Class("note"), g.Text(note)) }))
}

func drawActual(index int, table text.Table, swatch g.Node) g.Node {
	rows := table[1:]
	return g.If(len(rows) > 0, runCard(index, swatch, "Beside what really happened",
		h.Table(h.Class("actual"),
			h.THead(h.Tr(h.Td(), h.Th(numeric("Really")), h.Th(numeric("Under berth")))),
			g.Map(rows, func(row []string) g.Node {
				return h.TBody(h.Tr(h.Th(h.Scope("row"), g.Text(row[0])), h.Td(numeric(row[1])), h.Td(numeric(row[2]))))
			}),
		),
	))
}

func drawUnfinished(title string, index int, jobs []replay.Unfinished, swatch g.Node) g.Node {
	rows, omitted := replay.Fold(jobs, mostRows)
	return g.If(len(jobs) > 0, runCard(index, swatch, title+": "+count(len(jobs)),
		h.Table(h.Class("unfinished"),
			h.THead(h.Tr(h.Th(g.Text("Job")), h.Th(g.Text("Queue")), h.Th(numeric("GPUs")), h.Th(g.Text("Why")))),
			g.Map(rows, func(job replay.Unfinished) g.Node {
				return h.TBody(h.Tr(h.Td(g.Text(job.Job)), h.Td(g.Text(job.Queue)), h.Td(numeric(number(job.GPUs))), h.Td(g.Text(job.Message))))
			}),
		),
		g.If(omitted > 0, h.P(h.Class("soft"), g.Text(count(omitted)+" more are in "), h.Code(g.Text("-o json")), g.Text("."))),
	))
}

func runCard(index int, swatch g.Node, title string, content ...g.Node) g.Node {
	return h.Section(h.Class(fmt.Sprint("card run", index)), h.Header(h.H2(swatch, g.Text(title))), g.Group(content))
}
