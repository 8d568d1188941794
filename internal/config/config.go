// Package config is berth's configuration file.
package config

import "time"

// Config is every setting that the file can hold. A field's key there is its name, with the first letter in lower case.
type Config struct {
	Admission    Admission
	Fairness     Fairness
	Reservations Reservations
	Topology     Topology
	Eviction     Eviction
	Failures     Failures
}

// Failures says what a node's failure leads to.
type Failures struct {
	// LostAfter is how long a node may be marked as failed before the members of gangs on it are given up on.
	LostAfter time.Duration
	// AvoidFor is how long after its repair a node comes last for gangs.
	AvoidFor time.Duration
}

// Eviction says when pods may be evicted at all.
type Eviction struct {
	// Paused stops all evictions. Binding goes on.
	Paused bool
	// Moves lets pods be moved to other nodes, so that a gang gets its room in one piece.
	Moves bool
	// RateLimit is how many pods may be evicted in RatePeriod. With 0, it is as many as the cluster has, and at least 200.
	RateLimit  int
	RatePeriod time.Duration
	// HealTimeout is how long a gang that has fallen below its minimum has to get back to it.
	HealTimeout time.Duration
	// StuckAfter is how long past its grace period a pod may take to end before its room is given up on.
	StuckAfter time.Duration
	// RequiredNodeNamespaces are those whose pods can have required-node rights. If empty, all are.
	RequiredNodeNamespaces []string
}

// Admission says how gangs are let into their queues.
type Admission struct {
	// Tiers names the voters, tier by tier. A plugin's voter that is not named votes in the first.
	Tiers [][]string
	// OvercommitFactor is how many times the cluster's size may be in use or promised to gangs that have no pods yet.
	OvercommitFactor float64
	// HoldTimeout is how long room is held for pods that do not exist yet.
	HoldTimeout time.Duration
}

// The built-in voters.
const (
	LimitVoter      = "limit"
	QuotaVoter      = "quota"
	SLAVoter        = "sla"
	OvercommitVoter = "overcommit"
)

// BuiltInVoters names the voters that need no plugin.
func BuiltInVoters() []string { return []string{LimitVoter, QuotaVoter, SLAVoter, OvercommitVoter} }

// Fairness says how past use counts.
type Fairness struct {
	// HalfLife is the age at which use counts half.
	HalfLife time.Duration
}

// Reservations says what happens when a queue's first gang does not fit.
type Reservations struct {
	Policy Policy
	// PerQueue and Total limit how many gangs reserve at a time.
	PerQueue, Total int
}

// Policy is a way to treat a gang that does not fit.
type Policy string

// The policies.
const (
	// Reserve keeps room for it, and lets others pass only if they cannot delay it.
	Reserve Policy = "reserve"
	// None lets others pass, so a large gang may starve.
	None Policy = "none"
	// Strict starts nothing that is behind it in its queue.
	Strict Policy = "strict"
)

// Topology says how the nodes are arranged.
type Topology struct {
	// RackLabel is the node label whose domains packing keeps whole. If empty, it is found by its name.
	RackLabel string
}

// Default returns the settings that hold where the file is silent.
func Default() Config {
	return Config{
		Admission: Admission{
			Tiers:            [][]string{{LimitVoter, QuotaVoter}, {SLAVoter}, {OvercommitVoter}},
			OvercommitFactor: 1.2,
			HoldTimeout:      5 * time.Minute,
		},
		Fairness:     Fairness{HalfLife: 24 * time.Hour},
		Reservations: Reservations{Policy: Reserve, PerQueue: 4, Total: 16},
		Eviction:     Eviction{Moves: true, RatePeriod: 5 * time.Minute, HealTimeout: 5 * time.Minute, StuckAfter: 2 * time.Minute},
		Failures:     Failures{LostAfter: 15 * time.Second, AvoidFor: 24 * time.Hour},
	}
}
