package share_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/runtime"
	"pgregory.net/rapid"

	"berth.dev/berth/internal/engine/share"
	"berth.dev/berth/internal/model"
)

const (
	gpu      = corev1.ResourceName("nvidia.com/gpu")
	rounding = 1e-6
)

// TestMain makes random trees repeatable. To explore, add -rapid.seed=0 -rapid.checks=100000.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		runtime.Must(flag.Set(name, value))
	}
	os.Exit(m.Run())
}

// TestSharesOfRandomTrees changes demands and the cluster's size, one at a time, and checks every share after each.
func TestSharesOfRandomTrees(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cluster := model.New()
		root, queues := drawTree(t, cluster)
		resize := func(t *rapid.T) {
			root.limit = float64(rapid.IntRange(0, 100).Draw(t, "GPUs"))
			cluster.Set(&model.NodeSpec{Name: "node", Allocatable: gpus(root.limit)})
		}
		resize(t)
		cluster.Settle()
		tree := share.New(cluster)
		tree.Rebuild()
		leaves := slices.DeleteFunc(slices.Clone(queues), func(q *twin) bool { return len(q.children) > 0 })
		ask := func(t *rapid.T, q *twin) {
			q.demand = float64(rapid.IntRange(0, 60).Draw(t, "demand of "+q.name))
			charge := share.Charge{Queue: tree.Named(q.name), Account: share.Account{Demand: cluster.Resources.Vector(gpus(q.demand))}}
			tree.Replace(&q.charge, &charge)
			q.charge = charge
		}
		for _, q := range leaves {
			ask(t, q)
		}
		t.Repeat(map[string]func(*rapid.T){
			"resize": resize,
			"ask":    func(t *rapid.T) { ask(t, leaves[rapid.IntRange(0, len(leaves)-1).Draw(t, "leaf")]) },
			"": func(t *rapid.T) {
				tree.Refresh()
				root.keepGuarantees(root.limit)
				root.divide(root.limit)
				root.check(t, tree, root.limit)
			},
		})
	})
}

func gpus(count float64) model.Amounts {
	return model.Amounts{{Resource: gpu, Value: int64(min(count*model.Whole, model.MaxAmount))}}
}

func drawTree(t *rapid.T, cluster *model.Cluster) (root *twin, queues []*twin) {
	root = &twin{}
	for i := range rapid.IntRange(1, 12).Draw(t, "queues") {
		parent := append(slices.Clip(queues), root)[rapid.IntRange(0, i).Draw(t, "parent")]
		q := &twin{name: fmt.Sprint("q", i), limit: math.Inf(1), weight: float64(rapid.IntRange(0, 4).Draw(t, "weight"))}
		maybe := func(name string, field *float64, most int) model.Amounts {
			if !rapid.Bool().Draw(t, "has "+name) {
				return nil
			}
			*field = float64(rapid.IntRange(0, most).Draw(t, name))
			return gpus(*field)
		}
		spec := &model.QueueSpec{
			Name: q.name, Parent: parent.name, Weight: q.weight,
			Deserved: maybe("deserved", &q.deserved, 50), Guarantee: maybe("guarantee", &q.guarantee, 20), Limit: maybe("limit", &q.limit, 80),
		}
		if q.deserved > 45 {
			q.deserved, spec.Deserved = model.MaxAmount, gpus(model.MaxAmount)
		}
		q.deserved = min(q.deserved, q.limit)
		cluster.Set(spec)
		parent.children, queues = append(parent.children, q), append(queues, q)
	}
	return root, queues
}

// check holds the shares of a queue's children, and so on down, against the rules and the twin's.
func (q *twin) check(t *rapid.T, tree *share.Tree, total float64) {
	var sum float64
	for _, child := range q.children {
		status := tree.Status(tree.Named(child.name))
		got := status.Share[gpu] / model.Whole
		switch sum += got; {
		case got > child.limit+rounding:
			t.Fatalf("%s has a share of %v, past its limit", child.name, got)
		case child.deserved > 0 && !child.isUnbounded() && status.Deserved[gpu]/model.Whole != max(child.deserved, child.firm):
			t.Fatalf("%s deserves %v, but its status says %v", child.name, child.deserved, status.Deserved[gpu])
		case math.Abs(got-child.share) > rounding:
			t.Fatalf("%s has a share of %v, want %v", child.name, got, child.share)
		}
		child.check(t, tree, got)
	}
	if sum > total+rounding {
		t.Fatalf("the shares below %q add up to %v of %v", q.name, sum, total)
	}
}

// A twin is a queue whose share is worked out slowly and plainly, from nothing each time.
type twin struct {
	name                                       string
	children                                   []*twin
	deserved, guarantee, limit, weight, demand float64
	charge                                     share.Charge

	firm, part, share float64
}

// guaranteed is its own guarantee or its children's, within its limit.
func (q *twin) guaranteed() float64 { return min(max(q.guarantee, q.sum((*twin).guaranteed)), q.limit) }

func (q *twin) sum(of func(*twin) float64) (sum float64) {
	for _, child := range q.children {
		sum += of(child)
	}
	return sum
}

func (q *twin) isUnbounded() bool { return q.deserved == model.MaxAmount }

// keepGuarantees divides what is kept for a queue. Where its children ask for more, the sound guarantees come first,
// then their queues' promises, and last the rest.
func (q *twin) keepGuarantees(firm float64) {
	q.firm = firm
	for _, child := range q.children {
		child.part = 0
	}
	if q.sum((*twin).guaranteed) > firm {
		q.fill(firm, func(child *twin) (most, rate float64) {
			if child.guaranteed() > q.firm {
				return 0, 0
			}
			return min(child.guaranteed(), cmp.Or(child.deserved, child.guaranteed())), 1
		})
		firm -= q.sum(func(child *twin) float64 {
			if child.guaranteed() > min(child.deserved, q.firm) || child.isUnbounded() {
				return 0
			}
			return child.deserved - child.part
		})
	}
	q.fill(firm, func(child *twin) (most, rate float64) { return child.guaranteed(), 1 })
	for _, child := range q.children {
		child.keepGuarantees(math.Floor(child.part + rounding))
	}
}

// want is what it would take. A guarantee below it is taken whether it is wanted or not.
func (q *twin) want() float64 {
	return min(q.limit, q.demand+q.sum(func(child *twin) float64 { return max(child.want(), child.firm) }))
}

func (q *twin) divide(total float64) {
	for _, child := range q.children {
		child.part = child.firm
	}
	q.fill(total, func(child *twin) (most, rate float64) {
		if child.isUnbounded() {
			return 0, 0
		}
		return min(child.deserved, child.want()), child.deserved - child.firm
	})
	q.fill(total, func(child *twin) (most, rate float64) { return min(child.deserved, child.want()), max(child.weight, 1) })
	q.fill(total, func(child *twin) (most, rate float64) { return child.want(), child.weight })
	q.fill(total, func(child *twin) (most, rate float64) { return child.want(), 1 }) // scavengers
	for _, child := range q.children {
		child.divide(child.part)
	}
	if q.share = q.sum(func(child *twin) float64 { return child.share }); len(q.children) == 0 {
		q.share = min(total, q.want())
	}
}

// fill raises the children's parts at their rates, for as long as the total allows. It finds how long by halving.
func (q *twin) fill(total float64, terms func(*twin) (most, rate float64)) {
	after := func(child *twin, time float64) float64 {
		most, rate := terms(child)
		return max(child.part, min(child.part+rate*time, most))
	}
	fits, tooLong := 0.0, 1024.0
	for range 45 {
		if time := (fits + tooLong) / 2; q.sum(func(child *twin) float64 { return after(child, time) }) <= total {
			fits = time
		} else {
			tooLong = time
		}
	}
	for _, child := range q.children {
		child.part = after(child, fits)
	}
}
