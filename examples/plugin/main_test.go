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
