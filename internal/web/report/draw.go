package report

import (
	"fmt"
	"strconv"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"berth.dev/berth/internal/text"
)

func (f figure) draw(swatch g.Node) g.Node {
	return h.Div(h.Class("card"), h.Dt(g.Text(f.Title)), eachRun(f.Values, func(index int, v value) g.Node {
		return h.Dd(colourOf(index), swatch, g.Text(v.Text), g.If(v.Change != "", g.Group{g.Text(" "), h.Small(h.Class(v.Verdict), g.Text(v.Change))}))
	}))
}

func (c chart) draw() g.Node {
	if len(c.Curves) == 0 {
		return card(c.Title, c.Caption, aside(c.Empty))
	}
	return card(c.Title, c.Caption, h.Div(h.Class("chart"), g.El("svg", h.Role("img"), h.Aria("label", c.Title+". "+c.Caption),
		g.Map(c.Y, func(m mark) g.Node {
			return g.Group{rule("grid", m.At), label(m.Label, "-8", m.At.String(), "4", "end")}
		}),
		g.Map(c.X, func(m mark) g.Node { return label(m.Label, m.At.String(), "100%", "18", "middle") }),
		eachRun(c.Curves, drawCurve),
		g.Map(c.Readings, func(m mark) g.Node {
			return g.El("rect", h.Class("reading"), g.Attr("x", m.At.String()), h.Width("1%"), h.Height("100%"), h.TitleEl(g.Text(m.Label)))
		}),
	)))
}

func drawCurve(index int, c curve) g.Node {
	return g.El("g", colourOf(index),
		g.Iff(c.Ceiling != nil, func() g.Node { return rule("ceiling", *c.Ceiling) }),
		g.If(c.Line != "", g.El("svg", g.Attr("viewBox", "0 0 100 100"), g.Attr("preserveAspectRatio", "none"),
			g.El("path", h.Class("area"), g.Attr("d", c.Line+"V100H0Z")),
			g.El("path", h.Class("curve"), g.Attr("d", c.Line)),
		)),
	)
}

func rule(class string, y position) g.Node {
	return g.El("line", h.Class(class), g.Attr("x2", "100%"), g.Attr("y1", y.String()), g.Attr("y2", y.String()))
}

func label(words, x, y, drop, anchor string) g.Node {
	return g.El("text", g.Attr("x", x), g.Attr("y", y), g.Attr("dy", drop), g.Attr("text-anchor", anchor), g.Text(words))
}

func (t waitTable) draw() g.Node {
	return card(t.Title, "Solid to the mean, and pale to the 99th percentile",
		h.Table(h.Class("waits"),
			h.THead(h.Tr(h.Th(g.Text(t.Heading)), h.Th(numeric("Finished")), h.Td(), h.Th(numeric("Median")), h.Th(numeric("Mean")), h.Th(numeric("99th")))),
			g.Map(t.Rows, waitRow.draw),
		),
		g.If(t.Omitted > 0, h.P(h.Class("soft"), g.Text(count(t.Omitted)+" more, with shorter waits, are in "), h.Code(g.Text("-o json")), g.Text("."))),
	)
}

func (r waitRow) draw() g.Node {
	name := text.Shorten(r.Name)
	column := func(read func(waitBar) float64) []string { return text.Spans(readEach(r.Bars, read)...) }
	medians, means, tails := column(func(b waitBar) float64 { return b.P50 }), column(func(b waitBar) float64 { return b.Mean }), column(func(b waitBar) float64 { return b.P99 })
	return h.TBody(eachRun(r.Bars, func(index int, bar waitBar) g.Node {
		waits := g.Group{h.Td(h.Class("number soft"), h.ColSpan("3"), g.Text("none to measure"))}
		if bar.Measured > 0 {
			waits = g.Group{h.Td(numeric(medians[index])), h.Td(numeric(means[index])), h.Td(numeric(tails[index]))}
		}
		finished := h.Td(h.Class("number soft"), g.Text(count(bar.Jobs)))
		if bar.Finished < bar.Jobs {
			finished = h.Td(h.Class("number bad"), g.Text(count(bar.Finished)+" of "+count(bar.Jobs)))
		}
		return h.Tr(colourOf(index),
			g.If(index == 0, h.Th(h.Scope("rowgroup"), h.RowSpan(strconv.Itoa(len(r.Bars))), h.Span(h.Title(name), g.Text(name)))),
			finished,
			h.Td(h.Class("bars"), g.El("svg", h.Aria("hidden", "true"),
				g.El("rect", h.Class("tail"), h.Width(bar.Tail.String()), h.Height("100%")),
				g.El("rect", h.Width(bar.Body.String()), h.Height("100%")),
			)),
			waits,
		)
	}))
}

func card(title, caption string, content ...g.Node) g.Node {
	return h.Section(h.Class("card"), h.Header(h.H2(g.Text(title)), aside(caption)), g.Group(content))
}

func aside(words string) g.Node { return h.P(h.Class("soft"), g.Text(words)) }

func numeric(figure string) g.Node { return g.Group{h.Class("number"), g.Text(figure)} }

func count(n int) string { return number(float64(n)) }

func colourOf(run int) g.Node { return h.Class(fmt.Sprint("run", run)) }

// eachRun draws things of which each run has one.
func eachRun[T any](items []T, draw func(index int, item T) g.Node) (nodes g.Group) {
	for index, item := range items {
		nodes = append(nodes, draw(index, item))
	}
	return nodes
}
