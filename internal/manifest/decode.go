package manifest

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
}

func (d *decoder) file(f *file) []entry {
	return eachSpan(cutDocuments(f), d.document)
}

func (d *decoder) document(s span) []entry {
	if !s.isJSON() {
		if entries, ok := d.listByItem(s); ok {
			return entries
		}
	}
	return decodeStream(d.scanDocument(s))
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

// listByItem decodes a YAML list without ever parsing it whole, if its items stand alone.
func (d *decoder) listByItem(document span) ([]entry, bool) {
	items := cutItems(document)
	if items.len() == 0 {
		return nil, false
	}
	text := document.file.text
	rest, err := d.scanYAML(slices.Concat(text[document.start:items.bounds[0]], text[items.bounds[items.len()]:document.end]))
	if err != nil || len(rest) != 1 || !rest[0].isList() || rest[0].flaw != nil {
		return nil, false
	}
	var sharesAnchors atomic.Bool
	entries := eachSpan(items, func(s span) []entry {
		if sharesAnchors.Load() {
			return nil
		}
		at := origin{span: s, isItems: true}
		sequence, err := d.yamlToJSON(s.text())
		if err != nil {
			if isUnknownAnchor(err) {
				sharesAnchors.Store(true)
			}
			return at.unreadable(err)
		}
		list := envelope{TypeMeta: rest[0].TypeMeta}
		if err := newScanner(sequence).items(&list); err != nil {
			return at.unreadable(err)
		}
		return decodeItems(at, &list)
	})
	return entries, !sharesAnchors.Load()
}

func isUnknownAnchor(err error) bool {
	failure, ok := errors.AsType[*yaml.LoadError](err)
	return ok && failure.Stage == yaml.ComposerStage
}

func (d *decoder) scanYAML(text []byte) ([]envelope, error) {
	json, err := d.yamlToJSON(text)
	if err != nil {
		return nil, err
	}
	return scan(json)
}

func decodeStream(at origin, envelopes []envelope, err error) []entry {
	if err != nil {
		return at.unreadable(err)
	}
	return inParallel(len(envelopes), func(i int) []entry {
		return decodeValue(at.value(i), &envelopes[i], metav1.TypeMeta{})
	})
}

func decodeValue(at origin, e *envelope, implied metav1.TypeMeta) []entry {
	if e.Kind == "" && e.APIVersion == "" {
		e.TypeMeta = implied
	}
	switch kind := e.json.Kind(); {
	case kind == 'n':
		return nil
	case e.isBare:
		at.isItems = true
		return decodeItems(at, e)
	case kind != '{':
		return at.refuse(e, flawf("", "want a Kubernetes object, not %s", describeJSON(kind)))
	case e.flaw != nil:
		return at.refuse(e, e.flaw)
	case e.isList() && !e.hasItems:
		return at.refuse(e, flawf("/items", "want a list of objects"))
	case e.isList():
		return decodeItems(at, e)
	case e.TypeMeta == snapshotType:
		snapshot, flaw := decodeSnapshot(e.json)
		if flaw != nil {
			return at.refuse(e, flaw)
		}
		return []entry{{snapshot: snapshot, at: at}}
	}
	k, found := known[e.TypeMeta]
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

func decodeItems(at origin, list *envelope) []entry {
	return inParallel(len(list.items), func(i int) []entry {
		return decodeValue(at.item(i), &list.items[i], list.itemType())
	})
}

func eachSpan(c cuts, decode func(span) []entry) []entry {
	if c.len() > maxObjects {
		return origin{span: c.span(maxObjects)}.unreadable(errTooManyObjects)
	}
	return inParallel(c.len(), func(i int) []entry { return decode(c.span(i)) })
}

// inParallel returns decode(0) to decode(n-1), joined in order.
func inParallel(n int, decode func(i int) []entry) []entry {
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
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				parts[i] = decode(i)
			}
		})
	}
	workers.Wait()
	return slices.Concat(parts...)
}
