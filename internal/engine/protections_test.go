package engine_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/plugin"
)

// An occasion is an eviction of one pod, which has the only room that would do.
type occasion struct {
	kind       plugin.EvictionKind
	isCritical bool
}

func (o occasion) String() string {
	if o.isCritical {
		return "system-critical"
	}
	return o.kind.String()
}

// occasions has one for each kind that has a name, and the system-critical exception.
func occasions() (all []occasion) {
	for kind := plugin.Unknown + 1; kind.String() != plugin.Unknown.String(); kind++ {
		all = append(all, occasion{kind: kind})
	}
	return append(all, occasion{plugin.RequiredNode, true})
}

// A guard is what sets a protection up: commands, and patches to the victim's objects and the claimant's pods.
type guard struct {
	command, queue, gang, pod, claimant string
	amend                               func(model.Object)
	// holds has an x for each occasion on which it holds, and a dash for the others.
	holds string
	// says is what tells of it, if not its name.
	says string
}

func TestEveryProtectionAgainstEveryKind(t *testing.T) {
	// The columns: gang preempt and reclaim, task preempt and reclaim, required node, release, move, window, system-critical.
	guards := map[string]guard{
		"nothing":                         {holds: "---------"},
		"the rules of eviction":           {holds: "xxxxx-x-x", claimant: "{spec: {preemptionPolicy: Never}}", says: "NoRoom"},
		"a pause of evictions":            {holds: "xxxxxxxxx", queue: "{spec: {evictionsPaused: true}}"},
		"a system-critical priority":      {holds: "xxxxxxxxx", pod: "{spec: {priority: 2000000000}}"},
		"a gang's minimum":                {holds: "--xx-----", gang: "{spec: {minMember: 1}}"},
		"a queue's promise":               {holds: "-x-x-----", queue: "{spec: {deserved: {gpu: 2}}}", says: "no queue borrows"},
		protect.Worth:                     {holds: "-x-x--x--", command: "queue own", amend: age},
		"a PodDisruptionBudget":           {holds: "xxxxxxxxx", command: "budget victim 0"},
		"its own preemption delay":        {holds: "xxxxx-x-x", amend: delayClaimant},
		"a queue that is not reclaimable": {holds: "-x-x-----", amend: each(func(q *model.QueueSpec) { q.KeepsBorrowed = true })},
		"a queue's minimum runtime":       {holds: "xxxx--x--", gang: "{spec: {minMember: 1}}", amend: each(setMinRuntime), says: "'s minimum"},
		"a mark as not preemptable":       {holds: "xxxxx-x--", amend: each(func(p *model.PodSpec) { p.Signals.Shielded = true })},
		"a gang's core":                   {holds: "xxxxxxxx-", gang: "{spec: {preemptibility: non-preemptible}}"},
		"a cooldown":                      {holds: "xxxxxxxx-", gang: "{spec: {protection: {cooldown: 10m}}}"},
		"maxEvictions":                    {holds: "xxxxxxxx-", gang: "{spec: {protection: {maxEvictions: 0}}}"},
		"a busy lease":                    {holds: "xxxxxxxx-", pod: `{metadata: {annotations: {berth.dev/busy-until: "2030-01-01T00:10:00Z"}}}`},
		"a checkpoint":                    {holds: "xxxxxxxx-", gang: "{spec: {protection: {checkpointTimeout: 10m}}}", says: "is asked to checkpoint"},
		"plugin":                          {holds: "xxxxxxxxx", command: "filter plugin {vetoes: [victim]}", says: "plugin (hands off)"},
	}
	for _, name := range newStory(t).world.engine.Protections() {
		if _, has := guards[name]; !has {
			t.Errorf("the table has no row for %s", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(guards)) {
		g := guards[name]
		if len(g.holds) != len(occasions()) {
			t.Fatalf("%s: want a column for each of %v", name, occasions())
		}
		for i, o := range occasions() {
			t.Run(name+"/"+o.String(), func(t *testing.T) {
				s := newStory(t)
				o.play(s, g)
				told := s.transcript.String()
				if g.holds[i] == 'x' {
					// What keeps a pod from being moved is no claimant's obstacle.
					s.require(len(s.evicted) == 0 && (o.kind == plugin.Move || strings.Contains(told, cmp.Or(g.says, name))), "want it to hold, and to be told of:\n%s", told)
				} else {
					s.require(len(s.evicted) == 1 && s.evicted[0].Kind == o.kind, "want one eviction of this kind:\n%s", told)
				}
			})
		}
	}
}

// each amends the objects of one type.
func each[T model.Object](amend func(T)) func(model.Object) {
	return func(o model.Object) {
		if spec, is := o.(T); is {
			amend(spec)
		}
	}
}

func delayClaimant(o model.Object) {
	spec, _ := o.(*model.GangSpec)
	if pod, is := o.(*model.PodSpec); is {
		spec = pod.Implied
	}
	if spec != nil {
		spec.EvictionDelay = time.Hour
	}
}

func age(o model.Object) {
	if pod, is := o.(*model.PodSpec); is && pod.NodeName != "" {
		pod.Scheduled = epoch.Add(-time.Hour)
	}
}

func setMinRuntime(q *model.QueueSpec) {
	hour := model.Span{Length: time.Hour, IsSet: true}
	q.MinRuntime = model.MinRuntime{Preempt: hour, Reclaim: hour}
}

func (o occasion) play(s *story, g guard) {
	queue := "other"
	if o.kind == plugin.GangPreempt || o.kind == plugin.TaskPreempt {
		queue = "own"
	}
	s.world.amend = g.amend
	s.do("configure {eviction: {healTimeout: 10s}}")
	s.do("node n0 {gpu: 2, cpu: 1}")
	s.do("queue own {deserved: {gpu: 2}}")
	s.do("queue other")
	s.do("queue idle {deserved: {gpu: 1}}")
	s.do("object {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}, value: 0}")
	s.do("gang victim {queue: %s, priorityClassName: low, minMember: 0}", queue)
	s.do("pods victim 1 {gpu: 2, cpu: 1, owner: Job/victim, labels: {budget: victim}, on: [n0]}")
	s.do("patch queue %s %s", queue, g.queue)
	s.do("patch gang victim %s", g.gang)
	s.do("patch pod victim-0 %s", g.pod)
	if g.command != "" {
		s.do("%s", g.command)
	}
	if o.addClaimant(s); o.kind != plugin.Release && o.kind != plugin.Window {
		s.do("patch pod claimant-0 %s", g.claimant)
	}
	s.do("restart")
	s.do("wait 20s")
	s.do("status")
	if s.do("record victim"); o.kind == plugin.Window {
		s.do("windows repair")
	}
}

func (o occasion) addClaimant(s *story) {
	const pinned = "cpu: 1, lone: true, spec: {nodeSelector: {kubernetes.io/hostname: n0}}"
	switch o.kind {
	case plugin.GangPreempt, plugin.GangReclaim:
		s.do("gang claimant {queue: own}")
		s.do("pods claimant 1 {gpu: 1, priority: 9}")
	case plugin.TaskPreempt, plugin.TaskReclaim:
		s.do("gang claimant {queue: own}")
		s.do("pods claimant 1 {gpu: 1, priority: 9}")
		s.do("pods claimant 1 {priority: 9, on: [n0]}")
	case plugin.RequiredNode:
		if o.isCritical {
			s.do("pods claimant 1 {priority: 2000000000, %s}", pinned)
		} else {
			s.do("daemonset claimant {cpu: 1}")
			s.do("pods claimant 1 {owner: DaemonSet/claimant, %s}", pinned)
		}
	case plugin.Release:
		s.do("patch gang victim {spec: {minMember: 2}}")
		s.do("gang waiter {queue: own}")
		s.do("pods waiter 1 {gpu: 1, spec: {preemptionPolicy: Never}}")
	case plugin.Move:
		s.do("node n1 {gpu: 2, cpu: 1}")
		s.do("patch queue own other {spec: {deserved: {gpu: 2}}}")
		s.do("gang claimant {queue: own}")
		s.do("pods claimant 1 {gpu: 1, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}")
	case plugin.Window:
		s.do("window repair {in: 15s, for: 1h}")
	default:
		s.require(false, "there is no occasion for %s", o.kind)
	}
}
