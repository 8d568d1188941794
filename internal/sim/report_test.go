package sim

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

func TestAnHeirGetsOnlyTheVictimsOfTheClaimThatItTook(t *testing.T) {
	gang := func(name string) model.GangKey { return model.GangKey{Key: model.Key{Namespace: "team", Name: name}} }
	r := &Report{Evictions: []Eviction{{For: "team/weak", Message: "earlier"}, {For: "team/weak", Message: "later"}, {For: "team/other"}}}
	r.note(engine.Decisions{Outcomes: []engine.Outcome{
		{For: gang("weak"), Heir: gang("strong"), Victims: 1}, {For: gang("other"), Started: true, Victims: 1},
	}}, 0)
	want := []Eviction{{For: "team/weak", Message: "earlier"}, {For: "team/strong", Message: "later; the room then went to team/strong"}, {For: "team/other"}}
	if diff := cmp.Diff(want, r.Evictions); diff != "" {
		t.Error(diff)
	}
}
