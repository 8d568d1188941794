package faults

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
	"berth.dev/berth/test/faults/observer"
)

// A fault returns once it has struck and is over. One that waits for its moment fails the run if that never comes.
type fault struct {
	name         string
	strike       func(*run, *rand.Rand)
	needsStandby bool
}

const apiServerRestarts, etcdRestarts = "the API server restarts", "etcd restarts"

func (f fault) isOutage() bool { return f.name == apiServerRestarts || f.name == etcdRestarts }

var catalogue = []fault{
	{name: "kill -9 at any write", strike: stopAt(anyWrite, syscall.SIGKILL)},
	{name: "kill -9 in the middle of a gang's binds", strike: stopAt(midst("binding"), syscall.SIGKILL)},
	{name: "kill -9 in the middle of a gang's evictions", strike: stopAt(midst("eviction"), syscall.SIGKILL)},
	{name: "SIGTERM in the middle of binds or evictions", strike: stopAt(midst("binding", "eviction"), syscall.SIGTERM)},
	{name: "a paused leader wakes after losing its lease", strike: pauseLeader, needsStandby: true},
	{name: "a standby that is behind takes over", strike: promoteLaggard, needsStandby: true},
	{name: apiServerRestarts, strike: sitOutOutage},
	{name: etcdRestarts, strike: sitOutOutage},
	{name: "requests and answers are dropped", strike: weather(mishap{isLost: true}, mishap{losesAnswer: true})},
	{name: "requests and watches are delayed", strike: delay},
	{name: "answers are 409, 429 and 500", strike: weather(
		mishap{isLost: true, status: http.StatusConflict}, mishap{isLost: true, status: http.StatusTooManyRequests},
		mishap{isLost: true, status: http.StatusInternalServerError}, mishap{losesAnswer: true, status: http.StatusInternalServerError},
	)},
	{name: "watches expire", strike: expireWatches},
	{name: "an admission policy refuses one member's binding", strike: refuseMember},
	{name: "one member's binding always gets 500", strike: failMember},
	{name: "a node is deleted", strike: changeNode(func(r *run, n *corev1.Node) error { return client.IgnoreNotFound(r.plane.Delete(r.ctx, n)) })},
	{name: "a node is cordoned", strike: changeNode(func(r *run, n *corev1.Node) error {
		return client.IgnoreNotFound(r.plane.Patch(r.ctx, n, mergePatch(`{"spec": {"unschedulable": true}}`)))
	})},
	{name: "a node shrinks", strike: changeNode(func(r *run, n *corev1.Node) error {
		return client.IgnoreNotFound(r.plane.Status().Patch(r.ctx, n, mergePatch(`{"status": {"allocatable": {%q: "3"}}}`, testbed.GPU)))
	})},
	{name: "pods are recreated under the same name", strike: recreatePods},
	{name: "a Queue is deleted while in use", strike: deleteQueue},
	{name: "Gangs are deleted while in use", strike: deleteGangs},
	{name: "kube-scheduler fills the same nodes", strike: intrude},
	{name: "kill -9 between taking off a Job's finalizer and evicting", strike: killBeforeJobGoes},
	{name: "a node goes unreachable", strike: killNode},
	{name: "a Window takes a node", strike: openWindow},
	{name: "kill -9 in the middle of a move", strike: killDuringMove},
}

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

// A moment makes a test for the call at which to strike.
type moment func(*rand.Rand) func(*call) bool

func anyWrite(dice *rand.Rand) func(*call) bool {
	return func(c *call) bool { return c.isWrite() && dice.IntN(10) == 0 }
}

// midst is the second of one gang's pods in a row to have an action.
func midst(actions ...string) moment {
	return func(dice *rand.Rand) func(*call) bool {
		action, last := oneOf(dice, actions...), &call{}
		return func(c *call) bool {
			if c.action != action {
				return false
			}
			defer func() { last = c }()
			return c.from == last.from && c.job == last.job && c.pod != last.pod && (c.claimant != "") == (action == "eviction")
		}
	}
}

// signalAt waits for a moment, and signals the leader while that call is on its way. Its later writes that are
// on their way are lost, unless it is only paused.
func (r *run) signalAt(when moment, signal syscall.Signal, dice *rand.Rand) *life {
	var struck atomic.Pointer[life]
	isNow := when(rand.New(rand.NewPCG(dice.Uint64(), 0)))
	lift := r.network.risk(func(c *call) *mishap {
		if struck.Load() == nil && !c.from.isMeantToEnd.Load() && isNow(c) {
			c.from.signal(signal)
			struck.Store(c.from)
		}
		if struck.Load() == c.from && c.isWrite() && signal != syscall.SIGSTOP {
			return &mishap{isLost: true}
		}
		return nil
	})
	defer lift()
	r.await("the moment to strike", func() bool { return struck.Load() != nil })
	r.note("%v was sent %s", struck.Load(), signal)
	if signal != syscall.SIGSTOP {
		r.await("berth to end", func() bool { return struck.Load().hasEnded() })
	}
	return struck.Load()
}

func (r *run) awaitSuccessor(old *life) {
	r.await("a new leader", func() bool { return r.network.leader.Load() != old })
}

func stopAt(when moment, signal syscall.Signal) func(*run, *rand.Rand) {
	return func(r *run, dice *rand.Rand) {
		r.onProcesses.Lock()
		defer r.onProcesses.Unlock()
		for range 1 + dice.IntN(2) {
			r.awaitSuccessor(r.signalAt(when, signal, dice))
			r.step(2)
		}
	}
}

// killBeforeJobGoes has the claimant withdrawn while there is no leader, or not.
func killBeforeJobGoes(r *run, dice *rand.Rand) {
	r.onProcesses.Lock()
	defer r.onProcesses.Unlock()
	var claimant string
	old := r.signalAt(func(*rand.Rand) func(*call) bool {
		return func(c *call) bool {
			claimant = c.claimant
			return c.action == "eviction" && c.isOfJob
		}
	}, syscall.SIGKILL, dice)
	r.locked(func() {
		if name := observer.GangOf(claimant); dice.IntN(3) > 0 && !r.world.kept[name] {
			delete(r.world.jobs, name)
		}
	})
	r.awaitSuccessor(old)
}

// pauseLeader wakes it while another leads, or just after that one has given the lease up.
func pauseLeader(r *run, dice *rand.Rand) {
	r.onProcesses.Lock()
	defer r.onProcesses.Unlock()
	paused := r.signalAt(oneOf(dice, anyWrite, midst("binding", "eviction")), syscall.SIGSTOP, dice)
	if r.awaitSuccessor(paused); r.ctx.Err() != nil {
		return
	}
	r.locked(func() { paused.deposedAfter.Store(new(jobName(r.world.submitted))) })
	if r.step(2); dice.IntN(2) == 0 {
		r.signalAt(anyWrite, syscall.SIGTERM, dice)
	}
	r.submit(&job{Terms: observer.Terms{Queue: r.queue(open), Priority: topPriority, Min: 1}, form: alone, pods: 1, gpus: 1}) // bait
	paused.Signal(syscall.SIGCONT)
	r.await("the deposed leader to exit", paused.hasEnded)
}

// promoteLaggard keeps the standby from hearing of the leader's last work until well after it can have the lease.
func promoteLaggard(r *run, dice *rand.Rand) {
	r.onProcesses.Lock()
	defer r.onProcesses.Unlock()
	stalled := r.network.stall(func(c *call) bool { return c.from != r.network.leader.Load() })
	r.step(4)
	old := r.signalAt(anyWrite, syscall.SIGTERM, dice)
	r.step(5)
	stalled.resume()
	r.awaitSuccessor(old)
}

func sitOutOutage(r *run, _ *rand.Rand) {
	if err := r.joinOutage(); err != nil {
		r.fail(err)
	}
	bindings := r.network.bindings.Load()
	r.await("berth to bind again", func() bool { return r.network.bindings.Load() > bindings })
}

// weather has three in ten calls meet with a mishap, until many have, of which some were binds or evictions.
func weather(mishaps ...mishap) func(*run, *rand.Rand) {
	return func(r *run, dice *rand.Rand) {
		var all, decisions atomic.Int32
		defer r.network.risk(func(c *call) *mishap {
			if dice.IntN(10) >= 3 {
				return nil
			}
			if all.Add(1); c.action == "binding" || c.action == "eviction" {
				decisions.Add(1)
			}
			return new(oneOf(dice, mishaps...))
		})()
		r.await("enough mishaps", func() bool { return all.Load() >= 30 && decisions.Load() >= 8 })
	}
}

func delay(r *run, dice *rand.Rand) {
	lagging := oneOf(dice, "pods", "pods", "gangs")
	stalled := r.network.stall(func(c *call) bool { return c.action == lagging })
	time.AfterFunc(5*stepPeriod, stalled.resume)
	weather(mishap{delay: 50 * time.Millisecond}, mishap{delay: 200 * time.Millisecond}, mishap{delay: 700 * time.Millisecond})(r, dice)
}

// expireWatches has berth miss some writes, and then find that it cannot go on from where it was.
func expireWatches(r *run, _ *rand.Rand) {
	for range 2 {
		stalled := r.network.stall(func(*call) bool { return true })
		r.step(3)
		open := slices.Clone(stalled)
		lift := r.network.risk(func(c *call) *mishap {
			at := slices.IndexFunc(open, func(w *watch) bool { return c.isWatch && w.from == c.from && w.action == c.action })
			if at < 0 {
				return nil
			}
			if open = slices.Delete(open, at, at+1); !c.resumes {
				return nil
			}
			return &mishap{isLost: true, status: http.StatusGone}
		})
		for _, w := range stalled {
			w.end()
		}
		r.step(4)
		lift()
	}
}

// submitDoomed submits a gang that will get room, but of which one pod is not to be bound.
func (r *run) submitDoomed(dice *rand.Rand, refuse func(job string)) *job {
	j := r.submit(&job{Terms: observer.Terms{Queue: r.queue(open), Priority: topPriority, Min: 3}, form: form(dice.IntN(3)), gpus: 1, reusesNames: dice.IntN(2) == 0})
	r.locked(func() { // the stream may have withdrawn it already
		r.world.jobs[j.name], r.world.kept[j.name] = j, true
		r.observer.Refuse(j.name, true)
	})
	refuse(j.name)
	r.locked(func() { j.pods = 3 })
	return j
}

// refuseMember relents after a while, or never.
func refuseMember(r *run, dice *rand.Rand) {
	label := func(job string) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.namespace}}
		r.insist(func() error {
			return r.plane.Patch(r.ctx, namespace, mergePatch(`{"metadata": {"labels": {%q: %q}}}`, refusedLabel, job))
		})
	}
	j := r.submitDoomed(dice, func(job string) {
		label(job)
		r.await("the policy to be in force", func() bool {
			binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: job + "-0-0"}, Target: corev1.ObjectReference{Name: "any"}}
			err := r.plane.Clientset.CoreV1().Pods(r.namespace).Bind(r.ctx, binding, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			return strings.Contains(fmt.Sprint(err), refusal)
		})
	})
	r.await("a refusal", func() (has bool) {
		r.locked(func() { has = r.world.refusals > 0 })
		return has
	})
	if dice.IntN(3) > 0 {
		r.step(24) // long enough to be released, and to start again
		return
	}
	r.step(dice.IntN(12))
	r.locked(func() { r.observer.Refuse(j.name, false) })
	label("none")
}

// failMember is what an admission webhook does when it cannot be reached.
func failMember(r *run, dice *rand.Rand) {
	var failures atomic.Int32
	r.submitDoomed(dice, func(job string) {
		r.network.ensure(func(c *call) *mishap {
			if c.action != "binding" || !strings.HasPrefix(c.pod, job+"-0-") {
				return nil
			}
			failures.Add(1)
			return &mishap{isLost: true, status: http.StatusInternalServerError}
		})
	})
	r.await("a failure", func() bool { return failures.Load() > 0 })
}

// changeNode then has berth prove that it has heard.
func changeNode(change func(*run, *corev1.Node) error) func(*run, *rand.Rand) {
	return func(r *run, dice *rand.Rand) {
		r.onNodes.Lock()
		defer r.onNodes.Unlock()
		node := r.node(dice.IntN(nodes))
		r.insist(func() error { return change(r, node) })
		r.epochs++
		epoch := strconv.Itoa(r.epochs)
		r.insist(func() error {
			return r.plane.Patch(r.ctx, r.node(nodes), mergePatch(`{"metadata": {"labels": {%q: %q}}}`, observer.EpochLabel, epoch))
		})
		witness := r.pod("witness-"+epoch, testbed.Label(v1alpha1.QueueLabel, r.queue(spare)))
		witness.Spec.NodeSelector[observer.EpochLabel] = epoch
		r.insist(func() error { return r.plane.Create(r.ctx, witness.DeepCopy()) })
		r.awaitPod("the witness to be bound", func(pod *corev1.Pod) bool { return pod.Name == witness.Name && pod.Spec.NodeName != "" })
		r.step(4)
	}
}

// killNode waits for berth to let the Jobs replace their pods there. The others' tolerations then run out.
func killNode(r *run, dice *rand.Rand) {
	var node *corev1.Node
	setTaints := func(taints ...corev1.Taint) error {
		list, _ := json.Marshal(append(taints, node.Spec.Taints...))
		return client.IgnoreNotFound(r.plane.Patch(r.ctx, node.DeepCopy(), mergePatch(`{"spec": {"taints": %s}}`, list)))
	}
	changeNode(func(_ *run, n *corev1.Node) error {
		node = n
		return setTaints(testbed.Unreachable()...)
	})(r, dice)
	r.await("the lost members to be evicted", func() (are bool) {
		r.locked(func() {
			are = !r.world.hasPod(func(pod *corev1.Pod) bool {
				return pod.Spec.NodeName == node.Name && len(pod.OwnerReferences) > 0 && pod.DeletionTimestamp == nil
			})
		})
		return are
	})
	if r.step(dice.IntN(6)); dice.IntN(3) == 0 {
		r.insist(func() error { return setTaints() })
		return
	}
	r.locked(func() { r.world.drained[node.Name] = true })
}

// openWindow makes one for maintenance or for a queue, which stays to the end or is deleted.
func openWindow(r *run, dice *rand.Rand) {
	window := &v1alpha1.Window{
		ObjectMeta: metav1.ObjectMeta{Name: r.namespace + "-window", Labels: map[string]string{runLabel: r.namespace}},
		Spec: v1alpha1.WindowSpec{
			Start:        metav1.NewTime(time.Now().Add(2 * time.Second)),
			NodeSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelHostname: r.node(dice.IntN(nodes)).Name}},
			Queues:       oneOf(dice, nil, []string{r.queue(capped)}),
		},
	}
	r.insist(func() error { return r.plane.Create(r.ctx, window.DeepCopy()) })
	r.await("the Window to open", func() bool {
		return r.plane.Get(r.ctx, client.ObjectKeyFromObject(window), window) == nil && window.Status.Phase == v1alpha1.WindowOpen
	})
	if r.step(8); dice.IntN(3) == 0 {
		r.insist(func() error { return client.IgnoreNotFound(r.plane.Delete(r.ctx, window)) })
	}
}

// killDuringMove has the room lie in pieces, until there has been a move.
func killDuringMove(r *run, dice *rand.Rand) {
	r.onProcesses.Lock()
	defer r.onProcesses.Unlock()
	r.locked(func() { r.world.wantsMoves = true })
	defer r.locked(func() { r.world.wantsMoves = false })
	r.awaitSuccessor(r.signalAt(func(dice *rand.Rand) func(*call) bool {
		left, hasBegun := dice.IntN(4), false
		return func(c *call) bool {
			if hasBegun = hasBegun || (c.kind == "move" && c.claimant != ""); hasBegun && c.isWrite() {
				left--
			}
			return left < 0
		}
	}, syscall.SIGKILL, dice))
}

func (r *run) awaitPod(what string, is func(*corev1.Pod) bool) {
	r.await(what, func() (has bool) {
		r.locked(func() { has = r.world.hasPod(is) })
		return has
	})
}

// recreatePods deletes pods whose binding or eviction is on its way, which then meets a new pod of that name.
func recreatePods(r *run, dice *rand.Rand) {
	const count = 4
	victims := make(chan string, count)
	taken := 0
	defer r.network.risk(func(c *call) *mishap {
		if taken == count || (c.action != "binding" && c.action != "eviction") || c.job == "" || dice.IntN(3) > 0 {
			return nil
		}
		taken++
		victims <- c.pod
		return &mishap{delay: 2 * stepPeriod}
	})()
	for range count {
		if r.await("a binding or an eviction", func() bool { return len(victims) > 0 }); len(victims) > 0 {
			pod := r.pod(<-victims)
			r.insist(func() error { return client.IgnoreNotFound(r.plane.Delete(r.ctx, pod, client.GracePeriodSeconds(0))) })
		}
	}
}

func (r *run) withhold(object client.Object, dice *rand.Rand) {
	r.locked(func() { r.world.withheld[object.GetName()] = true })
	r.insist(func() error { return client.IgnoreNotFound(r.plane.Delete(r.ctx, object)) })
	r.step(dice.IntN(6))
	r.locked(func() { delete(r.world.withheld, object.GetName()) })
}

func deleteQueue(r *run, dice *rand.Rand) {
	for range 2 {
		r.withhold(&v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: r.queue(oneOf(dice, capped, open))}}, dice)
		r.step(2)
	}
}

// deleteGangs takes those that berth made too.
func deleteGangs(r *run, dice *rand.Rand) {
	for range 3 {
		var names []string
		r.await("a Gang with bound pods", func() bool {
			r.locked(func() {
				names = slices.DeleteFunc(slices.Sorted(maps.Keys(r.world.gangs)), func(name string) bool { return !r.world.isBound(observer.GangOf(name)) })
			})
			return len(names) > 0
		})
		if len(names) > 0 {
			r.withhold(&v1alpha1.Gang{ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: oneOf(dice, names...)}}, dice)
		}
	}
}

// intrude gives kube-scheduler pods that come and go, until it has bound some.
func intrude(r *run, dice *rand.Rand) {
	if _, err := r.plane.startKubeScheduler(); err != nil {
		r.fail(err)
	}
	var pods []*corev1.Pod
	isBound := map[string]bool{}
	for made := 0; len(isBound) < 6 && r.ctx.Err() == nil; made++ {
		pod := r.pod(fmt.Sprint("foreign-", made), testbed.ForScheduler(corev1.DefaultSchedulerName), testbed.GPUs(1<<dice.IntN(3)))
		r.insist(func() error { return r.plane.Create(r.ctx, pod.DeepCopy()) })
		if pods = append(pods, pod); len(pods) > 3 {
			r.insist(func() error {
				return client.IgnoreNotFound(r.plane.Delete(r.ctx, pods[0], client.GracePeriodSeconds(0)))
			})
			pods = pods[1:]
		}
		if r.step(1); made > int(*patience/stepPeriod) {
			r.fail(fmt.Errorf("kube-scheduler bound only %d pods", len(isBound)))
		}
		r.locked(func() {
			for _, pod := range pods {
				if seen := r.world.pods[pod.Name]; seen != nil && seen.Spec.NodeName != "" {
					isBound[pod.Name] = true
				}
			}
		})
	}
}
