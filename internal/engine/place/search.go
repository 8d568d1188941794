package place

import (
	"bytes"
	"slices"

	"berth.dev/berth/internal/model"
)

// A demand is a choice that has been made: so many pods of a batch, somewhere in a scope.
type demand struct {
	batch *model.Batch
	count int
	in    *scope
}

// search is the state of one search. Its choosing methods take the rest of the work as `then`, and undo
// their choice if that fails.
type search struct {
	*Placer
	// group is the step's, and the rest holds for as long as it has that signature and so many pods waiting.
	group     *model.Group
	signature []byte
	waiting   int
	summaries map[*model.Group]*summary
	// awaiting holds the shapes whose affinity needs other pods of the step, and which are placed after those.
	awaiting map[*model.Shape]bool

	// exact is the mode that places nothing as it goes, and packs all demands afresh after each choice.
	exact bool
	// lax ignores preferences, and takes the roomiest domains, not the tightest.
	// isQuestion is whether no plan is wanted.
	lax, isQuestion bool

	allowances []Allowance
	taken      []int64 // of each
	// If a choice was too much for an allowance, overdrawn is set and the others say which and how much.
	overdrawn bool
	exceeded  int
	wanted    int64

	demands []demand
	moves   Plan
}

// begin keeps what it has summed up if the step is the same as the last, as it is all through a search for victims.
func (s *search) begin(u Step) {
	s.forgetIfLarge()
	s.spread, s.key = u.Group.Gang.Spec.Spread, s.key[:0]
	if u.Batch == nil {
		s.key = AppendSignature(s.key, u.Group)
	}
	s.spend(2 + len(s.key)/32)
	if s.group != u.Group || s.waiting != u.Group.Waiting || !bytes.Equal(s.key, s.signature) {
		s.group, s.waiting, s.signature = u.Group, u.Group.Waiting, append(s.signature[:0], s.key...)
		s.summaries, s.awaiting = map[*model.Group]*summary{}, awaitingShapes(u)
	}
}

// run searches with the steps that are left. A wish for a tight fit must not cost a placement, so it gets only half.
func (s *search) run(u Step, allowances []Allowance, isQuestion bool) Outcome {
	defer s.cluster.Undo(s.cluster.Mark())
	s.allowances, s.overdrawn, s.isQuestion, s.lax = allowances, false, isQuestion, isQuestion
	path, outcome := u.Group.Path(), OutOfSteps
	sum := &summary{}
	if u.Batch != nil {
		sum.load = load{lead: s.hopeful(u.Batch.Shape), least: 1, all: len(u.Batch.Pods)}
	} else {
		sum = s.summary(u.Group)
	}
	if !s.lax && (sum.hasTopology || slices.ContainsFunc(path, hasTopology) || s.choosesProduct(u.Group.Gang, sum.load)) {
		outcome = s.withHalf(func() Outcome { return s.solve(u, sum, path[1:]) })
		s.lax = true
	}
	if outcome == OutOfSteps {
		outcome = s.solve(u, sum, path[1:])
	}
	if outcome == NoRoom && s.overdrawn {
		return OverAllowance
	}
	return outcome
}

// HasRequirement reports whether a group, or one below it, has a required topology.
func HasRequirement(g *model.Group) bool {
	return g.Spec.Required != "" || slices.ContainsFunc(g.Children, HasRequirement)
}

// solve tries each of the root's scopes in both modes before the next, so that the gang takes the
// tightest domain that fits and not just the tightest that is easy.
func (s *search) solve(u Step, sum *summary, path []*model.Group) (result Outcome) {
	// Greed could pass over a subgroup that fits for one of lower priority.
	exactFirst := sum.hasChoice && len(sum.waiting) > 1 && !s.isQuestion
	for in := range s.rootScopes(u.Group.Gang, sum.load) {
		if !s.spend(1) {
			return OutOfSteps
		}
		if u.Batch == nil && s.copiesWithin(u.Group, in, 1) == 0 {
			continue
		}
		attempt := func(exact bool) Outcome { return s.attempt(exact, u, sum.load, path, in) }
		outcome := s.withHalf(func() Outcome { return attempt(exactFirst) })
		switch {
		case outcome == Placed || (outcome == NoRoom && (exactFirst || u.Batch != nil)):
		case exactFirst: // greed proves nothing by failing
			if s.withHalf(func() Outcome { return attempt(false) }) == Placed {
				outcome = Placed
			}
		case in.outer == nil: // no scope comes after it
			outcome = attempt(true)
		default:
			outcome = s.withHalf(func() Outcome { return attempt(true) })
		}
		if outcome == Placed {
			return Placed
		}
		result = max(result, outcome)
	}
	return result
}

// attempt searches one scope in one mode.
func (s *search) attempt(exact bool, u Step, l load, path []*model.Group, in *scope) Outcome {
	s.exact, s.demands, s.moves = exact, s.demands[:0], s.moves[:0]
	s.taken = append(s.taken[:0], make([]int64, len(s.allowances))...)
	switch {
	case s.descend(u, l, path, in):
		return Placed
	case s.spend(0):
		return NoRoom
	default:
		return OutOfSteps
	}
}

// withHalf gives a part of the search half of the steps that are left.
func (p *Placer) withHalf(part func() Outcome) Outcome {
	defer p.budget.Keep(p.budget.Left() / 2)()
	return part()
}

// spend takes some steps, and reports whether the search may go on.
func (p *Placer) spend(steps int) bool { return p.budget.Spend(steps) }

// descend keeps the topology of each group from the root down to the unit.
func (s *search) descend(u Step, l load, path []*model.Group, in *scope) bool {
	switch {
	case len(path) > 0:
		return s.inSomeScope(path[0], l, in, func(in *scope) bool { return s.descend(u, l, path[1:], in) })
	case u.Batch != nil:
		return s.add(demand{u.Batch, 1, in}, s.finish)
	default:
		return (s.isQuestion && s.surelyFits(u.Group, in)) || s.fill(u.Group, in, s.finish)
	}
}

func (s *search) inSomeScope(g *model.Group, l load, in *scope, try func(*scope) bool) (fits bool) {
	s.eachScope(g, l, in, func(inner *scope) bool {
		fits = s.spend(2) && try(inner)
		return !fits && s.spend(0)
	})
	return fits
}

// fill forms a group within a scope that keeps its topology.
func (s *search) fill(g *model.Group, in *scope, then func() bool) bool {
	sum := s.summary(g)
	if g.IsLeaf() {
		return s.choosePods(sum.batches, g.Waiting, g.Lacks, in, then)
	}
	return s.chooseGroups(sum.candidates, g.Lacks, in, then)
}

// choosePods takes need of the pods in batches, as many as it can from the first.
func (s *search) choosePods(batches []*model.Batch, pods, need int, in *scope, then func() bool) bool {
	if need == 0 {
		return then()
	}
	b := batches[0]
	others := pods - len(b.Pods)
	for count := min(need, len(b.Pods), s.slots(b.Shape, in)); count >= max(need-others, 0) && s.spend(1); count-- {
		if s.add(demand{b, count, in}, func() bool { return s.choosePods(batches[1:], others, need-count, in, then) }) {
			return true
		}
	}
	return false
}

// chooseGroups forms need of the candidates, preferring earlier ones.
func (s *search) chooseGroups(candidates []*model.Group, need int, in *scope, then func() bool) bool {
	if need == 0 {
		return then()
	}
	for len(candidates) >= need && s.spend(1) {
		first, others := candidates[0], candidates[1:]
		rest := func() bool { return s.chooseGroups(others, need-1, in, then) }
		if s.inSomeScope(first, s.summary(first).load, in, func(inner *scope) bool {
			return (first.IsLeaf() || inner == in || s.copiesWithin(first, inner, 1) > 0) && s.fill(first, inner, rest)
		}) {
			return true
		}
		// Where it failed, so would those like it.
		s.spend(len(others) / 2)
		candidates = slices.DeleteFunc(slices.Clone(others), func(g *model.Group) bool { return s.summary(g).kind == s.summary(first).kind })
	}
	return false
}

// add makes one more demand, if it can be met beside those before it.
func (s *search) add(d demand, then func() bool) bool {
	if d.count == 0 {
		return then()
	}
	before := s.checkpoint()
	d.in = d.in.of(d.batch.Shape)
	s.demands = append(s.demands, d)
	var met bool
	switch {
	case !s.take(d.batch.Shape, d.count):
	case s.awaiting[d.batch.Shape]:
		met = true
	case s.exact:
		met = s.canPack(s.free(s.demands))
	default:
		met = s.placeGreedily(d)
	}
	if met && then() {
		return true
	}
	s.take(d.batch.Shape, -d.count)
	s.restore(before)
	return false
}

// take counts pods against the allowances, and reports whether they are all kept.
func (s *search) take(shape *model.Shape, count int) (isAllowed bool) {
	isAllowed = true
	for i, a := range s.allowances {
		if s.taken[i] += a.takenBy(shape, count); count > 0 && isAllowed && s.taken[i] > max(a.Left, 0) {
			isAllowed, s.overdrawn, s.exceeded, s.wanted = false, true, i, s.taken[i]
		}
	}
	return isAllowed
}

// finish places whatever has been chosen but not yet placed.
func (s *search) finish() bool {
	if s.exact {
		return s.pack(s.demands)
	}
	for _, d := range s.awaitingInOrder(s.demands) {
		if !s.placeGreedily(d) {
			return false
		}
	}
	return true
}

// placeGreedily gives each pod in turn its best node. One that a pod has made no worse is still the best.
func (s *search) placeGreedily(d demand) bool {
	shape, last := d.batch.Shape, count{}
	for range d.count {
		var again count
		if last.best != nil && !s.spread && !shape.HasTerms() {
			again = s.scan(shape, []*model.Node{last.best})
		}
		if again.best == nil || again.score > last.score {
			again = s.count(shape, d.in)
		}
		if last = again; last.best == nil || !s.spend(1) {
			return false
		}
		if s.move(d.batch, last.best, 1); s.cluster.LacksAllocation(shape, last.best) {
			return false
		}
	}
	return true
}

func (s *search) move(b *model.Batch, n *model.Node, count int) {
	s.spend(1 + 4*(len(b.Shape.SelectedBy)+len(b.Shape.Avoids))) // with its undoing
	s.cluster.Try(b.Shape, n, count)
	s.moves = append(s.moves, Move{b, n, count})
}

type checkpoint struct {
	mark           model.Mark
	demands, moves int
}

func (s *search) checkpoint() checkpoint {
	return checkpoint{s.cluster.Mark(), len(s.demands), len(s.moves)}
}

func (s *search) restore(c checkpoint) {
	s.cluster.Undo(c.mark)
	s.demands, s.moves = s.demands[:c.demands], s.moves[:c.moves]
}
