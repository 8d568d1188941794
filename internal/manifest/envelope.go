package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/text"
)

var errTooManyObjects = fmt.Errorf("the input is over the limit of %d objects", maxObjects)

// envelope is a JSON value, with as much as one quick pass can tell about how to decode it.
type envelope struct {
	metav1.TypeMeta
	json     jsontext.Value
	items    []envelope
	hasItems bool
	isBare   bool  // a list of items with nothing around it, and no json
	flaw     *flaw // in apiVersion or kind
}

func (e *envelope) isList() bool {
	return e.Kind == "List" || e.hasItems && strings.HasSuffix(e.Kind, "List")
}

// itemType is the type of items that give none, as in the API server's own typed lists.
func (e *envelope) itemType() metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: e.APIVersion, Kind: strings.TrimSuffix(e.Kind, "List")}
}

// scanner finds the envelopes in a stream of JSON values.
type scanner struct {
	*jsontext.Decoder
	text  []byte
	count int
}

func newScanner(text []byte) *scanner {
	// Duplicates are refused later, when it is known which object has them and whether berth reads it.
	return &scanner{Decoder: jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true)), text: text}
}

func scan(text []byte) ([]envelope, error) {
	var envelopes []envelope
	for s := newScanner(text); ; {
		e, err := s.topEnvelope()
		if errors.Is(err, io.EOF) {
			return envelopes, nil
		} else if err != nil {
			return nil, err
		}
		envelopes = append(envelopes, e)
	}
}

// topEnvelope also takes a bare list of objects, as jq prints a List's items.
func (s *scanner) topEnvelope() (e envelope, err error) {
	if s.PeekKind() != '[' {
		return s.envelope()
	}
	e.isBare = true
	err = s.items(&e)
	return e, err
}

func (s *scanner) envelope() (e envelope, err error) {
	if s.count++; s.count > maxObjects {
		return e, errTooManyObjects
	}
	if s.PeekKind() != '{' {
		value, err := s.ReadValue()
		return envelope{json: value.Clone()}, err
	}
	if _, err := s.ReadToken(); err != nil {
		return e, err
	}
	start := s.InputOffset() - 1
	for s.PeekKind() != '}' {
		if err := s.member(&e); err != nil {
			return e, err
		}
	}
	_, err = s.ReadToken()
	e.json = s.text[start:s.InputOffset()]
	return e, err
}

func (s *scanner) member(e *envelope) error {
	token, err := s.ReadToken()
	if err != nil {
		return err
	}
	switch token.String() {
	case "apiVersion":
		return s.typeField(e, "/apiVersion", &e.APIVersion)
	case "kind":
		return s.typeField(e, "/kind", &e.Kind)
	case "items":
		return s.items(e)
	default:
		return s.skip()
	}
}

func (s *scanner) typeField(e *envelope, field jsontext.Pointer, into *string) error {
	switch kind := s.PeekKind(); {
	case *into != "":
		e.flaw = flawf(field, `given twice; is a "---" missing between two objects?`)
	case kind == '"':
		token, err := s.ReadToken()
		*into = token.String()
		return err
	case kind != 'n':
		e.flaw = flawf(field, "want a string, not %s", text.DescribeJSON(kind))
	}
	return s.skip()
}

func (s *scanner) items(e *envelope) error {
	if e.hasItems {
		e.flaw = flawf("/items", "given twice")
	}
	kind := s.PeekKind()
	if e.hasItems = kind == '[' || kind == 'n'; kind != '[' {
		return s.skip()
	}
	if _, err := s.ReadToken(); err != nil {
		return err
	}
	for s.PeekKind() != ']' {
		item, err := s.envelope()
		if err != nil {
			return err
		}
		e.items = append(e.items, item)
	}
	_, err := s.ReadToken()
	return err
}

// skip is faster than SkipValue, which goes token by token.
func (s *scanner) skip() error {
	_, err := s.ReadValue()
	return err
}
