package main

import (
	"time"

	"berth.dev/berth/plugin"
)

const kindLabel = "example.com/kind"

// gently knows what some kinds of work lose in an eviction, beyond their time.
type gently struct{}

var _ plugin.VictimFilter = gently{}

func (gently) Name() string { return "gently" }

func (gently) Filter(ctx plugin.EvictionContext, victim plugin.Victim) plugin.Verdict {
	if ctx.Kind == plugin.RequiredNode || ctx.Kind == plugin.Release {
		return plugin.Verdict{} // nodes need their own pods, and what is released is of no use
	}
	switch victim.Gang.Labels[kindLabel] {
	case "notebook":
		evening := ctx.Now.Truncate(24 * time.Hour).Add(18 * time.Hour)
		return plugin.Verdict{Veto: ctx.Now.Before(evening), Until: evening, Message: "notebooks run until 18:00 UTC"}
	case "cache":
		return plugin.Verdict{Cost: 4 * time.Hour.Seconds()} // GPU time to fill it again
	case "shard":
		return plugin.Verdict{Draws: []plugin.Draw{{Budget: "one shard at a time", Amount: int64(len(victim.Pods)), Allowed: 1}}}
	default:
		return plugin.Verdict{}
	}
}
