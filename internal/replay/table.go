package replay

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"berth.dev/berth/internal/text"
)

// maxUnfinishedRows keeps the summary on the screen. JSON has them all.
const maxUnfinishedRows = 10

// WriteTable writes the report for people.
func (r *Report) WriteTable(out io.Writer) error {
	bySize := groupTable("GPUS", append([]Group{{Name: "all", Jobs: r.Jobs, Finished: r.Finished, Waits: r.Waits}}, r.BySize...))
	tables := []text.Table{bySize}
	if len(r.ByQueue) > 1 {
		tables = append(tables, groupTable("QUEUE", r.ByQueue))
	}
	if len(r.ByUser) > 0 {
		tables = append(tables, groupTable("USER", busiest(r.ByUser)))
	}
	if len(r.ByPriority) > 1 {
		tables = append(tables, groupTable("PRIORITY", r.ByPriority))
	}
	tables = append(tables, unfinishedTable("NEVER RAN", r.NeverRan), unfinishedTable("STOPPED", r.Stopped), r.besideActual())
	if err := text.WriteTables(out, tables...); err != nil {
		return err
	}
	_, err := fmt.Fprintln(out, strings.Join(r.summary(), "\n"))
	if err != nil || r.Compared == nil {
		return err
	}
	heading := "With the changes of --compare:"
	if !r.FinishedAlike(r.Compared) {
		heading = "With the changes of --compare, not the same jobs finish, so the figures are not of the same work:"
	}
	if _, err := fmt.Fprintf(out, "\n%s\n\n", heading); err != nil {
		return err
	}
	return r.Compared.WriteTable(out)
}

func (r *Report) summary() []string {
	lines := []string{
		fmt.Sprintf("Jobs: %d of %d finished, in %s.", r.Finished, r.Jobs, text.Span(r.MakespanSeconds)),
		fmt.Sprintf("GPUs: %d, %.1f%% in use, and %.1f%% until the last submission.", r.GPUs, 100*r.GPUUtilization, 100*r.GPUUtilizationWhileSubmitting),
	}
	if r.GPUHours > 0 {
		lines = append(lines, fmt.Sprintf("Waits weighted by GPUs: %s on average, and %.1f GPU-hours in all.", text.Span(r.WeightedMean), r.GPUHours))
	}
	if r.Large.Mean > 0 {
		lines = append(lines, fmt.Sprintf("Waits of jobs of %d GPUs or more: %s on average.", largeGPUs, text.Span(r.Large.Mean)))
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

func unfinishedTable(title string, jobs []Unfinished) text.Table {
	table := text.Table{{title, "QUEUE", "GPUS", "REASON", "MESSAGE"}}
	for _, j := range jobs[:min(len(jobs), maxUnfinishedRows)] {
		table = append(table, []string{text.Shorten(j.Job), j.Queue, strconv.Itoa(j.GPUs), string(j.Reason), j.Message})
	}
	if more := len(jobs) - maxUnfinishedRows; more > 0 {
		table = append(table, []string{fmt.Sprintf("and %d more", more)})
	}
	return table
}

// busiest returns the groups that have the most jobs, or all if they are few.
func busiest(groups []Group) []Group {
	const most = 20
	if len(groups) <= most {
		return groups
	}
	return slices.SortedStableFunc(slices.Values(groups), func(a, b Group) int { return b.Jobs - a.Jobs })[:most]
}

func groupTable(title string, groups []Group) text.Table {
	table := text.Table{{title, "JOBS", "FINISHED", "MEAN WAIT", "P50", "P99", "MAX"}}
	for _, g := range groups {
		waits := []string{"-", "-", "-", "-"}
		if g.Finished > 0 {
			waits = []string{text.Span(g.Mean), text.Span(g.P50), text.Span(g.P99), text.Span(g.Max)}
		}
		table = append(table, append([]string{g.Name, strconv.Itoa(g.Jobs), strconv.Itoa(g.Finished)}, waits...))
	}
	return table
}
