package model

import (
	"fmt"

	"berth.dev/berth/internal/reason"
)

// IsDormant reports whether the gang's object may be another scheduler's, since berth has no pod in it and no past.
func (g *Gang) IsDormant() bool {
	return g.object != nil && g.object.OnlyWithPods && len(g.Pods)+len(g.runs)+g.Evictions == 0
}

// shapeSpec replaces a gang's spec by a copy wherever its tree follows from other objects.
func (c *Cluster) shapeSpec(g *Gang) {
	if g.Spec == nil || g.Spec.Root == nil || !g.Spec.Composed {
		return
	}
	spec := *g.Spec
	if spec.Root, spec.Invalid = c.parts.compose(g.Key, *spec.Root, 1); spec.Invalid != nil {
		spec.Root = nil
	}
	g.Spec = &spec
}

// protectByPriority follows a gang's priority, so it comes after its links.
func (g *Gang) protectByPriority() {
	if g.Spec != nil && (g.isAllCore || (g.Spec.NonPreemptibleFrom != nil && g.Priority >= *g.Spec.NonPreemptibleFrom)) {
		spec := *g.Spec
		spec.Mode, g.Spec = NonPreemptible, &spec
	}
}

// prioritize resolves a gang's PriorityClass.
func (c *Cluster) prioritize(spec *GangSpec, l *links) {
	class, exists := c.classes[spec.PriorityClass]
	switch missing := (reason.NotFound{Kind: reason.CodePriorityClassNotFound, Name: spec.PriorityClass}); {
	case exists && class.Value >= SystemCritical: // quotas on the system classes hold for pods alone, so its pods decide
	case exists:
		l.Priority, l.Patient = class.Value, l.Patient || class.Patient
	case spec.DefaultPriority != nil:
		if l.Priority = c.defaultPriority(*spec.DefaultPriority); spec.PriorityClass != "" && !spec.Generated {
			l.Warning = reason.Invalid{Field: "priorityClassName", Fault: fmt.Sprintf("%s, so the priority is %d", missing, l.Priority)}
		}
	case spec.PriorityClass != "":
		l.Problem = missing // what runs keeps its pods' priority
	}
}

// defaultPriority returns that of the default class, or of the lowest if there are several.
func (c *Cluster) defaultPriority(ifNone int32) int32 {
	priority, found := ifNone, false
	for _, class := range c.classes {
		if class.IsDefault && (!found || class.Value < priority) {
			priority, found = class.Value, true
		}
	}
	return priority
}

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
