package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"berth.dev/berth/internal/testbed"
)

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")
	// varies matches times and ages.
	varies = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z|\b(\d+[hms])+\b`)
)

// TestTutorial runs the demo, and then each command of the page, which must print what the page shows. There, … is anything.
func TestTutorial(t *testing.T) {
	t.Parallel()
	s := &story{T: t}
	root, err := testbed.Root()
	s.must(err)
	page, err := os.ReadFile(filepath.Join(root, "docs", "tutorial.md"))
	s.must(err)
	exports := s.playDemo(root)
	shell := func(command string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", exports+"\n"+command)
		cmd.Dir, cmd.Env = root, append(os.Environ(), "KUBECACHEDIR="+t.TempDir())
		return cmd
	}
	for _, block := range consoleBlock.FindAllStringSubmatch(string(page), -1) {
		for _, step := range strings.Split("\n"+block[1], "\n$ ")[1:] {
			command, shown, _ := strings.Cut(step, "\n")
			if command, isBackground := strings.CutSuffix(command, " &"); isBackground {
				cmd := shell("exec " + command)
				s.must(cmd.Start())
				t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test has killed it
				continue
			}
			isQuestion := strings.HasPrefix(command, "berth ") || strings.HasPrefix(command, "kubectl get ")
			err := expectOutput(shell(command), shown)
			for end := time.Now().Add(patience); err != nil && isQuestion && time.Now().Before(end); time.Sleep(time.Second) {
				err = expectOutput(shell(command), shown)
			}
			if err != nil {
				t.Fatalf("$ %s\n%v", command, err)
			}
		}
	}
}

// playDemo returns the line by which a shell joins the demo's cluster.
func (s *story) playDemo(root string) (exports string) {
	s.Helper()
	s.must(buildBerth())
	program := filepath.Join(s.TempDir(), "demo")
	if output, err := exec.CommandContext(s.Context(), "go", "-C", root, "build", "-o", program, "./hack/demo").CombinedOutput(); err != nil {
		s.Fatalf("%v: %s", err, output)
	}
	ctx, stop := context.WithCancel(s.Context())
	demo := exec.CommandContext(ctx, program, "-pause=0")
	demo.Stderr, demo.Cancel = s.Output(), func() error { return demo.Process.Signal(os.Interrupt) }
	out, err := demo.StdoutPipe()
	s.must(err)
	s.must(demo.Start())
	s.Cleanup(func() { stop(); _ = demo.Wait() })

	var shown strings.Builder
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if fmt.Fprintln(&shown, lines.Text()); strings.Contains(lines.Text(), "export KUBECONFIG") {
			s.Log(shown.String())
			s.must(mentions("the demo", shown.String(), "lost 2 pods: preempted for default/urgent"))
			go func() { _, _ = io.Copy(io.Discard, out) }()
			return lines.Text()
		}
	}
	s.Fatalf("the demo ended early:\n%s", &shown)
	return ""
}

func expectOutput(cmd *exec.Cmd, shown string) error {
	plain := func(text string) string { return strings.Join(strings.Fields(varies.ReplaceAllString(text, "T")), " ") }
	output, err := cmd.CombinedOutput()
	wanted := regexp.MustCompile("^" + regexp.MustCompile(" ?… ?").ReplaceAllString(regexp.QuoteMeta(plain(shown)), ".*") + "$")
	if err != nil || !wanted.MatchString(plain(string(output))) {
		return fmt.Errorf("printed (error: %v):\n%s\nthe page shows:\n%s", err, output, shown) //nolint:errorlint // it may be nil
	}
	return nil
}
