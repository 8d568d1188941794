package replay

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
)

// busyJobs returns a random backlog whose jobs end, and of which some share GPUs, keep spares, or have a maxRuntime.
func busyJobs(seed uint64) Input {
	random, input := rand.New(rand.NewPCG(seed, 1)), endlessJobs(seed)
	for i := range input.Trace.Jobs {
		job := &input.Trace.Jobs[i]
		job.Duration = time.Duration(5+random.IntN(400)) * minute
		switch random.IntN(8) {
		case 0:
			job.GPUs, job.Fraction = job.Pods, 300+100*random.IntN(4)
		case 1:
			job.Spares = 1
		case 2:
			job.MaxRuntime = 2 * job.Duration
		}
	}
	input.Runs = NewRuns()
	return input
}

func TestNoPodIsBoundOnlyToBeEvicted(t *testing.T) {
	for _, seed := range seedsWith(1245, 1553, 2123, 2937, 3142, 3777, 6790, 7213, 7401, 8495, 10280, 13205, 15576) { // in these, one eviction opens a plan for another
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			input := busyJobs(seed)
			Run(engine.New(config.Default()), input)
			runs, err := csv.NewReader(strings.NewReader(string(input.Runs.Bytes()))).ReadAll()
			if err != nil {
				t.Fatal(err)
			}
			for _, run := range runs {
				if job, start, end, how := run[0], run[4], run[5], run[6]; start == end {
					t.Errorf("a pod of %s is bound after %s seconds, and %s at once", job, start, how)
				}
			}
		})
	}
}

// A replay stays at one instant for as long as passes leave work to do, so one that woke the next for ever would not end.
func TestPassesAndEvictionsEndWhileVictimsCheckpoint(t *testing.T) {
	for _, seed := range seedsWith(2320, 7505) { // a scavenger is promised on each return, and a plan takes all of a pass
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			input := busyJobs(seed)
			for i := 0; i < len(input.Trace.Jobs); i += 2 {
				input.Trace.Jobs[i].CheckpointTimeout = new(15 * minute)
			}
			if evictions := Run(engine.New(config.Default()), input).Evictions; evictions > 3*len(input.Trace.Jobs) {
				t.Errorf("%d jobs cause %d evictions", len(input.Trace.Jobs), evictions)
			}
		})
	}
}
