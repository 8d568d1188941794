package reason

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite testdata/words.txt")

var (
	noon = time.Date(2030, 1, 31, 12, 10, 0, 0, time.UTC)
	rack = "topology.example.com/rack"
	// short is the reason that others add to.
	short = NoRoom{Wanted: gpus(16), Level: rack, Free: 12_000}
)

func gpus(count int64) Amount { return Amount{"nvidia.com/gpu", count * Whole} }

// examples has every way of wording every reason.
var examples = []Reason{
	short,
	NoRoom{Wanted: gpus(8), Level: rack, Domain: "a", Free: 4_000, SubGroup: "workers"},
	NoRoom{Pods: 2, Each: gpus(8), Fit: 1},
	NoRoom{Copies: 3, SubGroup: "replica-1", Level: rack, Fit: 2},
	NoRoom{},
	SearchLimit{},
	MakingRoom{Pods: 2},
	MakingRoom{Pods: 1, CheckpointBy: noon, FreeBy: noon},
	Placed{AwaitsClaims: true},
	Placed{IsThrottled: true},
	Placed{Awaits: "KAI's binder"},
	Placed{},
	TooFewPods{Want: 4, Have: 3},
	TooFewParts{Group: "serve", Want: 3, Have: 2},
	Suspended{Job: "train"},
	Ungrouped{Controller: "Volcano's controller"},
	NotFound{CodeGangNotFound, "train"},
	NotFound{CodeSubGroupNotFound, "worker"},
	NotFound{CodeSubGroupNotFound, ""},
	NotFound{CodePriorityClassNotFound, "high"},
	NotFound{CodeQueueNotFound, "vision"},
	NotFound{CodeQueueNotFound, ""},
	Invalid{`spec.subGroups["a"].parent`, "its parents form a cycle"},
	NotInstalled{"KAI's binder"},
	Unsupported{"the annotation nvidia.com/use-gputype"},
	Gated{},
	ClaimNotReady{"PersistentVolumeClaim", "data", "does not exist"},
	BindRefused{"a1", "…"},
	BadQueue{"research", "it has queues below it, and gangs go in those"},
	QueueForbidden{"vision", "default"},
	QueueClosed{"vision", "Draining"},
	QueueLimit{"vision", Shortfall{gpus(8), 32_000, 32_000}},
	CoreQuota{"vision", Shortfall{gpus(24), 16_000, 0}},
	Withheld{gpus(48), 48_000, 8_000, 0, "speech"},
	Withheld{gpus(48), 48_000, 8_000, 8_000, ""},
	Withheld{gpus(48), 48_000, 8_000, 2_000, ""},
	Withheld{gpus(48), 48_000, 8_000, 0, ""},
	UserLimit{"vision", Shortfall{gpus(4), 8_000, 6_000}},
	OnHold{},
	BeingEvicted{},
	ResourceQuota{"gpus", Shortfall{gpus(16), 8_000, 0}},
	Overcommit{Shortfall{gpus(40), 57_000, 40_000}},
	ExceedsCluster{Shortfall{gpus(64), 48_000, 0}},
	Rejected{"per-user", "ada may have 2 gangs admitted at a time"},
	InLine{"vision"},
	AdmissionLapsed{noon},
	NoNodeHas{"nvidia.com/gpus"},
	Unguaranteed{gpus(64), 40_000, 64_000},
	Unguaranteed{gpus(16), 16_000, 8_000},
	Oversold{gpus(64), 48_000, ""},
	Oversold{gpus(24), 16_000, "research"},

	Hopeless{short},
	Surplus{short},
	WithLatePods{short, 1},
	HeldByPod{"train-0", short},
	Reserving{short, time.Time{}},
	Reserving{short, noon},
	BehindHold{short, Holder{ForReservation, "default", "large", "vision"}, false},
	BehindHold{short, Holder{ForReservation, "", "", "vision"}, true},
	BehindHold{short, Holder{ForClaimant, "default", "urgent", "vision"}, false},
	BehindHold{short, Holder{ForRunningGang, "default", "spark", "vision"}, false},
	BehindHold{short, Holder{ForNominee, "default", "web-0", ""}, false},
	MakingRoom{AwaitsPods: true},
	MembersLost{Reason: short, Node: "gpu-7", Nodes: 1},
	MembersLost{Reason: short, Node: "gpu-7", Nodes: 3},
	Healing{short, noon},
	NoPlanYet{short},
	Waiting{short, Wait{For: "the end of a cooldown", Until: noon, SavedGPUHours: 79.7}},
	Waiting{short, Wait{Until: noon, SavedGPUHours: 80}},
	NoSurplus{short},
	Protected{short, Veto{Protection: "a cooldown", Until: noon}},
	NothingToReclaim{short, NoneBorrows, ""},
	NothingToReclaim{short, NoneWouldHelp, ""},
	NothingToReclaim{short, NeverEvicts, ""},
	NothingToReclaim{short, AboveBorrows, "research"},
}

var evictions = []Evicted{
	{Rule: LowerPriority, For: "default/urgent", Queue: "default"},
	{Rule: AboveShare, For: "default/asr", Queue: "speech"},
	{Rule: EqualsSurplus, For: "default/small", Queue: "default"},
	{Rule: Borrowed, For: "default/asr", Queue: "speech"},
	{Rule: Scavenged, For: "default/asr", Queue: "speech"},
	{Rule: NodesOwnPod, For: "kube-system/agent-x7k2p"},
	{Rule: DidNotHeal},
	{Rule: NodeFailed, Node: "gpu-7"},
	{Rule: CannotHeal},
	{Rule: PastMaxRuntime},
	{Rule: WindowStarts, Window: "friday"},
	{Rule: Moved, For: "default/big", To: "gpu-3"},
}

func obstacles(t *testing.T) (all []Obstacle) {
	t.Helper()
	for cause := 1; cause < len(declared(t).constants["Cause"]); cause++ {
		all = append(all, Obstacle{Cause(cause), "nvidia.com/gpu"})
	}
	return all
}

func TestWording(t *testing.T) {
	var words strings.Builder
	for _, why := range examples {
		if Remedy(why) == "" {
			t.Errorf("%T has no remedy", why)
		}
		fmt.Fprintf(&words, "%s: %s\n\tstarts when %s\n", why.Code(), why, Remedy(why))
		if at := ExpectedStart(why); !at.IsZero() {
			fmt.Fprintf(&words, "\texpected at %s\n", at.Format(time.TimeOnly))
		}
	}
	for _, obstacle := range obstacles(t) {
		fmt.Fprintln(&words, Rejection{obstacle, 2})
	}
	for _, why := range append(evictions, Evicted{Rule: AboveShare, Queue: "speech", Whole: "gang"}.Anonymous("claimant/c3f9c2a71b0de")) {
		fmt.Fprintf(&words, "%s, %s: %s\n", why.Rule.Kind(), why.Rule, why)
	}
	const path = "testdata/words.txt"
	if *update {
		must(t, os.WriteFile(path, []byte(words.String()), 0o644))
	}
	if diff := cmp.Diff(read(t, path), words.String()); diff != "" {
		t.Errorf("%s (-want +got; -update accepts it):\n%s", path, diff)
	}
}

func TestEveryReasonHasAnExample(t *testing.T) {
	source := declared(t)
	for _, name := range source.reasons {
		if !slices.ContainsFunc(examples, func(why Reason) bool { return reflect.TypeOf(why).Name() == name }) {
			t.Errorf("there is no example of %s", name)
		}
	}
	for _, code := range source.constants["Code"] {
		if !slices.ContainsFunc(examples, func(why Reason) bool { return fmt.Sprintf("%q", why.Code()) == code }) {
			t.Errorf("there is no example of the code %s", code)
		}
	}
	if rules := source.constants["Rule"]; len(evictions) != len(rules) {
		t.Errorf("there are %d examples of the rules %v", len(evictions), rules)
	}
}

func TestEveryReasonHasARowInTheDocs(t *testing.T) {
	rows := strings.Split(read(t, "../../docs/reasons.md"), "\n")
	require := func(cells ...string) {
		t.Helper()
		if !slices.ContainsFunc(rows, func(row string) bool {
			return strings.HasPrefix(row, "|") && !slices.ContainsFunc(cells, func(cell string) bool { return !strings.Contains(row, "`"+cell+"`") })
		}) {
			t.Errorf("docs/reasons.md has no row with %q", cells)
		}
	}
	for _, why := range examples {
		if words := why.String(); words != short.String() && strings.Contains(words, short.String()) {
			require(strings.NewReplacer(short.String(), "…", noon.Format(time.RFC3339), "TIME").Replace(words))
		} else {
			require(string(why.Code()), words)
		}
	}
	for _, obstacle := range obstacles(t) {
		require(obstacle.String())
	}
	for _, why := range evictions {
		require(why.Rule.String(), why.String())
	}
}

func TestTenantIsNotToldWhatAPluginSaysOfAnother(t *testing.T) {
	veto := Veto{Protection: "gently", Detail: "team-b/secret is special", IsPrivate: true, Namespace: "team-b"}
	var why Reason = Healing{Surplus{Protected{Reserving{short, noon}, veto}}, noon}
	if got := ForTenant(why, "team-b"); !reflect.DeepEqual(got, why) {
		t.Errorf("its own namespace is told %q, want %q", got, why)
	}
	if got, want := ForTenant(why, "team-a").String(), strings.Replace(why.String(), " (team-b/secret is special)", "", 1); got != want {
		t.Errorf("another is told %q, want %q", got, want)
	}
}

func TestAlikeIgnoresOnlyFigures(t *testing.T) {
	cooling := Protected{short, Veto{Protection: "a cooldown", Until: noon}}
	for _, pair := range []struct {
		a, b  Reason
		alike bool
	}{
		{short, NoRoom{Wanted: gpus(16), Free: 3}, true},
		{cooling, Protected{NoRoom{}, Veto{Protection: "a cooldown"}}, true},
		{cooling, Protected{short, Veto{Protection: "a busy lease"}}, false},
		{cooling, short, false},
		{Surplus{short}, Surplus{SearchLimit{}}, false},
		{QueueLimit{Queue: "a"}, QueueLimit{Queue: "b"}, false},
	} {
		if Alike(pair.a, pair.b) != pair.alike {
			t.Errorf("whether %q is like %q: want %t", pair.a, pair.b, pair.alike)
		}
	}
}

// declarations is what the package's source has, so that nothing can be added to it unnoticed.
type declarations struct {
	// reasons are the types that have a Code, or wrap a Reason.
	reasons []string
	// constants holds, by type, each one's literal or else its name.
	constants map[string][]string
}

func declared(t *testing.T) declarations {
	t.Helper()
	d := declarations{constants: map[string][]string{}}
	paths, err := filepath.Glob("*.go")
	must(t, err)
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		must(t, err)
		for node := range ast.Preorder(file) {
			d.note(node)
		}
	}
	return d
}

func (d *declarations) note(node ast.Node) {
	switch n := node.(type) {
	case *ast.FuncDecl:
		if n.Recv != nil && n.Name.Name == "Code" {
			d.reasons = append(d.reasons, fmt.Sprint(n.Recv.List[0].Type))
		}
	case *ast.TypeSpec:
		if fields, is := n.Type.(*ast.StructType); is && slices.ContainsFunc(fields.Fields.List, func(f *ast.Field) bool { return fmt.Sprint(f.Type) == "Reason" }) {
			d.reasons = append(d.reasons, n.Name.Name)
		}
	case *ast.GenDecl:
		var kind string
		for _, spec := range n.Specs {
			if constant, is := spec.(*ast.ValueSpec); is && n.Tok == token.CONST {
				if constant.Type != nil {
					kind = fmt.Sprint(constant.Type)
				}
				d.constants[kind] = append(d.constants[kind], spell(constant))
			}
		}
	}
}

func spell(constant *ast.ValueSpec) string {
	for _, value := range constant.Values {
		if literal, is := value.(*ast.BasicLit); is {
			return literal.Value
		}
	}
	return constant.Names[0].Name
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
