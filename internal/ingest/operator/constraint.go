package operator

import (
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
)

// A Constraint keeps a group to levels of one of KAI's Topologies.
type Constraint struct {
	Topology  string `json:"topology"`
	Required  string `json:"requiredTopologyLevel"`
	Preferred string `json:"preferredTopologyLevel"`
}

// LevelName names one of a Topology's levels, by its label or its alias.
func LevelName(topology, level string) string { return level + " of topology " + topology }

// constraintIn reads the topology in some annotations, whose keys may have one more word at their start.
func constraintIn(annotations map[string]string, of string) Constraint {
	return Constraint{
		Topology: annotations[kaiPrefix+"topology"],
		Required: annotations[kaiPrefix+of+"topology-required-placement"], Preferred: annotations[kaiPrefix+of+"topology-preferred-placement"],
	}
}

// Apply gives a group the levels that are set.
func (c Constraint) Apply(r *dialect.Reading, field string, group *model.GroupSpec) {
	r.Require(c.Topology != "" || c == Constraint{}, field+".topologyConstraint", "names a level but no topology")
	if c.Required != "" {
		group.Required = LevelName(c.Topology, c.Required)
	}
	if c.Preferred != "" {
		group.Preferred = LevelName(c.Topology, c.Preferred)
	}
}
