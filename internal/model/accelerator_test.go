package model

import (
	"math"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// Work lost, the metrics and the dashboard all go by this count.
func TestAGPUCountsOnceInEveryForm(t *testing.T) {
	const class = "h100" + corev1.ResourceName(corev1.ResourceClaimsPerClass)
	c := New()
	c.SetClasses(map[corev1.ResourceName]corev1.ResourceName{GPU: class})
	c.offer(Amounts{Count(class, 8)})
	for name, each := range map[string]struct {
		asked Amount
		want  float64
	}{
		"a plain request that a class backs": {Count(GPU, 2), 2},
		"a claim of that class":              {Count(class, 2), 2},
		"MIG devices of one slice":           {Count("nvidia.com/mig-1g.10gb", 28), 4},
		"MIG devices of three slices":        {Count("nvidia.com/mig-3g.40gb", 7), 3},
	} {
		charged := c.offer(c.Resources.WithClasses(Amounts{each.asked}))
		if got := c.Resources.Accelerators(charged); math.Abs(got-each.want) > 1e-9 {
			t.Errorf("%s: %g GPUs, want %g", name, got, each.want)
		}
	}
}
