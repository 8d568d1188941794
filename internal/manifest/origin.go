package manifest

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
)

// origin is where an object came from: enough to find the line of any of its fields.
type origin struct {
	span
	isJSON  bool
	isItems bool    // its value is a bare list, or items that were cut from a List
	list    *origin // the list within the span that holds the object, if any
	index   int     // among that list's items, or else among the span's values
}

func (o origin) value(i int) origin {
	o.index = i
	return o
}

func (o origin) item(i int) origin {
	return origin{span: o.span, isJSON: o.isJSON, list: &o, index: i}
}

// path leads from the span's values to the object.
func (o origin) path() []string {
	switch index := strconv.Itoa(o.index); {
	case o.list == nil:
		return []string{index}
	case o.list.isItems:
		return append(o.list.path(), index)
	default:
		return append(o.list.path(), "items", index)
	}
}

// line parses the span again to find a field, or the nearest one above it that is there.
// Of a key that is given twice, it finds the later.
func (o origin) line(field jsontext.Pointer) int {
	path := slices.AppendSeq(o.path(), field.Tokens())
	if o.isJSON {
		return o.lineAt(findInJSON(o.text(), path))
	}
	documents, _ := parseYAML(o.text()) // It has been parsed before.
	return o.lineAt(0) - 1 + findInYAML(&yaml.Node{Kind: yaml.SequenceNode, Content: documents, Line: 1}, path)
}

func findInYAML(n *yaml.Node, path []string) (line int) {
	line = n.Line
	for _, step := range path {
		var label, child *yaml.Node
		if n = unalias(n); n.Kind == yaml.MappingNode {
			for pair := range slices.Chunk(pairs(n), 2) {
				if keyName(pair[0]) == step {
					label, child = pair[0], pair[1]
				}
			}
		} else if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.Content) {
			label, child = n.Content[i], n.Content[i]
		}
		if child == nil {
			break
		}
		n, line = child, label.Line
	}
	return line
}

func findInJSON(text []byte, path []string) (offset int) {
	for depth, step := range path {
		s := newScanner(text[offset:])
		var container jsontext.Kind
		if depth > 0 {
			token, _ := s.ReadToken()
			if container = token.Kind(); container != '{' && container != '[' {
				break
			}
		}
		start, found := s.find(step, container == '{')
		if !found {
			break
		}
		offset += start
	}
	return offset
}

// find returns where the value with that name, or else that index, starts.
func (s *scanner) find(step string, byName bool) (start int, found bool) {
	for i := 0; byName || !found; i++ {
		name := strconv.Itoa(i)
		if byName {
			token, err := s.ReadToken()
			if err != nil || token.Kind() == '}' {
				break
			}
			name = token.String()
		}
		value, err := s.ReadValue()
		if err != nil {
			break
		}
		if name == step {
			start, found = int(s.InputOffset())-len(value), true
		}
	}
	return start, found
}
