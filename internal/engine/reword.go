package engine

import (
	"cmp"
	"iter"
	"maps"
	"reflect"
	"slices"
	"time"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

const (
	// rewordPeriod is how far a waiting gang's reason and place may lag behind a changing cluster.
	rewordPeriod = 5 * time.Second
	// rewordBatch is how many reasons one pass works out again. The next batch follows after rewordRest, so
	// that on 5,000 nodes rewording takes no more than about a tenth of the time.
	rewordBatch = 16
	rewordRest  = 80 * time.Millisecond
	// mostReworded is how many gangs of a line are told of new amounts. The rest hear as they move up.
	mostReworded = 100
)

// rewording finds the waiting gangs whose status has gone out of date, at a cost that follows their lines.
type rewording struct {
	timer, rest timer
	// lines and cohorts are those whose reasons this round has yet to work out. Such a cohort is hopeless, and in no line.
	lines   []*line
	cohorts []*cohort
}

// A bulletin is the reason that some gangs share, as it was last given out.
type bulletin struct {
	last reason.Reason
	// news is the most that it has changed since they were all told.
	news news
}

type news uint8

const (
	noNews news = iota
	newAmounts
	newCause
)

func (b *bulletin) post(why reason.Reason) {
	switch {
	case b.last == nil || b.news == newCause:
	case !reason.Alike(b.last, why):
		b.news = newCause
	case b.news == noNews && !reflect.DeepEqual(b.last, why):
		b.news = newAmounts
	}
	b.last = why
}

// beginTelling is for the first status that is asked for. Until then there is none to keep current.
func (e *Engine) beginTelling() {
	if e.asked {
		return
	}
	e.asked, e.places = true, places{rolls: map[*share.Queue]roll{}, moved: set[*entry]{}}
	for _, w := range e.entries {
		e.places.note(w)
	}
	slices.SortFunc(e.places.refiled, func(a, b *entry) int { return a.rank.compare(&b.rank) })
	e.places.update()
	clear(e.places.moved)
}

func (e *Engine) rewordSoon() {
	if e.asked {
		e.timers.setUnlessSooner(&e.rewording.timer, e.now.Add(rewordPeriod))
	}
}

// beginRewording starts a round, unless the last has yet to end.
func (e *Engine) beginRewording() {
	r := &e.rewording
	from := len(e.out.Gangs)
	for w := range e.places.moved {
		if e.places.renumber(w) {
			e.out.Gangs = append(e.out.Gangs, w.gang.Key)
		}
	}
	slices.SortFunc(e.out.Gangs[from:], model.GangKey.Compare)
	if clear(e.places.moved); len(r.lines)+len(r.cohorts) > 0 {
		e.rewordSoon()
		return
	}
	for _, c := range e.cohorts {
		if c.why = nil; c.hopeless {
			r.cohorts = append(r.cohorts, c)
		}
	}
	slices.SortFunc(r.cohorts, func(a, b *cohort) int { return cmp.Compare(a.signature, b.signature) })
	r.lines = slices.SortedFunc(maps.Values(e.lines), func(a, b *line) int { return a.rank.compare(&b.rank) })
}

// reword ends a pass. It follows the places, and works out the round's next batch of reasons.
func (e *Engine) reword() {
	if e.places.update(); len(e.places.moved) > 0 {
		e.rewordSoon()
	}
	r, from := &e.rewording, len(e.out.Gangs)
	if r.rest.InHeap() {
		return
	}
	for range rewordBatch {
		if len(r.lines) > 0 {
			e.rewordLine(r.lines[0])
			r.lines[0], r.lines = nil, r.lines[1:]
		} else if len(r.cohorts) > 0 {
			e.rewordCohort(r.cohorts[0])
			r.cohorts[0], r.cohorts = nil, r.cohorts[1:]
		}
	}
	slices.SortFunc(e.out.Gangs[from:], model.GangKey.Compare)
	if len(r.lines)+len(r.cohorts) > 0 {
		e.timers.setUnlessSooner(&r.rest, e.now.Add(rewordRest))
	}
}

func (e *Engine) rewordLine(l *line) {
	if l.gangs.Len() == 0 || l.bulletin.last == nil {
		return
	}
	e.stepReason(l.first())
	switch news := l.bulletin.news; {
	case news == noNews:
	case news == newCause || l.gangs.Len() <= mostReworded:
		e.announce(slices.Values(l.gangs.All()))
	default:
		e.out.Gangs = append(e.out.Gangs, l.first().gang.Key)
		front := e.places.rolls[l.queue]
		for _, t := range front[:min(len(front), mostReworded)] {
			if t.holder.line == l && t.holder != l.first() {
				e.out.Gangs = append(e.out.Gangs, t.holder.gang.Key)
			}
		}
	}
	l.bulletin.news = noNews
}

func (e *Engine) rewordCohort(c *cohort) {
	if len(c.members) == 0 || !c.hopeless || c.bulletin.last == nil {
		return
	}
	e.cohortReason(e.entries[c.sample()])
	if news := c.bulletin.news; news == newCause || (news == newAmounts && len(c.members) <= mostReworded) {
		e.announce(maps.Keys(c.members))
	}
	c.bulletin.news = noNews
}

// announce reports that some gangs' statuses have changed.
func (e *Engine) announce(gangs iter.Seq[*entry]) {
	for w := range gangs {
		e.out.Gangs = append(e.out.Gangs, w.gang.Key)
	}
}
