package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/manifest"
	"berth.dev/berth/internal/text"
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

// schedulersOf returns the names that were given, or else those that a snapshot shows.
func schedulersOf(cmd *cobra.Command, set *manifest.Set, given []string) []string {
	if set.Snapshot == nil || cmd.Flags().Changed("scheduler-name") {
		return given
	}
	return inspect.SchedulersIn(set.Objects, set.Translator(nil).Owners)
}

// schedulersNote tells of names that were not given.
func schedulersNote(cmd *cobra.Command, translator ingest.Translator) []string {
	names := translator.SchedulerNames
	if len(names) < 2 || cmd.Flags().Changed("scheduler-name") {
		return nil
	}
	return []string{fmt.Sprintf("berth answers to the snapshot's schedulers: %s. To choose, add --scheduler-name.", text.Printable(strings.Join(names, ", ")))}
}

// inputNotes tell people whose pods are taken on, and of input that has no effect, which is often why a report looks empty.
func inputNotes(cmd *cobra.Command, set *manifest.Set, translator ingest.Translator) (notes []string) {
	notes = schedulersNote(cmd, translator)
	others := map[string]int{}
	for _, object := range set.Objects {
		pod, is := object.(*corev1.Pod)
		if is && !translator.Schedules(pod) && (pod.Spec.NodeName == "" || pod.Spec.SchedulerName != corev1.DefaultSchedulerName) {
			others[pod.Spec.SchedulerName]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		notes = append(notes, fmt.Sprintf("Pods left to the scheduler %q: %d. To place or evict them, add --scheduler-name.", name, others[name]))
	}
	for _, kind := range slices.Sorted(maps.Keys(set.Skipped)) {
		notes = append(notes, fmt.Sprintf("Objects of kind %q skipped: %d.", kind, set.Skipped[kind]))
	}
	return notes
}
