package history

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"berth.dev/berth/api/v1alpha1"
)

// A stream is some Jobs whose pods are evicted and replaced at random, from within a second to minutes apart.
type stream struct {
	*scene
	random *rand.Rand
	due    []step
	// seconds is the true GPU time, and doubt the most that the recorder can be off by.
	seconds, doubt float64
	running        int
}

type step struct {
	at time.Time
	do func()
}

func (s *stream) after(delay time.Duration, do func()) {
	at := s.now.Add(delay)
	place, _ := slices.BinarySearchFunc(s.due, at.Add(1), func(a step, at time.Time) int { return a.at.Compare(at) })
	s.due = slices.Insert(s.due, place, step{at, do})
}

func (s *stream) someTime() time.Duration {
	return time.Duration(1+s.random.IntN([]int{50, 1000, 20_000, 200_000}[s.random.IntN(4)])) * time.Millisecond
}

// launch makes a lone pod of a Job, or all of a gang, and sees it through some evictions to its end.
func (s *stream) launch(job string, size, evictions int) {
	var names, labels []string
	if size > 1 {
		labels = []string{v1alpha1.MinMemberLabel, fmt.Sprint(size)}
	}
	for range size {
		names = append(names, fmt.Sprint(job, "-", s.made))
		s.submit(names[len(names)-1], job, "vision", 1, labels...)
	}
	s.after(s.someTime(), func() {
		s.bind(names...)
		s.running, s.doubt = s.running+size, s.doubt+2*float64(size) // both ends may be known only to the second
		s.after(s.someTime(), func() {
			if evictions == 0 {
				s.succeed(names...)
				s.running -= size
				return
			}
			grace := s.someTime()
			for _, name := range names {
				s.disrupt(name, grace.Truncate(time.Second)+time.Second)
				s.after(grace, func() { s.remove(name); s.running-- })
			}
			s.after(s.someTime(), func() { s.launch(job, size, evictions-1) })
		})
	})
}

// play flushes now and then, and kills the recorder between any two steps.
func (s *stream) play(killEvery int) {
	for len(s.due) > 0 {
		next := s.due[0]
		s.due = s.due[1:]
		length := next.at.Sub(s.now)
		if s.seconds += float64(s.running) * length.Seconds(); s.recorder == nil {
			s.doubt += float64(s.running) * length.Seconds()
		}
		if length > time.Second || s.random.IntN(4) == 0 {
			s.pass(length)
		}
		s.now = next.at
		if next.do(); s.recorder != nil && s.random.IntN(killEvery) == 0 {
			s.kill()
			s.doubt += float64(s.running+8) * Heartbeat.Seconds()
			s.after(s.someTime(), s.start)
		}
	}
}

func TestJobsAndHoursSurviveAKillAtAnyPoint(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := &stream{scene: newScene(t), random: rand.New(rand.NewPCG(seed, 0))}
			for range 4 {
				s.after(s.someTime()%time.Second, func() { s.launch("sweep", 1, s.random.IntN(3)) })
			}
			s.after(s.someTime(), func() { s.launch("train", 3, 2) })
			s.play([]int{2, 8, math.MaxInt}[seed%3])

			if got := s.usage(Query{}).Rows[0].GPUHours * 3600; math.Abs(got-s.seconds) > s.doubt {
				t.Errorf("recorded %.0f GPU-seconds, want %.0f give or take %.0f", got, s.seconds, s.doubt)
			}
			jobs, err := ReadTrace(t.Context(), s.file, Query{})
			s.must(err)
			var sizes []int
			for _, j := range jobs.Jobs {
				sizes = append(sizes, j.GPUs)
			}
			expect(t, "the jobs' sizes", slices.Sorted(slices.Values(sizes)), []int{1, 1, 1, 1, 3})
			expect(t, "the jobs that never started", jobs.Skipped, 0)
		})
	}
}
