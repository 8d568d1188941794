package turn_test

import (
	"slices"
	"testing"
	"time"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/engine/turn"
	"berth.dev/berth/internal/model"
)

var noon = time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)

func gpus(count int64) model.Amounts { return model.Amounts{model.Count("nvidia.com/gpu", count)} }

// A world has a node, the queue owner that deserves all of it, and the queue guest.
type world struct {
	*turn.Turns
	cluster *model.Cluster
	tree    *share.Tree
	gangs   int
}

func newWorld() *world {
	cluster := model.New()
	cluster.Set(&model.NodeSpec{Name: "node", Allocatable: gpus(8)})
	cluster.Set(&model.QueueSpec{Name: "owner", Weight: 1, Deserved: gpus(8)})
	cluster.Set(&model.QueueSpec{Name: "guest", Weight: 1})
	cluster.Settle()
	tree := share.New(cluster)
	tree.Rebuild()
	return &world{Turns: turn.New(tree), cluster: cluster, tree: tree}
}

// enter puts a pod of one GPU in line, younger than those before it.
func (w *world) enter(name, queue string, stage turn.Stage, priority int32) *turn.Waiter {
	key := model.GangKey{Key: model.Key{Name: name}}
	w.cluster.Set(&model.GangSpec{Key: key, Queue: queue, Root: &model.GroupSpec{Min: 1}})
	w.cluster.Set(&model.PodSpec{Key: key.Key, Needs: &model.Needs{Key: "1", Amounts: gpus(1)}, Membership: model.Membership{GangKey: key}})
	w.cluster.Settle()
	w.gangs++
	q, need := w.tree.Named(queue), w.cluster.Resources.Vector(gpus(1))
	waiter := &turn.Waiter{
		Gang: w.cluster.Gang(key), Work: share.Work{Queue: q, Need: need, Leads: q.AppendLeads(nil, nil, need)},
		Rank: turn.Rank{Stage: stage, Priority: priority, Since: noon.Add(time.Duration(w.gangs)), Key: &key},
	}
	w.Join(waiter, nil)
	w.Enter(waiter, turn.Key{Queue: q, Stage: stage, Priority: priority, Cohort: waiter.Cohort}, 0)
	return waiter
}

// expectTurns has each line that has a turn wait, and compares their first gangs with some names.
func (w *world) expectTurns(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for l := w.Next(noon); l != nil; l = w.Next(noon) {
		got = append(got, l.First().Gang.Key.Name)
		l.First().HasPlanned = true
		w.Wait(l, nil)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the turns go to %v, want %v", got, want)
	}
}

func TestTurnsGoByStageThenPromiseThenPriority(t *testing.T) {
	w := newWorld()
	w.enter("surplus", "owner", turn.Growing, 9)
	w.enter("borrower", "guest", turn.Starting, 9)
	w.enter("low", "owner", turn.Starting, 0)
	w.enter("high", "owner", turn.Starting, 1)
	w.enter("partly bound", "guest", turn.Completing, 0)
	w.expectTurns(t, "partly bound", "high", "low", "borrower", "surplus")
}

func TestOnlyTheFirstOfALineIsTried(t *testing.T) {
	w := newWorld()
	first := w.enter("first", "owner", turn.Starting, 0)
	w.enter("second", "owner", turn.Starting, 0)
	w.expectTurns(t, "first")
	w.enter("third", "owner", turn.Starting, 0)
	w.expectTurns(t)
	w.Leave(first)
	w.Enter(first, turn.Key{Queue: first.Work.Queue, Stage: turn.Starting, Cohort: first.Cohort}, 0)
	w.expectTurns(t, "first") // it has changed
}

func TestACohortIsWokenAsOneInEveryQueue(t *testing.T) {
	w := newWorld()
	w.enter("guest", "guest", turn.Starting, 0)
	cohort := w.enter("owner", "owner", turn.Starting, 0).Cohort
	w.expectTurns(t, "owner", "guest")
	w.SetRoom(cohort, turn.NoRoom)
	w.expectTurns(t)
	for _, parked := range w.Parked(func(*model.Shape) bool { return true }) {
		w.SetRoom(parked, turn.Untried)
	}
	w.expectTurns(t, "owner", "guest")
}

func TestABlockedLineIsLookedAtOnlyForRoomBelowItsQueue(t *testing.T) {
	w := newWorld()
	l := w.enter("limited", "owner", turn.Starting, 0).Line
	w.Wait(l, &turn.Block{Under: l.Queue})
	if w.NoteReleased(w.tree.Named("guest")); len(w.TakeUnblocked()) > 0 {
		t.Error("another queue's room has it looked at")
	}
	if w.NoteReleased(l.Queue); !slices.Equal(w.TakeUnblocked(), []*turn.Line{l}) {
		t.Error("its own queue's room does not have it looked at")
	}
	w.expectTurns(t)
	w.Reblock(l, nil)
	w.expectTurns(t, "limited")
}

func TestAHardSearchWaitsBehindEveryEasyOne(t *testing.T) {
	w := newWorld()
	hard := w.enter("hard", "owner", turn.Starting, 9)
	w.enter("easy", "guest", turn.Starting, 0)
	w.Defer(hard.Line)
	w.expectTurns(t, "easy")
	if w.NextDeferred() != hard.Line || w.HasDeferred() {
		t.Error("it is not the one line that was put off")
	}
	w.expectTurns(t, "hard")
}
