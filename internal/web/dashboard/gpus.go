package dashboard

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/model"
)

// A gpuMap names each gang once, since it is the largest part of a view.
type gpuMap struct {
	RackLabel string   `json:"rackLabel"`
	Racks     []rack   `json:"racks"`
	Gangs     []holder `json:"gangs"`
}

type rack struct {
	Name  string `json:"name"`
	Nodes []node `json:"nodes"`
}

type node struct {
	Name    string   `json:"name"`
	Pool    string   `json:"pool,omitempty"`
	Windows []string `json:"windows,omitempty"`
	// GPUs include those that have Failed.
	GPUs   float64 `json:"gpus"`
	Failed float64 `json:"failed,omitempty"`
	// Held is pairs of a gang's index and how many GPUs it has here. The index noOne has what is left of a shared GPU.
	Held []float64 `json:"held"`
	// Closed says why the node is out of service, if that is so.
	Closed string `json:"closed,omitempty"`
}

type holder struct {
	Gang  string  `json:"gang"`
	Queue string  `json:"queue,omitempty"`
	GPUs  float64 `json:"gpus"`
	// Foreign is whether another scheduler placed it.
	Foreign bool `json:"foreign,omitempty"`
}

// A mapper numbers the gangs in the order in which it meets them.
type mapper struct {
	*reading
	holders []holder
	indexes map[*model.Gang]int64
}

func (r *reading) gpuMap() gpuMap {
	m := &mapper{reading: r, holders: []holder{}, indexes: map[*model.Gang]int64{}}
	level, racks := r.Racks(), []rack{}
	for _, domain := range level.All() {
		var nodes []node
		for _, n := range domain.Nodes {
			if drawn := m.node(n); drawn.GPUs > 0 {
				nodes = append(nodes, drawn)
			}
		}
		if slices.SortStableFunc(nodes, func(a, b node) int { return compareNames(a.Name, b.Name) }); len(nodes) > 0 {
			racks = append(racks, rack{domain.Name, nodes})
		}
	}
	slices.SortStableFunc(racks, func(a, b rack) int { return compareNames(a.Name, b.Name) })
	return gpuMap{RackLabel: level.Label, Racks: racks, Gangs: m.holders}
}

// compareNames puts rack-2 before rack-10.
func compareNames(a, b string) int {
	const digits = "0123456789"
	return cmp.Or(strings.Compare(strings.TrimRight(a, digits), strings.TrimRight(b, digits)), len(a)-len(b))
}

func (m *mapper) node(n *model.Node) node {
	drawn := node{Name: n.Name, Pool: n.Pool.Name, Held: []float64{}, Closed: m.closure(n), Failed: m.health[n.Name].failed}
	for _, w := range m.windowsOf[n.Name] {
		drawn.Windows = append(drawn.Windows, w.Name)
	}
	pods := slices.DeleteFunc(slices.Clone(n.Pods), func(p *model.Pod) bool { return p.Gang == nil || m.gpusOf(p) == 0 })
	slices.SortFunc(pods, func(a, b *model.Pod) int { return a.Gang.Key.Compare(b.Gang.Key) })
	sharers := map[string][]*model.Pod{}
	for _, p := range pods {
		for _, card := range p.Cards {
			sharers[card] = append(sharers[card], p)
		}
	}
	for _, card := range slices.Sorted(maps.Keys(sharers)) {
		left := 1.0
		for _, p := range sharers[card] {
			left -= m.draw(&drawn, p, m.gpusOf(p)/float64(len(p.Cards)))
		}
		if left > 0.5/model.Whole {
			drawn.Held = append(drawn.Held, noOne, left)
		}
	}
	for _, p := range pods {
		if len(p.Cards) == 0 {
			m.draw(&drawn, p, m.gpusOf(p))
		}
	}
	drawn.GPUs = max(math.Round(drawn.GPUs*model.Whole)/model.Whole, m.gpusOn(n)+drawn.Failed)
	return drawn
}

const noOne = -1

// draw gives a pod the next so many GPUs of a node, and returns that amount.
func (m *mapper) draw(on *node, p *model.Pod, gpus float64) float64 {
	index := m.indexOf(p)
	if last := len(on.Held) - 2; last >= 0 && on.Held[last] == float64(index) {
		on.Held[last+1] += gpus
	} else {
		on.Held = append(on.Held, float64(index), gpus)
	}
	m.holders[index].GPUs += gpus
	on.GPUs += gpus
	return gpus
}

// gpusOn does not add up classes, since several may select the same devices, and a plain resource may stand for one.
func (m *mapper) gpusOn(n *model.Node) float64 {
	var plain, largestClass float64
	for _, id := range n.Accelerators {
		size := model.SizeOf(model.Amount{Resource: m.Resources.Name(id), Value: n.Allocatable.Of(id)})
		if _, isClass := classOf(m.Resources.Name(id)); !isClass {
			plain += size
		} else if m.isGPU[id] {
			largestClass = max(largestClass, size)
		}
	}
	return max(plain, largestClass)
}

func (m *mapper) indexOf(p *model.Pod) int64 {
	index, isKnown := m.indexes[p.Gang]
	if isKnown {
		return index
	}
	id := inspect.IDOf(p.Gang.Key)
	h := holder{Gang: id.String(), Foreign: true}
	if g := m.byID[id]; g != nil && g.IsFor(m.ours) {
		h.Queue, h.Foreign = m.queueOf(g), false
	}
	index = int64(len(m.holders))
	m.indexes[p.Gang], m.holders = index, append(m.holders, h)
	return index
}
