package manifest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/text"
)

func read(t *testing.T, text string) *Set {
	t.Helper()
	return must(Read([]string{"-"}, strings.NewReader(text)))(t)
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

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func all[T any](set *Set) []T {
	var found []T
	for _, o := range set.Objects {
		if o, ok := o.(T); ok {
			found = append(found, o)
		}
	}
	return found
}

func names(set *Set) []string {
	var names []string
	for _, o := range all[object](set) {
		names = append(names, keyOf(o).String())
	}
	return names
}

// asItem indents a document to be an item of a list.
func asItem(document, indent string) string {
	return indent + "- " + strings.ReplaceAll(strings.TrimSpace(document), "\n", "\n  "+indent) + "\n"
}

// padding is a comment. A list with one after each of two items is too long to be parsed whole.
var padding = "#" + strings.Repeat("x", maxYAMLBytes/2) + "\n"

func TestEveryWayOfSavingGivesTheSameObjects(t *testing.T) {
	pod := string(must(os.ReadFile("testdata/dumped-pod.yaml"))(t))
	gang := "apiVersion: scheduling.berth.dev/v1alpha1\nkind: Gang\nmetadata:\n  name: train\n  namespace: research\n" +
		"  annotations:\n    note: |\n      café\n      ---\n      - items:\nspec:\n  minMember: 2\n"
	podJSON, gangJSON := must(yaml.YAMLToJSON([]byte(pod)))(t), must(yaml.YAMLToJSON([]byte(gang)))(t)
	documents := pod + "---\n" + gang
	list := "apiVersion: v1\nitems:\n" + asItem(pod, "") + asItem(gang, "") + "kind: List\nmetadata:\n  resourceVersion: \"\"\n"
	jsonList := fmt.Sprintf(`{"apiVersion": "v1", "items": [%s, %s], "kind": "List"}`, podJSON, gangJSON)
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()

	want := read(t, documents)
	expect(t, names(want), []string{`Pod "research/train-x7k2p"`, `Gang "research/train"`, `Namespace "research"`})
	expect(t, *all[*v1alpha1.Gang](want)[0].Spec.MinMember, 2)
	var decoded corev1.Pod
	if err := json.Unmarshal(podJSON, &decoded); err != nil {
		t.Fatal(err)
	}
	expect(t, all[*corev1.Pod](want)[0], &decoded)

	for name, text := range map[string]string{
		"comments and empty documents": "# a\n---\n---\n" + pod + "--- # b\n\n---\n" + gang + "...\n---",
		"a comment in Latin-1":         "# caf\xe9\n" + documents,
		"CRLF":                         strings.ReplaceAll(documents, "\n", "\r\n"),
		"CR":                           strings.ReplaceAll(documents, "\n", "\r"),
		"a byte-order mark":            "\ufeff" + documents,
		"UTF-16 from PowerShell":       must(utf16.String(strings.ReplaceAll(list, "\n", "\r\n")))(t),
		"a List":                       list,
		"an indented List":             "kind: List\nitems: # all\n\n" + asItem(pod, "  ") + "# next\n" + asItem(gang, "  "),
		"a long List":                  "apiVersion: v1\nitems:\n" + asItem(pod, "") + padding + asItem(gang, "") + padding + "kind: List\n",
		"a long indented List":         "kind: List\nitems: # all\n\n" + asItem(pod, "  ") + padding + asItem(gang, "  ") + padding,
		"a List in a List":             "kind: List\nitems:\n" + asItem(list, ""),
		"a List in flow style":         fmt.Sprintf("{kind: List, items: [%s, %s]}", podJSON, gangJSON),
		"a typed list": "apiVersion: v1\nkind: PodList\nitems:\n" +
			asItem(strings.TrimPrefix(pod, "apiVersion: v1\nkind: Pod\n"), "") + "---\n" + gang,
		"a JSON array":           fmt.Sprintf("[%s, %s]", podJSON, gangJSON),
		"a YAML sequence":        asItem(pod, "") + asItem(gang, ""),
		"JSON with a comment":    jsonList + "\n# a\n",
		"directives":             "%YAML 1.1\n---\n" + pod + "...\n%YAML 1.1\n---\n" + gang,
		"joined files with BOMs": "\ufeff---\n" + pod + "\ufeff---\n" + gang,
		"a JSON List":            jsonList,
		"a JSON List with a BOM": "\ufeff" + jsonList,
		"a JSON stream":          fmt.Sprintf("%s\n%s\n", podJSON, gangJSON),
		"JSON documents":         fmt.Sprintf("%s\n---\n%s\n", podJSON, gangJSON),
	} {
		t.Run(name, func(t *testing.T) { expect(t, read(t, text).Objects, want.Objects) })
	}
}

func TestYAMLMeansWhatItDoesToKubectl(t *testing.T) {
	for _, text := range []string{
		`[yes, No, ON, off, y, N, true, "yes", 'n', !!str on, yEs, ~, null, ""]`,
		`[0, -7, +7, 0x1F, 0o17, 0644, 089, 0b11, 1_000, 1.0, .5, 1e3, 1e-9, 1e21, 1e999, 1:30, 1.2.3, !!float 2]`,
		`[2026-01-31, 2026-01-31T09:00:00Z, "a\tb\u00e9", <<]`,
		`{1: a, yes: b, 1.5: c, "<<": d}`,
		"a: >\n  folded\n  text\nb: |-\n  no\nc:\n",
		`{base: &b {p: 1, q: 2}, after: {<<: *b, p: 3}, before: {p: 3, <<: *b}, same: *b}`,
		`{a: &a {p: 1}, b: &b {<<: *a, q: 2}, c: {<<: [{p: 9}, *b]}}`,
	} {
		var got, want any
		if err := json.Unmarshal(must(new(decoder).yamlToJSON([]byte(text)))(t), &got); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(must(yaml.YAMLToJSON([]byte(text)))(t), &want); err != nil {
			t.Fatal(err)
		}
		expect(t, got, want)
	}
}

func TestItemsMayShareAnchors(t *testing.T) {
	set := read(t, `
kind: List
items:
- &node {apiVersion: v1, kind: Node, metadata: {name: a}, status: {capacity: {cpu: 8}}}
- {<<: *node, metadata: {name: b}}
`)
	expect(t, names(set), []string{`Node "a"`, `Node "b"`})
	expect(t, amounts(all[*corev1.Node](set)[1].Status.Allocatable), "cpu=8 pods=110")
}

func TestFoldersAreReadInNameOrderAndTheLaterObjectWins(t *testing.T) {
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(`
-- c.yml --
{apiVersion: v1, kind: Node, metadata: {name: a, namespace: ignored, labels: {from: c}}}
-- b/deep/b.JSON --
{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "b"}}
-- a.YAML --
{apiVersion: v1, kind: Node, metadata: {name: a, labels: {from: a}}}
-- README.md --
Not a manifest.
-- .github/ci.yaml --
on: push
`)), dir); err != nil {
		t.Fatal(err)
	}
	stdin := strings.NewReader("{apiVersion: v1, kind: Node, metadata: {name: piped}}")
	set := must(Read([]string{dir, "-"}, stdin))(t)
	expect(t, names(set), []string{`Node "a"`, `Node "b"`, `Node "piped"`})
	expect(t, all[*corev1.Node](set)[0].Labels["from"], "c")

	if _, err := Read([]string{filepath.Join(dir, "absent.yaml")}, nil); !os.IsNotExist(err) {
		t.Errorf("got %v for a file that does not exist", err)
	}
}

func TestWhatBerthHasNoUseForIsLeftOut(t *testing.T) {
	set := read(t, `
{apiVersion: v1, kind: Service, metadata: {name: a, labels: {app: a, app: a}}}
---
{apiVersion: v1, kind: ServiceList, items: [{metadata: {name: b}}]}
---
{apiVersion: rabbitmq.com/v1beta1, kind: Queue, metadata: {name: a}}
---
{apiVersion: example.com/v1, kind: AllowList}
---
apiVersion: example.com/v1
kind: Basket
items:
- apples
---
apiVersion: v1
kind: Node
metadata:
  name: a
  annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}", kept: "1"}
  managedFields: [{manager: kubelet}]
spec: {fieldFromTheFuture: true}
`)
	expect(t, set.Skipped, map[string]int{"Service": 2, "Queue.rabbitmq.com": 1, "AllowList": 1, "Basket": 1})
	expect(t, names(set), []string{`Node "a"`})
	node := all[*corev1.Node](set)[0]
	expect(t, node.Annotations, map[string]string{"kept": "1"})
	expect(t, len(node.ManagedFields), 0)
}

func FuzzRead(f *testing.F) {
	for _, file := range must(txtar.ParseFile("testdata/problems.txtar"))(f).Files {
		f.Add(file.Data)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		_, err := Read([]string{"-"}, bytes.NewReader(input))
		if err == nil {
			return
		}
		lines := strings.Split(err.Error(), "\n")
		if joined := strings.Join(lines, ""); len(lines) > maxProblems+1 || text.Printable(joined) != joined {
			t.Errorf("the input shows through in %q", err)
		}
	})
}
