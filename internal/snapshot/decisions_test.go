package snapshot_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/spf13/pflag"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/manifest"
	"berth.dev/berth/internal/sim"
	"berth.dev/berth/internal/snapshot"
)

// A trial is some input to berth simulate.
type trial struct {
	name                  string
	paths, schedulerNames []string
	now                   time.Time
}

var noon = time.Date(2030, time.January, 31, 12, 0, 0, 0, time.UTC)

// TestSameDecisions tries the examples, this package's cluster, and every simulation in the command line's tests.
func TestSameDecisions(t *testing.T) {
	trials := []trial{{"examples", []string{"../../examples"}, []string{"berth"}, noon}, everything}
	for _, script := range must(filepath.Glob("../cli/testdata/*.txtar"))(t) {
		trials = append(trials, trialsIn(t, script)...)
	}
	if len(trials) < 20 {
		t.Fatalf("found only %d simulations", len(trials))
	}
	for _, trial := range trials {
		t.Run(trial.name, func(t *testing.T) {
			want := trial.simulate(trial.read(t))

			var plain, redacted, twice bytes.Buffer
			if err := snapshot.Write(&plain, snapshot.FromManifests(trial.read(t), trial.now)); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, trial.simulate(read(t, &plain))); diff != "" {
				t.Errorf("from the snapshot (-want +got):\n%s", diff)
			}

			key := must(snapshot.WriteRedacted(&redacted, snapshot.FromManifests(trial.read(t), trial.now), nil))(t)
			expectSame(t, want, trial.simulate(read(t, &redacted)), key)

			secondKey := must(snapshot.WriteRedacted(&twice, snapshot.FromManifests(read(t, &redacted), trial.now), nil))(t)
			expectSame(t, want, trial.simulate(read(t, &twice)), secondKey, key)
		})
	}
}

// trialsIn returns a script's simulations that succeed, and that read only its own files.
func trialsIn(t *testing.T, script string) (trials []trial) {
	t.Helper()
	archive, dir := must(txtar.ParseFile(script))(t), t.TempDir()
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
lines:
	for line := range strings.Lines(string(archive.Comment)) {
		args, is := strings.CutPrefix(line, "exec berth simulate ")
		if !is {
			continue
		}
		trial, flags := trial{name: filepath.Base(script)}, pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.SetOutput(io.Discard)
		flags.ParseErrorsAllowlist.UnknownFlags = true
		flags.StringArrayVarP(&trial.paths, "filename", "f", nil, "")
		flags.StringSliceVar(&trial.schedulerNames, "scheduler-name", []string{"berth"}, "")
		flags.TimeVar(&trial.now, "now", noon, []string{time.RFC3339}, "")
		if flags.Parse(strings.Fields(args)) != nil || len(trial.paths) == 0 {
			continue
		}
		for i, path := range trial.paths {
			trial.paths[i] = filepath.Join(dir, path)
			if _, err := os.Stat(trial.paths[i]); err != nil {
				continue lines
			}
		}
		trials = append(trials, trial)
	}
	return trials
}

func (tr *trial) read(t *testing.T) *manifest.Set {
	t.Helper()
	return must(manifest.Read(tr.paths, nil))(t)
}

func (tr *trial) simulate(set *manifest.Set) *sim.Report {
	return sim.Simulate(engine.New(config.Default()), set.Objects, set.Translator(tr.schedulerNames), set.Time(tr.now), 0)
}

func read(t *testing.T, saved *bytes.Buffer) *manifest.Set {
	t.Helper()
	return must(manifest.Read([]string{"-"}, bytes.NewReader(saved.Bytes())))(t)
}

var name = regexp.MustCompile(`[^/]+`)

// expectSame holds the decisions from a redacted snapshot, in their order, against the real ones. Only words may differ.
func expectSame(t *testing.T, want, got *sim.Report, keys ...map[string]string) {
	t.Helper()
	restore := func(names ...*string) {
		for _, text := range names {
			for _, key := range keys {
				*text = name.ReplaceAllStringFunc(*text, func(name string) string {
					if was, is := key[name]; is {
						return was
					}
					return name
				})
			}
		}
	}
	for i := range got.Admitted {
		restore(&got.Admitted[i].Gang)
	}
	for i := range got.Bindings {
		restore(&got.Bindings[i].Pod, &got.Bindings[i].Node, &got.Bindings[i].Gang)
	}
	for i := range got.Evictions {
		restore(&got.Evictions[i].Pod, &got.Evictions[i].Node, &got.Evictions[i].Gang, &got.Evictions[i].For, &got.Evictions[i].Queue, &got.Evictions[i].To)
	}
	for i := range got.Pending {
		restore(&got.Pending[i].Gang)
	}
	for i := range got.Checkpoints {
		restore(&got.Checkpoints[i])
	}
	if diff := cmp.Diff(want, got,
		cmpopts.IgnoreFields(sim.Report{}, "Warnings"), cmpopts.IgnoreFields(sim.Eviction{}, "Message"), cmpopts.IgnoreFields(sim.Pending{}, "Message"),
	); diff != "" {
		t.Errorf("from the snapshot, redacted %d times (-want +got):\n%s", len(keys), diff)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}
