package hack_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Each machine is a PATH of stand-ins, and nothing else.
func TestChromiumIsFoundInstalledOrAskedFor(t *testing.T) {
	const (
		root, user = "echo 0", "echo 1000"
		aptGet     = `[ "$1" = update ] || /bin/ln -s "$0" "$PATH/chromium"`
	)
	for _, machine := range []struct {
		name     string
		programs map[string]string
		succeeds bool
		want     string
	}{
		{"has Chrome", map[string]string{"google-chrome": ""}, true, "/google-chrome\n"},
		{"root", map[string]string{"id": root, "apt-get": aptGet}, true, "/chromium\n"},
		{"sudo with no password", map[string]string{"id": user, "apt-get": aptGet, "sudo": `[ "$1" = -n ] || "$@"`}, true, "/chromium\n"},
		{"sudo with a password", map[string]string{"id": user, "dnf": "", "sudo": "exit 1"}, false, "  sudo dnf install -y chromium\n"},
		{"the install fails", map[string]string{"id": root, "apk": "exit 1"}, false, "  apk add chromium\n"},
		{"no package manager", map[string]string{"id": root}, false, "set BERTH_CHROMIUM to its path.\n"},
	} {
		dir := t.TempDir()
		for name, script := range machine.programs {
			if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		cmd := exec.CommandContext(t.Context(), "./chromium.sh")
		cmd.Env = []string{"PATH=" + dir}
		if output, err := cmd.CombinedOutput(); (err == nil) != machine.succeeds || !strings.HasSuffix(string(output), machine.want) {
			t.Errorf("%s: got %q (%v), want it to end in %q", machine.name, output, err, machine.want)
		}
	}
}
