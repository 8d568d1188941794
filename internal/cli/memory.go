package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// boundGarbage has a large heap collected sooner than Go would, which lets any heap double. A scheduler's large heap
// is mostly pods at rest, so that costs little time. A GOGC in the environment holds instead.
func boundGarbage() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const (
		roomyUpTo    = 128 << 20
		leastPercent = 40
	)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(int(100*roomyUpTo/max(live[0].Value.Uint64(), roomyUpTo)), leastPercent))
	runtime.AddCleanup(new(*byte), func(struct{}) { boundGarbage() }, struct{}{}) // after the next collection
}
