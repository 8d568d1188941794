package replay

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"berth.dev/berth/internal/text"
)

// These keep the summary on the screen. JSON has every row.
const maxUnfinishedRows, maxGroupRows = 10, 20

// WriteTable writes the report for people.
func (r *Report) WriteTable(out io.Writer) error {
	if r.Compared == nil {
		return r.writeBeside(out, r)
	}
	first, second, heading := r.Beside(r.Compared), r.Compared.Beside(r), "With the changes of --compare:"
	if !r.FinishedAlike(r.Compared) {
		heading = fmt.Sprintf("With the changes of --compare, not the same jobs finish. All waits, above and below, are of the %d that both runs finished:", first.Measured)
	}
	if err := first.writeBeside(out, second); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(out, "\n%s\n\n", heading); err != nil {
		return err
	}
	return second.writeBeside(out, first)
}

// writeBeside gives each length of time the unit that its counterpart in another report gets.
func (r *Report) writeBeside(out io.Writer, other *Report) error {
	bySize := func(r *Report) []Group {
		return append([]Group{{Name: "all", Jobs: r.Jobs, Finished: r.Finished, Waits: r.Waits}}, r.BySize...)
	}
	tables := []text.Table{groupTable("GPUS", bySize(r), bySize(other))}
	if len(r.ByQueue) > 1 {
		tables = append(tables, groupTable("QUEUE", r.ByQueue, other.ByQueue))
	}
	if len(r.ByUser) > 0 {
		tables = append(tables, groupTable("USER", longestWaiting(r.ByUser), other.ByUser))
		if more := len(r.ByUser) - maxGroupRows; more > 0 {
			tables[len(tables)-1] = append(tables[len(tables)-1], []string{fmt.Sprintf("and %d more", more)})
		}
	}
	if len(r.ByPriority) > 1 {
		tables = append(tables, groupTable("PRIORITY", r.ByPriority, other.ByPriority))
	}
	tables = append(tables, unfinishedTable("NEVER RAN", r.NeverRan), unfinishedTable("STOPPED", r.Stopped), r.BesideActual())
	if err := text.WriteTables(out, tables...); err != nil {
		return err
	}
	_, err := fmt.Fprintln(out, strings.Join(r.summary(other), "\n"))
	return err
}

func (r *Report) summary(other *Report) []string {
	lines := []string{
		fmt.Sprintf("Jobs: %d of %d finished, in %s.", r.Finished, r.Jobs, spanBeside(r.MakespanSeconds, other.MakespanSeconds)),
		fmt.Sprintf("GPUs: %d, %.1f%% in use, and %.1f%% until the last submission.", r.GPUs, 100*r.GPUUtilization, 100*r.GPUUtilizationWhileSubmitting),
	}
	if r.GPUHours > 0 {
		lines = append(lines, fmt.Sprintf("Waits weighted by GPUs: %s on average, and %.1f GPU-hours in all.", spanBeside(r.WeightedMean, other.WeightedMean), r.GPUHours))
	}
	if r.Large.Mean > 0 {
		lines = append(lines, fmt.Sprintf("Waits of jobs of %d GPUs or more: %s on average.", largeGPUs, spanBeside(r.Large.Mean, other.Large.Mean)))
	}
	if r.Evictions > 0 {
		lines = append(lines, fmt.Sprintf("Evictions: %d, which lost %.1f GPU-hours.", r.Evictions, r.LostGPUHours))
	}
	if r.Moves > 0 {
		lines = append(lines, fmt.Sprintf("Moves among those: %d, which lost %.1f GPU-hours.", r.Moves, r.LostGPUHoursToMoves))
	}
	if r.Overran > 0 {
		lines = append(lines, fmt.Sprintf("Jobs stopped at their maxRuntime: %d.", r.Overran))
	}
	if r.Resilience != nil {
		lines = append(lines, r.Resilience.summary()...)
	}
	return lines
}

func spanBeside(seconds, other float64) string { return text.Spans(seconds, other)[0] }

func unfinishedTable(title string, jobs []Unfinished) text.Table {
	table := text.Table{{title, "QUEUE", "GPUS", "REASON", "MESSAGE"}}
	rows, omitted := Fold(jobs, maxUnfinishedRows)
	for _, j := range rows {
		table = append(table, []string{j.Job, j.Queue, strconv.FormatFloat(j.GPUs, 'f', -1, 64), string(j.Reason), j.Message})
	}
	if omitted > 0 {
		table = append(table, []string{fmt.Sprintf("and %d more", omitted)})
	}
	return table
}

// Fold returns at most so many rows, and how many jobs those leave out. Jobs that differ only in name share a row, so
// that a sweep hides no other cause.
func Fold(jobs []Unfinished, most int) (rows []Unfinished, omitted int) {
	var kinds []Unfinished
	names := map[Unfinished][]string{}
	for _, j := range jobs {
		name := j.Job
		if j.Job = ""; names[j] == nil {
			kinds = append(kinds, j)
		}
		names[j] = append(names[j], name)
	}
	omitted = len(jobs)
	for _, row := range kinds[:min(len(kinds), most)] {
		alike := names[row]
		if row.Job = text.Shorten(alike[0]); len(alike) > 1 {
			row.Job += fmt.Sprintf(" and %d more", len(alike)-1)
		}
		rows, omitted = append(rows, row), omitted-len(alike)
	}
	return rows, omitted
}

// longestWaiting returns the groups that fared worst, or all if they are few.
func longestWaiting(groups []Group) []Group {
	if len(groups) <= maxGroupRows {
		return groups
	}
	return slices.SortedStableFunc(slices.Values(groups), func(a, b Group) int { return cmp.Compare(b.WorstWait(), a.WorstWait()) })[:maxGroupRows]
}

func groupTable(title string, groups, others []Group) text.Table {
	table, counterparts := text.Table{{title, "JOBS", "FINISHED", "MEAN WAIT", "P50", "P99", "MAX"}}, map[string]Waits{}
	for _, g := range others {
		counterparts[g.Name] = g.Waits
	}
	for _, g := range groups {
		waits := []string{"-", "-", "-", "-"}
		if other := counterparts[g.Name]; g.Measured > 0 {
			waits = []string{spanBeside(g.Mean, other.Mean), spanBeside(g.P50, other.P50), spanBeside(g.P99, other.P99), spanBeside(g.Max, other.Max)}
		}
		table = append(table, append([]string{g.Name, strconv.Itoa(g.Jobs), strconv.Itoa(g.Finished)}, waits...))
	}
	return table
}
