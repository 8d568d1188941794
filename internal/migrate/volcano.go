package migrate

import (
	"fmt"
	"slices"
	"strings"

	jsonv1 "github.com/go-json-experiment/json/v1"

	"berth.dev/berth/internal/config"
)

const volcanoConfig = "Volcano's configuration"

var (
	voterFor = map[string]string{
		"proportion": config.LimitVoter, "capacity": config.LimitVoter, "resourcequota": config.QuotaVoter,
		"sla": config.SLAVoter, "overcommit": config.OvercommitVoter,
	}
	// alwaysOn are the plugins whose work berth does without being asked.
	alwaysOn = []string{"binpack", "cdp", "conformance", "drf", "gang", "network-topology-aware", "pdb", "predicates", "priority"}
)

func (r *Result) readVolcano(all fields) error {
	var actions string
	var tiers []struct{ Plugins []fields }
	if err := all.take(map[string]any{"actions": &actions, "tiers": &tiers}); err != nil {
		return err
	}
	r.readActions(actions)
	for _, tier := range tiers {
		var voters []string
		for _, plugin := range tier.Plugins {
			voter, err := r.readPlugin(plugin)
			if err != nil {
				return err
			}
			if voter != "" && !slices.Contains(slices.Concat(append(r.Config.Admission.Tiers, voters)...), voter) {
				voters = append(voters, voter)
			}
		}
		if len(voters) > 0 {
			r.Config.Admission.Tiers = append(r.Config.Admission.Tiers, voters)
		}
	}
	r.noteRest(volcanoConfig, all)
	return nil
}

func (r *Result) readActions(actions string) {
	var preempts, reclaims bool
	for _, action := range strings.FieldsFunc(actions, func(c rune) bool { return c == ',' || c == ' ' }) {
		switch action {
		case "enqueue", "allocate", "backfill":
		case "preempt", "gangpreempt":
			preempts = true
		case "reclaim", "gangreclaim":
			reclaims = true
		default:
			r.note(volcanoConfig, "the action %s has no equal", action)
		}
	}
	if r.Config.Eviction.Paused = !preempts && !reclaims; r.Config.Eviction.Paused {
		r.note(volcanoConfig, "no action evicts, so evictions are paused")
	} else if preempts != reclaims {
		r.note(volcanoConfig, "it has only one of preempt and reclaim, and berth does both")
	}
}

// readPlugin returns the voter that stands for a plugin, if any.
func (r *Result) readPlugin(plugin fields) (voter string, err error) {
	var name string
	var arguments fields
	votes := true
	if err := plugin.take(map[string]any{"name": &name, "arguments": &arguments, "enableJobEnqueued": &votes}); err != nil {
		return "", err
	}
	where, voter := volcanoConfig+": plugin "+name, voterFor[name]
	if voter == "" && !slices.Contains(alwaysOn, name) {
		r.note(volcanoConfig, "the plugin %s has no equal", name)
		return "", nil
	}
	if voter == config.OvercommitVoter {
		var written jsonv1.Number
		if err := arguments.take(map[string]any{"overcommit-factor": &written}); err != nil {
			return "", fmt.Errorf("plugin %s: %w", name, err)
		}
		if factor, _ := written.Float64(); factor >= 1 { // below that, both use 1.2
			r.Config.Admission.OvercommitFactor = factor
		}
	}
	if name == "capacity" && string(plugin["enableHierarchy"]) == "true" { // berth always goes by the tree
		delete(plugin, "enableHierarchy")
	}
	if name == "proportion" {
		r.note(where, "it ignores a Queue's deserved, and berth does not")
	}
	r.noteRest(where, arguments)
	if r.noteRest(where, plugin); !votes {
		return "", nil
	}
	return voter, nil
}
