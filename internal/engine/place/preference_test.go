package place

import (
	"strings"
	"testing"

	"berth.dev/berth/internal/model"
)

func TestAGangPrefersOneProduct(t *testing.T) {
	worker := pod{gpus: 8}
	for name, test := range map[string]struct {
		root model.GroupSpec
		pods []pod
		want string
	}{
		"the tightest that holds it":         {whole(2), times(2, worker), "a1 c1"},
		"one that holds its surplus too":     {whole(1), times(3, worker), "b1 b2 d1"},
		"that of the pods that run":          {whole(1), []pod{{gpus: 8, on: "d1"}, worker}, "b1"},
		"several, sooner than wait":          {whole(4), times(4, worker), "a1 b1 b2 c1"},
		"several, if its pods select them":   {whole(2), []pod{{gpus: 8, selects: labels{productLabel: "a100"}}, {gpus: 8, selects: labels{productLabel: "h100"}}}, "a1 b1"},
		"any node for a pod that has no GPU": {whole(3), []pod{{milliCPUs: 1000}, worker, worker}, "a1 c1 cpu"},
		"no such node if it is required":     {model.GroupSpec{Min: 3, Required: productLabel}, []pod{{milliCPUs: 1000}, worker, worker}, "a1 c1 a1"},
	} {
		w := newWorld(t)
		for name, product := range map[string]string{"a1": "a100", "b1": "h100", "b2": "h100", "c1": "a100", "d1": "h100"} {
			w.node(name, 8, labels{productLabel: product})
		}
		w.node("cpu", 0, labels{})
		if got := strings.Join(w.start(w.gang("g", test.root, test.pods...)), " "); got != test.want {
			t.Errorf("%s: its pods are on %s, not %s", name, got, test.want)
		}
	}
}

func TestAPodKeepsOffNodesThatWaitingPodsNeedMore(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"a1", "a2", "b1", "b2"} {
		w.node(name, 8, labels{"kind": name[:1]})
	}
	expect := func(g *model.Gang, want string) {
		t.Helper()
		if got, _ := w.step(g); strings.Join(got, " ") != want {
			t.Fatalf("%s is on %v, not %s", g.Key.Name, got, want)
		}
	}
	flexible := w.gang("flexible", whole(1), times(4, pod{gpus: 8})...)
	choosy := w.gang("choosy", whole(1), pod{gpus: 8, selects: labels{"kind": "a"}})
	expect(flexible, "b1")
	expect(choosy, "a1")
	w.remove("choosy-0")
	w.Settle()
	expect(flexible, "a1") // no one needs it now
	w.gang("other", whole(1), pod{gpus: 8, selects: labels{"kind": "a"}})
	expect(flexible, "b2")
	expect(flexible, "a2") // a preference keeps no one waiting
}

func TestOnePodIsNeverToldThatItsPodsFitApart(t *testing.T) {
	w := newWorld(t)
	w.node("in-a-rack", 8, labels{rack: "r"})
	w.node("in-a-zone", 8, labels{zone: "z"})
	root := model.GroupSpec{Min: 1, Required: zone, Children: []*model.GroupSpec{{Name: "s", Min: 1, Required: rack}}}
	for _, g := range []*model.Gang{w.gang("nested", root, pod{gpus: 1, subgroup: "s"}), w.gang("held back", whole(1), pod{gpus: 1})} {
		if why := w.placer.Explain(g); !strings.HasPrefix(why.String(), "has found no node for its pod") {
			t.Errorf("%s %s", g.Key.Name, why)
		}
	}
}
