package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollections sets how much garbage may pile up, by the size of the heap. A GOGC in the environment holds instead.
func paceCollections() {
	if os.Getenv("GOGC") == "" {
		pace(0)
	}
}

// pace runs after each collection, with what was live after the one before.
func pace(before uint64) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(sample[0].Value.Uint64(), 1)
	debug.SetGCPercent(int(100 * headroom(before, live) / live))
	runtime.AddCleanup(new(*byte), pace, live)
}

// headroom is Go's own for a small heap, which may double. A large one is mostly pods at rest, and gets less. One that
// grows fast is a large cluster being read, and goes on doubling: collecting it at each step would slow the reading.
func headroom(before, live uint64) uint64 {
	const roomy, whileReading = 128 << 20, 640 << 20
	usual := max(min(live, roomy), live*2/5)
	if isGrowing := live > before+before/8; isGrowing && live < whileReading {
		return max(usual, min(live, whileReading-live))
	}
	return usual
}
