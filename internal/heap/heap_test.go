package heap_test

import (
	"cmp"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"berth.dev/berth/internal/heap"
)

type item struct {
	heap.Position
	rank int
}

func byRank(a, b *item) int { return cmp.Compare(a.rank, b.rank) }

func TestHeapAgreesWithASet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items := make([]item, 16)
		anItem := rapid.Map(rapid.IntRange(0, len(items)-1), func(i int) *item { return &items[i] })
		h, set := heap.New(byRank), map[*item]bool{}
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				it := anItem.Draw(t, "item")
				it.rank, set[it] = rapid.IntRange(0, 20).Draw(t, "rank"), true
				h.Put(it)
			},
			"remove": func(t *rapid.T) {
				it := anItem.Draw(t, "item")
				delete(set, it)
				h.Remove(it)
			},
			"": func(t *rapid.T) {
				for i := range items {
					if it := &items[i]; it.InHeap() != set[it] || slices.Contains(h.All(), it) != set[it] {
						t.Fatalf("item %d: InHeap is %t, want %t, and All must agree", i, it.InHeap(), set[it])
					}
				}
				if h.Len() != len(set) {
					t.Fatalf("Len is %d, want %d", h.Len(), len(set))
				}
				if sorted := slices.SortedFunc(maps.Keys(set), byRank); len(sorted) > 0 && h.First().rank != sorted[0].rank {
					t.Fatalf("First has rank %d, want %d", h.First().rank, sorted[0].rank)
				}
			},
		})
	})
}
