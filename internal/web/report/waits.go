package report

import (
	"cmp"
	"slices"

	"berth.dev/berth/internal/replay"
)

// A waitTable has a row for each group of jobs, and in that a bar for each run.
type waitTable struct {
	Title, Heading string
	Rows           []waitRow
	Omitted        int
}

type waitRow struct {
	Name string
	Bars []waitBar
}

func (r waitRow) worst() float64 { return slices.Max(readEach(r.Bars, waitBar.WorstWait)) }

type waitBar struct {
	replay.Group
	Body, Tail position
}

func waitTablesOf(runs []Run) []waitTable {
	// A table with one group would only repeat the headline figures.
	return append([]waitTable{waitTableOf("Waits by size", "GPUs", runs, func(r Run) []replay.Group { return r.BySize })}, slices.DeleteFunc([]waitTable{
		waitTableOf("Waits by queue", "Queue", runs, func(r Run) []replay.Group { return r.ByQueue }),
		waitTableOf("Waits by user", "User", runs, func(r Run) []replay.Group { return r.ByUser }),
		waitTableOf("Waits by priority", "Priority", runs, func(r Run) []replay.Group { return r.ByPriority }),
	}, func(t waitTable) bool { return len(t.Rows) < 2 })...)
}

func waitTableOf(title, heading string, runs []Run, groupsOf func(Run) []replay.Group) waitTable {
	var rows []waitRow
	places := map[string]int{}
	for i, run := range runs {
		for _, group := range groupsOf(run) {
			if _, known := places[group.Name]; !known {
				places[group.Name], rows = len(rows), append(rows, waitRow{Name: group.Name, Bars: make([]waitBar, len(runs))})
			}
			rows[places[group.Name]].Bars[i].Group = group
		}
	}
	if len(rows) > mostRows {
		slices.SortStableFunc(rows, func(a, b waitRow) int { return cmp.Compare(b.worst(), a.worst()) })
	}
	table := waitTable{Title: title, Heading: heading, Rows: rows[:min(len(rows), mostRows)], Omitted: max(0, len(rows)-mostRows)}
	longest := 1.0
	for _, row := range table.Rows {
		for _, bar := range row.Bars {
			longest = max(longest, bar.P99, bar.Mean)
		}
	}
	for _, row := range table.Rows {
		for i, bar := range row.Bars {
			row.Bars[i].Body, row.Bars[i].Tail = position(bar.Mean/longest), position(bar.P99/longest)
		}
	}
	return table
}
