package place

import "berth.dev/berth/internal/model"

// A Plan puts pods on nodes, in an order that their affinity allows.
type Plan []Move

// A Move puts the next Count pods of a batch on a node.
type Move struct {
	Batch *model.Batch
	Node  *model.Node
	Count int
	// Cards names the GPUs of each pod in turn, if they have parts.
	Cards []string
}

// CardsOf returns those of one of the pods.
func (m Move) CardsOf(pod int) []string {
	each := len(m.Cards) / m.Count
	return m.Cards[pod*each : (pod+1)*each]
}

// Hold returns a hold on the room that the plan takes, which waits for no pod.
func (plan Plan) Hold() *model.Hold {
	hold, positions := &model.Hold{}, map[*model.Node]int{}
	for _, move := range plan {
		at := positionOf(positions, move.Node, &hold.Nodes, &model.NodeHold{Node: move.Node})
		part := hold.Nodes[at]
		part.Cards = append(part.Cards, move.Cards...)
		if last := len(part.PodSets) - 1; last >= 0 && part.PodSets[last].Shape == move.Batch.Shape {
			part.PodSets[last].Count += move.Count
		} else {
			part.PodSets = append(part.PodSets, model.PodSet{Shape: move.Batch.Shape, Count: move.Count})
		}
	}
	return hold
}

// Need returns what the plan's pods ask for together.
func (plan Plan) Need() (need model.Vector) {
	for _, move := range plan {
		need.Add(move.Batch.Shape.Request, move.Count)
	}
	return need
}

// Pods returns the pods that the plan places, move by move, if so many of each batch are passed over.
func (plan Plan) Pods(skip int) (pods []*model.Pod) {
	taken := map[*model.Batch]int{}
	for _, move := range plan {
		from := skip + taken[move.Batch]
		pods, taken[move.Batch] = append(pods, move.Batch.Pods[from:from+move.Count]...), taken[move.Batch]+move.Count
	}
	return pods
}

// A Destination is where one pod goes, with its GPUs if it has parts.
type Destination struct {
	Node  string
	Cards []string
}

// Destinations returns that of each pod that the plan places.
func (plan Plan) Destinations() map[model.Key]Destination {
	all, pods := map[model.Key]Destination{}, plan.Pods(0)
	for _, move := range plan {
		for i, p := range pods[:move.Count] {
			all[p.Key] = Destination{move.Node.Name, move.CardsOf(i)}
		}
		pods = pods[move.Count:]
	}
	return all
}
