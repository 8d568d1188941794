package berth

import (
	"fmt"
	"testing"

	"berth.dev/berth/plugin"
)

type named string

func (n named) Name() string { return string(n) }

type voter struct {
	plugin.Voter
	name string
}

func (v voter) Name() string { return v.name }

func TestPluginsAreChecked(t *testing.T) {
	for want, plugins := range map[string][]plugin.Plugin{
		`<nil>`:                          {voter{name: "a"}, voter{name: "b"}},
		`plugin 2 of 2 is nil`:           {voter{name: "a"}, nil},
		`plugin berth.voter has no name`: {voter{}},
		`plugin berth.voter has the name "sla", which is built in`:                                                  {voter{name: "sla"}},
		`plugins berth.voter and berth.voter both have the name "a"`:                                                {voter{name: "a"}, voter{name: "a"}},
		`plugin "a" implements no extension point: berth.named is neither a plugin.Voter nor a plugin.VictimFilter`: {named("a")},
	} {
		if got := fmt.Sprint(check(plugins)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMainFailsWithABadPlugin(t *testing.T) {
	if code := Main(named("idle")); code != 1 {
		t.Errorf("exit code %d, want 1", code)
	}
}
