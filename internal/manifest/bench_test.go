package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

var dumpPods = flag.Int("pods", 10_000, "how many pods the benchmark's dump has; it has a node for every 20")

// BenchmarkRead reads a dump in each form, beside apimachinery's decoder, which only fills in structs.
func BenchmarkRead(b *testing.B) {
	const node = "apiVersion: v1\nkind: Node\nmetadata:\n  name: gpu-x7k2p\nstatus:\n  allocatable:\n    cpu: \"96\"\n    nvidia.com/gpu: \"8\"\n"
	pod := string(must(os.ReadFile("testdata/dumped-pod.yaml"))(b))

	for _, form := range []struct {
		name, start, between, end string
		format                    func(document string) string
	}{
		{"documents", "", "---\n", "", func(document string) string { return document }},
		{"list", "apiVersion: v1\nitems:\n", "", "kind: List\n", func(document string) string { return asItem(document, "") }},
		{"json", `{"apiVersion": "v1", "items": [`, ",\n", `], "kind": "List"}`, func(document string) string {
			compact := json.RawMessage(must(yaml.YAMLToJSON([]byte(document)))(b))
			return string(must(json.MarshalIndent(compact, "        ", "    "))(b))
		}},
	} {
		b.Run(form.name, func(b *testing.B) {
			objects := append(copies(form.format(node), *dumpPods/20), copies(form.format(pod), *dumpPods)...)
			dump := []byte(form.start + strings.Join(objects, form.between) + form.end)
			measure := func(name string, read func(io.Reader) (int, error), want int) {
				b.Run(name, func(b *testing.B) {
					b.SetBytes(int64(len(dump)))
					b.ReportAllocs()
					for b.Loop() {
						if got := must(read(bytes.NewReader(dump)))(b); got != want {
							b.Fatalf("read %d objects, want %d", got, want)
						}
					}
				})
			}
			measure("berth", countRead, len(objects)+1)
			measure("bare", countBare, len(objects))
		})
	}
}

func copies(object string, n int) []string {
	objects := make([]string, n)
	for i := range objects {
		objects[i] = strings.Replace(object, "x7k2p", fmt.Sprint(i), 1)
	}
	return objects
}

func countRead(in io.Reader) (int, error) {
	set, err := Read([]string{"-"}, in)
	if err != nil {
		return 0, err
	}
	return len(set.Objects), nil
}

// countBare decodes every object as a Pod, so that it need not even look at kinds.
func countBare(in io.Reader) (int, error) {
	var pods []corev1.Pod
	for decoder := utilyaml.NewYAMLOrJSONDecoder(in, 4096); ; {
		var document struct {
			corev1.Pod
			Items []corev1.Pod `json:"items"`
		}
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return len(pods), nil
		case err != nil:
			return 0, err
		case document.Items != nil:
			pods = document.Items
		default:
			pods = append(pods, document.Pod)
		}
	}
}
