package monitor_test

import (
	"fmt"
	"testing"

	"berth.dev/berth/internal/monitor"
)

// BenchmarkMonitor fills 5,000 nodes with gangs of one, which is the dearest way for a log with a line for each gang.
func BenchmarkMonitor(b *testing.B) {
	s := newScene(b, monitor.Text, 5000)
	for i := range 40_000 {
		s.addGang(fmt.Sprint("gang", i), "", 1, 1, 1)
	}
	decisions := s.engine.Schedule(s.now)
	b.Run("burst", func(b *testing.B) {
		for b.Loop() {
			s.log.Reset()
			s.Decided(s.engine, &decisions, s.now)
		}
	})
	b.Run("scrape", func(b *testing.B) {
		for b.Loop() {
			s.scrape()
		}
	})
}
