package evict

import (
	"cmp"
	"maps"
	"slices"
)

// orders returns the orders in which a node's pods are worth trying. Pods that share GPUs make room only with others
// of the same GPU, so where there are any, they come GPU by GPU: the cheapest to empty first, and then each by itself.
func orders(pods []*unit) [][]*unit {
	byCard, others := map[string][]*unit{}, [][]*unit{}
	for _, pod := range pods {
		for _, card := range pod.pod.Cards {
			byCard[card] = append(byCard[card], pod)
		}
	}
	if len(byCard) == 0 {
		return [][]*unit{pods}
	}
	unshared := slices.DeleteFunc(slices.Clone(pods), func(pod *unit) bool { return len(pod.pod.Cards) > 0 })
	groups := slices.Collect(slices.Chunk(unshared, 1))
	for _, card := range slices.Sorted(maps.Keys(byCard)) {
		groups, others = append(groups, byCard[card]), append(others, slices.Concat(byCard[card], unshared))
	}
	slices.SortStableFunc(groups, func(a, b []*unit) int { return cmp.Compare(workOfAll(a), workOfAll(b)) })
	return append([][]*unit{slices.Concat(groups...)}, others...)
}

func workOfAll(pods []*unit) (work cost) {
	for _, pod := range pods {
		work += pod.goesWith().work
	}
	return work
}
