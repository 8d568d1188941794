package history

import (
	"bytes"
	"database/sql"
	"flag"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/trace"
)

var freeze = flag.Bool("freeze", false, "write the frozen copy of this format, if there is none")

const hour = time.Hour

func victimNotice(pod, gang string, at time.Time) inspect.Notice {
	return inspect.Notice{Role: v1alpha1.VictimNotice, Eviction: inspect.Eviction{Namespace: "vision-team", Pod: pod, Notice: v1alpha1.Notice{
		Gang: gang, GangKind: inspect.KindGang, Eviction: v1alpha1.Eviction{Time: metav1.NewTime(at.Local()), Kind: "reclaim", Pods: 1},
	}}}
}

// day has a gang borrow the whole node for an hour, lose it to its owner for one, and then run its two hours again.
func (s *scene) day() {
	gang := []string{v1alpha1.MinMemberLabel, "2", v1alpha1.UserLabel, "ada"}
	s.submit("train-a", "train", "vision", 4, gang...)
	s.submit("train-b", "train", "vision", 4, gang...)
	s.bind("train-a", "train-b")
	s.pass(hour / 2)
	s.submit("asr", "asr", "speech", 4)
	s.pass(hour / 2)
	s.evict("train-a", "train-b")
	s.recorder.Notice("event", victimNotice("train-a", "train-12345", s.now))
	s.bind("asr")
	s.submit("train-c", "train", "vision", 4, gang...)
	s.submit("train-d", "train", "vision", 4, gang...)
	s.pass(hour)
	s.succeed("asr")
	s.bind("train-c", "train-d")
	s.pass(2 * hour)
	s.succeed("train-c", "train-d")
	s.submit("never", "never", "speech", 16)
	s.pass(0)
}

func expectDay(t *testing.T, from Reader) {
	t.Helper()
	u, err := from.Usage(t.Context(), Query{By: Dimensions})
	expect(t, "the error", err, nil)
	expect(t, "the usage", u, &Usage{Since: monday, Until: monday.Add(4 * hour), By: Dimensions, Gaps: []Gap{}, Rows: []Row{
		{
			Group:    map[string]string{"queue": "vision", "user": "ada", "namespace": "vision-team", "pool": "h100"},
			GPUHours: 24, BorrowedGPUHours: 12, LostGPUHours: 8, Evictions: 2, Starts: 4, WaitSecondsMean: 1800, WaitSecondsMax: 3600,
		},
		{
			Group:    map[string]string{"queue": "speech", "user": "speech-team", "namespace": "speech-team", "pool": "h100"},
			GPUHours: 4, Starts: 1, WaitSecondsMean: 1800, WaitSecondsMax: 1800,
		},
	}})

	u, err = from.Usage(t.Context(), Query{Namespace: "vision-team", Since: monday.Add(hour / 2), Until: monday.Add(3 * hour)})
	expect(t, "the error", err, nil)
	expect(t, "a part of it", u.Rows, []Row{{
		Group: map[string]string{"queue": "vision"}, GPUHours: 12, BorrowedGPUHours: 6, LostGPUHours: 8, Evictions: 2, Starts: 2, WaitSecondsMean: 3600, WaitSecondsMax: 3600,
	}})

	jobs, err := ReadTrace(t.Context(), from, Query{})
	expect(t, "the error", err, nil)
	jobs.Jobs[0].Name = strings.TrimRight(jobs.Jobs[0].Name, "0123456789abcdef")
	expect(t, "the trace", jobs, &trace.Trace{
		Origin: millis(monday).duration(), Skipped: 1, Actual: &trace.Actual{Evictions: new(1), GPUSeconds: 28 * 3600, LostGPUSeconds: 8 * 3600, Makespan: 4 * hour},
		Jobs: []trace.Job{
			{Name: "vision-team/train-", Duration: 2 * hour, GPUs: 8, Pods: 2, Minimum: 2, Queue: "vision", User: "ada", ActualWait: hour},
			{Name: "speech-team/asr", Submit: hour / 2, Duration: hour, GPUs: 4, Pods: 1, Minimum: 1, Queue: "speech", User: "speech-team", ActualWait: hour / 2},
		},
	})

	nodes, err := from.Nodes(t.Context())
	expect(t, "the error", err, nil)
	expect(t, "the nodes", nodes, []trace.Node{{Name: "n0", GPUs: 8}})

	for q, want := range map[*Query][]inspect.Notice{
		{Namespace: "vision-team", Name: "train"}:   {victimNotice("train-a", "train-12345", monday.Add(hour))},
		{Name: "train-a"}:                           {victimNotice("train-a", "train-12345", monday.Add(hour))},
		{Namespace: "speech-team", Name: "train"}:   nil,
		{Namespace: "vision-team", Name: "' OR '%"}: nil,
	} {
		notices, err := from.Notices(t.Context(), *q)
		expect(t, "the error", err, nil)
		expect(t, fmt.Sprint("the notices for ", q), notices, want)
	}
}

func TestDayAddsUpInAFileAndOverHTTP(t *testing.T) {
	s := newScene(t)
	s.day()
	expectDay(t, s.file)

	server := httptest.NewServer(Handler(s.file, slog.Default()))
	defer server.Close()
	client, err := NewClient(&rest.Config{Host: server.URL, QPS: -1})
	s.must(err)
	expectDay(t, client)

	if frozen := fmt.Sprintf("testdata/format-%d.db", format); *freeze {
		s.kill()
		content, err := os.ReadFile(s.path)
		s.must(err)
		if _, err := os.Stat(frozen); err != nil {
			s.must(os.WriteFile(frozen, content, 0o644))
		}
	}
}

func frozenCopy(t *testing.T, version int) (path string, content []byte) {
	t.Helper()
	content, err := os.ReadFile(fmt.Sprintf("testdata/format-%d.db", version))
	expect(t, "the error", err, nil)
	path = filepath.Join(t.TempDir(), "history.db")
	expect(t, "the error", os.WriteFile(path, content, 0o600), nil)
	return path, content
}

func TestEveryFormatStaysReadableAndCanBeRecordedInto(t *testing.T) {
	for version := 1; version <= format; version++ {
		s := newScene(t)
		s.kill()
		s.path, _ = frozenCopy(t, version)
		file, err := Open(t.Context(), s.path)
		s.must(err)
		expectDay(t, file)
		s.must(file.Close())

		s.now = monday.Add(24 * hour)
		s.start()
		expect(t, "the gaps", s.usage(Query{}).Gaps, []Gap{{monday.Add(4 * hour), s.now}})
	}
}

func TestRestartCountsNothingTwiceAndMarksItsGap(t *testing.T) {
	s := newScene(t)
	for _, name := range []string{"done", "stays", "ends", "vanishes"} {
		s.submit(name, name, "vision", 1, v1alpha1.UserLabel, name)
		s.bind(name)
	}
	s.pass(hour)
	s.succeed("done")
	s.pass(hour)
	s.kill()
	s.pass(hour)
	s.succeed("ends")
	s.remove("vanishes")
	s.submit("comes", "comes", "vision", 1, v1alpha1.UserLabel, "comes")
	s.bind("comes")
	s.pass(hour)
	s.start()
	s.pass(hour)
	s.kill()
	s.start()

	u, hours := s.usage(Query{By: []string{"user"}}), map[string]float64{}
	for _, r := range u.Rows {
		hours[r.Group["user"]] = r.GPUHours
	}
	expect(t, "GPU-hours", hours, map[string]float64{"done": 1, "stays": 5, "ends": 3, "vanishes": 2, "comes": 2})
	expect(t, "the first gap", u.Gaps[0], Gap{monday.Add(2 * hour), monday.Add(4 * hour)})
}

func TestBrokenWatchIsAGapToo(t *testing.T) {
	s := newScene(t)
	s.submit("a", "a", "vision", 1)
	s.submit("terminating", "b", "vision", 1)
	s.submit("made-again", "c", "vision", 1)
	s.bind("a", "terminating", "made-again")
	s.pass(hour)
	s.disrupt("terminating", time.Minute)
	s.pass(0)
	s.now = s.now.Add(5 * hour)
	s.submit("made-again", "c", "vision", 1)
	s.pass(time.Second)
	s.remove("a")
	s.remove("terminating")
	u := s.usage(Query{})
	expect(t, "GPU-hours", u.Rows[0].GPUHours, 3)
	expect(t, "the evictions", u.Rows[0].Evictions, 1)
	expect(t, "the gaps", u.Gaps, []Gap{{monday.Add(hour), monday.Add(6 * hour)}})
}

func TestPodAndItsReplacementAreOneJob(t *testing.T) {
	s := newScene(t)
	s.submit("a", "sweep", "vision", 1)
	s.submit("sibling", "sweep", "vision", 1)
	s.bind("a", "sibling")
	s.pass(hour)
	s.evict("a")
	s.submit("a", "sweep", "vision", 1) // under the same name, and before a flush
	s.pass(hour)
	s.succeed("sibling")
	s.bind("a")
	s.pass(3 * hour)
	jobs, err := ReadTrace(t.Context(), s.file, Query{})
	s.must(err)
	var got []string
	for _, j := range jobs.Jobs {
		got = append(got, fmt.Sprint(j.Name, " takes ", j.Duration, " and waited ", j.ActualWait))
	}
	expect(t, "the jobs", got, []string{"vision-team/a takes 3h0m0s and waited 1h0m0s", "vision-team/sibling takes 2h0m0s and waited 0s"})
}

func TestRunThatReachedItsMaxRuntimeIsNoLossOnEitherSide(t *testing.T) {
	s := newScene(t)
	for _, length := range []time.Duration{2 * hour, hour} {
		s.submit("a", "sweep", "vision", 1, "berth.dev/max-runtime", "2h")
		s.bind("a")
		s.pass(length)
		s.evict("a")
	}
	s.pass(hour)
	jobs, err := ReadTrace(t.Context(), s.file, Query{})
	s.must(err)
	expect(t, "the jobs, evictions and lost seconds", []int{len(jobs.Jobs), *jobs.Actual.Evictions, int(jobs.Actual.LostGPUSeconds)}, []int{2, 1, 3600})
}

func TestEventTellsOfAnEvictionInAGapWheneverItComes(t *testing.T) {
	s := newScene(t)
	for _, name := range []string{"early", "late", "unsaid"} {
		s.submit(name, name, "vision", 1)
		s.bind(name)
	}
	s.pass(hour)
	s.now = s.now.Add(2 * hour)
	s.recorder.Notice("first", victimNotice("early", "early", monday.Add(2*hour)))
	s.pass(time.Second)
	for _, name := range []string{"early", "late", "unsaid"} {
		s.remove(name)
	}
	s.pass(time.Minute)
	s.recorder.Notice("second", victimNotice("late", "late", monday.Add(2*hour)))
	row := s.usage(Query{}).Rows[0]
	expect(t, "the hours used and lost, and the evictions", []float64{row.GPUHours, row.LostGPUHours, float64(row.Evictions)}, []float64{5, 4, 2})
}

func TestRetentionForgetsOnlyWhatHasEnded(t *testing.T) {
	s := newScene(t)
	s.submit("old", "old", "vision", 1)
	s.submit("long", "long", "speech", 1)
	s.bind("old", "long")
	s.pass(hour)
	s.succeed("old")
	s.pass(0)
	s.kill()
	s.now, s.retention = s.now.Add(48*hour), 24*hour
	s.start()
	var kept []string
	s.must(s.file.Runs(t.Context(), Query{}, func(r *Run) error { kept = append(kept, r.Pod); return nil }))
	expect(t, "the runs", kept, []string{"long"})
	expect(t, "GPU-hours", s.usage(Query{}).Rows[0].GPUHours, 24)
}

func TestBadFileIsRefusedByNameAndLeftUntouched(t *testing.T) {
	for phrase, spoil := range map[string]func([]byte) []byte{
		"cannot be read as a history": func([]byte) []byte { return []byte("submit,duration,gpus\n0,1,1\n") },
		"not a history":               func(b []byte) []byte { b[68]++; return b },
		"its format is 2":             func(b []byte) []byte { b[63] = 2; return b },
		"damaged":                     func(b []byte) []byte { copy(b[4096:], bytes.Repeat([]byte{0xff}, 200)); return b },
		"malformed":                   func(b []byte) []byte { return b[:len(b)/2] },
	} {
		path, content := frozenCopy(t, 1)
		content = spoil(content)
		expect(t, "the error", os.WriteFile(path, content, 0o600), nil)
		_, err := OpenToRecord(t.Context(), path)
		if err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want the file's name and %q", err, phrase)
		}
		after, _ := os.ReadFile(path)
		expect(t, "whether the file is the same", bytes.Equal(after, content), true)
	}
}

func TestFullDiskStopsTheRecorderAndLosesNothingStored(t *testing.T) {
	s := newScene(t)
	s.day()
	s.file.db.SetMaxOpenConns(1)
	_, err := s.file.db.Exec("PRAGMA max_page_count = 1") // which leaves it the pages that it has
	s.must(err)
	for i := range 500 {
		s.submit(fmt.Sprint("flood-", i), "flood", "vision", 1)
	}
	if err := s.recorder.Flush(t.Context(), s.now); err == nil || !strings.Contains(err.Error(), "disk is full") || !strings.Contains(err.Error(), s.path) {
		t.Errorf("got %v, want the file's name and that the disk is full", err)
	}
	expectDay(t, s.file)
}

func TestSecondRecorderStopsTheFirst(t *testing.T) {
	s := newScene(t)
	first, file := s.recorder, s.file
	defer file.Close()
	s.now = s.now.Add(time.Second)
	s.start()
	if err := first.Flush(t.Context(), s.now.Add(Heartbeat)); err == nil || !strings.Contains(err.Error(), "another recorder") {
		t.Errorf("got %v", err)
	}
}

func TestNamesStayTextInASpreadsheet(t *testing.T) {
	var out strings.Builder
	u := Usage{By: []string{"queue"}, Rows: []Row{{Group: map[string]string{"queue": `=SUM(A1,"x")`}, GPUHours: 1.5}}}
	expect(t, "the error", u.WriteCSV(&out), nil)
	expect(t, "the row", strings.Split(out.String(), "\n")[1], `"'=SUM(A1,""x"")",1.5000,0.0000,0.0000,0,0,0.0000,0.0000`)
}

// BenchmarkUsage sets a million runs beside the least that a sum by queue could cost.
func BenchmarkUsage(b *testing.B) {
	file, err := OpenToRecord(b.Context(), filepath.Join(b.TempDir(), "history.db"))
	if err == nil {
		defer file.Close()
		_, err = file.db.Exec(`UPDATE period SET since = 1893456000000, until = 1893456000000 + 31e9;
			WITH RECURSIVE n(i, at) AS (SELECT 0, 1893456000000 UNION ALL SELECT i + 1, at + 30000 FROM n LIMIT 1000000)
			INSERT INTO runs SELECT printf('%036d', i), 'team-' || (i % 40), 'train-' || i, 'train-' || (i / 4), printf('%036d', i / 4), 'queue-' || (i % 20),
				'user-' || (i % 200), 'h100', 'node-' || (i % 125), iif(i % 10, 'succeeded', 'evicted'), 0, 4, 0, 8000, 1 << 36, 1 + i % 8,
				at, at + i % 9000, iif(i % 10, 0, at + 3570000), at + 3600000, (i % 5) / 10.0, iif(i % 10, 0, 3000000) FROM n`)
	}
	if err != nil {
		b.Fatal(err)
	}
	for name, ask := range map[string]func() error{
		"usage": func() error { _, err := file.Usage(b.Context(), Query{}); return err },
		"bare": func() error {
			return file.each(b.Context(), func(*sql.Rows) error { return nil }, "SELECT queue, sum(gpus * (ended - started)) FROM runs GROUP BY queue")
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := ask(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
