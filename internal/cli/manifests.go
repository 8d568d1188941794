package cli

import (
	"errors"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/manifest"
)

// readManifests reads what -f names, and tells of the fields that it had to ignore.
func readManifests(cmd *cobra.Command, paths []string) (*manifest.Set, error) {
	limitGarbage()
	set, err := manifest.Read(paths, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	for _, note := range set.Notes {
		cmd.PrintErrln(note)
	}
	return set, nil
}

// A policy is what replay and shadow mode take from -f.
type policy struct {
	queues []*v1alpha1.Queue
	pools  []*v1alpha1.Pool
	files  []string
}

func readPolicy(cmd *cobra.Command, paths []string) (p policy, err error) {
	if len(paths) == 0 {
		return p, nil
	}
	set, err := readManifests(cmd, paths)
	if err != nil {
		return p, err
	}
	for _, object := range set.Objects {
		switch o := object.(type) {
		case *v1alpha1.Queue:
			p.queues = append(p.queues, o)
		case *v1alpha1.Pool:
			p.pools = append(p.pools, o)
		}
	}
	if p.files = set.Files; len(p.queues)+len(p.pools) == 0 {
		return p, errors.New("-f holds no Queue or Pool, and nothing else is read from it")
	}
	return p, nil
}

// noteUnused tells people of input that has no effect, which is often why a report looks empty.
func noteUnused(cmd *cobra.Command, set *manifest.Set, translator ingest.Translator) {
	others := map[string]int{}
	for _, object := range set.Objects {
		if pod, is := object.(*corev1.Pod); is && pod.Spec.NodeName == "" && !translator.Schedules(pod) {
			others[pod.Spec.SchedulerName]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		cmd.PrintErrf("Pods left to the scheduler %q: %d. To place them, add --scheduler-name.\n", name, others[name])
	}
	for _, kind := range slices.Sorted(maps.Keys(set.Skipped)) {
		cmd.PrintErrf("Objects of kind %q skipped: %d.\n", kind, set.Skipped[kind])
	}
}
