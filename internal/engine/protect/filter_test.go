package protect_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"berth.dev/berth/internal/engine/enginetest"
	"berth.dev/berth/internal/engine/protect"
	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

var noon = enginetest.Noon

type world struct {
	*enginetest.World
	*protect.Filter
}

func newWorld() *world {
	w := enginetest.New()
	return &world{w, protect.New(w.Cluster, w.Tree, nil)}
}

// A gang is one pod of four GPUs. It runs if it has an age.
type gang struct {
	queue    string
	priority int32
	age      time.Duration
}

func (w *world) add(g gang) *model.Gang {
	added, _ := w.Add(fmt.Sprint("g", w.Gangs), g.queue, g.priority, g.age)
	account := share.Account{Used: slices.Clone(added.Used), Demand: added.Requested()}
	w.Tree.Replace(&share.Charge{}, &share.Charge{Gang: added, Queue: w.Tree.Named(g.queue), Priority: g.priority, Account: account})
	w.Tree.Refresh()
	return added
}

// reclaim returns the rule by which a new gang of some queue may take a victim, or else the veto.
func (w *world) reclaim(queue string, victim *model.Gang) string {
	claimant, q := w.add(gang{queue: queue}), w.Tree.Named(queue)
	work := &share.Work{Queue: q, Need: claimant.Wanted, Leads: q.AppendLeads(nil, nil, claimant.Wanted)}
	ctx := &protect.Context{
		Kind: plugin.GangReclaim, Now: noon, Since: noon, Claimant: claimant, Rights: share.RightsOf(work, share.Holding), Size: 4,
		Loss: func(p *model.Pod) (lost, rate float64) { return 4 * p.Unsaved(noon).Seconds(), 4 },
	}
	switch veto := w.Judge(ctx, &protect.Unit{Gang: victim, Pods: victim.Pods, IsGang: true, Breaks: true}).Veto; {
	case veto == nil:
		return w.RuleFor(ctx, victim).String()
	case veto.Until.IsZero():
		return never
	default:
		return veto.Protection
	}
}

const never = "never"

func TestWhatMayBeReclaimed(t *testing.T) {
	const young, old = time.Minute, time.Hour
	for name, c := range map[string]struct {
		// The first is the victim.
		running        []gang
		claimant, want string
	}{
		"promised work":                 {[]gang{{"a", 0, young}}, "b", never},
		"the higher of two priorities":  {[]gang{{"a", 1, young}, {"a", 0, old}}, "b", never},
		"the lower, however old":        {[]gang{{"a", 0, old}, {"a", 1, young}}, "b", reason.Borrowed.String()},
		"a scavenger's, for a borrower": {[]gang{{"scavenger", 0, old}}, "guest", reason.Scavenged.String()},
		"a borrower's, for a scavenger": {[]gang{{"guest", 0, young}}, "scavenger", never},
		"a borrower's within its share": {[]gang{{"a", 0, young}, {"a", 0, young}}, "guest", never},
		"young work above its share":    {slices.Repeat([]gang{{"a", 0, young}}, 4), "guest", reason.AboveShare.String()},
		"old work above its share":      {slices.Repeat([]gang{{"a", 0, old}}, 4), "guest", protect.Worth},
	} {
		w := newWorld()
		victim := w.add(c.running[0])
		for _, g := range c.running[1:] {
			w.add(g)
		}
		if got := w.reclaim(c.claimant, victim); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
