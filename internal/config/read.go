package config

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"

	"berth.dev/berth/internal/text"
	"berth.dev/berth/internal/userfile"
)

const (
	maxFileMiB = 1 // as much as a ConfigMap holds
	maxFaults  = 10
)

// A File is where the settings come from.
type File struct {
	// Path is empty if there is no file, and the defaults hold.
	Path string
	// Voters names those that plugins add.
	Voters []string
}

// Read returns the file's settings over the defaults, or its faults, each with its line.
func (f File) Read() (Config, error) {
	if f.Path == "" {
		return Default(), nil
	}
	content, err := userfile.ReadFile(f.Path, maxFileMiB)
	if err != nil {
		return Config{}, err
	}
	settings, r := Default(), &reading{file: text.Printable(f.Path), lines: map[string]int{}}
	if root := r.parse(content); root != nil {
		r.decodeInto(&settings, root)
	}
	if len(r.faults) == 0 {
		settings.check(r, f.Voters)
	}
	if len(r.faults) > 0 {
		return Config{}, errors.Join(r.faults...)
	}
	return settings, nil
}

// A reading is what has been learnt of a file so far.
type reading struct {
	file   string
	lines  map[string]int // by field
	faults []error
}

func (r *reading) fault(line int, message string) {
	if len(r.faults) < maxFaults {
		r.faults = append(r.faults, fmt.Errorf("%s:%d: %s", r.file, line, message))
	}
}

// require notes a fault of a field, such as reservations.total, unless a condition holds. It returns the condition.
func (r *reading) require(holds bool, field, format string, args ...any) bool {
	if !holds {
		subject := text.Printable(text.Shorten(field))
		if field == "" {
			subject = "the file"
		}
		r.fault(r.lines[field], subject+": "+fmt.Sprintf(format, args...))
	}
	return holds
}

// parse returns the file's one document, or nil if it has none.
func (r *reading) parse(content string) (root *yaml.Node) {
	if strings.TrimSpace(content) == "" { // which is how a file looks while it is being written
		r.fault(1, "the file is empty; for the defaults, write {}")
		return nil
	}
	loader, err := yaml.NewLoader(strings.NewReader(content))
	for err == nil {
		var document yaml.Node
		if err = loader.Load(&document); err != nil || isNull(document.Content[0]) {
			continue
		}
		if root != nil {
			r.fault(document.Line, "a second document starts here, and the file takes one")
			return nil
		}
		root = document.Content[0]
	}
	if errors.Is(err, io.EOF) {
		return root
	}
	line, message := 1, err.Error()
	if e, is := errors.AsType[*yaml.LoadError](err); is {
		line, message = userfile.ExplainYAML(e, 0)
	}
	r.fault(max(line, 1), message)
	return nil
}
