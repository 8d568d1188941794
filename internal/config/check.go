package config

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"berth.dev/berth/internal/text"
)

const (
	maxOvercommitFactor = 1000 // so that it cannot overflow a cluster's memory in bytes
	maxReservations     = 64   // each is planned again whenever room frees up
)

// check holds the rules that the fields' types do not.
func (c *Config) check(r *reading, pluginVoters []string) {
	checkTiers(r, c.Admission.Tiers, slices.Concat(BuiltInVoters(), pluginVoters))
	r.within("admission.overcommitFactor", c.Admission.OvercommitFactor, 1, maxOvercommitFactor)
	r.require(c.Admission.HoldTimeout > 0, "admission.holdTimeout", "must be more than 0")

	r.require(c.Fairness.HalfLife > 0, "fairness.halfLife", "must be more than 0")

	r.oneOf("reservations.policy", string(c.Reservations.Policy), string(Reserve), string(Strict), string(None))
	r.within("reservations.perQueue", float64(c.Reservations.PerQueue), 1, maxReservations)
	r.within("reservations.total", float64(c.Reservations.Total), 1, maxReservations)

	r.require(c.Eviction.RateLimit >= 0, "eviction.rateLimit", "cannot be negative")
	r.require(c.Eviction.RatePeriod > 0, "eviction.ratePeriod", "must be more than 0")
	r.require(c.Eviction.HealTimeout > 0, "eviction.healTimeout", "must be more than 0")
	r.require(c.Eviction.StuckAfter > 0, "eviction.stuckAfter", "must be more than 0")
	for i, name := range c.Eviction.RequiredNodeNamespaces {
		r.require(len(validation.IsDNS1123Label(name)) == 0, fmt.Sprintf("eviction.requiredNodeNamespaces[%d]", i), "%s is not a namespace's name", text.Quote(name))
	}

	r.require(c.Failures.LostAfter > 0, "failures.lostAfter", "must be more than 0")
	r.require(c.Failures.AvoidFor >= 0, "failures.avoidFor", "cannot be negative")

	label := c.Topology.RackLabel
	r.require(label == "" || len(validation.IsQualifiedName(label)) == 0, "topology.rackLabel", "%s is not a node label's key", text.Quote(label))
}

func checkTiers(r *reading, tiers [][]string, voters []string) {
	seats := map[string]string{}
	for i, tier := range tiers {
		for j, name := range tier {
			field := fmt.Sprintf("admission.tiers[%d][%d]", i, j)
			if r.oneOf(field, name, voters...) && r.require(seats[name] == "", field, "%q votes at %s already", name, seats[name]) {
				seats[name] = field
			}
		}
	}
}

func (r *reading) within(field string, value, least, most float64) {
	r.require(value >= least && value <= most, field, "%v is not from %v to %v", value, least, most)
}

func (r *reading) oneOf(field, value string, choices ...string) bool {
	return r.require(slices.Contains(choices, value), field, "%s is not one of %s", text.Quote(value), strings.Join(choices, ", "))
}
