package engine_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

func (s *story) restart(call) {
	s.world.restart()
	s.inFlight, s.batches = nil, nil
}

func (s *story) refuse(c call) {
	for _, name := range c.words {
		s.refusals[keyOf(name)]++
	}
}

func (s *story) schedule(call) {
	before := s.transcript.Len()
	if s.settle(""); s.transcript.Len() == before {
		s.printf("nothing")
	}
}

func (s *story) wait(c call) {
	duration, err := time.ParseDuration(s.name(c))
	s.check(err)
	start := s.world.now
	s.settle("")
	for {
		at, due := s.world.engine.Deadline()
		if !due || at.Sub(start) > duration {
			break
		}
		s.require(at.After(s.world.now), "the engine's deadline, %s, has passed already", at)
		s.world.now = at
		s.settle(fmt.Sprintf("after %s, ", at.Sub(start).Round(100*time.Millisecond)))
	}
	s.world.now = start.Add(duration)
}

// settle runs passes until one gives the engine nothing more to see.
func (s *story) settle(when string) {
	for passes := 0; ; passes++ {
		s.require(passes < 12, "the cluster does not come to rest")
		published := s.pass(when)
		if at, due := s.world.engine.Deadline(); !published && len(s.inFlight) == 0 && (!due || at.After(s.world.now)) {
			return
		}
		s.answer(when, func(engine.Binding) bool { return true })
	}
}

// pass runs the engine once, and reports whether it changed any status.
func (s *story) pass(when string) (published bool) {
	decisions := s.world.engine.Schedule(s.world.now)
	for _, key := range decisions.Admitted {
		if gang, _ := s.world.engine.Gang(key); gang.Bound+len(gang.Pending) == 0 {
			s.printf("%s%s: admitted", when, nameOf(key.Key))
		}
	}
	for _, line := range s.describe(decisions.Bindings) {
		s.printf("%s%s", when, line)
	}
	for _, outcome := range decisions.Outcomes {
		if outcome.Heir.Name != "" {
			s.heirs[outcome.For.Name] = outcome.Heir.Name
			s.printf("%s%s inherits from %s", when, nameOf(outcome.Heir.Key), nameOf(outcome.For.Key))
		}
	}
	for _, d := range decisions.Displaced {
		s.printf("%s%s displaces %s", when, nameOf(d.By.Key), nameOf(d.Gang.Key))
	}
	s.requireNoneInVain(decisions)
	s.inFlight = append(s.inFlight, decisions.Bindings...)
	published = s.world.publishQueues(decisions.Queues)
	published = s.world.publish(decisions.Gangs) || published
	published = s.releaseClaims(when, decisions.GiveBack) || published
	return s.carryOut(when, decisions) || published
}

func (s *story) decide(call) { s.pass("") }

func (s *story) land(c call) {
	s.answer("", func(b engine.Binding) bool { return len(c.words) == 0 || slices.Contains(c.words, nameOf(b.Pod)) })
}

// answer lands or refuses the bindings in flight that are due.
func (s *story) answer(when string, isDue func(engine.Binding) bool) {
	s.answerDenials(when)
	for _, b := range s.inFlight {
		if isDue(b) {
			s.world.prepare(b)
		}
	}
	for _, b := range s.inFlight {
		switch {
		case !isDue(b):
		case b.Prepare != nil && !s.isReady(b):
		case s.refusals[b.Pod] == 0:
			s.world.land(b)
		default:
			s.refusals[b.Pod]--
			s.printf("%s%s is refused", when, nameOf(b.Pod))
			s.world.engine.Refused(b, "denied by a webhook", s.world.now)
		}
	}
	s.inFlight = slices.DeleteFunc(s.inFlight, isDue)
}

// isReady refuses a binding whose preparation has failed. Here each takes effect at once, so none may still be waiting.
func (s *story) isReady(b engine.Binding) bool {
	ready, err := s.world.engine.IsReady(b)
	if err != nil {
		s.printf("%s is not bound: %v", nameOf(b.Pod), err)
		s.world.engine.Refused(b, err.Error(), s.world.now)
	}
	s.require(ready || err != nil, "%s still waits for its claims", b.Pod)
	return ready
}

// describe gives each gang a line, in the order that they were first served.
func (s *story) describe(bindings []engine.Binding) (lines []string) {
	var gangs []model.GangKey
	byGang := map[model.GangKey][]engine.Binding{}
	for _, b := range bindings {
		if byGang[b.Gang] == nil {
			gangs = append(gangs, b.Gang)
		}
		byGang[b.Gang] = append(byGang[b.Gang], b)
	}
	for _, gang := range gangs {
		lines = append(lines, nameOf(gang.Key)+": "+s.describeGang(byGang[gang]))
	}
	return lines
}

// A streak is pods with consecutive numbers, of one subgroup, that go to one node.
type streak struct {
	stem, subGroup, node string
	first, last          int
}

// describeGang writes "0..3 on n0, 4 on n1", with a subgroup as in "a/0..3". Pods not named for their gang keep their names.
func (s *story) describeGang(bindings []engine.Binding) string {
	if bindings[0].Gang.Lone {
		return "on " + bindings[0].Node
	}
	var pods []streak
	for _, b := range bindings {
		stem := strings.TrimRight(b.Pod.Name, "0123456789")
		number, err := strconv.Atoi(b.Pod.Name[len(stem):])
		s.require(err == nil, "the name of pod %s must end in a number", b.Pod)
		if stem == b.Gang.Name+"-" {
			stem = ""
		}
		pods = append(pods, streak{stem, s.world.pod(b.Pod).Labels[v1alpha1.SubGroupLabel], b.Node, number, number})
	}
	slices.SortFunc(pods, func(a, b streak) int { return cmp.Or(cmp.Compare(a.stem, b.stem), a.first-b.first) })
	var parts []string
	for len(pods) > 0 {
		run := pods[0]
		for pods = pods[1:]; len(pods) > 0 && pods[0] == (streak{run.stem, run.subGroup, run.node, run.last + 1, run.last + 1}); pods = pods[1:] {
			run.last++
		}
		parts = append(parts, run.String())
	}
	return strings.Join(parts, ", ")
}

func (r streak) String() string {
	text := r.stem + strconv.Itoa(r.first)
	if r.subGroup != "" {
		text = r.subGroup + "/" + text
	}
	if r.last > r.first {
		text += ".." + strconv.Itoa(r.last)
	}
	return text + " on " + r.node
}

func (s *story) status(c call) {
	s.settle("")
	all := s.world.engine.Gangs()
	keys := all
	if len(c.words) > 0 {
		keys = nil
	}
	for _, name := range c.words {
		at := slices.IndexFunc(all, func(key model.GangKey) bool { return key.Key == keyOf(name) })
		s.require(at >= 0, "there is no gang %s", name)
		keys = append(keys, all[at])
	}
	for _, key := range keys {
		gang, _ := s.world.engine.Gang(key)
		if gang.Reason == nil {
			s.printf("%s: %s", nameOf(key.Key), gang.Record.Phase)
		} else {
			s.printf("%s: %s, %s", nameOf(key.Key), gang.Record.Phase, inWords(gang.Reason))
		}
	}
}

func (s *story) why(c call) {
	s.settle("")
	for _, name := range c.words {
		s.require(s.world.pod(keyOf(name)) != nil, "there is no pod %s", name)
		s.printf("%s: %s", name, inWords(s.world.engine.PodReason(keyOf(name))))
	}
}

func inWords(why reason.Reason) string {
	if why == nil {
		return "does not wait"
	}
	return fmt.Sprintf("%s: %s", why.Code(), why)
}

func (s *story) usage(c call) {
	s.settle("")
	for _, name := range c.words {
		queue, exists := s.world.engine.Queue(name)
		s.require(exists, "there is no queue %s", name)
		s.printf("%s: %d running, %d waiting, uses %v, deserves %v", name, queue.RunningGangs, queue.WaitingGangs, queue.Used, queue.Deserved.InUnits())
	}
}
