package replay

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/trace"
)

// heavyAndLight returns a sweep each day from one user, and a job every few hours from each of nine others.
func heavyAndLight(seed uint64) (jobs []trace.Job) {
	random := rand.New(rand.NewPCG(seed, 0))
	upTo := func(most time.Duration) time.Duration {
		return time.Duration(1+random.IntN(int(most/time.Second))) * time.Second
	}
	add := func(user string, gpus int, at time.Duration) {
		j := gang(gpus, at, upTo(4*hour), 0)
		j.User = user
		jobs = append(jobs, j)
	}
	for day := range time.Duration(3) {
		for range 400 {
			add("heavy", 1+random.IntN(2), day*24*hour)
		}
	}
	for user := range 9 {
		for at := upTo(8 * hour); at < 60*hour; at += upTo(12 * hour) {
			add(fmt.Sprint("light-", user), []int{1, 1, 2, 4, 8}[random.IntN(5)], at)
		}
	}
	return jobs
}

func TestLightUsersDoNotWaitBehindAHeavyOne(t *testing.T) {
	const traces = 4
	var gain float64
	for seed := range uint64(traces) {
		input := inputOf(8, heavyAndLight(seed)...)
		lightWait := func(r *Report) float64 {
			var light []Result
			for i, j := range input.Trace.Jobs {
				if j.User != "heavy" {
					light = append(light, r.Results[i])
				}
			}
			return groupOf("", light).Mean
		}
		nameless := slices.Clone(input.Trace.Jobs)
		for i := range nameless {
			nameless[i].User = ""
		}
		inTurns, byAge := play(config.Reserve, input), play(config.Reserve, inputOf(8, nameless...))
		t.Logf("light users wait %.0fs, not %.0fs; GPU use is %.4f, not %.4f", lightWait(inTurns), lightWait(byAge), inTurns.GPUUtilization, byAge.GPUUtilization)
		expect(t, "finished", inTurns.Finished, inTurns.Jobs)
		if gain += inTurns.GPUUtilization - byAge.GPUUtilization; lightWait(inTurns) > lightWait(byAge)/5 {
			t.Error("want at most a fifth of the wait")
		}
	}
	if gain /= traces; gain < -0.01 { // a trace's use moves by a point either way, with the job that happens to start last
		t.Errorf("GPU use is %.4f lower", -gain)
	}
}

func TestUsersWithBacklogsHoldEqualPartsHoweverLongTheirJobs(t *testing.T) {
	var jobs []trace.Job
	for user, length := range map[string]time.Duration{"long": 4 * hour, "short": hour / 2} {
		for i := range time.Duration(16 * 20 * hour / length) {
			j := gang(1, 0, length+i*time.Second/10, 0)
			j.User = user
			jobs = append(jobs, j)
		}
	}
	slices.SortStableFunc(jobs, func(a, b trace.Job) int { return int(b.Duration - a.Duration) })
	// Each has 20 hours of work for half of the GPUs, so with equal parts their last jobs start at about the same time.
	for _, user := range play(config.Reserve, inputOf(4, jobs...)).ByUser {
		if last := user.Max / 3600; last < 15 || last > 21 {
			t.Errorf("the last job of %s started after %.1f hours", user.Name, last)
		}
	}
}
