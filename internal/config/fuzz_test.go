package config

import (
	"strings"
	"testing"

	"berth.dev/berth/internal/text"
)

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"{}", "", "---\n---\n", "a: &a [*a]", "eviction: {<<: {paused: true}}", "\x1b[2J: 1",
		"admission:\n  tiers: [[limit, quota], [budget]]\n  overcommitFactor: .nan\n  holdTimeout: 5m\n",
		"fairness: {halfLife: 1e99h}\nreservations: {policy: strict, perQueue: 4, total: 0x10}\n",
		"eviction: {rateLimit: 200, ratePeriod: 60, requiredNodeNamespaces: [kube-system]}\ntopology: {rackLabel: a/b}\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		c, err := read(t, content)
		if err == nil {
			if isUsable := c.Admission.OvercommitFactor >= 1 && c.Fairness.HalfLife > 0 && c.Reservations.Total > 0 && c.Eviction.RatePeriod > 0; !isUsable {
				t.Errorf("accepted %+v", c)
			}
			return
		}
		for line := range strings.SplitSeq(err.Error(), "\n") {
			if !strings.HasPrefix(line, "c.yaml:") || text.Printable(line) != line {
				t.Errorf("%q does not name the file, or is not fit to print", line)
			}
		}
	})
}
