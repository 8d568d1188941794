package text

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
)

func TestAmountsAreReadAtAGlance(t *testing.T) {
	for given, want := range map[string]string{
		"0": "0", "126400m": "126.4", "1m": "0.001", "2k": "2000", "768Gi": "768Gi", "500G": "500G", "274877906945": "256Gi", "1572865Ki": "1.5Gi",
	} {
		if got := Amount(resource.MustParse(given)); got != want {
			t.Errorf("%s reads as %s, want %s", given, got, want)
		}
	}
}
