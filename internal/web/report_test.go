package web_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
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
	page.expectText(".tiles", "GPUs in use 100.0% 75.0% -25%", "Mean wait 30.0m 0s -100%", "GPU-hours lost 8 0 -100%")
	page.expectText(".waits", "8-15 2 0s 30.0m 1.0h 2 0s 0s 0s")
	page.expectCount(".curve", 8)
	// After an hour and a half the second cluster runs both jobs, where the first has evicted one.
	const readings = `[...document.querySelectorAll(".reading:nth-of-type(38)")].map(e => e.textContent).join("; ")`
	expectValue(page, readings, "At 1.5h: 8 against 16; At 1.5h: 8 against 0; At 38%: 0s against 0s; At 1.5h: 8 against 0")
	expectValue(page, `document.scripts.length + performance.getEntriesByType("resource").length`, 0)
	page.expectToAdapt()
}

func TestReportOfNothingSaysSo(t *testing.T) {
	page := openReport(t, "jobs.csv", replayOn(1, job("huge", 16, 0, time.Hour)))
	page.expectText("main", "No GPU was used.", "No work was lost.", "none finished", "Jobs that never ran: 1", "huge 16 wants 16 GPUs")
}

func TestReportKeepsMarkupAsText(t *testing.T) {
	run := replayOn(1, job("small", 1, 0, time.Hour), job(markup, 16, 0, time.Hour))
	run.Settings, run.ByQueue[0].Name, run.NeverRan[0].Message = markup, markup, markup
	page := openReport(t, markup, run)
	for _, place := range []string{".masthead", ".runs", ".waits", ".stranded td:first-child", ".stranded td:last-child"} {
		page.expectText(place, markup)
	}
	page.expectCount("#planted", 0)
	page.expectToAdapt()
}

func TestReportDoesNotGrowWithTheTrace(t *testing.T) {
	sizeFor := func(count int) int {
		var jobs []trace.Job
		for i := range count {
			j := job(strings.Repeat("n", 200), 1+i%24, time.Duration(i)*time.Minute, 5*time.Minute)
			j.Queue, j.Priority = fmt.Sprint("team-", i%(count/5)), int32(i)
			jobs = append(jobs, j)
		}
		return len(draw(t, "jobs.csv", replayOn(2, jobs...)))
	}
	if small, large := sizeFor(100), sizeFor(1000); large > small*5/4 {
		t.Errorf("the page has %d bytes for 100 jobs, and %d for 1,000", small, large)
	}
}
