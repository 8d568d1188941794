package replay

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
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
	for day := range 3 {
		for range 400 {
			add("heavy", 1+random.IntN(2), time.Duration(day*24)*hour)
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
		for i := range int(16 * 20 * hour / length) {
			j := gang(1, 0, length+time.Duration(i)*time.Second/10, 0)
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

func TestNoUserEverPassesItsLimit(t *testing.T) {
	const limit = 12
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		var jobs []trace.Job
		for i := range 120 {
			j := gang(1<<random.IntN(4), time.Duration(2*i)*time.Minute, time.Duration(1+random.IntN(120))*time.Minute, 0)
			j.User, j.Queue, j.Priority = fmt.Sprint("u", random.IntN(4)), fmt.Sprint("q", random.IntN(2)), int32(random.IntN(3))
			j.Name, j.Pods, j.Minimum = j.User, j.GPUs, 1+random.IntN(j.GPUs)
			jobs = append(jobs, j)
		}
		input := inputOf(4, jobs...)
		input.Runs = NewRuns()
		for name, parent := range map[string]string{"all": "", "q0": "all", "q1": "all"} {
			q := &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.QueueSpec{Parent: parent}}
			if input.Queues = append(input.Queues, q); parent == "" {
				q.Spec.PerUser.Limit = corev1.ResourceList{gpuResource: *resource.NewQuantity(limit, resource.DecimalSI)}
			}
		}
		expect(t, "finished", play(config.Reserve, input).Finished, len(jobs))

		runs, err := csv.NewReader(bytes.NewReader(input.Runs.Bytes())).ReadAll()
		expect(t, "the error", err, nil)
		seconds := func(cell string) float64 { s, _ := strconv.ParseFloat(cell, 64); return s }
		most := 0
		for _, run := range runs[1:] {
			held := 0
			for _, other := range runs[1:] {
				if at := seconds(run[4]); other[0] == run[0] && seconds(other[4]) <= at && at < seconds(other[5]) {
					held++
				}
			}
			most = max(most, held)
		}
		expect(t, "the most that one user holds", most, limit)
	}
}
