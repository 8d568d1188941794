package manifest

import (
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// A Document is one in a file, as JSON.
type Document struct {
	JSON jsontext.Value
	at   origin
}

// Where looks up its file and line.
func (d *Document) Where() string { return fmt.Sprintf("%s:%d", d.at.file.name, d.at.line("")) }

// Documents returns those that Read would decode, for input that need not be objects. In folders,
// it also reads the files with some more extensions.
func Documents(paths []string, stdin io.Reader, moreExtensions ...string) ([]Document, error) {
	files, err := load(paths, stdin, slices.Concat(extensions, moreExtensions))
	if err != nil {
		return nil, err
	}
	var (
		d         decoder
		documents []Document
	)
	for _, f := range files {
		for spans, i := cutDocuments(f), 0; i < spans.len(); i++ {
			at, envelopes, err := d.scanDocument(spans.span(i))
			if err != nil {
				return nil, report([]*problem{at.unreadable(err)[0].problem})
			}
			for j, e := range envelopes {
				documents = appendDocuments(documents, at.value(j), e)
			}
		}
	}
	if len(documents) == 0 {
		return nil, errEmpty
	}
	return documents, nil
}

func appendDocuments(documents []Document, at origin, e envelope) []Document {
	if at.isItems = e.isBare; !e.isBare {
		return append(documents, Document{e.json, at})
	}
	for i, item := range e.items {
		documents = append(documents, Document{item.json, at.item(i)})
	}
	return documents
}
