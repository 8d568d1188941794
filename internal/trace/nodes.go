package trace

import (
	"fmt"
	"regexp"
	"strconv"

	"berth.dev/berth/internal/text"
)

const (
	maxNodes    = 100_000
	maxNodeGPUs = 1024
)

// Cluster is a list of nodes.
type Cluster struct {
	Nodes []Node
	// Unread names the columns that mean nothing to berth.
	Unread []string
}

// Node is a machine.
type Node struct {
	Name             string
	GPUs             int
	MilliCPU, Memory int64
	Model, Rack      string
	Labels           map[string]string
}

// After berth's own name for a column comes Alibaba's.
var nodeFormat = format[Node]{
	columns: []column[Node]{
		{[]string{"name", "sn"}, func(n *Node, c cell) { n.Name = c.text }},
		{[]string{"gpus", "gpu"}, func(n *Node, c cell) { n.GPUs = c.whole(0, maxNodeGPUs) }},
		{[]string{"cpu"}, func(n *Node, c cell) { n.MilliCPU = c.quantity(1000) }},
		{[]string{"cpu_milli"}, func(n *Node, c cell) { n.MilliCPU = c.amount(1) }},
		{[]string{"memory"}, func(n *Node, c cell) { n.Memory = c.memory() }},
		{[]string{"memory_mib"}, func(n *Node, c cell) { n.Memory = c.amount(1 << 20) }},
		{[]string{"model"}, func(n *Node, c cell) { n.Model = c.model() }},
		{[]string{"rack"}, func(n *Node, c cell) { n.Rack = c.text }},
		{[]string{"labels"}, func(n *Node, c cell) { n.Labels = c.labels() }},
	},
	needs:   []string{"name", "gpus"},
	maxRows: maxNodes,
}

var equalNodes = regexp.MustCompile(`^(\d+)[xX×](\d+)$`)

// ReadNodes reads the likes of 64x8, which is 64 nodes of 8 GPUs, or else the file of that name.
func ReadNodes(source string) (*Cluster, error) {
	if size := equalNodes.FindStringSubmatch(source); size != nil {
		count, _ := strconv.Atoi(size[1]) // clamped on overflow
		gpus, _ := strconv.Atoi(size[2])
		return EqualNodes(count, gpus)
	}
	cluster, lines := &Cluster{}, map[string]int{}
	sheet, err := nodeFormat.read(source, func(n Node, at place) {
		at.requireFilled("name", "gpus", "cpu", "cpu_milli", "memory", "memory_mib")
		at.require(lines[n.Name] == 0, "name", "%s is on line %d already", text.Quote(n.Name), lines[n.Name])
		lines[n.Name], cluster.Nodes = at.line, append(cluster.Nodes, n)
	})
	if err != nil {
		return nil, err
	}
	cluster.Unread = sheet.unread
	return cluster, nil
}

// EqualNodes returns so many nodes, each with so many GPUs.
func EqualNodes(count, gpus int) (*Cluster, error) {
	if count < 1 || count > maxNodes || gpus > maxNodeGPUs {
		return nil, fmt.Errorf("a cluster has from 1 to %d nodes, of at most %d GPUs each", maxNodes, maxNodeGPUs)
	}
	cluster := &Cluster{}
	for i := range count {
		cluster.Nodes = append(cluster.Nodes, Node{Name: fmt.Sprintf("node-%05d", i), GPUs: gpus})
	}
	return cluster, nil
}
