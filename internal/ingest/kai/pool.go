package kai

import (
	"k8s.io/apimachinery/pkg/util/validation"

	"berth.dev/berth/internal/ingest/dialect"
)

// PoolLabel divides nodes, queues and groups among KAI's shards. Those that lack it are the default shard's.
const PoolLabel = prefix + "node-pool"

// nodesOf returns a label selector for the nodes of the shard that an object is in.
func nodesOf(r *dialect.Reading, labels map[string]string) string {
	pool := labels[PoolLabel]
	if pool == "" {
		return "!" + PoolLabel
	}
	r.Require(len(validation.IsValidLabelValue(pool)) == 0, "label "+PoolLabel, "%.64q cannot be the value of a node's label", pool)
	return PoolLabel + "=" + pool
}
