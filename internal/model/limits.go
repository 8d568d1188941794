package model

import (
	"fmt"

	"berth.dev/berth/internal/reason"
)

const (
	// maxSum is the most of one resource that a gang's pods may ask for together.
	maxSum = 1 << 60
	// maxGangShapes bounds the kinds of pod in one gang, since each of its steps looks at them all.
	maxGangShapes = 10_000
)

// excess returns the limit that a gang's pods are past together, or nil.
func (g *Gang) excess() reason.Reason {
	if len(g.Pods) <= maxSum/MaxAmount {
		return nil
	}
	var sum Vector
	shapes := map[*Shape]struct{}{}
	for _, p := range g.Pods {
		if p.Shape == nil {
			continue
		}
		shapes[p.Shape] = struct{}{}
		sum.Add(p.Shape.Request, 1)
		for _, ask := range p.Shape.Request {
			if sum[ask.ID] > maxSum {
				return reason.Invalid{Field: "resources.requests", Fault: fmt.Sprintf("its pods' sum of %q is too large to count", ask.Resource)}
			}
		}
	}
	if len(shapes) > maxGangShapes {
		return reason.OverLimit("the gang", len(shapes), "kinds of pod", maxGangShapes)
	}
	return nil
}
