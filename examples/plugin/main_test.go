package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestMain lets the test binary stand in for the program.
func TestMain(m *testing.M) {
	if os.Getenv("BE_BERTH") != "" {
		main()
	}
	m.Run()
}

func runBerth[Report any](t *testing.T, args ...string) (report Report) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], append(args, "-o", "json")...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "BE_BERTH=1"), t.Output()
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(output, &report); err != nil {
		t.Fatal(err)
	}
	return report
}

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestThirdGangOfOneUserWaits(t *testing.T) {
	manifests := []string{`{apiVersion: v1, kind: Node, metadata: {name: node}, status: {allocatable: {pods: 110}}}`}
	for i, user := range []string{"ada", "ada", "ada", "bob"} {
		manifests = append(manifests, fmt.Sprintf(
			`{apiVersion: v1, kind: Pod, metadata: {name: %s-%d, labels: {%s: %[1]s}}, spec: {schedulerName: berth}}`, user, i, userLabel))
	}
	report := runBerth[struct {
		Bindings []struct{ Pod string }
		Pending  []struct{ Gang, Message string }
	}](t, "simulate", "-f", file(t, "---\n"+strings.Join(manifests, "\n---\n")), "--config", file(t, "admission: {tiers: [[limit, quota], [per-user]]}"))

	if len(report.Bindings) != 3 || len(report.Pending) != 1 {
		t.Fatalf("want three pods bound and one waiting, got %+v", report)
	}
	if waiting := report.Pending[0]; waiting.Gang != "default/ada-2" || !strings.Contains(waiting.Message, "ada may have 2 gangs") {
		t.Errorf("got %+v", waiting)
	}
}

func TestThirdGangStartsWhenAnotherEnds(t *testing.T) {
	jobs := "submit,duration,gpus,labels\n" + strings.Repeat("0,600,1,"+userLabel+"=ada\n", 3)
	report := runBerth[struct{ Finished, WaitSecondsMax int }](t, "replay", "--jobs", file(t, jobs), "--nodes", "1x8")

	if report.Finished != 3 || report.WaitSecondsMax != 600 {
		t.Errorf("got %+v", report)
	}
}

// Two jobs of a day start on one node at 0:00 and 0:15, and an urgent one comes at 0:30.
func TestVictimsAreChosenGently(t *testing.T) {
	type report struct {
		Evictions      int
		LostGPUHours   float64
		WaitSecondsMax float64
	}
	for name, c := range map[string]struct {
		older, younger string
		urgentGPUs     int
		want           report
	}{
		"the younger loses less":        {"plain", "plain", 4, report{1, 4 * 0.25, 3600}},
		"a cache costs more":            {"plain", "cache", 4, report{1, 4 * 0.5, 3600}},
		"a notebook runs until evening": {"notebook", "notebook", 4, report{1, 4 * 17.75, 17.5 * 3600}},
		"two shards never go together":  {"shard", "shard", 8, report{1, 4 * 23.75, 23.5 * 3600}},
	} {
		jobs := fmt.Sprintf("submit,duration,gpus,priority,labels\n0,24h,4,0,%[1]s=%s\n15m,24h,4,0,%[1]s=%[3]s\n30m,1h,%d,1,\n", kindLabel, c.older, c.younger, c.urgentGPUs)
		if got := runBerth[report](t, "replay", "--jobs", file(t, jobs), "--nodes", "1x8"); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
