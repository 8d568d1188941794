// Package enginetest is the small cluster on which the parts of the engine are tested by themselves.
package enginetest

import (
	"time"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
)

// Noon is the time of every test.
var Noon = time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)

// Node names the only one.
const Node = "node"

// A World is a node of 16 GPUs with some queues.
type World struct {
	Cluster *model.Cluster
	Tree    *share.Tree
	// Gangs counts those that have been added.
	Gangs int
}

// New returns one in which the queues a and b deserve 4 GPUs each and guest none, and scavenger has no weight either.
func New() *World {
	cluster := model.New()
	cluster.Set(&model.NodeSpec{Name: Node, Allocatable: gpus(16)})
	cluster.Set(&model.QueueSpec{Name: "scavenger"})
	for name, deserved := range map[string]int64{"a": 4, "b": 4, "guest": 0} {
		cluster.Set(&model.QueueSpec{Name: name, Weight: 1, Deserved: gpus(deserved)})
	}
	cluster.Settle()
	tree := share.New(cluster)
	tree.Rebuild()
	return &World{Cluster: cluster, Tree: tree}
}

// Add returns a new gang of one pod of four GPUs, which runs if it has an age, and the work that it waits with.
func (w *World) Add(name, queue string, priority int32, age time.Duration) (*model.Gang, share.Work) {
	w.Gangs++
	key := model.GangKey{Key: model.Key{Name: name}}
	pod := &model.PodSpec{Key: key.Key, Priority: priority, Needs: &model.Needs{Key: "4", Amounts: gpus(4)}, Membership: model.Membership{GangKey: key}}
	if age > 0 {
		pod.NodeName, pod.Scheduled = Node, Noon.Add(-age)
	}
	w.Cluster.Set(&model.GangSpec{Key: key, Queue: queue, Root: &model.GroupSpec{Min: 1}})
	w.Cluster.Set(pod)
	w.Cluster.Settle()
	g, q := w.Cluster.Gang(key), w.Tree.Named(queue)
	return g, share.Work{Queue: q, Priority: priority, Need: g.Wanted, Leads: q.AppendLeads(nil, nil, g.Wanted)}
}

func gpus(count int64) model.Amounts { return model.Amounts{model.Count("nvidia.com/gpu", count)} }
