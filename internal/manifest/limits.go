package manifest

import (
	"context"
	"fmt"
	"runtime/metrics"

	"golang.org/x/sync/semaphore"
)

// Limits on one call of Read, which together keep a simulation within 8 GB. Kubernetes itself supports
// 5,000 nodes and 150,000 pods, and no object of more than 3 MiB.
const (
	maxInputBytes   = 2 << 30  // all files together
	maxObjects      = 750_000  // in all, with the pods that are made from workloads
	maxObjectBytes  = 3 << 20  // as JSON
	maxYAMLBytes    = 8 << 20  // one document, or one item of a longer list
	maxAliasBytes   = 64 << 20 // what all YAML aliases together stand for
	maxDepth        = 10_000   // the same as the YAML and JSON libraries allow
	maxExpandedPods = 500_000  // made from all workloads together
	maxProblems     = 10       // reported at once
)

// maxHeapBytes bounds the text and the objects together. No count could, since "{}," in a list of containers
// decodes to over a hundred times its size.
var maxHeapBytes uint64 = 2560 << 20

// checkMemory goes by what the last collection found in use.
func checkMemory() error {
	live := [...]metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	if metrics.Read(live[:]); live[0].Value.Uint64() > maxHeapBytes {
		return fmt.Errorf("the input takes over the limit of %d MiB of memory", maxHeapBytes>>20)
	}
	return nil
}

// parsing bounds the text that is being parsed at any moment, so that more cores take no more memory.
var parsing = semaphore.NewWeighted(max(maxObjectBytes, maxYAMLBytes))

// beginParsing waits for the turn of some text that is within its limit, and returns what ends that turn.
func beginParsing(text []byte) (end func()) {
	_ = parsing.Acquire(context.Background(), int64(len(text))) // Only the context could fail it.
	return func() { parsing.Release(int64(len(text))) }
}
