package model

import (
	"encoding/binary"
	"iter"
	"maps"
	"slices"
)

// Labels are a pod's, packed into one string. A map would be the largest part of a pod, and the slowest to collect.
type Labels struct {
	// packed holds keys and values in turn, by key, each behind its length. As a pointer, it is free to put in an interface.
	packed *string
}

// PackLabels packs a map.
func PackLabels(labels map[string]string) Labels {
	if len(labels) == 0 {
		return Labels{}
	}
	keys, packed := slices.AppendSeq(make([]string, 0, 16), maps.Keys(labels)), make([]byte, 0, 512)
	slices.Sort(keys)
	for _, key := range keys {
		for _, text := range [...]string{key, labels[key]} {
			packed = append(binary.BigEndian.AppendUint32(packed, uint32(len(text))), text...)
		}
	}
	return Labels{new(string(packed))}
}

func (l Labels) text() string {
	if l.packed == nil {
		return ""
	}
	return *l.packed
}

// All yields the keys and their values.
func (l Labels) All() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for rest := l.text(); rest != ""; {
			var key, value string
			key, rest = cutText(rest)
			if value, rest = cutText(rest); !yield(key, value) {
				return
			}
		}
	}
}

func cutText(packed string) (text, rest string) {
	end := 4 + binary.BigEndian.Uint32([]byte(packed[:4]))
	return packed[4:end], packed[end:]
}

// Lookup returns a label's value, and whether there is such a label.
func (l Labels) Lookup(key string) (value string, has bool) {
	for other, value := range l.All() {
		if other == key {
			return value, true
		}
	}
	return "", false
}

// Get returns a label's value, or nothing.
func (l Labels) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}

// Has reports whether there is such a label.
func (l Labels) Has(key string) bool {
	_, has := l.Lookup(key)
	return has
}

// Equal reports whether the two hold the same.
func (l Labels) Equal(other Labels) bool { return l.text() == other.text() }
