package migrate_test

import (
	"bytes"
	"strings"
	"testing"

	"berth.dev/berth/internal/manifest"
	"berth.dev/berth/internal/migrate"
	"berth.dev/berth/internal/text"
)

// FuzzRead holds that berth can read the Queues that it prints.
func FuzzRead(f *testing.F) {
	const queue = "partitions: [{name: default, queues: [{name: root, queues: [{name: a_b, resources: {guaranteed: {vcore: 2}, max: {memory: %s}}}]}]}]"
	for _, seed := range []string{
		strings.Replace(queue, "%s", "8Gi", 1), strings.Replace(queue, "%s", "-1", 1), strings.Replace(queue, "%s", "1e999", 1),
		strings.Replace(queue, "%s", `"1e-999999999"`, 1),
		"actions: enqueue, allocate\ntiers:\n- plugins: [{name: overcommit, arguments: {overcommit-factor: 1.5}}, {name: sla}]\n",
		"apiVersion: scheduling.volcano.sh/v1beta1\nkind: Queue\nmetadata: {name: a}\nspec: {weight: 2, capability: {cpu: 4}, guarantee: {resource: {cpu: 1}}}\n",
		`{"kind": "List", "items": [{"apiVersion": "scheduling.run.ai/v2", "kind": "Queue", "metadata": {"name": "a"}, "spec": {"resources": {"gpu": {"quota": -1, "limit": 2.5}}}}]}`,
		"kind: ConfigMap\nmetadata: {name: c}\ndata: {queues.yaml: 'partitions: []', \"\\e\": x}\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		var result migrate.Result
		if result.Read(strings.NewReader(content)) != nil {
			return
		}
		for _, note := range result.Notes {
			if text.Printable(note) != note {
				t.Errorf("%q is not fit to print", note)
			}
		}
		var out bytes.Buffer
		if err := result.WriteQueues(&out); err != nil {
			t.Fatal(err)
		}
		if _, err := manifest.Read([]string{"-"}, bytes.NewReader(out.Bytes())); err != nil && len(result.Queues) > 0 {
			t.Errorf("%v in:\n%s", err, &out)
		}
	})
}

func TestInputPastALimitIsRefused(t *testing.T) {
	for want, content := range map[string]string{
		"over the limit of 16 MiB":    strings.Repeat("#", 16<<20+1),
		"more than 8 deep":            strings.Repeat(`{"kind": "List", "items": [`, 9) + strings.Repeat("]}", 9),
		"at most 32 deep":             `{"partitions": [{"queues": [` + strings.Repeat(`{"name": "a", "queues": [`, 40) + strings.Repeat("]}", 42),
		"out of range for a quantity": `{"partitions": [{"queues": [{"resources": {"max": {"cpu": "1e-999999999"}}}]}]}`,
	} {
		if err := new(migrate.Result).Read(strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
