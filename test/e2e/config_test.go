package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"berth.dev/berth/internal/testbed"
)

func TestConfigurationIsReloaded(t *testing.T) {
	s := newStory(t)
	path := filepath.Join(t.TempDir(), "berth.yaml")
	save := func(content string) {
		s.must(os.WriteFile(path+"~", []byte(content), 0o600))
		s.must(os.Rename(path+"~", path))
	}
	save("reservations:\n  policy: strict\n")
	s.addRack("a", 1)
	s.addPod("first", gpus(4))
	berth := s.startBerth("--config=" + path)
	s.expectRunning("first", 1)
	s.addPod("large", gpus(8))
	s.expectWaiting("large", 1, unschedulable)

	save("reservations:\n  policy: nome\n")
	s.expectLog(berth, "berth.yaml:2: reservations.policy", "the last good one stays in force")
	s.addPod("small", gpus(1))
	s.expectWaiting("small", 1, "InLine")

	save("reservations:\n  policy: none\n")
	s.expectRunning("small", 1)
}

// expectLog waits, since berth logs what it has decided only after it has begun to act.
func (s *story) expectLog(berth *testbed.Berth, phrases ...string) {
	s.Helper()
	s.eventually(func() error { return mentions("berth's log", berth.WholeLog(), phrases...) })
}
