package cli

import (
	"github.com/spf13/pflag"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/plugin"
)

// A setup is what an engine is made from: the plugins that are compiled in, and the file that --config names.
type setup struct {
	plugins []plugin.Plugin
	file    config.File
}

func newSetup(plugins []plugin.Plugin) *setup {
	s := &setup{plugins: plugins}
	for _, p := range plugins {
		if _, votes := p.(plugin.Voter); votes {
			s.file.Voters = append(s.file.Voters, p.Name())
		}
	}
	return s
}

func (s *setup) addFlag(flags *pflag.FlagSet) {
	flags.StringVar(&s.file.Path, "config", "", "the configuration file (default: the built-in settings)")
}

func addSchedulerNames(flags *pflag.FlagSet, names *[]string) {
	flags.StringSliceVar(names, "scheduler-name", []string{inspect.DefaultSchedulerName}, "the spec.schedulerName of the pods to schedule; may be repeated")
}

func (s *setup) newEngine() (*engine.Engine, error) {
	settings, err := s.file.Read()
	if err != nil {
		return nil, err
	}
	return engine.New(settings, s.plugins...), nil
}
