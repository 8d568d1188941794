package place

import "berth.dev/berth/internal/model"

// A Plan puts pods on nodes, in an order that their affinity allows.
type Plan []Move

// A Move puts the next Count pods of a batch on a node.
type Move struct {
	Batch *model.Batch
	Node  *model.Node
	Count int
}

// Hold returns a hold on the room that the plan takes, which waits for no pod.
func (plan Plan) Hold() *model.Hold {
	hold, positions := &model.Hold{}, map[*model.Node]int{}
	for _, move := range plan {
		at := positionOf(positions, move.Node, &hold.Claims, &model.Claim{Node: move.Node})
		claim := hold.Claims[at]
		if last := len(claim.PodSets) - 1; last >= 0 && claim.PodSets[last].Shape == move.Batch.Shape {
			claim.PodSets[last].Count += move.Count
		} else {
			claim.PodSets = append(claim.PodSets, model.PodSet{Shape: move.Batch.Shape, Count: move.Count})
		}
	}
	return hold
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
