package userfile

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"

	"berth.dev/berth/internal/text"
)

// ExplainYAML words a syntax error in YAML that has so many lines of its file above it.
func ExplainYAML(e *yaml.LoadError, above int) (line int, message string) {
	message = text.Printable(text.Shorten(e.Message))
	if strings.HasSuffix(message, "cannot start any token") {
		message += ", such as a tab, @ or `"
	}
	if e.ContextMark.Line != 0 && e.ContextMark.Line != e.Mark.Line {
		message += fmt.Sprintf(" (%s that starts on line %d)", e.ContextMsg, above+e.ContextMark.Line)
	}
	return above + e.Mark.Line, message
}
