package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"berth.dev/berth/internal/cli"
	"berth.dev/berth/plugin"
)

func TestMain(m *testing.M) {
	berth := func() { os.Exit(cli.Main(nil)) }
	interrupted := func() { os.Exit(cli.Main([]plugin.Plugin{interrupter{}})) }
	testscript.Main(m, map[string]func(){"berth": berth, "berth-interrupted": interrupted, "kubectl-berth": berth, "kubectl_complete-berth": berth})
}

// An interrupter ends the process at the first vote, as Ctrl-C would.
type interrupter struct{ plugin.Voter }

func (interrupter) Name() string { return "interrupter" }

func (interrupter) Vote(plugin.Gang, time.Time) plugin.Ballot {
	os.Exit(130)
	return plugin.Ballot{}
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			frozen, err := filepath.Abs("../history/testdata/format-1.db")
			env.Setenv("HISTORY", frozen)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits runs a program that must fail with a given code, which tells an error from a panic.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARG...]")
	}
	err := ts.Exec(args[1], args[2:]...)
	if exit, is := errors.AsType[*exec.ExitError](err); !is || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}
