package replay

import (
	"fmt"
	"io"
	"strconv"

	"berth.dev/berth/internal/text"
)

// maxStrandedRows keeps the summary on the screen. JSON has them all.
const maxStrandedRows = 10

// WriteTable writes the report for people.
func (r *Report) WriteTable(out io.Writer) error {
	bySize := groupTable("GPUS", append([]Group{{Name: "all", Jobs: r.Jobs, Finished: r.Finished, Waits: r.Waits}}, r.BySize...))
	tables := []text.Table{bySize}
	if len(r.ByQueue) > 1 {
		tables = append(tables, groupTable("QUEUE", r.ByQueue))
	}
	if len(r.ByPriority) > 1 {
		tables = append(tables, groupTable("PRIORITY", r.ByPriority))
	}
	stranded := text.Table{{"NEVER RAN", "QUEUE", "GPUS", "REASON", "MESSAGE"}}
	for _, s := range r.NeverRan[:min(len(r.NeverRan), maxStrandedRows)] {
		stranded = append(stranded, []string{text.Shorten(s.Job), s.Queue, strconv.Itoa(s.GPUs), string(s.Reason), s.Message})
	}
	if more := len(r.NeverRan) - maxStrandedRows; more > 0 {
		stranded = append(stranded, []string{fmt.Sprintf("and %d more", more)})
	}
	if err := text.WriteTables(out, append(tables, stranded)...); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "Jobs: %d of %d finished, in %s.\nGPUs: %d, %.1f%% in use, and %.1f%% until the last submission.\n",
		r.Finished, r.Jobs, text.Span(r.MakespanSeconds), r.GPUs, 100*r.GPUUtilization, 100*r.GPUUtilizationWhileSubmitting)
	if err == nil && r.Evictions > 0 {
		_, err = fmt.Fprintf(out, "Evictions: %d, which lost %.1f GPU-hours.\n", r.Evictions, r.LostGPUHours)
	}
	if err == nil && r.Overran > 0 {
		_, err = fmt.Fprintf(out, "Jobs stopped at their maxRuntime: %d.\n", r.Overran)
	}
	if err != nil || r.Compared == nil {
		return err
	}
	if _, err := io.WriteString(out, "\nWith the changes of --compare:\n\n"); err != nil {
		return err
	}
	return r.Compared.WriteTable(out)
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
