package history

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"berth.dev/berth/internal/text"
)

// Dimensions are what usage can be grouped by.
var Dimensions = []string{"queue", "user", "namespace", "pool"}

// Usage is who used what in a period.
type Usage struct {
	// Since and Until are those that were asked for, as far as the history covers them.
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	By    []string  `json:"by"`
	// Rows have the heaviest first.
	Rows []Row `json:"rows"`
	Gaps []Gap `json:"gaps"`
}

// A Gap is a time at which no recorder was looking. Pods that came and went in it are missing.
type Gap struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

// A Row is the usage of one group.
type Row struct {
	// Group has a name for each dimension.
	Group            map[string]string `json:"group"`
	GPUHours         float64           `json:"gpuHours"`
	BorrowedGPUHours float64           `json:"borrowedGPUHours"`
	// LostGPUHours and Evictions are of the pods that were evicted in the period.
	LostGPUHours float64 `json:"lostGPUHours"`
	Evictions    int     `json:"evictions"`
	// Starts counts the pods that started in the period, and the waits are theirs.
	Starts          int     `json:"starts"`
	WaitSecondsMean float64 `json:"waitSecondsMean"`
	WaitSecondsMax  float64 `json:"waitSecondsMax"`
}

// CheckDimensions says what is wrong with a list of them.
func CheckDimensions(by []string) error {
	for i, name := range by {
		if !slices.Contains(Dimensions, name) {
			return fmt.Errorf("%s is not one of %s", text.Quote(name), strings.Join(Dimensions, ", "))
		}
		if slices.Contains(by[:i], name) {
			return fmt.Errorf("%s is given twice", name)
		}
	}
	return nil
}

// usageQuery takes the dimensions. The inner query cannot be merged into the outer, for its LIMIT, so each of its
// figures is worked out once.
const usageQuery = `
SELECT %[1]s, total(used), total(used * borrowed), total(lost), count(lost), count(wait), total(wait), ifnull(max(wait), 0) FROM (
	SELECT %[1]s, borrowed,
		gpus * (iif(ended BETWEEN 1 AND ?2, ended, ?2) - iif(started > ?1, started, ?1)) AS used,
		CASE WHEN outcome = 'evicted' AND ended <= ?2 THEN gpus * lost END AS lost,
		CASE WHEN started >= ?1 THEN started - submitted END AS wait
	FROM runs NOT INDEXED WHERE started BETWEEN 1 AND ?2 - 1 AND (ended > ?1 OR ended = 0) AND (?3 = '' OR namespace = ?3) LIMIT -1
) GROUP BY %[1]s`

// Usage is the Reader's.
func (f *File) Usage(ctx context.Context, q Query) (*Usage, error) {
	if len(q.By) == 0 {
		q.By = Dimensions[:1]
	}
	since, until, err := f.period(ctx)
	if err := cmp.Or(CheckDimensions(q.By), err); err != nil {
		return nil, err
	}
	until = max(min(until, cmp.Or(millis(q.Until), until)), since)
	since = min(max(since, millis(q.Since)), until)
	u := &Usage{Since: since.time(), Until: until.time(), By: q.By, Rows: []Row{}, Gaps: []Gap{}}
	if since == until {
		return u, nil
	}
	if err := f.each(ctx, u.scanRow, fmt.Sprintf(usageQuery, strings.Join(q.By, ", ")), since, until, q.Namespace); err != nil {
		return nil, err
	}
	slices.SortStableFunc(u.Rows, func(a, b Row) int { return cmp.Compare(b.GPUHours, a.GPUHours) })
	return u, f.each(ctx, func(rows *sql.Rows) error {
		var from, to Millis
		err := rows.Scan(&from, &to)
		u.Gaps = append(u.Gaps, Gap{from.time(), to.time()})
		return err
	}, "SELECT max(since, ?1), min(until, ?2) FROM gaps WHERE until > ?1 AND since < ?2 ORDER BY since", since, until)
}

func (u *Usage) scanRow(rows *sql.Rows) error {
	const second, hour = 1e3, 3600e3
	r, names := Row{Group: map[string]string{}}, make([]string, len(u.By))
	var fields []any
	for i := range names {
		fields = append(fields, &names[i])
	}
	err := rows.Scan(append(fields, &r.GPUHours, &r.BorrowedGPUHours, &r.LostGPUHours, &r.Evictions, &r.Starts, &r.WaitSecondsMean, &r.WaitSecondsMax)...)
	for i, name := range names {
		r.Group[u.By[i]] = name
	}
	r.GPUHours, r.BorrowedGPUHours, r.LostGPUHours = r.GPUHours/hour, r.BorrowedGPUHours/hour, r.LostGPUHours/hour
	r.WaitSecondsMean, r.WaitSecondsMax = r.WaitSecondsMean/second/float64(max(r.Starts, 1)), r.WaitSecondsMax/second
	u.Rows = append(u.Rows, r)
	return err
}

func (u *Usage) names(r *Row, show func(string) string) (names []string) {
	for _, dimension := range u.By {
		names = append(names, show(r.Group[dimension]))
	}
	return names
}

// WriteTable writes it for people.
func (u *Usage) WriteTable(out io.Writer) error {
	hours := func(h float64) string { return strconv.FormatFloat(h, 'f', 1, 64) }
	table := text.Table{append(strings.Fields(strings.ToUpper(strings.Join(u.By, " "))), "GPU-HOURS", "BORROWED", "LOST", "EVICTIONS", "STARTS", "MEAN WAIT", "MAX WAIT")}
	var all float64
	for _, r := range u.Rows {
		all += r.GPUHours
		table = append(table, append(u.names(&r, func(name string) string { return cmp.Or(name, "-") }), hours(r.GPUHours), hours(r.BorrowedGPUHours),
			hours(r.LostGPUHours), strconv.Itoa(r.Evictions), strconv.Itoa(r.Starts), text.Span(r.WaitSecondsMean), text.Span(r.WaitSecondsMax)))
	}
	if err := text.WriteTables(out, table); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "%s GPU-hours from %s to %s.\n", hours(all), u.Since.Format(time.RFC3339), u.Until.Format(time.RFC3339))
	return err
}

// Notes say how much is missing of the time that was asked for.
func (u *Usage) Notes(asked Query) (notes []string) {
	isCut := func(wanted, got time.Time) bool { return !wanted.IsZero() && millis(wanted) != millis(got) }
	if u.Since.Equal(u.Until) {
		notes = append(notes, "The history covers none of that time.")
	} else if isCut(asked.Since, u.Since) || isCut(asked.Until, u.Until) {
		notes = append(notes, fmt.Sprintf("Of that time, the history covers only %s to %s.", u.Since.Format(time.RFC3339), u.Until.Format(time.RFC3339)))
	}
	var missing time.Duration
	for _, gap := range u.Gaps {
		missing += gap.Until.Sub(gap.Since)
	}
	if len(u.Gaps) > 0 {
		notes = append(notes, fmt.Sprintf("Gaps in the recording: %d, of %s in all. Pods that came and went in those are missing.", len(u.Gaps), text.Span(missing.Seconds())))
	}
	return notes
}

// WriteCSV writes it for a spreadsheet.
func (u *Usage) WriteCSV(out io.Writer) error {
	figure := func(x float64) string { return strconv.FormatFloat(x, 'f', 4, 64) }
	records := [][]string{append(slices.Clone(u.By), "gpu_hours", "borrowed_gpu_hours", "lost_gpu_hours", "evictions", "starts", "wait_seconds_mean", "wait_seconds_max")}
	for _, r := range u.Rows {
		records = append(records, append(u.names(&r, text.Cell), figure(r.GPUHours), figure(r.BorrowedGPUHours), figure(r.LostGPUHours),
			strconv.Itoa(r.Evictions), strconv.Itoa(r.Starts), figure(r.WaitSecondsMean), figure(r.WaitSecondsMax)))
	}
	return csv.NewWriter(out).WriteAll(records)
}
