package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

func read(t *testing.T, content string) (Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, "c.yaml", content)
	return File{Path: "c.yaml", Voters: []string{"budget"}}.Read()
}

func TestFileIsLaidOverTheDefaults(t *testing.T) {
	want := Default()
	want.Admission.Tiers, want.Admission.OvercommitFactor = [][]string{{"limit", "budget"}, {"sla"}}, 2
	want.Admission.HoldTimeout, want.Fairness.HalfLife = 10*time.Minute, 10*time.Minute
	want.Reservations.Policy, want.Topology.RackLabel = Strict, "example.com/row"
	const content = `---
admission:
  tiers: [[limit, budget], [sla]]
  overcommitFactor: 2
  holdTimeout: &ten 600
fairness: {halfLife: *ten}
reservations:
  policy: strict # for now
topology:
  rackLabel: "example.com/row"
---
`
	for _, content := range []string{content, "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")} {
		got, err := read(t, content)
		must(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestFileThatSaysNothingGivesTheDefaults(t *testing.T) {
	for _, content := range []string{"{}", "# nothing\n", "admission:\n  # holdTimeout: 1m\n"} {
		if got, err := read(t, content); err != nil || !cmp.Equal(got, Default()) {
			t.Errorf("%q gives %+v, %v", content, got, err)
		}
	}
}

func TestTheDocsGiveTheDefaults(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	must(t, err)
	_, block, _ := strings.Cut(string(page), "```yaml\n")
	block, _, _ = strings.Cut(block, "```")
	got, err := read(t, block)
	must(t, err)
	if diff := cmp.Diff(Default(), got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("-code +page:\n%s", diff)
	}
}

func TestTheChartKnowsEveryField(t *testing.T) {
	type schema struct{ Properties map[string]schema }
	var values schema
	content, err := os.ReadFile("../../charts/berth/values.schema.json")
	must(t, err)
	must(t, json.Unmarshal(content, &values))
	got, want, sections := map[string][]string{}, map[string][]string{}, reflect.TypeFor[Config]()
	for name, section := range values.Properties["config"].Properties {
		got[name] = slices.Sorted(maps.Keys(section.Properties))
	}
	for i, name := range keysOf(sections) {
		want[name] = slices.Sorted(slices.Values(keysOf(sections.Field(i).Type)))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-code +chart:\n%s", diff)
	}
}

func TestDefaultsPassTheChecks(t *testing.T) {
	var r reading
	if new(Default()).check(&r, nil); len(r.faults) > 0 {
		t.Error(r.faults)
	}
}

func TestFaultsAreNamedWithTheirLine(t *testing.T) {
	for _, test := range []struct{ content, want string }{
		{"", `c.yaml:1: the file is empty`},
		{strings.Repeat("#", 1<<20+1), `c.yaml: the file is over the limit of 1 MiB`},
		{"{}\n---\n{}", `c.yaml:2: a second document`},
		{"- admission", `c.yaml:1: the file: want a mapping, not a list`},
		{"admission:\n\ttiers: []", `c.yaml:2: found character that cannot start any token, such as a tab`},
		{"admission:\n  tiers: [[limit, qu", `that starts on line 2`},
		{"fairness:\n  halflife: 1h", `c.yaml:2: fairness.halflife: unknown field; the fields here are halfLife`},
		{`"\e[2J": 1`, `c.yaml:1: "\x1b[2J": unknown field`},
		{"fairness: {}\nfairness: {}", `c.yaml:2: fairness: given on line 1 already`},
		{"fairness:\n  halfLife: 1 day", `c.yaml:2: fairness.halfLife: want a length of time such as 90s`},
		{"fairness:\n  halfLife:", `600, not nothing`},
		{"fairness:\n  halfLife: -1h", `600, not "-1h"`},
		{"fairness:\n  halfLife: 0", `c.yaml:2: fairness.halfLife: must be more than 0`},
		{"admission:\n  holdTimeout: 0s", `c.yaml:2: admission.holdTimeout: must be more than 0`},
		{"admission:\n  overcommitFactor: 0.9", `c.yaml:2: admission.overcommitFactor: 0.9 is not from 1 to 1000`},
		{"admission:\n  overcommitFactor: 1,2", `admission.overcommitFactor: want a number, not "1,2"`},
		{"admission:\n  overcommitFactor: .nan", `admission.overcommitFactor: want a number, not .nan`},
		{"admission:\n  tiers: [limit]", `c.yaml:2: admission.tiers[0]: want a list, not "limit"`},
		{"admission:\n  tiers: &a [*a]", `admission.tiers[0][0]: want text, not a list`},
		{"admission:\n  tiers: [" + strings.Repeat("[],", 101) + "]", `admission.tiers: has 101 entries, and the limit is 100`},
		{"admission:\n  tiers:\n  - [limit]\n  - [sla, qouta]", `c.yaml:4: admission.tiers[1][1]: "qouta" is not one of limit, quota, sla, overcommit, budget`},
		{"admission:\n  tiers:\n  - [budget]\n  - [budget]", `c.yaml:4: admission.tiers[1][0]: "budget" votes at admission.tiers[0][0] already`},
		{"reservations:\n  total: 65", `c.yaml:2: reservations.total: 65 is not from 1 to 64`},
		{"reservations:\n  total: 1.5", `reservations.total: want a whole number, not 1.5`},
		{"reservations:\n  perQueue: 0\n  policy: fifo", "c.yaml:3: reservations.policy: \"fifo\" is not one of reserve, strict, none\nc.yaml:2: reservations.perQueue"},
		{"topology:\n  rackLabel: a/b/c", `c.yaml:2: topology.rackLabel: "a/b/c" is not a node label's key`},
	} {
		if _, err := read(t, test.content); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%.60q\n got: %v\nwant: %s", test.content, err, test.want)
		}
	}
}
