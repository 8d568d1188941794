package main

import (
	"fmt"
	"time"

	"berth.dev/berth/plugin"
)

const userLabel = "example.com/user"

// perUser lets each user have only so many gangs admitted at a time, so that one person's sweep cannot fill a queue.
type perUser struct {
	most     int
	admitted map[string]int
}

var _ plugin.Voter = (*perUser)(nil)

func newPerUser(most int) *perUser { return &perUser{most: most, admitted: map[string]int{}} }

func (*perUser) Name() string { return "per-user" }

// Vote never permits, since that would skip the voters of later tiers.
func (p *perUser) Vote(gang plugin.Gang, _ time.Time) plugin.Ballot {
	if user := gang.Labels[userLabel]; user != "" && p.admitted[user] >= p.most {
		return plugin.Ballot{Vote: plugin.Reject, Message: fmt.Sprintf("%s may have %d gangs admitted at a time", user, p.most)}
	}
	return plugin.Ballot{}
}

func (p *perUser) Admitted(gang plugin.Gang) { p.admitted[gang.Labels[userLabel]]++ }

func (p *perUser) Released(gang plugin.Gang) {
	user := gang.Labels[userLabel]
	if p.admitted[user]--; p.admitted[user] == 0 {
		delete(p.admitted, user)
	}
}
