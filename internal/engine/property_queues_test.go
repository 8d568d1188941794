package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
)

var (
	leafQueues  = []string{"q0", "q1", "q2"}
	tenantGangs = []string{"a", "b", "c", "d", "other/e", "other/f"}
)

// TestRandomQueueRuns tells random stories of tenants who share a cluster. A failure prints its story.
func TestRandomQueueRuns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := &queueRun{randomRun{story: newStory(t)}}
		r.place = "the last pass"
		defer func() { t.Log("\n" + r.transcript.String()) }()
		r.do("object {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1}")
		r.do("nodes n %d {gpu: 4, cpu: 8}", between(t, 1, 3))
		r.reconfigure(t)
		for _, name := range append(leafQueues, "org") {
			r.putRandomQueue(t, name)
		}
		events := []func(*rapid.T){
			r.submit, r.submit, r.submit, r.submit, r.submit, r.addPods, r.addPods, r.moveGang, r.deleteOne("gang"),
			r.endGang, r.endGang, r.endPod, r.deleteOne("pod"), r.changeQueue, r.changeQuota, r.changeNode, r.pause, r.pause, r.disrupt,
			r.replaceVictims, r.replaceVictims,
		}
		t.Repeat(map[string]func(*rapid.T){"event": func(t *rapid.T) {
			if pick(t, events...)(t); !oneIn(t, 4) {
				r.audit()
			}
		}})
		r.requireRest()
		r.requireNoLeak()
	})
}

type queueRun struct{ randomRun }

func (r *queueRun) reconfigure(t *rapid.T) {
	r.do("configure {reservations: {policy: %s, perQueue: %d, total: %d}}",
		pick(t, "reserve", "reserve", "reserve", "strict", "none"), between(t, 1, 2), between(t, 1, 3))
}

func (r *queueRun) disrupt(t *rapid.T) {
	switch r.audit(); between(t, 0, 2) {
	case 0:
		r.reconfigure(t)
	case 1:
		r.do("delete queue %s", pick(t, r.names("queue")...))
	default:
		r.do("restart")
	}
}

func (r *queueRun) changeQueue(t *rapid.T) {
	r.putRandomQueue(t, pick(t, append(leafQueues, "org")...))
}

func (r *queueRun) putRandomQueue(t *rapid.T, name string) {
	var spec fields
	spec.add(name != "org" && oneIn(t, 2), "parent: org")
	spec.add(oneIn(t, 2), "deserved: {gpu: %d}", between(t, 0, 8))
	spec.add(oneIn(t, 4), "guarantee: {gpu: %d}", between(t, 1, 3))
	spec.add(oneIn(t, 3), "limit: {%s: %d}", pick(t, "gpu", "gpu", "cpu"), between(t, 0, 8))
	spec.add(oneIn(t, 4), "weight: 3")
	spec.add(oneIn(t, 4), "priority: 1")
	spec.add(oneIn(t, 2), "minWait: 1m")
	spec.add(oneIn(t, 12), "state: %s", pick(t, "Draining", "Closed"))
	r.do("queue %s %s", name, spec)
}

func (r *queueRun) changeQuota(t *rapid.T) {
	r.do("object {apiVersion: v1, kind: ResourceQuota, metadata: {name: team, namespace: other}, spec: {hard: {requests.nvidia.com/gpu: %d}}}", between(t, 0, 12))
}

func (r *queueRun) changeNode(t *rapid.T) {
	if name := pick(t, nodeNames[:4]...); oneIn(t, 3) && slices.Contains(r.names("node"), name) {
		r.do("delete node %s", name)
	} else {
		r.do("node %s {gpu: 4, cpu: 8, spec: {unschedulable: %t}}", name, oneIn(t, 4))
	}
}

func (r *queueRun) submit(t *rapid.T) {
	name, members := pick(t, tenantGangs...), between(t, 1, 3)
	for _, pod := range r.membersOf(name) {
		r.do("delete pod %s", nameOf(refTo(pod).Key))
	}
	if r.world.gang(keyOf(name)) != nil {
		r.do("delete gang %s", name)
	}
	var spec fields
	spec.add(true, "queue: %s, minMember: %d", pick(t, leafQueues...), members)
	spec.add(oneIn(t, 3), "minResources: {gpu: %d}", between(t, 1, 8))
	spec.add(oneIn(t, 4), "priorityClassName: high")
	spec.add(oneIn(t, 3), "maxWait: 2m")
	spec.add(oneIn(t, 2), "maxRuntime: %s", pick(t, "3m", "1h"))
	r.do("gang %s %s", name, spec)
	if !oneIn(t, 5) {
		r.putRandomPods(t, name, members+between(t, 0, 1))
	}
}

func (r *queueRun) addPods(t *rapid.T) {
	r.putRandomPods(t, pick(t, those(r.names("gang"), func(name string) bool { return len(r.membersOf(name)) < mostWaiting-1 })...), between(t, 1, 2))
}

func (r *queueRun) putRandomPods(t *rapid.T, gang string, count int) {
	r.do("pods %s %d {gpu: %d, cpu: %d, owner: Job/one}", gang, count, between(t, 0, 4), between(t, 0, 2))
}

func (r *queueRun) moveGang(t *rapid.T) {
	r.do("patch gang %s {spec: {queue: %s}}", pick(t, r.names("gang")...), pick(t, leafQueues...))
}

func (r *queueRun) runningPods(among []object) (names []string) {
	for _, o := range among {
		if pod, is := o.(*corev1.Pod); is && pod.Spec.NodeName != "" && pod.Status.Phase == "" {
			names = append(names, nameOf(refTo(pod).Key))
		}
	}
	return names
}

func (r *queueRun) endGang(t *rapid.T) {
	name := pick(t, those(tenantGangs, func(name string) bool { return len(r.runningPods(r.membersOf(name))) > 0 })...)
	r.do("succeed pod %s", strings.Join(r.runningPods(r.membersOf(name)), " "))
}

func (r *queueRun) endPod(t *rapid.T) {
	r.do("%s pod %s", pick(t, "succeed", "fail"), pick(t, r.runningPods(r.world.all())...))
}

func (r *queueRun) replaceVictims(t *rapid.T) {
	r.audited(func() { r.do("%s", pick(t, "end", "recreate")) })
}

func (r *queueRun) pause(t *rapid.T) {
	r.audited(func() { r.do("wait %s", pick(t, "7s", "97s", "11m3s")) })
}

// audited holds what a command places against the queues' rules.
func (r *queueRun) audited(command func()) {
	before := newLedger(r.world.all())
	command()
	r.check(newLedger(r.world.all()).breach(before))
}

func (r *queueRun) audit() {
	r.audited(func() { r.do("schedule") })
	e, accounts := r.world.engine, r.dumpAccounts(r.world.engine)
	r.require(!r.world.publishQueues(r.names("queue")), "a queue's status changed, and the pass did not name it")
	r.requireBlame()

	// No status keeps a reservation, work that is expected back, the reclaiming of a hold, or the admission of a gang that has no minResources.
	rebuilt := r.rebuild()
	if d := rebuilt.Schedule(r.world.now); len(d.Bindings)+len(d.Evictions) == 0 && !e.IsMakingRoom() && !rebuilt.IsMakingRoom() && slices.Equal(rebuilt.Admissions(), e.Admissions()) {
		r.requireSame("accounts", r.dumpAccounts(rebuilt), accounts)
	}

	reasons := strings.Join(dumpReasons(e), "\n")
	e.Rethink()
	missed := e.Schedule(r.world.now)
	r.require(len(missed.Admitted)+len(missed.Bindings) == 0, "nothing woke the engine to admit %v or bind %v:\n%s", missed.Admitted, spell(missed.Bindings), reasons)
	if r.world.publishQueues(missed.Queues); r.carryOut("", missed) { // searches for victims are paced, so it may have found some sooner
		r.world.publish(missed.Gangs)
		return
	}
	r.requireSame("accounts, once worked out again,", r.dumpAccounts(e), accounts)
}

func (r *queueRun) rebuild() *engine.Engine {
	rebuilt := engine.New(r.world.config)
	show(rebuilt, r.world.all()...)
	introduceGPUs(rebuilt)
	return rebuilt
}

func (r *queueRun) dumpAccounts(e *engine.Engine) (lines []string) {
	amounts := e.Cluster().Resources.Amounts
	for _, name := range r.names("queue") {
		a := e.Account(name)
		queue, _ := e.Queue(name)
		lines = append(lines, fmt.Sprintln(name, "uses", amounts(a.Used), "declares", amounts(a.Declared),
			"holds", amounts(a.Held), "wants", amounts(a.Demand), "gangs", a.Running, a.Waiting, "share", queue.Share, queue.Deserved))
	}
	return lines
}

// requireBlame makes sure that no gang which fits says that it lacks room, unless some is reserved.
func (r *queueRun) requireBlame() {
	e := r.world.engine
	for _, key := range e.Gangs() {
		gang, _ := e.Gang(key)
		r.require(len(gang.Pending) == 0 || gang.Reason != nil, "%s waits for no reason", key)
		if len(gang.Pending) == 0 || !gang.Reason.Code().LacksNodes() || e.Reservations() > 0 || e.IsMakingRoom() {
			continue
		}
		alone := those(r.world.all(), func(o object) bool {
			pod, is := o.(*corev1.Pod)
			return !is || pod.Spec.NodeName != "" || slices.Contains(gang.Pending, refTo(pod).Key)
		})
		err := newTwin(alone).missed()
		r.require(err == nil, "%s says %s, and %v", key, inWords(gang.Reason), err)
	}
}

// requireRest leaves out the gangs that have minResources and lack pods, whose admissions lapse and return for ever.
func (r *queueRun) requireRest() {
	for round, evicted := 0, -1; evicted < len(r.evicted); round++ {
		r.require(round < 20, "evictions do not end")
		evicted = len(r.evicted)
		r.audited(func() { r.do("end") })
		r.audited(func() { r.do("wait 2h") })
		for _, name := range r.names("gang") {
			gang := r.world.gang(keyOf(name))
			if len(gang.Spec.MinResources) > 0 && gang.Status.Phase != v1alpha1.GangRunning {
				r.do("delete gang %s", name)
			}
		}
		r.audited(func() { r.do("wait 2h") })
	}
	at, due := r.world.engine.Deadline()
	r.require(!due, "nothing changes, and the engine wants a pass in %s", at.Sub(r.world.now))
}

func (r *queueRun) requireNoLeak() {
	for _, kind := range []string{"pod", "gang"} {
		if names := r.names(kind); len(names) > 0 {
			r.do("delete %s %s", kind, strings.Join(names, " "))
		}
	}
	r.do("wait %s", 2*time.Minute)
	e := r.world.engine
	r.require(len(e.Leftovers()) == 0, "all gangs are gone, and there are still %v", e.Leftovers())
	for _, n := range e.Cluster().Nodes() {
		r.require(n.Free.Equal(n.Allocatable), "all gangs are gone, and node %s is not empty", n.Name)
	}
	rebuilt := r.rebuild()
	rebuilt.Schedule(r.world.now)
	r.requireSame("empty accounts", r.dumpAccounts(rebuilt), r.dumpAccounts(e))
}
