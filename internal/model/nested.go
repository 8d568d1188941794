package model

// PutUnder puts a value in a map of maps, or takes it out and leaves no empty map behind.
func PutUnder[Outer, Inner comparable, V any](index map[Outer]map[Inner]V, under Outer, key Inner, value V, exists bool) {
	switch inner := index[under]; {
	case !exists:
		if delete(inner, key); len(inner) == 0 {
			delete(index, under)
		}
	case inner == nil:
		index[under] = map[Inner]V{key: value}
	default:
		inner[key] = value
	}
}
