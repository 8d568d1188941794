package plugin

import "time"

// A Voter has a say in which gangs are admitted.
//
// Voters sit in tiers. A Reject ends the vote. A Permit, with no Reject in its tier, admits the gang without
// asking later tiers. If all abstain, the gang is admitted.
type Voter interface {
	Plugin

	// Vote may be called for the same gang many times. A rejected gang is put to the vote again when it changes,
	// when any gang is released or gives up room, and at the ballot's Until.
	Vote(gang Gang, now time.Time) Ballot

	// Admitted is called for every gang that is admitted, whoever decided it, before the next vote.
	// After a restart it is called for those that were admitted before.
	Admitted(gang Gang)

	// Released is called once for each call of Admitted, with the same value, when that gang has finished,
	// is gone, or has lost its admission.
	Released(gang Gang)
}

// A Ballot is one voter's answer. The zero value abstains.
type Ballot struct {
	Vote Vote
	// Message tells the gang's owner why it was rejected.
	Message string
	// Until is when a rejection should be reconsidered although nothing has changed, if ever.
	Until time.Time
}

// Vote is an answer to whether a gang should be admitted.
type Vote uint8

// The votes.
const (
	Abstain Vote = iota
	Permit
	Reject
)
