package place

import (
	"slices"

	"berth.dev/berth/internal/model"
)

// A demand is a choice that has been made: so many pods of a batch, somewhere in a scope.
type demand struct {
	batch *model.Batch
	count int
	in    scope
}

// search is the state of one search. Its choosing methods take the rest of the work as `then`, and undo
// their choice if that fails.
type search struct {
	*Placer
	spread   bool
	outlines map[*model.Group]*outline
	// awaiting holds the shapes whose affinity needs other pods of the gang, and which are placed after those.
	awaiting []*model.Shape

	// exact is the mode that places nothing as it goes, and packs all demands afresh after each choice.
	exact bool
	// lax ignores preferences, and takes the roomiest domains, not the tightest.
	lax bool
	// kept is how many of the budget's steps are kept for what comes after the present attempt.
	kept int

	allowances []Allowance
	// If a choice was too much for an allowance, overdrawn is set and the others say which and how much.
	overdrawn bool
	exceeded  int
	wanted    int64

	demands []demand
	moves   Plan
}

func (s *search) begin(g *model.Gang) {
	s.spread, s.lax, s.exact = g.Spec.Spread, false, false
	s.awaiting = awaitingShapes(g)
	clear(s.outlines)
}

// run searches with the steps that are left. A wish for a tight fit must not cost a placement, so it gets only half.
func (s *search) run(u Step, lax bool) Outcome {
	s.begin(u.Group.Gang)
	defer s.cluster.Undo(s.cluster.Mark())
	s.overdrawn = false
	outcome := OutOfSteps
	if s.lax = lax; !lax && hasTopology(u) {
		outcome = s.withHalf(func() Outcome { return s.solve(u) })
		s.lax = true
	}
	if outcome == OutOfSteps {
		outcome = s.solve(u)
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

func hasTopology(u Step) bool {
	return slices.ContainsFunc(slices.AppendSeq(u.Group.Path(), u.Group.All()), func(g *model.Group) bool {
		return g.Spec.Required != "" || g.Spec.Preferred != ""
	})
}

// solve tries each of the root's scopes in both modes before the next, so that the gang takes the
// tightest domain that fits and not just the tightest that is easy.
func (s *search) solve(u Step) Outcome {
	path, result := u.Group.Path()[1:], NoRoom
	l, exactFirst := s.loadOf(u), false
	if u.Batch == nil {
		// Greed could pass over a subgroup that fits for one of lower priority.
		exactFirst = s.outline(u.Group).hasChoice && len(s.outline(u.Group).waiting) > 1
	}
	for in := range s.scopes(u.Group.Gang.Root, l, s.everywhere()) {
		if !s.spend(1) {
			return OutOfSteps
		}
		if u.Batch == nil && s.copiesWithin(u.Group, in, 1) == 0 {
			continue
		}
		attempt := func(exact bool) Outcome { return s.attempt(exact, u, l, path, in) }
		outcome := s.withHalf(func() Outcome { return attempt(exactFirst) })
		switch {
		case outcome == Placed || (outcome == NoRoom && (exactFirst || u.Batch != nil)):
		case exactFirst: // greed proves nothing by failing
			if s.withHalf(func() Outcome { return attempt(false) }) == Placed {
				outcome = Placed
			}
		case in.everywhere: // no scope comes after it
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

func (s *search) loadOf(u Step) load {
	if u.Batch != nil {
		return load{lead: u.Batch.Shape, least: 1, all: len(u.Batch.Pods)}
	}
	return s.outline(u.Group).load
}

// attempt searches one scope in one mode.
func (s *search) attempt(exact bool, u Step, l load, path []*model.Group, in scope) Outcome {
	s.exact, s.demands, s.moves = exact, s.demands[:0], s.moves[:0]
	switch {
	case s.descend(u, l, path, in):
		return Placed
	case s.spend(0):
		return NoRoom
	default:
		return OutOfSteps
	}
}

// withHalf gives a part of the search half of the steps that it has left.
func (s *search) withHalf(part func() Outcome) Outcome {
	defer func(kept int) { s.kept = kept }(s.kept)
	s.kept += max(s.budget.Left()-s.kept, 0) / 2
	return part()
}

// spend takes some steps, and reports whether the search may go on.
func (s *search) spend(steps int) bool { return s.budget.Spend(steps) && s.budget.Left() >= s.kept }

// descend keeps the topology of each group from the root down to the unit.
func (s *search) descend(u Step, l load, path []*model.Group, in scope) bool {
	switch {
	case len(path) > 0:
		return s.inSomeScope(path[0], l, in, func(in scope) bool { return s.descend(u, l, path[1:], in) })
	case u.Batch != nil:
		return s.add(demand{u.Batch, 1, in}, s.finish)
	default:
		return s.fill(u.Group, in, s.finish)
	}
}

func (s *search) inSomeScope(g *model.Group, l load, in scope, try func(scope) bool) bool {
	for inner := range s.scopes(g, l, in) {
		if !s.spend(1 + len(in.nodes)/512) {
			return false
		}
		if try(inner) {
			return true
		}
	}
	return false
}

// fill forms a group within a scope that keeps its topology.
func (s *search) fill(g *model.Group, in scope, then func() bool) bool {
	o := s.outline(g)
	if g.IsLeaf() {
		return s.choosePods(o.batches, g.Waiting, g.Lacks, in, then)
	}
	return s.chooseGroups(o.candidates, g.Lacks, in, then)
}

// choosePods takes need of the pods in batches, as many as it can from the first.
func (s *search) choosePods(batches []*model.Batch, pods, need int, in scope, then func() bool) bool {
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
func (s *search) chooseGroups(candidates []*model.Group, need int, in scope, then func() bool) bool {
	if need == 0 {
		return then()
	}
	for len(candidates) >= need && s.spend(1) {
		first, others := candidates[0], candidates[1:]
		rest := func() bool { return s.chooseGroups(others, need-1, in, then) }
		if s.inSomeScope(first, s.outline(first).load, in, func(in scope) bool {
			return (first.IsLeaf() || s.copiesWithin(first, in, 1) > 0) && s.fill(first, in, rest)
		}) {
			return true
		}
		// Where it failed, so would its twins.
		candidates = slices.DeleteFunc(slices.Clone(others), func(g *model.Group) bool { return s.outline(g).signature == s.outline(first).signature })
	}
	return false
}

// add makes one more demand, if it can be met beside those before it.
func (s *search) add(d demand, then func() bool) bool {
	if d.count == 0 {
		return then()
	}
	before := s.checkpoint()
	s.demands = append(s.demands, d)
	var met bool
	switch {
	case !s.isAllowed():
	case s.awaitsSibling(d.batch.Shape):
		met = true
	case s.exact:
		met = s.canPack(slices.DeleteFunc(slices.Clone(s.demands), func(d demand) bool { return s.awaitsSibling(d.batch.Shape) }))
	default:
		met = s.placeGreedily(d)
	}
	if met && then() {
		return true
	}
	s.restore(before)
	return false
}

func (s *search) isAllowed() bool {
	for i, allowance := range s.allowances {
		var wanted int64
		for _, d := range s.demands {
			wanted += (d.batch.Shape.Request.Of(allowance.Resource) + d.batch.Shape.Perhaps.Of(allowance.Resource)) * int64(d.count)
		}
		if wanted > max(allowance.Left, 0) {
			s.overdrawn, s.exceeded, s.wanted = true, i, wanted
			return false
		}
	}
	return true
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

// placeGreedily gives each pod in turn its best node.
func (s *search) placeGreedily(d demand) bool {
	for range d.count {
		n := s.best(d.batch.Shape, d.in)
		if n == nil || !s.spend(2) {
			return false
		}
		if s.move(d.batch, n, 1); s.cluster.LacksAllocation(d.batch.Shape, n) {
			return false
		}
	}
	return true
}

func (s *search) move(b *model.Batch, n *model.Node, count int) {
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
