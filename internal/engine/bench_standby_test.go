package engine_test

import (
	"fmt"
	"runtime"
	"testing"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
)

// BenchmarkFirstPass is what stands between a standby's lease and its first binding, with 150,000 pods running.
func BenchmarkFirstPass(b *testing.B) {
	const nodes, lonePerNode = 5000, 22
	for b.Loop() {
		b.StopTimer()
		e := engine.New(config.Default())
		for i, node := range benchNodes(nodes) {
			e.Set(node)
			name := fmt.Sprint("g", i)
			e.Set(benchGang(name, v1alpha1.GangSpec{Minimum: v1alpha1.Minimum{MinMember: new(int32(gpusPerNode))}}, epoch))
			for member := range gpusPerNode + lonePerNode {
				body := podBody{Lone: true}
				if member < gpusPerNode {
					body = podBody{amounts: amounts{Resources: gpus(1)}}
				}
				pod := body.pod(keyOf(name), member)
				pod.Spec.NodeName = fmt.Sprint("n", i)
				e.Set(translator.Translate(pod))
			}
		}
		e.Set(benchPod("waits", 0, nil))
		e.Set(benchGang("waits", v1alpha1.GangSpec{}, epoch))
		e.Prune()
		runtime.GC()
		b.StartTimer()
		spent := cpuTime(func() {
			if bound := len(e.Schedule(epoch).Bindings); bound != 1 {
				b.Fatalf("bound %d pods of 1", bound)
			}
		})
		b.ReportMetric(float64(spent.Milliseconds()), "ms/CPU")
		b.ReportMetric(liveMiB(), "MiB")
		runtime.KeepAlive(e)
	}
}

func liveMiB() float64 {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	return float64(memory.HeapAlloc) / (1 << 20)
}
