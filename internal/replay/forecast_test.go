package replay

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/forecast"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/trace"
)

// objects returns copies of all that the replay has told its engine.
func (r *replay) objects() (all []model.Object) {
	for _, n := range r.Nodes {
		all = append(all, translator.Translate(nodeObject(n)))
	}
	for _, q := range queueObjects(r.Queues, r.Trace.Jobs) {
		all = append(all, translator.Translate(q))
	}
	for _, j := range r.jobs {
		if j.gang != nil {
			all = append(all, j.gang)
		}
		for _, p := range j.pods {
			all = append(all, p.PodSpec)
		}
	}
	for i, object := range all {
		all[i] = forecast.Copy(r.engine, object)
	}
	return all
}

// exactJobs returns some that run for their maxRuntime.
func exactJobs(seed uint64) (jobs []trace.Job) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range 300 {
		length := time.Duration(600+random.IntN(4*3600)) * time.Second
		j := gang([]int{1, 1, 2, 4, 8, 16}[random.IntN(6)], time.Duration(i)*time.Minute, length, length)
		if seed%2 == 0 { // several users and priorities in one queue, or else two queues
			j.User, j.Priority = []string{"ada", "ada", "bo", "cy"}[random.IntN(4)], int32(random.IntN(10)/9)
		} else {
			j.Queue = []string{"a", "b"}[random.IntN(2)]
		}
		jobs = append(jobs, j)
	}
	return jobs
}

func TestEstimatesComeTrueIfRuntimesAreExactAndNoMoreJobsCome(t *testing.T) {
	for seed := range uint64(4) {
		jobs := exactJobs(seed)
		r := newReplay(engine.New(config.Default()), inputOf(8, jobs...))
		for r.step(); len(r.jobs) < len(jobs); r.step() {
			r.advance()
		}
		asked, waiting := r.now, map[*job]bool{}
		for _, j := range r.jobs {
			if j.bound == 0 && j.outcome == undecided {
				waiting[j] = true
			}
		}
		estimates, all, near := forecast.Starts(t.Context(), config.Default(), r.objects(), r.engine.Reservers(), asked), len(waiting), 0
		for r.advance() {
			r.step()
			for j := range waiting {
				if j.bound == 0 {
					continue
				}
				if delete(waiting, j); math.Abs(estimates[j.key].Sub(r.now).Seconds()) <= r.now.Sub(asked).Seconds()/10 {
					near++
				}
			}
		}
		if t.Logf("%d of %d estimates are within a tenth of the wait that was left", near, all); all < 100 || near < all*9/10 {
			t.Error("want nine in ten, of at least 100")
		}
	}
}
