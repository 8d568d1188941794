package manifest

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

func failure(t *testing.T, text string) string {
	t.Helper()
	_, err := Read([]string{"-"}, strings.NewReader(text))
	if err == nil {
		t.Fatal("the input was accepted")
	}
	return err.Error()
}

func TestProblemsAreReportedWhereTheyAre(t *testing.T) {
	for story := range slices.Chunk(must(txtar.ParseFile("testdata/problems.txtar"))(t).Files, 2) {
		t.Run(story[0].Name, func(t *testing.T) {
			text, want := string(story[0].Data), strings.TrimSpace(string(story[1].Data))
			expect(t, failure(t, text), want)
			expect(t, failure(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")), want)
		})
	}
}

func TestEachItemOfALongListHasItsOwnProblems(t *testing.T) {
	list := "apiVersion: v1\nitems:\n- metadata: name: a\n" + padding + "- metadata: {name: b}\n  spec: {unschedulable: 1}\n" + padding + "kind: NodeList\n"
	expect(t, failure(t, list), `stdin:3: mapping values are not allowed in this context
stdin:6: Node "b": spec.unschedulable: want true or false, not a number`)
}

func TestOnlyTheFirstProblemsAreReported(t *testing.T) {
	lines := strings.Split(failure(t, strings.Repeat("apiVersion: v1\nkind: Node\n---\n", 25)), "\n")
	expect(t, lines[maxProblems-1:], []string{"stdin:28: Node: metadata.name: missing", "and 15 more"})
}

func TestInputPastALimitIsRefused(t *testing.T) {
	laughs := "a0: &a0 {lol: lol}\n"
	for i := range 60 {
		laughs += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	megabyte := strings.Repeat("x", 1<<20)
	job := "{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {parallelism: %d}}"
	node := `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}, "spec": {"providerID": "%s"}}`

	for _, story := range []struct{ name, text, want string }{
		{"aliases that double", laughs, "aliases expand to over the limit of 64 MiB"},
		{"aliases of a long text", "a: &a " + megabyte + "\nb: [" + strings.Repeat("*a,", 100) + "]", "stdin:2: aliases expand"},
		{"an alias of itself", "a: &a [*a]", "stdin:1: nesting is over the limit of 10000 levels"},
		{"deep YAML", strings.Repeat("[", 2*maxDepth), "max depth"},
		{"deep JSON", strings.Repeat(`{"items":[`, maxDepth), "max depth"},
		{"a long document", "a: " + strings.Repeat(megabyte, 8), "stdin:1: the YAML document is over the limit of 8 MiB"},
		{"a long item", "kind: List\nitems:\n- null\n- " + strings.Repeat(megabyte, 8), "stdin:4: the YAML document is over the limit of 8 MiB"},
		{"a long object", fmt.Sprintf(node, strings.Repeat(megabyte, 3)), `stdin:1: Node "a": the object is over the limit of 3 MiB`},
		{"many documents", strings.Repeat("---\n", maxObjects+1), "the input is over the limit of 750000 objects"},
		{"many pods", fmt.Sprintf(job, 1<<31-1), "spec.parallelism: workloads expand to over the limit of 500000 pods"},
		{"a control character", "a: 1\n---\nb: 2\nc: \x1b\n", "stdin:4: control characters are not allowed"},
	} {
		t.Run(story.name, func(t *testing.T) {
			if got := failure(t, story.text); !strings.Contains(got, story.want) {
				t.Errorf("got %q, want it to hold %q", got, story.want)
			}
		})
	}
}

func TestShortInputThatWouldFillMemoryIsRefused(t *testing.T) {
	defer func(limit uint64) { maxHeapBytes = limit }(maxHeapBytes)
	maxHeapBytes = 64 << 20
	thousand := strings.Repeat("{},", 999) + "{}"
	pod := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "a"}, "spec": {"containers": [%s]}}`, thousand)
	job := fmt.Sprintf("{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {parallelism: 2000, template: {spec: {volumes: [%s]}}}}", thousand)

	expect(t, failure(t, strings.Repeat(pod, 2000)), "the input takes over the limit of 64 MiB of memory")
	runtime.GC()
	expect(t, failure(t, job), `stdin:1: Job "default/a": spec.parallelism: the input takes over the limit of 64 MiB of memory`)
}
