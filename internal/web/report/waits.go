package report

import (
	"cmp"
	"math"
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

// worst is the longest wait among the bars. Jobs of which none finished have waited longest of all.
func (r waitRow) worst() (wait float64) {
	for _, bar := range r.Bars {
		if wait = max(wait, bar.P99); bar.Jobs > 0 && bar.Finished == 0 {
			return math.Inf(1)
		}
	}
	return wait
}

type waitBar struct {
	replay.Group
	Body, Tail position
}

func waitTablesOf(runs []Run) []waitTable {
	tables := []waitTable{
		waitTableOf("Waits by size", "GPUs", runs, func(r Run) []replay.Group { return r.BySize }),
		waitTableOf("Waits by queue", "Queue", runs, func(r Run) []replay.Group { return r.ByQueue }),
	}
	if t := waitTableOf("Waits by priority", "Priority", runs, func(r Run) []replay.Group { return r.ByPriority }); len(t.Rows) > 1 {
		tables = append(tables, t)
	}
	return tables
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
