package trace

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// sacctFormat is what Slurm's sacct --parsable2 prints. Its Priority is left unread: that is a score which changes as a
// job waits, and no right to evict.
var sacctFormat = format[jobRow]{
	columns: []column[jobRow]{
		{[]string{"JobID"}, func(j *jobRow, c cell) { j.Name = c.text }},
		{[]string{"JobIDRaw"}, func(j *jobRow, c cell) { j.Name = cmp.Or(j.Name, c.text) }},
		{[]string{"User"}, func(j *jobRow, c cell) { j.User = c.name() }},
		{[]string{"Partition"}, func(j *jobRow, c cell) { j.Queue = c.queue() }},
		{[]string{"Account"}, func(j *jobRow, c cell) { j.Queue = c.queue() }},
		{[]string{"Submit"}, func(j *jobRow, c cell) { j.Submit = c.slurmTime() }},
		{[]string{"Eligible"}, func(j *jobRow, c cell) { j.Submit = max(j.Submit, c.slurmTime()) }},
		{[]string{"Start"}, func(j *jobRow, c cell) { j.start = c.slurmTime() }},
		{[]string{"End"}, func(j *jobRow, c cell) { j.end = c.slurmTime() }},
		{[]string{"Elapsed"}, func(j *jobRow, c cell) { j.Duration = c.slurmLength() }},
		{[]string{"ElapsedRaw"}, func(j *jobRow, c cell) { j.Duration = c.length() }},
		{[]string{"Timelimit"}, func(j *jobRow, c cell) { j.MaxRuntime = c.slurmLength() }},
		{[]string{"TimelimitRaw"}, func(j *jobRow, c cell) { j.MaxRuntime = min(c.slurmLength(), MaxLength/60) * 60 }},
		{[]string{"NNodes", "AllocNodes"}, func(j *jobRow, c cell) { j.Pods = c.slurmCount(maxPods) }},
		{[]string{"ReqTRES"}, (*jobRow).readTRES},
		{[]string{"AllocTRES"}, (*jobRow).readTRES},
	},
	needs:   []string{"Submit", "Start", "AllocTRES"},
	instead: map[string][]string{"AllocTRES": {"ReqTRES"}},
	maxRows: 4 * maxJobs, // most jobs have steps
	mending: "run sacct with --parsable2, and leave JobName and other free text out of its --format",
}

var (
	sacctHeader = regexp.MustCompile(`(?i)\b((Alloc|Req).?TRES|Alloc.?CPUS)\b`)
	gpusHeader  = regexp.MustCompile(`(?i)\b(gpus|num.?gpu)\b`)
	minutes     = regexp.MustCompile(`^[0-5]\d:[0-5]\d$`)
)

// isSacct goes by a column that only sacct has, unless someone has added one for the GPUs.
func isSacct(content string) bool {
	top := content[:min(len(content), 4096)]
	for line := range strings.Lines(top) {
		if sacctHeader.MatchString(line) {
			return !gpusHeader.MatchString(line)
		}
	}
	return false
}

// withoutQuotes is for sacct's own output, in which a quote in a job's name is a character as any other.
func withoutQuotes(content string) string {
	if header, _, _ := strings.Cut(content, "\n"); strings.Contains(header, "|") && !strings.Contains(header, `"`) {
		return strings.ReplaceAll(content, `"`, "'")
	}
	return content
}

func (c cell) isSlurmsNothing() bool {
	return slices.Contains([]string{"unknown", "none", "unlimited", "partition_limit", "invalid"}, strings.ToLower(c.text))
}

func (c cell) slurmTime() time.Duration {
	if c.isSlurmsNothing() {
		return 0
	}
	return c.time()
}

func (c cell) slurmLength() time.Duration {
	if c.isSlurmsNothing() {
		return 0
	}
	if minutes.MatchString(c.text) {
		c.text = "0:" + c.text
	}
	return c.length()
}

// slurmCount reads the likes of 16, and of 2K.
func (c cell) slurmCount(most int) int {
	if number, isShort := strings.CutSuffix(c.text, "K"); isShort {
		c.text = number
		c.text = strconv.FormatInt(c.amount(1024), 10)
	}
	return c.whole(0, most)
}

// readTRES reads a whole job's resources, as in cpu=8,gres/gpu=2,gres/gpu:a100=2,mem=64G,node=1.
func (row *jobRow) readTRES(c cell) {
	all, typed := 0, 0
	for item := range strings.SplitSeq(c.text, ",") {
		name, value, isPair := strings.Cut(item, "=")
		c.require(isPair, "is not a list such as cpu=8,gres/gpu=2,mem=64G,node=1")
		switch amount := (cell{c.sheet, c.line, c.position, value}); {
		case name == "gres/gpu":
			all = amount.slurmCount(maxGPUs)
		case strings.HasPrefix(name, "gres/gpu:"):
			typed += amount.slurmCount(maxGPUs)
		case name == "node":
			row.Pods = amount.slurmCount(maxPods)
		case name == "cpu":
			row.MilliCPU = 1000 * int64(amount.slurmCount(math.MaxInt32))
		case name == "mem" && strings.ContainsAny(value, "KMGTP"):
			amount.text = value + "i"
			row.Memory = amount.quantity(1)
		}
	}
	row.GPUs = cmp.Or(all, typed)
}

// takeSacctRow leaves out a job's steps, and the jobs that have not started or have yet to end.
func (t *Trace) takeSacctRow(row *jobRow, at place) bool {
	hasElapsed := at.sheet.has("Elapsed") || at.sheet.has("ElapsedRaw")
	at.require(hasElapsed || at.sheet.has("End"), "Start", "there is no column Elapsed or End to go with it")
	switch {
	case strings.Contains(row.Name, "."):
		return false
	case row.start == 0, !hasElapsed && row.end == 0, at.sheet.has("AllocTRES") && at.cell("AllocTRES").text == "":
		t.Skipped++
		return false
	case !hasElapsed:
		row.Duration = row.end - row.start
		at.require(row.Duration >= 0 && row.Duration <= MaxLength, "End", "must be from 0 to %d years after the start; add Elapsed, which no change of clocks upsets", MaxLength/year)
	}
	at.require(row.Submit > 0, "Submit", "a job that started must have one")
	row.Pods, row.ActualWait = max(row.Pods, 1), max(row.start-row.Submit, 0)
	row.MilliCPU, row.Memory = row.MilliCPU/int64(row.Pods), row.Memory/int64(row.Pods)
	t.Actual.GPUSeconds += float64(row.GPUs) * row.Duration.Seconds()
	t.Actual.Makespan = max(t.Actual.Makespan, row.start+row.Duration)
	if row.MaxRuntime > 0 { // Slurm takes some seconds to stop a job
		row.Duration = min(row.Duration, row.MaxRuntime)
	}
	return true
}
