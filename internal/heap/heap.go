// Package heap is container/heap with types, for items that can be removed from the middle.
package heap

import "container/heap"

// An Item embeds a Position, so it can be in one Heap at a time.
type Item interface{ position() *Position }

// Position is where an item stands in its heap. The zero value is in none.
type Position struct{ plusOne int }

func (p *Position) position() *Position { return p }

// InHeap reports whether the item is in a heap.
func (p *Position) InHeap() bool { return p.plusOne > 0 }

// Heap keeps its least item first.
type Heap[T Item] struct{ items items[T] }

// New returns an empty heap in the given order.
func New[T Item](compare func(a, b T) int) Heap[T] { return Heap[T]{items[T]{compare: compare}} }

// Len is the number of items.
func (h *Heap[T]) Len() int { return len(h.items.list) }

// First returns the least item of a heap that is not empty.
func (h *Heap[T]) First() T { return h.items.list[0] }

// All returns the items in no order. It is valid until the heap changes.
func (h *Heap[T]) All() []T { return h.items.list }

// Put adds an item, or moves it to where it now belongs.
func (h *Heap[T]) Put(item T) {
	if at := item.position(); at.InHeap() {
		heap.Fix(&h.items, at.plusOne-1)
	} else {
		heap.Push(&h.items, item)
	}
}

// Remove takes an item out, if it is in.
func (h *Heap[T]) Remove(item T) {
	if at := item.position(); at.InHeap() {
		heap.Remove(&h.items, at.plusOne-1)
	}
}

type items[T Item] struct {
	list    []T
	compare func(a, b T) int
}

func (s *items[T]) Len() int           { return len(s.list) }
func (s *items[T]) Less(i, j int) bool { return s.compare(s.list[i], s.list[j]) < 0 }

func (s *items[T]) Swap(i, j int) {
	s.list[i], s.list[j] = s.list[j], s.list[i]
	s.list[i].position().plusOne, s.list[j].position().plusOne = i+1, j+1
}

func (s *items[T]) Push(x any) {
	item, _ := x.(T)
	s.list = append(s.list, item)
	item.position().plusOne = len(s.list)
}

func (s *items[T]) Pop() any {
	last := len(s.list) - 1
	s.list[last].position().plusOne = 0
	clear(s.list[last:])
	s.list = s.list[:last]
	return nil
}
