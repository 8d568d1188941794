package model

import "slices"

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

// putSorted puts a value in the sorted list under a key, or takes it out and leaves no empty list behind.
// It returns the value that was in its place, if any.
func putSorted[K comparable, V any](lists map[K][]*V, key K, value *V, compare func(a, b *V) int, exists bool) (old *V) {
	list := lists[key]
	from, has := slices.BinarySearchFunc(list, value, compare)
	to := from
	if has {
		old, to = list[from], from+1
	}
	if exists {
		lists[key] = slices.Replace(list, from, to, value)
	} else if lists[key] = slices.Delete(list, from, to); len(lists[key]) == 0 {
		delete(lists, key)
	}
	return old
}
