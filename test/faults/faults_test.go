// Package faults runs berth on a real control plane under a stream of gangs and evictions, breaks things around it,
// and has an observer judge the history.
package faults

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	seedsFlag = flag.String("seeds", fmt.Sprint("0-", len(catalogue)-1), "the seeds to run, such as 7 or 0-199,1000; the default leads with each fault once")
	abreast   = flag.Int("abreast", 10, "the most runs that go on at a time")
	patience  = flag.Duration("patience", 90*time.Second, "how long a wait lasts before it counts as hung; it stretches on a slow machine")
	raceBerth = flag.Bool("race-berth", false, "build berth with the race detector")
	keepLogs  = flag.String("logs", "", "a folder for the whole log of each run that fails")
)

func TestFaults(t *testing.T) {
	seeds, err := parseSeeds(*seedsFlag)
	if err != nil {
		t.Fatal(err)
	}
	plane := startPlane(t)
	var local, shared []plan
	for _, seed := range seeds {
		if p := planOf(seed); p.hasOutage() {
			shared = append(shared, p)
		} else {
			local = append(local, p)
		}
	}
	play := func(p plan, joinOutage func() error) {
		t.Run(fmt.Sprint("seed=", p.seed), func(t *testing.T) { plane.play(t, p, joinOutage) })
	}
	var runs sync.WaitGroup
	for _, p := range local {
		plane.awaitTurn()
		plane.playing.Add(1)
		runs.Go(func() {
			defer plane.playing.Add(-1)
			play(p, nil)
		})
		time.Sleep(2 * stepPeriod) // for its load to show
	}
	runs.Wait()

	// An outage strikes every run on the control plane, so those that want one share it.
	for batch := range slices.Chunk(shared, *abreast) {
		var underWay sync.WaitGroup
		underWay.Add(len(batch))
		strike := sync.OnceValue(func() error {
			underWay.Wait()
			return plane.restartFor(batch)
		})
		for _, p := range batch {
			arrive := sync.OnceFunc(underWay.Done)
			runs.Go(func() {
				defer arrive()
				play(p, func() error {
					arrive()
					return strike()
				})
			})
		}
		runs.Wait()
	}
}

func parseSeeds(text string) (seeds []uint64, _ error) {
	for part := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.ParseUint(from, 10, 32)
		last, errLast := strconv.ParseUint(to, 10, 32)
		if errFirst != nil || errLast != nil || last < first {
			return nil, fmt.Errorf("-seeds: %q is not a number, or a range such as 0-199", part)
		}
		for seed := first; seed <= last; seed++ {
			seeds = append(seeds, seed)
		}
	}
	return seeds, nil
}
