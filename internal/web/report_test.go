package web_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/replay"
	"berth.dev/berth/internal/trace"
	"berth.dev/berth/internal/web/report"
)

func job(name string, gpus int, submit, duration time.Duration) trace.Job {
	pods := (gpus + 7) / 8
	return trace.Job{Name: name, GPUs: gpus, Pods: pods, Minimum: pods, Submit: submit, Duration: duration}
}

func replayOn(nodes int, jobs ...trace.Job) report.Run {
	cluster, _ := trace.EqualNodes(nodes, 8)
	input := replay.Input{Trace: &trace.Trace{Jobs: jobs}, Nodes: cluster.Nodes}
	return report.Run{Settings: fmt.Sprintf("--nodes=%dx8", nodes), Report: replay.Run(engine.New(config.Default()), input)}
}

func draw(t *testing.T, title string, runs ...report.Run) []byte {
	t.Helper()
	var page bytes.Buffer
	if err := report.Write(&page, title, runs...); err != nil {
		t.Fatal(err)
	}
	if bytes.Contains(page.Bytes(), []byte("NaN")) || bytes.Contains(page.Bytes(), []byte("Inf")) {
		t.Error("the page holds a figure that is not a number")
	}
	return page.Bytes()
}

func openReport(t *testing.T, title string, runs ...report.Run) tab {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, draw(t, title, runs...), 0o600); err != nil {
		t.Fatal(err)
	}
	return open(t, "file://"+path)
}

func TestReportComparesTwoRuns(t *testing.T) {
	urgent := job("urgent", 8, time.Hour, time.Hour)
	urgent.Priority = 1
	jobs := []trace.Job{job("long", 8, 0, 2*time.Hour), urgent}
	page := openReport(t, "jobs.csv", replayOn(1, jobs...), replayOn(2, jobs...))

	page.expectText(".runs", "--nodes=1x8", "2 jobs on 8 GPUs, over 4.0h", "but with --nodes=2x8")
	page.expectText(".tiles", "GPUs in use 100.0% 75.0% -25%", "Mean wait 30.0m 0.0m -100%", "GPU-hours lost to evictions 8 0 -100%")
	page.expectText(".waits", "8-15 2 0s 30.0m 1.0h 2 0s 0.0m 0.0h")
	page.expectCount(".curve", 8)
	// After an hour and a half the second cluster runs both jobs, where the first has evicted one.
	const readings = `[...document.querySelectorAll(".reading:nth-of-type(38)")].map(e => e.textContent).join("; ")`
	expectValue(page, readings, "At 1.5h: 8 against 16; At 1.5h: 8 against 0; At 38%: 0s against 0s; At 1.5h: 8 against 0")
	expectValue(page, `document.scripts.length + performance.getEntriesByType("resource").length`, 0)
	page.expectToAdapt()
}

func TestReportComparesOnlyLikeWithLike(t *testing.T) {
	// On one node the large job never runs, so the last has no one to wait for.
	jobs := []trace.Job{job("first", 1, 0, time.Hour), job("large", 16, time.Minute, 9*time.Hour), job("last", 1, 2*time.Hour, time.Hour)}
	page := openReport(t, "jobs.csv", replayOn(2, jobs...), replayOn(1, jobs...))
	page.expectText(".unlike", "did not finish the same jobs", "the 2 that both finished")
	page.expectText(".tiles", "Jobs finished 3 2 -1", "Mean wait 4.0h 0.0h -100%")
	page.expectText(".waits", "16-31 1 none to measure 0 of 1 none to measure")
	page.expectCount(".good", 0)
	page.expectCount(".tiles .bad", 1)
	page.expectToAdapt()
}

func TestReportMarksARiseFromZeroAndKeepsToOneUnit(t *testing.T) {
	jobs := []trace.Job{job("a", 8, 0, time.Minute), job("b", 8, 0, 4*time.Hour), job("c", 8, 0, time.Hour)}
	openReport(t, "jobs.csv", replayOn(3, jobs...), replayOn(2, jobs...)).expectText(".tiles .bad", "up from 0")
	page := openReport(t, "jobs.csv", replayOn(2, jobs...), replayOn(1, jobs...))
	page.expectText(".tiles", "99th percentile wait 0.02h 4.0h")
	page.expectText(".waits", "8-15 3 0.0m 0.006h 0.02h 3 1.0m 1.3h 4.0h")
	expectValue(page, `document.body.textContent.includes("At 100%: 0.02h against 4.0h")`, true)
}

func TestReportKeepsItsLegendInPrint(t *testing.T) {
	page := openReport(t, "jobs.csv", replayOn(1, job("a", 1, 0, time.Hour)), replayOn(2, job("a", 1, 0, time.Hour)))
	expectValue(page, `[...document.querySelectorAll(".swatch")].every(e => getComputedStyle(e).printColorAdjust == "exact")`, true)
}

func TestReportShowsTheQueuesThatWaitLongest(t *testing.T) {
	var jobs []trace.Job
	for i := range 28 {
		j := job("small", 1, time.Duration(i)*time.Hour, time.Minute)
		j.Queue = fmt.Sprint("team-", i%14)
		jobs = append(jobs, j)
	}
	blocker, late := job("blocker", 8, 30*time.Hour, 101*time.Hour), job("late", 8, 30*time.Hour+time.Second, time.Hour)
	blocker.Queue, late.Queue = "team-0", "worst"
	run := replayOn(1, append(jobs, blocker, late)...)
	openReport(t, "jobs.csv", run).expectText("main", "worst 1 101.0h 101.0h 101.0h", "3 more, with shorter waits")
}

func TestReportNamesTheJobsThatWereStopped(t *testing.T) {
	overlong := job("overlong", 8, 0, 2*time.Hour)
	overlong.MaxRuntime = time.Hour
	openReport(t, "jobs.csv", replayOn(1, overlong)).expectText("main", "Jobs stopped at their maxRuntime: 1", "overlong default 8 it takes 2h0m0s")
}

func TestReportFoldsASweepSoThatItHidesNoOtherCause(t *testing.T) {
	picky := job("picky", 1, time.Hour, time.Hour)
	picky.Models = []string{"B200"}
	jobs := append(slices.Repeat([]trace.Job{job("huge", 16, 0, time.Hour)}, 30), picky)
	page := openReport(t, "jobs.csv", replayOn(1, jobs...))
	page.expectText("main", "Jobs that never ran: 31", "huge and 29 more default 16 ", "it accepts only the GPU model B200")
	page.expectCount(".unfinished tbody", 2)
}

func TestReportShowsFaultsUsersAndWhatReallyHappened(t *testing.T) {
	first, second := job("first", 8, 0, 2*time.Hour), job("second", 8, 0, time.Hour)
	first.User, second.User, second.ActualWait = "ada", "bo", 10*time.Hour
	cluster, _ := trace.EqualNodes(1, 8)
	page := openReport(t, "jobs.csv", report.Run{Report: replay.Run(engine.New(config.Default()), replay.Input{
		Trace: &trace.Trace{Jobs: []trace.Job{first, second}, Actual: &trace.Actual{Makespan: 11 * time.Hour}}, Nodes: cluster.Nodes,
		Faults: &trace.Faults{Faults: []trace.Fault{{Node: cluster.Nodes[0].Name, Start: time.Hour, End: time.Hour + time.Second}}},
	})})
	page.expectText(".tiles", "Goodput 75.0%", "Faults that stopped a job 1", "GPU-hours lost to faults 8")
	page.expectText("main", "Waits by user", "ada 1 ", "bo 1 ")
	page.expectText(".actual", "mean wait 5.0h ", "makespan 11.0h 4.0h")
	page.expectToAdapt()
}

func TestReportOfNothingSaysSo(t *testing.T) {
	page := openReport(t, "jobs.csv", replayOn(1, job("huge", 16, 0, time.Hour)))
	page.expectText("main", "No GPU was used.", "No work was lost.", "0 of 1 none to measure", "Jobs that never ran: 1", "huge default 16 wants 16 GPUs")
}

func TestReportKeepsMarkupAsText(t *testing.T) {
	huge := job(markup, 16, 0, time.Hour)
	huge.Queue = "other"
	run := replayOn(1, job("small", 1, 0, time.Hour), huge)
	run.Settings, run.ByQueue[0].Name, run.NeverRan[0].Message, run.Notes = markup, markup, markup, []string{markup}
	page := openReport(t, markup, run)
	for _, place := range []string{".masthead", ".runs", ".note", ".waits", ".unfinished td:first-child", ".unfinished td:last-child"} {
		page.expectText(place, markup)
	}
	page.expectCount("#planted", 0)
	page.expectToAdapt()
}

func TestReportDoesNotGrowWithTheTrace(t *testing.T) {
	sizeFor := func(count int) int {
		jobs := []trace.Job{job("victim", 16, 0, time.Minute), job("urgent", 16, time.Second, time.Second)} // so that each page has every chart
		jobs[1].Priority = 1
		for i := range count {
			j := job(strings.Repeat("n", 200), 1+i%24, time.Duration(i+2)*time.Minute, 5*time.Minute)
			j.Queue, j.Priority = fmt.Sprint("team-", i%(count/5)), int32(i)
			jobs = append(jobs, j)
		}
		return len(draw(t, "jobs.csv", replayOn(2, jobs...)))
	}
	if small, large := sizeFor(100), sizeFor(1000); large > small*5/4 {
		t.Errorf("the page has %d bytes for 100 jobs, and %d for 1,000", small, large)
	}
}
