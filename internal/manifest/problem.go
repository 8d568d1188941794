package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"berth.dev/berth/internal/text"
	"berth.dev/berth/internal/userfile"
)

// flaw is what is wrong with a field of an object.
type flaw struct {
	field jsontext.Pointer
	cause string
}

func flawf(field jsontext.Pointer, format string, args ...any) *flaw {
	return &flaw{field, fmt.Sprintf(format, args...)}
}

// problem is a flaw in its place. Putting it into words is slow, so only those that are reported are.
type problem struct {
	at   origin
	word func() (line int, message string)
}

func report(problems []*problem) error { return errors.New(strings.Join(describe(problems), "\n")) }

func describe(problems []*problem) (lines []string) {
	for _, p := range problems[:min(len(problems), maxProblems)] {
		line, message := p.word()
		lines = append(lines, fmt.Sprintf("%s:%d: %s", p.at.file.name, line, message))
	}
	if more := len(problems) - maxProblems; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

// blame is the problem of an object that was decoded.
func (e entry) blame(f *flaw) *problem {
	return e.at.problem(f, func() string { return keyOf(e.object).String() })
}

// refuse is the entry for an object that cannot be decoded.
func (o origin) refuse(e *envelope, f *flaw) []entry {
	return []entry{{at: o, problem: o.problem(f, func() string {
		var named struct {
			Metadata struct {
				Namespace string `json:"namespace"`
				Name      string `json:"name"`
			} `json:"metadata"`
		}
		_ = json.Unmarshal(e.json, &named, jsontext.AllowDuplicateNames(true)) // Whatever can be read will do.
		return key{e.Kind, named.Metadata.Namespace, named.Metadata.Name}.String()
	})}}
}

func (o origin) problem(f *flaw, subject func() string) *problem {
	return &problem{o, func() (int, string) {
		message := f.cause
		for _, prefix := range []string{fieldPath(f.field), subject()} {
			if prefix != "" {
				message = prefix + ": " + message
			}
		}
		return o.line(f.field), message
	}}
}

// unreadable is the entry for text that cannot be parsed.
func (o origin) unreadable(err error) []entry {
	return []entry{{at: o, problem: &problem{o, func() (int, string) {
		if e, ok := errors.AsType[*yaml.LoadError](err); ok {
			return explainYAML(o.span, e)
		}
		if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok && o.isJSON {
			if errors.Is(e, io.ErrUnexpectedEOF) {
				return o.lineAt(o.end - o.start), "the JSON ends too soon"
			}
			return o.lineAt(int(e.ByteOffset)), text.Printable(e.Err.Error())
		}
		return o.lineAt(0), text.Shorten(err.Error())
	}}}}
}

func explainYAML(s span, e *yaml.LoadError) (line int, message string) {
	if line, message = userfile.ExplainYAML(e, s.lineAt(0)-1); e.Mark.Line == 0 {
		line = s.lineAt(e.Mark.Index)
	}
	return line, message
}

func (k key) String() string {
	kind := text.Printable(text.Shorten(k.kind))
	if k.name == "" {
		return kind
	}
	return cmp.Or(kind, "object") + " " + text.Quote(path.Join(k.namespace, k.name))
}

var (
	plainName = regexp.MustCompile(`^[A-Za-z]\w*$`)
	index     = regexp.MustCompile(`^\d+$`)
)

// fieldPath writes a pointer as people do: spec.containers[0].resources.limits["nvidia.com/gpu"].
func fieldPath(field jsontext.Pointer) string {
	var written strings.Builder
	for token := range field.Tokens() {
		switch {
		case plainName.MatchString(token):
			written.WriteString("." + token)
		case index.MatchString(token):
			written.WriteString("[" + token + "]")
		default:
			written.WriteString("[" + text.Quote(token) + "]")
		}
	}
	return text.Shorten(strings.TrimPrefix(written.String(), "."))
}
