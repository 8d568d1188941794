// Package text shows things to people: users' text so that it stays text, tables, and lengths of time.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Printable quotes text only if it could break a line or steer a terminal.
func Printable(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(s)
	}
	return s
}

// Escaped escapes what JSON and YAML allow raw, but could steer a terminal.
func Escaped(document []byte) []byte {
	safe := make([]byte, 0, len(document))
	for _, r := range string(document) {
		if r > '~' && r <= 0xffff && !strconv.IsPrint(r) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = utf8.AppendRune(safe, r)
		}
	}
	return safe
}

// Shorten cuts text to a length that suits a message.
func Shorten(s string) string {
	const longest = 200
	if len(s) <= longest {
		return s
	}
	return strings.ToValidUTF8(s[:longest], "") + "..."
}

// Quote shortens text and quotes it.
func Quote(s string) string { return strconv.Quote(Shorten(s)) }

// Cell keeps a spreadsheet from taking a name for a formula.
func Cell(name string) string {
	if strings.IndexAny(name, "=+-@\t\r") == 0 {
		return "'" + name
	}
	return name
}
