package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/testbed"
)

func TestChartAndBerthAgreeOnAConfiguration(t *testing.T) {
	s := &story{T: t}
	helm, err := testbed.Program("helm")
	s.must(err)
	install := func(settings string) (string, error) {
		cmd := exec.CommandContext(t.Context(), helm, "install", "berth", "../../charts/berth", "--dry-run=client", "--kubeconfig="+os.DevNull, "--values=-")
		cmd.Stdin = strings.NewReader("config: {" + settings + "}")
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	file := config.File{Path: filepath.Join(t.TempDir(), "berth.yaml")}
	for _, settings := range []string{
		"admission: {tiers: [[limit], [sla]], overcommitFactor: 1.5, holdTimeout: 600}, fairness: {halfLife: 1h30m}, topology: {rackLabel: a.b/rack}",
		`reservations: {policy: none, total: 64}, eviction: {paused: true, ratePeriod: "90", stuckAfter: 1.5M, requiredNodeNamespaces: [kube-system]}`,
		"admission: {tiers: [limit]}", "admission: {tiers: [[sla], [sla]]}", "admission: {overcommitFactor: 0.9}", "admission: {holdTimeout: 0s}",
		"fairness: {halfLife: 7d}, failures: {lostAfter: 0.5D, avoidFor: 1d12h}", "fairness: {halfLife: 12h1d}", "fairness: {halfLife: 0d}",
		"fairness: {halfLife: 1 day}", "fairness: {halfLife: -1h}", "fairness: {halfLife: 0}", "fairness: {halflife: 1h}",
		"reservations: {policy: fifo}", "reservations: {total: 65}", "reservations: {perQueue: 1.5}", "topology: {rackLabel: a/b/c}",
		"eviction: {paused: 1}", "eviction: {rateLimit: -1}", "eviction: {requiredNodeNamespaces: [Kube]}", "eviction: {requiredNodeNamespaces: a}",
	} {
		s.must(os.WriteFile(file.Path, []byte("{"+settings+"}"), 0o600))
		_, refusal := file.Read()
		if output, err := install(settings); (err == nil) != (refusal == nil) {
			t.Errorf("%s\nberth: %v\nchart: %.300s", settings, refusal, output)
		}
	}
	// The chart cannot know the voters of an image's plugins.
	output, err := install("admission: {tiers: [[limit, qouta]]}")
	s.must(err)
	s.must(mentions("the chart's notes", output, "WARNING: config.admission.tiers names qouta."))
}
