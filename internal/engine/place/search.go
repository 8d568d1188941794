package place

import (
	"bytes"
	"encoding/binary"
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
	// group is what the step must form, and the rest holds for as long as it has that signature.
	group     *model.Group
	signature []byte
	// surplus is the last group that was made up for a surplus pod.
	surplus   *model.Group
	summaries map[*model.Group]*summary
	// awaiting holds the shapes whose affinity needs other pods of the step, and which are placed after those.
	awaiting map[*model.Shape]bool

	// exact is the mode that places nothing as it goes, and packs all demands afresh after each choice.
	exact bool
	// lax ignores preferences, and takes the roomiest domains, not the tightest. A question wants no plan, and is lax.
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
// A surplus pod is a subgroup below its leaf that lacks one of its batch.
func (s *search) begin(u Step) {
	g := u.Group
	if u.Batch != nil {
		if last := s.surplus; last != nil && last.Parent == g && last.Batches[0] == u.Batch && last.Waiting == len(u.Batch.Pods) {
			g = last
		} else {
			g = &model.Group{Spec: &model.GroupSpec{Name: g.Spec.Name}, Gang: g.Gang, Parent: g, Batches: []*model.Batch{u.Batch}, Waiting: len(u.Batch.Pods), Lacks: 1}
			s.surplus = g
		}
	}
	s.forgetIfLarge()
	s.lastAsked = slotsKey{}
	s.strategy, s.key = strategy{g.Gang.Spec.Spread, g.Gang.Rank()}, AppendSignature(binary.AppendUvarint(s.key[:0], uint64(g.Waiting)), g)
	s.spend(2 + len(s.key)/32)
	if s.group != g || !bytes.Equal(s.key, s.signature) {
		s.group, s.signature = g, append(s.signature[:0], s.key...)
		if s.awaiting = awaitingShapes(g); len(s.summaries) == 1 { // as for most gangs
			clear(s.summaries)
		} else {
			s.summaries = map[*model.Group]*summary{}
		}
	}
}

// run searches with the steps that are left. A wish for a tight fit must not cost a placement, so it gets only half.
func (s *search) run(allowances []Allowance, isQuestion bool) Outcome {
	defer s.cluster.Undo(s.cluster.Mark())
	s.allowances, s.overdrawn, s.isQuestion, s.lax = allowances, false, isQuestion, isQuestion
	sum, outcome := s.summary(s.group), OutOfSteps
	if !s.lax && (sum.hasTopology || slices.ContainsFunc(s.group.Path(), hasTopology) || s.choosesProduct(sum.load)) {
		outcome = s.withHalf(s.solve)
		s.lax = true
	}
	if outcome == OutOfSteps {
		outcome = s.solve()
	}
	if outcome == NoRoom && s.overdrawn {
		return OverAllowance
	}
	return outcome
}

// solve tries each of the root's scopes in both modes before the next, so that the gang takes the
// tightest domain that fits and not just the tightest that is easy.
func (s *search) solve() (result Outcome) {
	g, sum := s.group, s.summary(s.group)
	// Greed could pass over a subgroup that fits for one of lower priority, and proves nothing by failing unless one pod will do.
	exactFirst := sum.hasChoice && len(sum.waiting) > 1 && !s.isQuestion
	s.eachRootScope(sum.load, func(in *scope) bool {
		if !s.spend(1) {
			result = OutOfSteps
			return false
		}
		outcome := NoRoom
		if s.surelyFits(g, in) || s.copiesWithin(g, in, 1) > 0 {
			outcome = s.attempt(exactFirst, in)
			if outcome == OutOfSteps || (outcome == NoRoom && !exactFirst && !isOnePod(g)) {
				if second := s.attempt(!exactFirst, in); second == Placed || !exactFirst {
					outcome = second
				}
			}
		}
		result = max(result, outcome)
		return outcome != Placed
	})
	return result
}

func isOnePod(g *model.Group) bool { return g.Waiting == 1 || (g.IsLeaf() && g.Lacks == 1) }

// attempt searches one scope in one mode, and leaves half of the steps for what comes after.
func (s *search) attempt(exact bool, in *scope) Outcome {
	s.exact, s.demands, s.moves = exact, s.demands[:0], s.moves[:0]
	s.taken = append(s.taken[:0], make([]int64, len(s.allowances))...)
	return s.withHalf(func() Outcome {
		if s.descend(s.group.Path()[1:], in) {
			return Placed
		} else if s.spend(0) {
			return NoRoom
		}
		return OutOfSteps
	})
}

// withHalf gives a part of the search half of the steps that are left.
func (p *Placer) withHalf(part func() Outcome) Outcome {
	defer p.budget.Keep(p.budget.Left() / 2)()
	return part()
}

// spend takes some steps, and reports whether the search may go on.
func (p *Placer) spend(steps int) bool { return p.budget.Spend(steps) }

// descend keeps the topology of each group from the root down to the step's.
func (s *search) descend(path []*model.Group, in *scope) bool {
	if len(path) == 0 {
		return (s.isQuestion && s.surelyFits(s.group, in)) || s.fill(s.group, in, s.finish)
	}
	return s.inSomeScope(path[0], s.summary(s.group).load, in, func(in *scope) bool { return s.descend(path[1:], in) })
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
	if g.IsLeaf() {
		return s.choosePods(s.summary(g).batches, g.Waiting, g.Lacks, in, then)
	}
	return s.chooseGroups(s.summary(g).candidates, g.Lacks, in, then)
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
	restore, shape := s.checkpoint(), d.batch.Shape
	d.in = d.in.of(shape)
	s.demands = append(s.demands, d)
	if s.take(shape, d.count) && (s.awaiting[shape] || (s.exact && s.canPack()) || (!s.exact && s.placeGreedily(d))) && then() {
		return true
	}
	s.take(shape, -d.count)
	restore()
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
	return (s.exact && s.pack(s.demands)) || (!s.exact && s.placeAllGreedily(s.awaitingInOrder(s.demands)))
}

func (s *search) placeAllGreedily(demands []demand) bool {
	return !slices.ContainsFunc(demands, func(d demand) bool { return !s.placeGreedily(d) })
}

// placeGreedily gives each pod in turn its best node. One that a pod has made no worse is still the best.
func (s *search) placeGreedily(d demand) bool {
	shape, last := d.batch.Shape, count{}
	for range d.count {
		var again count
		if last.best != nil && !s.spread && !shape.HasTerms() {
			again = s.scan(shape, []*model.Node{last.best})
		}
		if again.best == nil || again.score.compare(last.score) > 0 {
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
	s.moves = append(s.moves, Move{b, n, count, s.cluster.Try(b.Shape, n, count)})
}

// checkpoint returns what takes back the demands and the moves that follow.
func (s *search) checkpoint() (restore func()) {
	mark, demands, moves := s.cluster.Mark(), len(s.demands), len(s.moves)
	return func() {
		s.cluster.Undo(mark)
		s.demands, s.moves = s.demands[:demands], s.moves[:moves]
	}
}
