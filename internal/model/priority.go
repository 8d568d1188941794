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
	// OptsOut is whether the pods that inherit their reluctance from it are late victims.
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

// prioritize gives a gang the priority of its class, or else its dialect's default, or else its pods'.
func (c *Cluster) prioritize(g *Gang, l *links) {
	spec := g.Spec
	class, exists := c.classes[spec.PriorityClass]
	if exists && class.Value >= SystemCritical { // the API server may ration these with no quota, so its pods decide
		return
	}
	l.NeverPreempts = l.NeverPreempts || class.NeverPreempts
	var fault string
	switch missing, quota := (reason.NotFound{Kind: reason.CodePriorityClassNotFound, Name: spec.PriorityClass}), c.quotaEvadedBy(g, spec.PriorityClass); {
	case exists && (quota == nil || class.Value <= l.Priority):
		l.Priority = class.Value
		return
	case exists:
		fault = fmt.Sprintf("ResourceQuota %q rations the class %q, and does not count all of the gang's pods", quota.Name, class.Name)
	case spec.PriorityClass == "":
	case spec.DefaultPriority == nil:
		l.Problem = missing // what runs keeps its pods' priority
	case !spec.IsClassImplied:
		fault = missing.String()
	}
	if spec.DefaultPriority != nil {
		if l.Priority = c.defaultPriority(g); exists {
			l.Priority = min(l.Priority, class.Value)
		}
	}
	if fault != "" {
		l.Warning = reason.Invalid{Field: "priorityClassName", Fault: fmt.Sprintf("%s, so the priority is %d", fault, l.Priority)}
	}
}

// podsPriority returns the highest among a gang's pods whose class gets around no quota, or else the lowest.
func (c *Cluster) podsPriority(g *Gang) (priority int32) {
	pods := g.Pods
	if len(pods) == 0 && g.HasVacancies() { // it keeps its rank while it moves
		pods = []*Pod{g.vacancies[0].of}
	}
	for i, p := range pods {
		if i > 0 && p.Priority == priority {
			continue
		}
		if priority = p.Priority; c.quotaEvadedBy(g, p.PriorityClass) == nil {
			break
		}
	}
	return priority
}

// defaultPriority returns that of the default class, or of the lowest if there are several.
func (c *Cluster) defaultPriority(g *Gang) int32 {
	priority, found := *g.Spec.DefaultPriority, false
	for _, class := range c.classes {
		if class.IsDefault && (!found || class.Value < priority) && c.quotaEvadedBy(g, class.Name) == nil {
			priority, found = class.Value, true
		}
	}
	return priority
}
