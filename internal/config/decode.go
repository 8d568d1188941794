package config

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/text"
)

// maxListLength also bounds what aliases can expand to.
const maxListLength = 100

// decodeInto walks the YAML itself, since the library neither keeps lines for later checks nor names fields in its errors.
func (r *reading) decodeInto(settings *Config, root *yaml.Node) {
	r.lines[""] = root.Line
	r.decode("", root, reflect.ValueOf(settings).Elem())
}

func (r *reading) decode(field string, n *yaml.Node, into reflect.Value) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	switch {
	case into.Kind() == reflect.Struct:
		if !isNull(n) && r.require(n.Kind == yaml.MappingNode, field, "want a mapping, not %s", describe(n)) {
			r.decodeSection(field, n, into)
		}
	case into.Kind() == reflect.Slice:
		if r.require(n.Kind == yaml.SequenceNode, field, "want a list, not %s", describe(n)) {
			r.decodeList(field, n, into)
		}
	default:
		want, ok := decodeScalar(n, into)
		r.require(ok && n.Kind == yaml.ScalarNode && !isNull(n), field, "want %s, not %s", want, describe(n))
	}
}

func (r *reading) decodeSection(section string, n *yaml.Node, into reflect.Value) {
	keys := keysOf(into.Type())
	for pair := range slices.Chunk(n.Content, 2) {
		key := pair[0]
		field, index := strings.TrimPrefix(section+"."+key.Value, "."), slices.Index(keys, key.Value)
		earlier := r.lines[field]
		r.lines[field] = key.Line
		if r.require(index >= 0, field, "unknown field; the fields here are %s", strings.Join(keys, ", ")) &&
			r.require(earlier == 0, field, "given on line %d already", earlier) {
			r.decode(field, pair[1], into.Field(index))
		}
	}
}

func keysOf(section reflect.Type) (keys []string) {
	for f := range section.Fields() {
		keys = append(keys, strings.ToLower(f.Name[:1])+f.Name[1:])
	}
	return keys
}

func (r *reading) decodeList(list string, n *yaml.Node, into reflect.Value) {
	if !r.require(len(n.Content) <= maxListLength, list, "has %d entries, and the limit is %d", len(n.Content), maxListLength) {
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(n.Content), len(n.Content)))
	for i, item := range n.Content {
		field := fmt.Sprintf("%s[%d]", list, i)
		r.lines[field] = item.Line
		r.decode(field, item, into.Index(i))
	}
}

// decodeScalar reports what a field takes, and whether it got that.
func decodeScalar(n *yaml.Node, into reflect.Value) (want string, ok bool) {
	if into.Type() == reflect.TypeFor[time.Duration]() {
		d, err := v1alpha1.ParseDuration(n.Value)
		into.SetInt(int64(d))
		return "a length of time such as 90s, 10m, 1h30m, or bare seconds such as 600", err == nil
	}
	ok = n.Decode(into.Addr().Interface()) == nil
	switch {
	case into.CanInt():
		return "a whole number", ok && n.ShortTag() == "!!int"
	case into.CanFloat():
		return "a number", ok && !math.IsNaN(into.Float()) && !math.IsInf(into.Float(), 0)
	case into.Kind() == reflect.Bool:
		return "true or false", ok
	default:
		return "text", ok
	}
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

func describe(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "a mapping"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case isNull(n):
		return "nothing"
	case n.ShortTag() == "!!str":
		return text.Quote(n.Value)
	default:
		return text.Printable(text.Shorten(n.Value))
	}
}
