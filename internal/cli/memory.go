package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// limitGarbage keeps the largest manifests within 8 GB, which a heap that doubles would not be. A lower GOMEMLIMIT holds instead.
func limitGarbage() { debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), 4<<30)) }

// paceCollections sets how much garbage may pile up, by the size of the heap. A GOGC in the environment holds instead.
func paceCollections() {
	if os.Getenv("GOGC") == "" {
		pace(struct{}{})
	}
}

// pace runs after each collection.
func pace(struct{}) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(int64(sample[0].Value.Uint64()), 1)
	debug.SetGCPercent(int(100 * headroom(live) / live))
	runtime.AddCleanup(new(*byte), pace, struct{}{})
}

// headroom lets a heap double, as Go does, until it would be large. A large one is mostly pods at rest, and gets less.
// A tiny one gets more, or a start would be one collection after another.
func headroom(live int64) int64 {
	const least, large = 44 << 20, 640 << 20
	return max(least, min(live, large-live), live*2/5)
}
