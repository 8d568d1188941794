package manifest

import (
	"bytes"
	"regexp"
)

// span is a part of a file that can be parsed by itself. Parsing small spans keeps all cores busy,
// and keeps YAML's syntax trees, which are 25 to 250 times the size of their text, short-lived.
type span struct {
	file       *file
	start, end int
}

func (s span) text() []byte { return s.file.text[s.start:s.end] }

// lineAt returns the line in the file of an offset in the span.
func (s span) lineAt(offset int) int {
	return 1 + bytes.Count(s.file.text[:min(s.start+offset, s.end)], []byte("\n"))
}

// cuts is a run of adjacent spans.
type cuts struct {
	file   *file
	bounds []int
}

func (c cuts) len() int        { return len(c.bounds) - 1 }
func (c cuts) span(i int) span { return span{c.file, c.bounds[i], c.bounds[i+1]} }

// A quoted key tells JSON from YAML's flow style.
var jsonStart = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)

// isJSON reports whether the span is a whole file of it.
func (s span) isJSON() bool {
	return s.start == 0 && s.end == len(s.file.text) && jsonStart.Match(s.file.text)
}

// cutDocuments cuts before each "---" that starts a line, which in YAML can only start a document,
// or before the directives that lead up to it.
func cutDocuments(f *file) cuts {
	bounds, offset, inDirectives := []int{0}, 0, false
	for line := range bytes.Lines(f.text) {
		if isDirective := startsWithMarker(line, "%YAML"); isDirective || startsWithMarker(line, "---") {
			if !inDirectives {
				bounds = append(bounds, offset)
			}
			inDirectives = isDirective
		}
		if offset += len(line); len(bounds) > maxObjects {
			break
		}
	}
	return cuts{f, append(bounds, offset)}
}

// cutItems cuts before each dash of a block sequence under the top-level key "items". It finds none in any other layout.
func cutItems(document span) cuts {
	var (
		bounds  []int
		inItems bool
		dash    string // with its indentation
	)
	offset := document.start
lines:
	for line := range bytes.Lines(document.text()) {
		if !inItems {
			inItems = startsWithMarker(line, "items:") && isBlank(line[len("items:"):])
		} else if !isBlank(line) {
			if dash == "" {
				dash = string(line[:len(line)-len(bytes.TrimLeft(line, " "))]) + "-"
			}
			switch {
			case len(bounds) > maxObjects:
				break lines
			case startsWithMarker(line, dash):
				bounds = append(bounds, offset)
			case len(bounds) == 0 || !isSpace(line[0]):
				break lines
			}
		}
		offset += len(line)
	}
	return cuts{document.file, append(bounds, offset)}
}

func startsWithMarker(line []byte, marker string) bool {
	rest, found := bytes.CutPrefix(line, []byte(marker))
	return found && (len(rest) == 0 || isSpace(rest[0]))
}

func isBlank(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }
