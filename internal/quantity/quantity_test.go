package quantity_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"berth.dev/berth/internal/quantity"
)

func TestAnExtremeQuantityIsRefusedOrClamped(t *testing.T) {
	long := strings.Repeat("0", 1<<20)
	for _, each := range []struct {
		written, clamped string
		isRefused        bool
	}{
		{"500m", "500m", false},
		{"8Ei", "8Ei", false},
		{"1e30", "1e30", false},
		{"1e999999999", "1000000000000000019884624838656", true},
		{"-1" + long, "-1000000000000000019884624838656", true},
		{"1E-99999999999999999999", "0", true},
		{"1.5" + long + "Gi", "1536Mi", true},
	} {
		if _, err := quantity.Parse(each.written); (err != nil) != each.isRefused {
			t.Errorf("Parse(%.32q): %v", each.written, err)
		}
		if q, err := quantity.Clamp(each.written); err != nil || !q.Equal(resource.MustParse(each.clamped)) {
			t.Errorf("Clamp(%.32q) = %s, %v", each.written, &q, err)
		}
	}
	if _, err := quantity.Clamp("x" + long); err == nil {
		t.Error("a long word is clamped")
	}
}
