package place

import "math"

// A ladder is a tournament tree: it holds n keys in a slice of 2n, and always knows the least.
// Each key ends in its own index.
type ladder []uint64

const (
	indexBits = 20
	absent    = math.MaxUint64
)

func indexOf(key uint64) int { return int(key & (1<<indexBits - 1)) }

// emptied returns a ladder with so many places and no key, in the same memory if that will do.
func (l ladder) emptied(places int) ladder {
	l = resized(l, 2*places)
	for i := range l {
		l[i] = absent
	}
	return l
}

func (l ladder) least() uint64 {
	if len(l) == 0 {
		return absent
	}
	return l[1]
}

func (l ladder) set(index int, key uint64) {
	for i := len(l)/2 + index; i > 0 && l[i] != key; i /= 2 {
		l[i] = key
		key = min(key, l[i^1])
	}
}
