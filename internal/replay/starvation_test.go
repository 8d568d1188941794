package replay

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/trace"
)

const (
	longestSmallJob = 2 * hour
	largeArrives    = 3 * hour
	streamEnds      = 16 * hour
)

// stream returns small jobs that keep about seven in eight of 320 GPUs busy, so that none waits until a large one comes.
func stream(seed uint64, factor int) (jobs []trace.Job) {
	random := rand.New(rand.NewPCG(seed, 0))
	for at := time.Duration(0); at < streamEnds; at += 28 * time.Second {
		duration := time.Duration(1+random.IntN(int(longestSmallJob/time.Second))) * time.Second
		jobs = append(jobs, gang([]int{1, 1, 2, 4}[random.IntN(4)], at, duration, time.Duration(factor)*duration))
	}
	return jobs
}

// longestRemaining is the most that any job running at a time has left, by its maxRuntime if it has one.
func longestRemaining(jobs []trace.Job, at time.Duration) (longest time.Duration) {
	for _, j := range jobs {
		if j.Submit <= at && j.Submit+j.Duration > at {
			longest = max(longest, j.Submit+max(j.Duration, j.MaxRuntime)-at)
		}
	}
	return longest
}

func TestLargeGangStartsWithinTheLongestRemainingRuntime(t *testing.T) {
	for _, factor := range []int{0, 1, 2} {
		for seed := range uint64(3) {
			t.Run(fmt.Sprintf("maxRuntime=%dx,seed=%d", factor, seed), func(t *testing.T) {
				small := stream(seed, factor)
				bound := longestRemaining(small, largeArrives)
				report := play(config.Reserve, inputOf(40, append(small, gang(256, largeArrives, hour, 0))...))
				expect(t, "finished", report.Finished, report.Jobs)
				wait := report.longestWait("32+")
				t.Logf("waited %v of at most %v", wait, bound)
				if wait == 0 || wait > bound {
					t.Error("the gang must wait, but no longer than that")
				}
			})
		}
	}
}

func TestLargeGangStarvesWithoutReservations(t *testing.T) {
	report := play(config.None, inputOf(40, append(stream(0, 2), gang(256, largeArrives, hour, 0))...))
	if wait := report.longestWait("32+"); largeArrives+wait < streamEnds {
		t.Errorf("the gang waited only %v, so the stream does not test reservations", wait)
	}
}

func TestBackfillGoesOnWhenAJobEndsEarly(t *testing.T) {
	report := play(config.Reserve, inputOf(2,
		gang(8, 0, hour, 10*hour), gang(8, 0, 3*hour, 3*hour),
		gang(16, time.Minute, hour, 0),
		gang(1, hour, hour, 3*hour)))
	expect(t, "the small job's wait", report.longestWait("1"), 0)
	expect(t, "the large job's wait", report.longestWait("16-31"), 3*hour-time.Minute)
}

func TestWildMaxRuntimeIsForgottenWhenItsJobEnds(t *testing.T) {
	jobs := []trace.Job{gang(8, 0, hour, 1000*hour), gang(16, time.Minute, hour, 0)}
	for at := time.Duration(0); at < streamEnds; at += 10 * time.Minute {
		jobs = append(jobs, gang(1, at, 30*time.Minute, 30*time.Minute))
	}
	// At one hour its room is half an hour away, and that may double.
	if wait := play(config.Reserve, inputOf(2, jobs...)).longestWait("16-31"); wait > 2*hour {
		t.Errorf("the gang waited %v", wait)
	}
}

func TestReservationBeyondItsShareYieldsToAQueueWithinIts(t *testing.T) {
	earlier, modest := gang(16, 0, 5*hour, 0), gang(4, 5*hour+2*time.Minute, hour, 0)
	earlier.Queue, modest.Queue = "other", "other" // past use alone would put it second
	report := playWithoutEvictions(inputOf(2, earlier, gang(16, 5*hour, hour, 0), gang(16, 5*hour+time.Minute, 10*hour, 0), modest))
	expect(t, "the modest job's wait", report.longestWait("2-7"), hour-2*time.Minute)
}
