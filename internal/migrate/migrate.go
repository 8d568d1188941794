// Package migrate turns other schedulers' queues and configuration into berth's, and lists what has no equal.
package migrate

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	stream "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/text"
	"berth.dev/berth/internal/userfile"
)

const (
	maxFileMiB = 16
	maxNesting = 8 // of Lists and ConfigMaps

	yuniKornKey = "queues.yaml"
)

// Result is what the input so far comes to.
type Result struct {
	Queues []v1alpha1.Queue
	// Pools are by name.
	Pools  map[string]v1alpha1.Pool
	Config Config
	// Notes say what was left out or changed, each with where it was.
	Notes []string

	names     map[string]bool // of the Queues
	nesting   int
	unpacked  int // bytes
	hasConfig bool
}

// Config is the part of berth's configuration file that other schedulers' can set.
type Config struct {
	Admission struct {
		Tiers            [][]string `json:"tiers,omitempty"`
		OvercommitFactor float64    `json:"overcommitFactor,omitempty"`
	} `json:"admission,omitzero"`
	Eviction struct {
		Paused bool `json:"paused,omitempty"`
	} `json:"eviction,omitzero"`
}

// fields is a mapping whose keys are taken as they are understood, so that what is left has no equal.
type fields map[string]json.RawMessage

// take decodes and removes the keys that have a place to go.
func (f fields) take(places map[string]any) error {
	for _, key := range slices.Sorted(maps.Keys(places)) {
		if value, has := f[key]; has {
			if err := dialect.Decode(value, places[key]); err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
			delete(f, key)
		}
	}
	return nil
}

func (r *Result) note(where, format string, args ...any) {
	r.Notes = append(r.Notes, text.Printable(where+": "+fmt.Sprintf(format, args...)))
}

func (r *Result) noteRest(where string, rest fields) {
	for _, key := range slices.Sorted(maps.Keys(rest)) {
		r.note(where, "%s has no equal", key)
	}
}

// Read adds the documents of a YAML or JSON stream: Queues, Namespaces, configuration files, and ConfigMaps or Lists of those.
func (r *Result) Read(in io.Reader) error {
	content, err := userfile.Read(in, maxFileMiB)
	if err != nil {
		return err
	}
	const lookAhead = 4096
	decoder := stream.NewYAMLOrJSONDecoder(strings.NewReader(content), lookAhead)
	for {
		var document json.RawMessage
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := r.readDocument(document); err != nil {
			return err
		}
	}
}

func (r *Result) readDocument(document json.RawMessage) error {
	if len(document) == 0 || string(document) == "null" {
		return nil
	}
	r.nesting++
	defer func() { r.nesting-- }()
	if r.nesting > maxNesting {
		return fmt.Errorf("its Lists and ConfigMaps are more than %d deep", maxNesting)
	}
	var head struct {
		metav1.PartialObjectMetadata

		Items      []json.RawMessage `json:"items"`
		Data       map[string]string `json:"data"`
		BinaryData map[string][]byte `json:"binaryData"`
	}
	var all fields
	if json.Unmarshal(document, &all) != nil {
		return errors.New("want a Kubernetes object or a configuration, which is a mapping")
	}
	if err := dialect.Decode(document, &head); err != nil {
		return err
	}
	switch {
	case all["actions"] != nil || all["tiers"] != nil:
		r.hasConfig = true
		return r.readVolcano(all)
	case all["partitions"] != nil:
		r.hasConfig = true
		return r.readYuniKorn(all)
	case head.Kind == "ConfigMap":
		return r.readConfigMap(head.Name, head.Data, head.BinaryData)
	case head.Kind == "Namespace":
		return r.readNamespace(&head.ObjectMeta)
	case strings.HasSuffix(head.Kind, "List"):
		var errs []error
		for _, item := range head.Items {
			errs = append(errs, r.readDocument(item))
		}
		return errors.Join(errs...)
	case head.Kind == "":
		return errors.New("a document has no kind, and is neither Volcano's configuration nor YuniKorn's queues.yaml")
	default:
		return r.readObject(&head.PartialObjectMetadata, document)
	}
}

func (r *Result) readConfigMap(name string, data map[string]string, binary map[string][]byte) error {
	data = labels.Merge(data, nil)
	for _, key := range slices.Sorted(maps.Keys(binary)) {
		if !strings.EqualFold(key, yuniKornKey+".gz") { // which YuniKorn reads in the place of the plain one
			r.note("ConfigMap "+name, "%s has no equal", key)
			continue
		}
		unpacked, err := gzip.NewReader(bytes.NewReader(binary[key]))
		if err == nil {
			data[yuniKornKey], err = userfile.Read(unpacked, maxFileMiB)
		}
		if r.unpacked += len(data[yuniKornKey]); r.unpacked > maxFileMiB<<20 {
			err = fmt.Errorf("all that is compressed comes to over the limit of %d MiB", maxFileMiB)
		}
		if err != nil {
			return fmt.Errorf("ConfigMap %s: %s: %w", name, key, err)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if isVolcanos := strings.Contains(key, "scheduler") && strings.HasSuffix(key, ".conf"); key != yuniKornKey && !isVolcanos {
			r.note("ConfigMap "+name, "%s has no equal", key)
		} else if err := r.Read(strings.NewReader(data[key])); err != nil {
			return fmt.Errorf("ConfigMap %s: %s: %w", name, key, err)
		}
	}
	return nil
}

// IsEmpty reports whether the input had nothing to convert.
func (r *Result) IsEmpty() bool { return len(r.Queues) == 0 && !r.hasConfig }

// WriteQueues writes the Queues as a YAML stream, after their Pools.
func (r *Result) WriteQueues(out io.Writer) error {
	var objects []runtime.Object
	for _, name := range slices.Sorted(maps.Keys(r.Pools)) {
		objects = append(objects, new(r.Pools[name]))
	}
	for _, queue := range r.Queues {
		objects = append(objects, &queue)
	}
	for _, object := range objects {
		document, err := yaml.Marshal(object)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "---\n%s", document); err != nil {
			return err
		}
	}
	return nil
}

// ConfigFile returns the text of a configuration file.
func (r *Result) ConfigFile() ([]byte, error) { return yaml.Marshal(r.Config) }
