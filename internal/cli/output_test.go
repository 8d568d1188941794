package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/internal/sim"
)

func TestYAMLInPartsIsTheSameAsWhole(t *testing.T) {
	report := &sim.Report{Bindings: []sim.Binding{}, Checkpoints: []string{"yes"}}
	for i := range 2500 {
		report.Pending = append(report.Pending, sim.Pending{Gang: fmt.Sprint(i), Message: strings.Repeat("wants more: ", i%12)})
	}
	want, err := yaml.Marshal(report)
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	if err := writeYAML(&got, report); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
