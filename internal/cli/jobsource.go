package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"berth.dev/berth/internal/history"
	"berth.dev/berth/internal/trace"
)

// A jobSource is where a replay's jobs come from: a CSV file, or a history.
type jobSource struct {
	csv     string
	history historyFlags

	// These are the history's.
	recorded      *trace.Trace
	recordedNodes []trace.Node
}

func (s *jobSource) name() string { return cmp.Or(s.csv, s.history.path) }

func (s *jobSource) files() []string {
	if s.csv != "" {
		return []string{s.csv}
	}
	return s.history.files()
}

// load checks the flags, and reads a history.
func (s *jobSource) load(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	switch flag := givenConnectionFlag(cmd.Flags()); {
	case s.history.path != "":
	case !given("jobs") || !given("nodes"):
		return errors.New("give --jobs and --nodes, or --history")
	case flag != "":
		return fmt.Errorf("--jobs names a file, so --%s has no use", flag)
	case given("since") || given("until"):
		return errors.New("--since and --until need --history")
	default:
		return nil
	}
	return s.history.read(cmd, func(ctx context.Context, from history.Reader, _ string) (err error) {
		if s.recorded, err = history.ReadTrace(ctx, from, s.history.query); err == nil {
			s.recordedNodes, err = from.Nodes(ctx)
		}
		return err
	})
}

// nodes reads the value of --nodes, or with none returns those that were recorded last.
func (s *jobSource) nodes(flag string) (*trace.Cluster, error) {
	switch {
	case flag != "" || s.recorded == nil:
		return trace.ReadNodes(flag)
	case len(s.recordedNodes) == 0:
		return nil, errors.New("the history has no nodes, so give some")
	default:
		return &trace.Cluster{Nodes: s.recordedNodes}, nil
	}
}

// trace returns one that the caller may change.
func (s *jobSource) trace(nodes []trace.Node) (*trace.Trace, error) {
	if s.recorded == nil {
		return trace.ReadJobs(s.csv, nodes)
	}
	own := *s.recorded
	own.Jobs = slices.Clone(own.Jobs)
	return &own, nil
}
