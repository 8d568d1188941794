package hold_test

import (
	"fmt"
	"testing"
	"time"

	"berth.dev/berth/internal/engine/enginetest"
	"berth.dev/berth/internal/engine/evict"
	"berth.dev/berth/internal/engine/hold"
	"berth.dev/berth/internal/engine/place"
	"berth.dev/berth/internal/engine/turn"
)

var noon = enginetest.Noon

type world struct {
	*enginetest.World
	*hold.Ledger
}

func newWorld() *world {
	w := enginetest.New()
	return &world{w, hold.NewLedger(w.Cluster, w.Tree)}
}

// A gang is one pod of four GPUs, younger than those before it.
type gang struct {
	queue    string
	priority int32
	grows    bool
	runtime  time.Duration
}

func (w *world) owner(g gang) *hold.Owner {
	o := &hold.Owner{}
	o.Gang, o.Work = w.Add(fmt.Sprint("g", w.Gangs), g.queue, g.priority, 0)
	o.Rank = turn.Rank{Stage: turn.Starting, Priority: g.priority, Key: &o.Gang.Key}
	if g.grows {
		o.Rank.Stage = turn.Growing
	}
	return o
}

func (w *world) keep(kind hold.Kind, g gang) *hold.Hold {
	o := w.owner(g)
	h := hold.New(kind, o, place.Plan{{Batch: o.Gang.Root.Batches[0], Node: w.Cluster.Node(enginetest.Node), Count: 1}})
	h.Need, h.End = o.Work.Need, noon.Add(time.Hour)
	w.Keep(h)
	return h
}

func (w *world) bid(g gang) *hold.Bid {
	b := &hold.Bid{Owner: w.owner(g)}
	if b.Claimant = evict.NewClaimant(b.Gang, &b.Work, g.grows, false); g.runtime > 0 {
		b.End = noon.Add(g.runtime)
	}
	return b
}

func (w *world) free() string {
	return fmt.Sprint(w.Cluster.Resources.Amounts(w.Cluster.Node(enginetest.Node).Free))
}

func TestWhoMayTakeHeldRoom(t *testing.T) {
	for name, c := range map[string]struct {
		kind           hold.Kind
		holder, bidder gang
		yields         bool
	}{
		"a claim, a higher priority":             {hold.Claim, gang{queue: "a"}, gang{queue: "a", priority: 1}, true},
		"a claim, an equal":                      {hold.Claim, gang{queue: "a"}, gang{queue: "a"}, false},
		"a claim, a higher priority's growth":    {hold.Claim, gang{queue: "a"}, gang{queue: "a", priority: 1, grows: true}, false},
		"a claim for growth, an equal's minimum": {hold.Claim, gang{queue: "a", grows: true}, gang{queue: "a"}, true},
		"a borrower's claim, a promised gang":    {hold.Claim, gang{queue: "guest", priority: 9}, gang{queue: "a"}, true},
		"a promised claim, a promised gang":      {hold.Claim, gang{queue: "a"}, gang{queue: "b", priority: 9}, false},
		"a promised claim, a borrower":           {hold.Claim, gang{queue: "a"}, gang{queue: "guest", priority: 9}, false},
		"a claim, a brief gang":                  {hold.Claim, gang{queue: "a"}, gang{queue: "a", runtime: time.Minute}, false},
		"a reservation, a gang that ends by it":  {hold.Reservation, gang{queue: "a"}, gang{queue: "guest", runtime: time.Hour}, true},
		"a reservation, a gang that ends later":  {hold.Reservation, gang{queue: "a"}, gang{queue: "guest", runtime: 2 * time.Hour}, false},
		"a reservation, a higher priority":       {hold.Reservation, gang{queue: "a"}, gang{queue: "a", priority: 1}, true},
		"a borrower's later pods, a promise":     {hold.LatePods, gang{queue: "guest"}, gang{queue: "a"}, true},
		"promised later pods, another promise":   {hold.LatePods, gang{queue: "a"}, gang{queue: "b"}, false},
	} {
		w := newWorld()
		if h := w.keep(c.kind, c.holder); h.Yields(w.bid(c.bidder)) != c.yields {
			t.Errorf("%s: want it to yield: %t", name, c.yields)
		}
	}
}

func TestAHoldKeepsRoomAndQuotaUntilItEnds(t *testing.T) {
	w := newWorld()
	h := w.keep(hold.Claim, gang{queue: "a"})
	if w.free() != "[12 GPUs]" || !w.Tree.Root.Claimed.Equal(h.Need) || !w.HasRoom(h) {
		t.Errorf("%s are free, and %v claimed", w.free(), w.Tree.Root.Claimed)
	}
	if w.Release(h); w.free() != "[16 GPUs]" || w.Tree.Root.Claimed.Exceeds(nil) || h.Owner.HasHolds() || len(w.All()) > 0 {
		t.Errorf("after its end, %s are free, and %v claimed", w.free(), w.Tree.Root.Claimed)
	}
}

func TestAQueueKeepsItsStrongestHoldsAsFarAsItIsPromised(t *testing.T) {
	w := newWorld()
	low := w.keep(hold.Claim, gang{queue: "a"})
	w.keep(hold.Claim, gang{queue: "a", priority: 1})
	weaker, putBack := w.LiftWeaker(w.bid(gang{queue: "b"}))
	if len(weaker) != 1 || weaker[0] != low || w.free() != "[12 GPUs]" {
		t.Errorf("%d holds yield, which leaves %s free", len(weaker), w.free())
	}
	if putBack(); w.free() != "[8 GPUs]" {
		t.Errorf("once they are put back, %s are free", w.free())
	}
}

func TestAHoldStandsForAsLongAsItsHeir(t *testing.T) {
	w := newWorld()
	h := w.keep(hold.Claim, gang{queue: "a"})
	h.Heir = w.keep(hold.Claim, gang{queue: "a", priority: 1})
	if w.Release(h); !h.Stands() {
		t.Error("its evictions are no longer wanted")
	}
	if w.Release(h.Heir); h.Stands() {
		t.Error("its evictions are wanted for no one")
	}
}
