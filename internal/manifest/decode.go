package manifest

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/text"
)

// entry is what became of one object in the input: it was decoded, skipped, or has a problem.
type entry struct {
	object   object
	at       origin
	snapshot *Snapshot
	skipped  string         // its kind
	json     jsontext.Value // if it was skipped
	problem  *problem
	// note is of a field that was passed over.
	note *problem
}

// decoder turns files into entries. It is safe for concurrent use.
type decoder struct {
	aliasBytes atomic.Int64
	// tooMuch stops all decoding, once memory has run short.
	tooMuch atomic.Pointer[error]
}

func (d *decoder) file(f *file) []entry {
	return d.eachSpan(cutDocuments(f), d.document)
}

func (d *decoder) document(s span) []entry {
	if len(s.text()) > maxYAMLBytes && !s.isJSON() {
		if list, items := d.cutList(s); list != nil {
			return d.eachSpan(items, func(item span) []entry { return d.listItem(item, list) })
		}
	}
	at, envelopes, err := d.scanDocument(s)
	if err != nil {
		return at.unreadable(err)
	}
	return d.inParallel(len(envelopes), func(i int) []entry { return d.value(at.value(i), &envelopes[i], metav1.TypeMeta{}) })
}

func (d *decoder) scanDocument(s span) (origin, []envelope, error) {
	if s.isJSON() {
		envelopes, err := scan(s.text())
		// A comment makes it YAML.
		if e, ok := errors.AsType[*jsontext.SyntacticError](err); !ok || !bytes.HasPrefix(s.text()[e.ByteOffset:], []byte("#")) {
			return origin{span: s, isJSON: true}, envelopes, err
		}
	}
	envelopes, err := d.scanYAML(s.text())
	return origin{span: s}, envelopes, err
}

// cutList returns a YAML list without its items, and their text, if it is laid out as kubectl prints one.
func (d *decoder) cutList(document span) (*envelope, cuts) {
	items, text := cutItems(document), document.file.text
	if items.len() == 0 {
		return nil, items
	}
	rest, err := d.scanYAML(slices.Concat(text[document.start:items.bounds[0]], text[items.bounds[items.len()]:document.end]))
	if err != nil || len(rest) != 1 || !rest[0].isList() || rest[0].flaw != nil {
		return nil, items
	}
	return &rest[0], items
}

// listItem decodes an item that was cut from a list, and so reads as a sequence of one.
func (d *decoder) listItem(s span, list *envelope) []entry {
	at := origin{span: s, isItems: true}
	sequence, err := d.scanYAML(s.text())
	if err != nil {
		return at.unreadable(err)
	}
	return d.items(at, sequence[0].items, list.itemType())
}

func (d *decoder) scanYAML(text []byte) ([]envelope, error) {
	json, err := d.yamlToJSON(text)
	if err != nil {
		return nil, err
	}
	return scan(json)
}

func (d *decoder) value(at origin, e *envelope, implied metav1.TypeMeta) []entry {
	if e.Kind == "" && e.APIVersion == "" {
		e.TypeMeta = implied
	}
	switch kind := e.json.Kind(); {
	case kind == 'n':
		return nil
	case e.isBare:
		at.isItems = true
		return d.items(at, e.items, e.itemType())
	case kind != '{':
		return at.refuse(e, flawf("", "want a Kubernetes object, not %s", text.DescribeJSON(kind)))
	case e.flaw != nil:
		return at.refuse(e, e.flaw)
	case e.isList() && !e.hasItems:
		return at.refuse(e, flawf("/items", "want a list of objects"))
	case e.isList():
		return d.items(at, e.items, e.itemType())
	case e.TypeMeta == snapshotType:
		snapshot, flaw := decodeSnapshot(e.json)
		if flaw != nil {
			return at.refuse(e, flaw)
		}
		return []entry{{snapshot: snapshot, at: at}}
	}
	k, found := kindOf(e.TypeMeta)
	if !found {
		if flaw := misspelt(e.TypeMeta); flaw != nil {
			return at.refuse(e, flaw)
		}
		return []entry{{skipped: skippedName(e.TypeMeta), json: e.json.Clone(), at: at}}
	}
	object, ignored, flaw := k.decode(e.json)
	if flaw != nil {
		return at.refuse(e, flaw)
	}
	decoded := entry{object: object, at: at}
	if ignored != nil {
		decoded.note = decoded.blame(ignored)
	}
	return []entry{decoded}
}

func (d *decoder) items(list origin, items []envelope, implied metav1.TypeMeta) []entry {
	return d.inParallel(len(items), func(i int) []entry { return d.value(list.item(i), &items[i], implied) })
}

func (d *decoder) eachSpan(c cuts, decode func(span) []entry) []entry {
	if c.len() > maxObjects {
		return origin{span: c.span(maxObjects)}.unreadable(errTooManyObjects)
	}
	return d.inParallel(c.len(), func(i int) []entry { return decode(c.span(i)) })
}

// hasMemory reports whether decoding may go on.
func (d *decoder) hasMemory() bool {
	if err := checkMemory(); err != nil {
		d.tooMuch.Store(&err)
	}
	return d.tooMuch.Load() == nil
}

// inParallel returns decode(0) to decode(n-1), joined in order.
func (d *decoder) inParallel(n int, decode func(i int) []entry) []entry {
	if n == 1 {
		return decode(0)
	}
	var (
		parts   = make([][]entry, n)
		next    atomic.Int64
		workers sync.WaitGroup
	)
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && d.hasMemory(); i = int(next.Add(1)) - 1 {
				parts[i] = decode(i)
			}
		})
	}
	workers.Wait()
	return slices.Concat(parts...)
}
