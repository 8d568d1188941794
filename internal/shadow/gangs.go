package shadow

import (
	"maps"
	"slices"
	"time"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// tolerance is the difference in waits that counts as none. Real binds take a round trip, and the twin's do not.
const tolerance = time.Second

// The two sides of the comparison.
const (
	berth = iota
	actual
)

// A gang is followed from its first pod to its last. On either side, it has started once its minimum of pods is bound.
type gang struct {
	key     model.GangKey
	queue   string
	arrived time.Time
	// pods counts those that have not really ended, and adopted those that were found on their nodes.
	pods, adopted int
	minimum       int
	sides         [2]progress
	// why is the reason that berth last gave for its wait.
	why reason.Code
	// isSettled is whether its waits have been tallied, or are not to be.
	isSettled bool
}

type progress struct {
	// bound counts the pods that are on nodes or have succeeded.
	bound             int
	lastBind, started time.Time
}

func (p *progress) bind(now time.Time) { p.bound, p.lastBind = p.bound+1, now }

func (p *progress) hasStarted() bool { return !p.started.IsZero() }

func (s *Shadow) gangNamed(key model.GangKey) *gang {
	if s.gangs[key] == nil {
		s.gangs[key] = &gang{key: key, arrived: s.now}
	}
	return s.gangs[key]
}

func (g *gang) adopt(now time.Time) {
	g.adopted++
	g.sides[berth].bind(now)
	g.sides[actual].bind(now)
}

func (g *gang) leave(p *pod) {
	if g.pods--; p.real.Outcome == model.Succeeded || g.pods == 0 {
		return
	}
	if p.node != "" {
		g.sides[berth].bound--
	}
	if !p.boundAt.IsZero() {
		g.sides[actual].bound--
	}
}

// wait is how long it waited on a side, or has waited so far.
func (g *gang) wait(side int, now time.Time) time.Duration {
	if g.sides[side].hasStarted() {
		now = g.sides[side].started
	}
	return now.Sub(g.arrived)
}

func (s *Shadow) judgeChanged() {
	for _, g := range slices.SortedFunc(maps.Keys(s.changed), func(a, b *gang) int { return a.key.Compare(b.key) }) {
		if !g.isSettled {
			s.judge(g)
		}
		if g.pods == 0 && s.gangs[g.key] == g {
			delete(s.gangs, g.key)
		}
	}
	s.changed = map[*gang]struct{}{} // a cleared map would stay as slow to walk as it was at the start
}

func (s *Shadow) judge(g *gang) {
	status, _ := s.engine.Gang(g.key)
	if status.Queue != "" {
		g.queue = status.Queue
	}
	if status.Spec != nil && status.Spec.Root != nil {
		g.minimum = max(leastPods(status.Spec.Root), 1)
	} else if g.pods > 0 { // nothing says how many it needs
		g.minimum = g.pods
	}
	if g.isSettled = g.adopted >= max(g.minimum, 1); g.isSettled { // neither scheduler was seen to start it
		return
	}
	for side := range g.sides {
		if p := &g.sides[side]; !p.hasStarted() && p.bound >= max(g.minimum, 1) {
			if p.started = p.lastBind; side == berth {
				s.log.Info("would start", "gang", g.key.String(), "queue", g.queue, "pods", p.bound, "waitSeconds", seconds(g.wait(berth, s.now)))
			}
		}
	}
	if why := status.Reason; why != nil && why.Code() != g.why && !g.sides[berth].hasStarted() && g.pods > 0 {
		g.why = why.Code()
		s.log.Info("would wait", "gang", g.key.String(), "queue", g.queue, "reason", string(g.why), "why", why.String())
	}
	if g.isSettled = g.pods == 0 || (g.sides[berth].hasStarted() && g.sides[actual].hasStarted()); g.isSettled {
		s.tallies.of(g.queue).add(g, s.now)
		s.log.Info("compared", "gang", g.key.String(), "queue", g.queue,
			"berthStarted", g.sides[berth].hasStarted(), "berthWaitSeconds", seconds(g.wait(berth, s.now)),
			"actualStarted", g.sides[actual].hasStarted(), "actualWaitSeconds", seconds(g.wait(actual, s.now)))
	}
}

// leastPods is the fewest with which a group has its minimum.
func leastPods(group *model.GroupSpec) (pods int) {
	if len(group.Children) == 0 {
		return group.Min
	}
	var sizes []int
	for _, child := range group.Children {
		sizes = append(sizes, leastPods(child))
	}
	slices.Sort(sizes)
	for _, size := range sizes[:min(group.Min, len(sizes))] {
		pods += size
	}
	return pods
}

func seconds(d time.Duration) float64 { return d.Round(time.Millisecond).Seconds() }
