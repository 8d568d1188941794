package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/trace"
)

// toleration is how long Kubernetes leaves pods on a failed node, if berth does.
const toleration = 5 * time.Minute

// Resilience is what the faults of nodes cost.
type Resilience struct {
	// Goodput is the part of the GPU time of all pods that was not lost, spent on starting, or idle in a broken gang.
	Goodput float64 `json:"goodput"`
	// Faults counts those that began within the makespan, and Breaks each time that one stopped a job.
	// BrokenGPUs adds up the GPUs that those jobs held.
	Faults     int     `json:"faults"`
	Breaks     int     `json:"breaks"`
	BrokenGPUs float64 `json:"brokenGPUs"`

	IdleGPUHours         float64 `json:"idleGPUHours"`
	StartingGPUHours     float64 `json:"startingGPUHours"`
	LostGPUHoursToFaults float64 `json:"lostGPUHoursToFaults"`
}

func (r *Resilience) summary() []string {
	return []string{
		fmt.Sprintf("Faults: %d, of which %d stopped a job. They lost %.1f GPU-hours of work, and %.1f were idle in broken gangs.",
			r.Faults, r.Breaks, r.LostGPUHoursToFaults, r.IdleGPUHours),
		fmt.Sprintf("Goodput: %.2f%%. Starts took %.1f GPU-hours.", 100*r.Goodput, r.StartingGPUHours),
	}
}

// faults is the course of a replay's, which may have none.
type faults struct {
	Resilience
	// turns are yet to come, the first first.
	turns  []nodeTurn
	podsOn map[string]map[*pod]struct{}
	// working and idle count the GPUs of the pods that are so. The rest is in GPU-seconds.
	working, idle                float64
	worked, idled, lostToFailure float64
	// unsaved is the work that was lost to any cause.
	unsaved float64
}

// A nodeTurn is a change in a node's health.
type nodeTurn struct {
	at   time.Time
	node trace.Node
	kind turnKind
}

type turnKind uint8

const (
	fails turnKind = iota
	// isCleared is when Kubernetes deletes the pods that are still there.
	isCleared
	returns
)

func newFaults(input *Input) (f faults) {
	if input.Faults == nil {
		return f
	}
	nodes := map[string]trace.Node{}
	for _, n := range input.Nodes {
		nodes[n.Name] = n
	}
	f.podsOn = map[string]map[*pod]struct{}{}
	for _, fault := range input.Faults.Faults {
		add := func(at time.Duration, kind turnKind) {
			f.turns, f.podsOn[fault.Node] = append(f.turns, nodeTurn{epoch.Add(at), nodes[fault.Node], kind}), map[*pod]struct{}{}
		}
		if add(fault.Start, fails); fault.End > fault.Start+toleration {
			add(fault.Start+toleration, isCleared)
		}
		if fault.End < trace.Never {
			add(fault.End, returns)
		}
	}
	slices.SortStableFunc(f.turns, func(a, b nodeTurn) int { return a.at.Compare(b.at) })
	return f
}

// note follows a pod that comes to a node, or leaves it.
func (f *faults) note(p *pod, isThere bool) {
	if pods := f.podsOn[p.NodeName]; pods != nil && isThere {
		pods[p] = struct{}{}
	} else {
		delete(pods, p)
	}
}

func (f *faults) pass(seconds float64) {
	f.worked, f.idled = f.worked+f.working*seconds, f.idled+f.idle*seconds
}

// turnNodes has the nodes fail and return whose time has come.
func (r *replay) turnNodes() {
	for f := &r.faults; len(f.turns) > 0 && !f.turns[0].at.After(r.now); f.turns = f.turns[1:] {
		turn := f.turns[0]
		node, now := nodeObject(turn.node), metav1.NewTime(r.now)
		pods := slices.SortedFunc(maps.Keys(f.podsOn[node.Name]), func(a, b *pod) int { return cmp.Compare(a.Name, b.Name) })
		if turn.kind == fails {
			node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule, TimeAdded: &now}}
			for _, p := range pods {
				r.kill(p)
			}
		} else {
			node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: now}}
			for _, p := range pods {
				r.replace(p, failed)
			}
		}
		if turn.kind != isCleared {
			r.engine.Set(translator.Translate(node))
		}
	}
}

// kill stops a pod whose node has failed, and the rest of its job if that is left with too few.
func (r *replay) kill(p *pod) {
	j := p.job
	p.isDead, j.dead = true, j.dead+1
	if r.halt(p); j.isBroken || j.canWork() {
		return
	}
	j.isBroken, r.faults.Breaks = true, r.faults.Breaks+1
	for _, other := range j.pods {
		if other.NodeName != "" {
			r.halt(other)
			r.faults.BrokenGPUs += other.gpus()
		}
	}
}

func (j *job) canWork() bool {
	least := j.Minimum
	if protected := j.MinNonPreemptible; protected != nil {
		least = max(int(*protected), 1)
	}
	return j.bound-j.dead >= least
}

// halt leaves a pod idle on its node, without the work that it had not saved.
func (r *replay) halt(p *pod) {
	if p.isIdle {
		return
	}
	r.faults.lostToFailure += r.forfeit(p)
	r.starting = slices.DeleteFunc(r.starting, func(other *pod) bool { return other == p })
	if p.isIdle, r.faults.idle = true, r.faults.idle+p.gpus(); p.isReady {
		p.isReady, r.faults.working = false, r.faults.working-p.gpus()
		r.resize(p.job, 0, -1)
	}
}

// mend starts a broken job again from its last checkpoint, if it now has the pods.
func (r *replay) mend(j *job) {
	if !j.canWork() {
		return
	}
	j.isBroken, j.started = false, r.now.Add(r.RestartTime)
	for _, p := range j.pods {
		if p.isIdle && !p.isDead {
			p.isIdle, p.startedAt, r.faults.idle, r.starting = false, r.now, r.faults.idle-p.gpus(), append(r.starting, p)
		}
	}
}

func (r *replay) resilience() *Resilience {
	if r.Faults == nil {
		return nil
	}
	f := &r.faults
	for _, fault := range r.Faults.Faults {
		if fault.Start <= r.makespan() {
			f.Faults++
		}
	}
	const hour = 3600
	f.IdleGPUHours, f.StartingGPUHours, f.LostGPUHoursToFaults = f.idled/hour, max(r.use.seconds-f.worked-f.idled, 0)/hour, f.lostToFailure/hour
	if r.use.seconds > 0 {
		f.Goodput = (f.worked - f.unsaved) / r.use.seconds
	}
	return &f.Resilience
}
