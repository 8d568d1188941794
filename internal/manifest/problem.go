package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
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

func report(problems []*problem) error {
	var errs []error
	for _, p := range problems[:min(len(problems), maxProblems)] {
		line, message := p.word()
		errs = append(errs, fmt.Errorf("%s:%d: %s", p.at.file.name, line, message))
	}
	if more := len(problems) - maxProblems; more > 0 {
		errs = append(errs, fmt.Errorf("and %d more", more))
	}
	return errors.Join(errs...)
}

// blame is the problem of an object that was decoded.
func (e entry) blame(f *flaw) *problem {
	return e.at.problem(f, func() string { return keyOf(e.object).String() })
}

// refuse is the entry for an object that cannot be decoded.
func (o origin) refuse(e *envelope, f *flaw) []entry {
	return []entry{{problem: o.problem(f, func() string {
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
	return []entry{{problem: &problem{o, func() (int, string) {
		if e, ok := errors.AsType[*yaml.LoadError](err); ok {
			return explainYAML(o.span, e)
		}
		if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok && o.isJSON {
			if errors.Is(e, io.ErrUnexpectedEOF) {
				return o.lineAt(o.end - o.start), "the JSON ends too soon"
			}
			return o.lineAt(int(e.ByteOffset)), printable(e.Err.Error())
		}
		return o.lineAt(0), shorten(err.Error())
	}}}}
}

func explainYAML(s span, e *yaml.LoadError) (line int, message string) {
	message = printable(shorten(e.Message))
	if strings.HasSuffix(message, "cannot start any token") {
		message += ", such as a tab, @ or `"
	}
	if e.Mark.Line == 0 {
		return s.lineAt(e.Mark.Index), message
	}
	above := s.lineAt(0) - 1
	if e.ContextMark.Line != 0 && e.ContextMark.Line != e.Mark.Line {
		message += fmt.Sprintf(" (%s that starts on line %d)", e.ContextMsg, above+e.ContextMark.Line)
	}
	return above + e.Mark.Line, message
}

func (k key) String() string {
	kind := printable(shorten(k.kind))
	if k.name == "" {
		return kind
	}
	return cmp.Or(kind, "object") + " " + quote(path.Join(k.namespace, k.name))
}

var (
	plainName = regexp.MustCompile(`^[A-Za-z]\w*$`)
	index     = regexp.MustCompile(`^\d+$`)
)

// fieldPath writes a pointer as people do: spec.containers[0].resources.limits["nvidia.com/gpu"].
func fieldPath(field jsontext.Pointer) string {
	var text strings.Builder
	for token := range field.Tokens() {
		switch {
		case plainName.MatchString(token):
			text.WriteString("." + token)
		case index.MatchString(token):
			text.WriteString("[" + token + "]")
		default:
			text.WriteString("[" + quote(token) + "]")
		}
	}
	return shorten(strings.TrimPrefix(text.String(), "."))
}

func quote(s string) string { return strconv.Quote(shorten(s)) }

// printable quotes text only if it could break a line or steer a terminal.
func printable(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(s)
	}
	return s
}

func shorten(s string) string {
	const longest = 200
	if len(s) <= longest {
		return s
	}
	return strings.ToValidUTF8(s[:longest], "") + "..."
}
