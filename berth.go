// Package berth is the scheduler as a library, for building it with plugins:
//
//	func main() { os.Exit(berth.Main(myVoter{})) }
//
// The extension points are in [berth.dev/berth/plugin].
package berth

import (
	"fmt"
	"os"
	"slices"

	"berth.dev/berth/internal/cli"
	"berth.dev/berth/internal/config"
	"berth.dev/berth/plugin"
)

// Main runs the command that the process was given, and returns its exit code. The plugins take part in every
// command that schedules, live or not.
func Main(plugins ...plugin.Plugin) int {
	if err := check(plugins); err != nil {
		fmt.Fprintln(os.Stderr, "berth:", err)
		return 1
	}
	return cli.Main(plugins)
}

func check(plugins []plugin.Plugin) error {
	taken := map[string]plugin.Plugin{}
	for i, p := range plugins {
		if p == nil {
			return fmt.Errorf("plugin %d of %d is nil", i+1, len(plugins))
		}
		switch name := p.Name(); {
		case name == "":
			return fmt.Errorf("plugin %T has no name", p)
		case slices.Contains(config.BuiltInVoters(), name):
			return fmt.Errorf("plugin %T has the name %q, which is built in", p, name)
		case taken[name] != nil:
			return fmt.Errorf("plugins %T and %T both have the name %q", taken[name], p, name)
		case !extends(p):
			return fmt.Errorf("plugin %q implements no extension point: %T is neither a plugin.Voter nor a plugin.VictimFilter", name, p)
		default:
			taken[name] = p
		}
	}
	return nil
}

func extends(p plugin.Plugin) bool {
	_, votes := p.(plugin.Voter)
	_, filters := p.(plugin.VictimFilter)
	return votes || filters
}
