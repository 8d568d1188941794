package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
)

// yamlToJSON returns one JSON value for each document in the text, with the meaning that kubectl gives it. kubectl's own
// sigs.k8s.io/yaml will not do: it puts no bound on the text that aliases repeat, and either drops a key that is given
// twice, as when a "---" is missing, or in its strict form refuses a key that overrides a merged one.
func (d *decoder) yamlToJSON(text []byte) ([]byte, error) {
	if len(text) > maxYAMLBytes {
		return nil, fmt.Errorf("the YAML document is over the limit of %d MiB; "+
			"split it, or save it with kubectl's -o yaml or -o json", maxYAMLBytes>>20)
	}
	defer beginParsing(text)()
	documents, err := parseYAML(text)
	if err != nil {
		return nil, err
	}
	out := make([]byte, 0, len(text))
	for _, document := range documents {
		if err := d.check(document, nil, 0); err != nil {
			return nil, err
		}
		out = append(appendJSON(out, document), '\n')
	}
	return out, nil
}

func parseYAML(text []byte) ([]*yaml.Node, error) {
	loader, err := yaml.NewLoader(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	var documents []*yaml.Node
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document.Content...)
	}
}

// check refuses a tree that has no JSON form, or too large a one. alias is the outermost alias that led to n, if any.
func (d *decoder) check(n, alias *yaml.Node, depth int) error {
	const bytesPerNode = 8
	if depth > maxDepth {
		return errorAt(n, fmt.Sprintf("nesting is over the limit of %d levels", maxDepth))
	}
	if alias != nil && d.aliasBytes.Add(int64(bytesPerNode+len(n.Value))) > maxAliasBytes {
		return errorAt(alias, fmt.Sprintf("aliases expand to over the limit of %d MiB", maxAliasBytes>>20))
	}
	if n.Kind == yaml.AliasNode {
		if alias == nil {
			alias = n
		}
		return d.check(n.Alias, alias, depth)
	}
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 {
			if err := checkPair(child, n.Content[i+1]); err != nil {
				return err
			}
		}
		if err := d.check(child, alias, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func checkPair(key, value *yaml.Node) error {
	if unalias(key).Kind != yaml.ScalarNode {
		return errorAt(key, "a key must be text; is this a template that has yet to be rendered?")
	}
	if isMerge(key) {
		for _, source := range mergeSources(value) {
			if unalias(source).Kind != yaml.MappingNode {
				return errorAt(key, `"<<" takes a mapping or a list of mappings`)
			}
		}
	}
	return nil
}

func errorAt(n *yaml.Node, message string) error {
	return &yaml.LoadError{Message: message, Mark: yaml.Mark{Line: n.Line}}
}

func appendJSON(out []byte, n *yaml.Node) []byte {
	switch n = unalias(n); n.Kind {
	case yaml.SequenceNode:
		out = append(out, '[')
		for i, item := range n.Content {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendJSON(out, item)
		}
		return append(out, ']')
	case yaml.MappingNode:
		out = append(out, '{')
		for i, content := 0, pairs(n); i < len(content); i += 2 {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendString(out, keyName(content[i]))
			out = appendJSON(append(out, ':'), content[i+1])
		}
		return append(out, '}')
	default:
		if text, ok := literal(n); ok {
			return append(out, text...)
		}
		return appendString(out, n.Value)
	}
}

func appendString(out []byte, s string) []byte {
	out, _ = jsontext.AppendQuote(out, s) // Its one error is for invalid UTF-8, which it replaces.
	return out
}

func keyName(key *yaml.Node) string {
	key = unalias(key)
	if text, ok := literal(key); ok {
		return text
	}
	return key.Value
}

// literal returns the JSON for a scalar, unless it is a string. As in YAML 1.1, a bare yes or off is a boolean.
func literal(n *yaml.Node) (string, bool) {
	switch {
	case n.Tag == "!!null":
		return "null", true
	case n.Tag == "!!int" || n.Tag == "!!float":
		return number(strings.ReplaceAll(n.Value, "_", ""))
	case n.Tag == "!!bool" || n.Style == 0:
		switch n.Value {
		case "true", "True", "TRUE", "yes", "Yes", "YES", "y", "Y", "on", "On", "ON":
			return "true", true
		case "false", "False", "FALSE", "no", "No", "NO", "n", "N", "off", "Off", "OFF":
			return "false", true
		}
	}
	return "", false
}

func number(text string) (string, bool) {
	if i, err := strconv.ParseInt(text, 0, 64); err == nil {
		return strconv.FormatInt(i, 10), true
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsInf(f, 0) || math.IsNaN(f) {
		return "", false
	}
	return jsontext.Float(f).String(), true
}

// pairs returns a mapping's keys and values, alternating, with "<<" replaced by what it merges.
// As with kubectl, of a merged key and the mapping's own, the later wins.
func pairs(mapping *yaml.Node) []*yaml.Node {
	if !slices.ContainsFunc(mapping.Content, isMerge) {
		return mapping.Content
	}
	var content []*yaml.Node
	place, own := map[string]int{}, map[string]bool{}
	set := func(key, value *yaml.Node, isOwn bool) {
		name := keyName(key)
		if i, found := place[name]; found && (!isOwn || !own[name]) {
			content[i], content[i+1] = key, value
		} else {
			place[name] = len(content)
			content = append(content, key, value)
		}
		own[name] = own[name] || isOwn
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if !isMerge(pair[0]) {
			set(pair[0], pair[1], true)
			continue
		}
		for _, source := range slices.Backward(mergeSources(pair[1])) {
			for merged := range slices.Chunk(pairs(unalias(source)), 2) {
				set(merged[0], merged[1], false)
			}
		}
	}
	return content
}

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" }

func mergeSources(value *yaml.Node) []*yaml.Node {
	if value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
}

func unalias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
