package replay

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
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
	for _, p := range r.Pools {
		all = append(all, translator.Translate(p))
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

// exactJobs returns some that run for their maxRuntime, of several users and priorities.
func exactJobs(seed uint64, queues ...string) (jobs []trace.Job) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range 300 {
		length := time.Duration(600+random.IntN(4*3600)) * time.Second
		j := gang([]int{1, 1, 2, 4, 8, 16}[random.IntN(6)], time.Duration(i)*time.Minute, length, length)
		j.Queue, j.User, j.Priority = queues[random.IntN(len(queues))], []string{"ada", "ada", "bo", "cy"}[random.IntN(4)], int32(random.IntN(10)/9)
		jobs = append(jobs, j)
	}
	return jobs
}

// checkEstimates makes a forecast at the last submission, and counts those that come within a tenth of the wait that was left.
func checkEstimates(ctx context.Context, input Input) (near, all int) {
	r := newReplay(engine.New(config.Default()), input)
	for r.step(); len(r.jobs) < len(input.Trace.Jobs); r.step() {
		r.advance()
	}
	waiting := slices.DeleteFunc(slices.Clone(r.jobs), func(j *job) bool { return j.bound > 0 || j.outcome != undecided })
	asked, all := r.now, len(waiting)
	estimates := forecast.Starts(ctx, config.Default(), r.objects(), r.engine.Memory(), asked)
	for r.advance() {
		r.step()
		waiting = slices.DeleteFunc(waiting, func(j *job) bool {
			if j.bound > 0 && estimates[j.key].Sub(r.now).Abs() <= r.now.Sub(asked)/10 {
				near++
			}
			return j.bound > 0
		})
	}
	return near, all
}

func TestEstimatesComeTrueIfRuntimesAreExactAndNoMoreJobsCome(t *testing.T) {
	queue := func(name string, spec v1alpha1.QueueSpec) *v1alpha1.Queue {
		return &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
	}
	gpus := func(count int) corev1.ResourceList { return resources(count, 0, 0) }
	var allNear, allWaiting int
	for i, c := range []struct {
		name   string
		change func(*Input)
	}{
		{"nothing more", func(*Input) {}},
		{"promises and a limit", func(in *Input) {
			in.Queues = append(in.Queues, queue("a", v1alpha1.QueueSpec{Deserved: gpus(40), Limit: gpus(48)}), queue("b", v1alpha1.QueueSpec{Deserved: gpus(16), Guarantee: gpus(8)}))
		}},
		{"a limit for each user", func(in *Input) {
			in.Queues = append(in.Queues, queue("a", v1alpha1.QueueSpec{}))
			in.Queues[0].Spec.PerUser.Limit = gpus(16)
		}},
		{"shared GPUs", func(in *Input) {
			for i, j := range in.Trace.Jobs {
				if j.GPUs == 1 {
					in.Trace.Jobs[i].Fraction = i % 4 * model.Whole / 4
				}
			}
		}},
		{"pools", func(in *Input) {
			for _, rack := range []string{"r0", "r1"} {
				selector := &metav1.LabelSelector{MatchLabels: map[string]string{rackLabel: rack}}
				in.Pools = append(in.Pools, &v1alpha1.Pool{ObjectMeta: metav1.ObjectMeta{Name: rack}, Spec: v1alpha1.PoolSpec{NodeSelector: selector}})
			}
		}},
		{"racks, deadlines and protections", func(in *Input) {
			for i := range in.Trace.Jobs {
				j := &in.Trace.Jobs[i]
				j.Topology, j.MaxWait, j.Cooldown, j.MaxEvictions = rackLabel, time.Duration(i%3)*4*hour, new(20*time.Minute), new(int32(2))
			}
		}},
		{"one queue", func(in *Input) {
			for i := range in.Trace.Jobs {
				in.Trace.Jobs[i].Queue = ""
			}
		}},
	} {
		for more := range 2 {
			input := inputOf(8, exactJobs(uint64(100*i+more), []string{"a", "b", "c"}[:2+more]...)...)
			for i := range input.Nodes {
				input.Nodes[i].Rack = fmt.Sprint("r", i/4)
			}
			c.change(&input)
			near, all := checkEstimates(t.Context(), input)
			t.Logf("with %s, %d of %d estimates are near", c.name, near, all)
			allNear, allWaiting = allNear+near, allWaiting+all
		}
	}
	if t.Logf("in all, %d of %d are", allNear, allWaiting); allWaiting < 2000 || allNear < allWaiting*9/10 {
		t.Error("want nine in ten, of at least 2,000")
	}
}
