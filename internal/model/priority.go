package model

import (
	"fmt"

	"berth.dev/berth/internal/reason"
)

// SystemCritical is the least priority of the two system classes. No other class can have it.
const SystemCritical = 2_000_000_000

// SystemClasses returns those that every cluster has.
func SystemClasses() map[string]PriorityClass {
	return map[string]PriorityClass{"system-cluster-critical": {Value: SystemCritical}, "system-node-critical": {Value: SystemCritical + 1000}}
}

// PriorityClass is a named priority.
type PriorityClass struct {
	Name  string
	Value int32
	// NeverPreempts is whether its preemptionPolicy is Never.
	NeverPreempts bool
	// IsDefault is whether it is the global default.
	IsDefault bool
	// OptsOut is whether the pods of applications that have it are late victims.
	OptsOut bool
}

func (p *PriorityClass) setIn(c *Cluster) {
	c.classes[p.Name], c.relink = *p, true
}

func (p *PriorityClass) removeFrom(c *Cluster) {
	delete(c.classes, p.Name)
	c.relink = true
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
		l.Priority, l.NeverPreempts = class.Value, l.NeverPreempts || class.NeverPreempts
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
