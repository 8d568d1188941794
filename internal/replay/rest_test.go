package replay

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/trace"
)

var backlogs = flag.Uint64("backlogs", 300, "how many random backlogs each test plays")

const day = 24 * hour

// randomQueues returns a tree whose promises may be oversold, zero or not written, and the names of its leaves.
func randomQueues(random *rand.Rand, gpus int) (queues []*v1alpha1.Queue, leaves []string) {
	hasPromises := random.IntN(4) > 0
	for i := range 2 + random.IntN(5) {
		q := &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("q", i)}}
		if i > 0 && random.IntN(3) == 0 {
			q.Spec.Parent = queues[random.IntN(i)].Name
			leaves = slices.DeleteFunc(leaves, func(name string) bool { return name == q.Spec.Parent })
		}
		if deserved := random.IntN(gpus * 2 / 3); hasPromises && random.IntN(5) > 0 {
			if q.Spec.Deserved = resources(deserved, 0, 0); random.IntN(8) == 0 {
				q.Spec.Guarantee = resources(deserved/4, 0, 0)
			}
		}
		if random.IntN(6) == 0 {
			q.Spec.Limit = resources(8+random.IntN(gpus), 0, 0)
		}
		q.Spec.Weight = new([]int32{0, 1, 1, 1, 2, 5}[random.IntN(6)])
		queues, leaves = append(queues, q), append(leaves, q.Name)
	}
	return queues, leaves
}

// endlessJobs returns a random backlog that all comes within hours, and never ends.
func endlessJobs(seed uint64) Input {
	random := rand.New(rand.NewPCG(seed, 0))
	nodes := 2 + random.IntN(6)
	queues, leaves := randomQueues(random, 8*nodes)
	var jobs []trace.Job
	for i := range 6 + random.IntN(24) {
		pods := 1 + random.IntN(4)
		job := trace.Job{
			Name: fmt.Sprint("j", i), Submit: time.Duration(random.IntN(180)) * minute, Duration: 1000 * day, Pods: pods, Minimum: pods,
			GPUs: pods << random.IntN(4), Queue: leaves[random.IntN(len(leaves))], Priority: random.Int32N(3),
		}
		if random.IntN(4) == 0 {
			job.Minimum = 1 + random.IntN(pods)
		}
		jobs = append(jobs, job)
	}
	input := inputOf(nodes, jobs...)
	if input.Queues = queues; random.IntN(2) == 0 {
		splitIntoPools(random, &input)
	}
	return input
}

// splitIntoPools makes two, by model. Some queues have a promise in one, and some jobs need one.
func splitIntoPools(random *rand.Rand, input *Input) {
	models := []string{"a", "b"}
	for i := range input.Nodes {
		input.Nodes[i].Model = models[i%2]
	}
	for _, name := range models {
		selector := &metav1.LabelSelector{MatchLabels: map[string]string{modelLabel: name}}
		input.Pools = append(input.Pools, &v1alpha1.Pool{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.PoolSpec{NodeSelector: selector}})
	}
	for _, q := range input.Queues {
		if random.IntN(2) == 0 {
			q.Spec.Pools = []v1alpha1.QueuePool{{Name: models[random.IntN(2)], Deserved: resources(random.IntN(2*len(input.Nodes)), 0, 0)}}
		}
	}
	for i := range input.Trace.Jobs {
		if random.IntN(2) == 0 {
			input.Trace.Jobs[i].Models = []string{models[random.IntN(2)]}
		}
	}
}

// seedsWith returns some that show rare cases, and the usual ones.
func seedsWith(seeds ...uint64) []uint64 {
	for seed := range *backlogs {
		seeds = append(seeds, seed)
	}
	return seeds
}

func TestEvictionsComeToRestWithNoRateLimit(t *testing.T) {
	for _, seed := range seedsWith(1731, 2424, 3623, 3938) { // in these, a scavenger's victim can come back promised
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			settings := config.Default()
			settings.Eviction.RateLimit = math.MaxInt32
			r := newReplay(engine.New(settings), endlessJobs(seed))
			if last := r.playUntilRest(); last != nil {
				t.Errorf("evictions go on with no new work:\n%s\n%s", strings.Join(last, "\n"), r.describe())
			}
		})
	}
}

// playUntilRest returns the last decisions if there are more than three plans for each job, or any after a month.
func (r *replay) playUntilRest() (log []string) {
	plans := 0
	for more := true; more && r.now.Sub(epoch) < 60*day; more = r.advance() {
		for at, due := r.nextSubmission(); due && !at.After(r.now); at, due = r.nextSubmission() {
			r.submit(&r.Trace.Jobs[len(r.jobs)])
			plans = 0
		}
		for again := true; again; {
			decisions := r.engine.Schedule(r.now)
			for _, b := range decisions.Bindings {
				r.bind(r.pods[b.Pod], b)
				log = append(log, fmt.Sprint(r.now.Sub(epoch), " ", b.Pod.Name, " is bound to ", b.Node))
			}
			for _, batch := range decisions.Evictions {
				r.evict(batch)
				for _, victim := range batch.Victims {
					log = append(log, fmt.Sprint(r.now.Sub(epoch), " ", victim.Pod.Name, " is ", victim.Why))
				}
			}
			r.finishStarts()
			if plans, again = plans+len(decisions.Evictions), len(decisions.Evictions) > 0; again && (plans > 3*len(r.Trace.Jobs) || r.now.Sub(epoch) > 30*day) {
				return log[max(len(log)-24, 0):]
			}
		}
	}
	return nil
}

func (r *replay) describe() string {
	var text strings.Builder
	for _, q := range r.Queues {
		spec, _ := json.Marshal(q.Spec)
		status, _ := r.engine.Queue(q.Name)
		fmt.Fprintf(&text, "%s %s has a share of %v\n", q.Name, spec, status.Share)
	}
	for _, j := range r.jobs {
		running := len(slices.DeleteFunc(slices.Clone(j.pods), func(p *pod) bool { return p.NodeName == "" }))
		fmt.Fprintf(&text, "%s in %s at %d: %d of %d pods run, of %d GPUs; it needs %d\n", j.Name, j.Queue, j.Priority, running, j.Pods, j.GPUsOf(0), j.Minimum)
	}
	return fmt.Sprint(&text, len(r.Nodes), " nodes")
}

// teamsInput deals a mixed trace into three queues of equal weight. Its jobs accept only one GPU model.
func teamsInput(deserved int) Input {
	input := mixedInput(600)
	input.Nodes = input.Nodes[:56]
	for i := range input.Nodes {
		input.Nodes[i].Model = "H100"
	}
	for i := range input.Trace.Jobs {
		job := &input.Trace.Jobs[i]
		job.Queue, job.Models, job.MaxRuntime = []string{"a", "a", "a", "b", "b", "c"}[i%6], []string{"H100"}, 0
	}
	for _, name := range []string{"a", "b", "c"} {
		input.Queues = append(input.Queues, &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.QueueSpec{Deserved: resources(deserved, 0, 0)}})
	}
	return input
}

func TestNodesThatNoJobCanUseChangeNoWait(t *testing.T) {
	for _, deserved := range []int{0, 64, 160} {
		input := teamsInput(deserved)
		before := play(config.Reserve, input)
		for i := range 100 {
			input.Nodes = append(input.Nodes, trace.Node{Name: fmt.Sprint("t4-", i), GPUs: 8, Model: "T4"})
		}
		for i, after := range play(config.Reserve, input).ByQueue {
			if was := before.ByQueue[i].Mean; was == 0 || math.Abs(after.Mean-was) > was/20 {
				t.Errorf("where each deserves %d, the mean wait of %s goes from %.0f to %.0f seconds", deserved, after.Name, was, after.Mean)
			}
		}
	}
}

// Small gangs that were never evicted may even out shares. Their queue-mates that were must not evict by their right.
func TestAnHeirEvictsNoOneByAnothersRight(t *testing.T) {
	job := func(name, queue string, submit time.Duration, gpus, pods, fraction int, priority int32) trace.Job {
		return trace.Job{Name: name, Queue: queue, Submit: submit, Duration: day, GPUs: gpus, Pods: pods, Minimum: pods, Fraction: fraction, Priority: priority}
	}
	queue := func(name, parent string, weight int32, deserved int) *v1alpha1.Queue {
		return &v1alpha1.Queue{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.QueueSpec{Parent: parent, Weight: &weight, Deserved: resources(deserved, 0, 0)},
		}
	}
	input := inputOf(3,
		job("pair", "steady", 0, 4, 2, 0, 0), job("single", "steady", 0, 2, 1, 0, 0), job("parts", "owner", 0, 4, 4, 700, 0),
		job("large-a", "a", minute, 2, 2, 0, 2), job("large-b", "b", 2*minute, 2, 1, 0, 1),
		job("small-a", "a", 130*time.Second, 1, 1, 0, 0), job("small-b", "b", 130*time.Second, 2, 2, 600, 0))
	input.Trace.Jobs[3].Cooldown = new(5 * minute)
	input.Nodes = []trace.Node{{Name: "n0", GPUs: 4}, {Name: "n1", GPUs: 4}, {Name: "n2", GPUs: 4}}
	input.Queues = []*v1alpha1.Queue{
		queue("owner", "", 1, 6), queue("spare", "", 0, 4), queue("a", "spare", 1, 0), queue("b", "spare", 1, 0), queue("steady", "spare", 0, 6),
	}
	if evictions := play(config.Reserve, input).Evictions; evictions > len(input.Trace.Jobs) {
		t.Errorf("%d jobs cause %d evictions", len(input.Trace.Jobs), evictions)
	}
}
