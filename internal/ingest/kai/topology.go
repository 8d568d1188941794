package kai

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/operator"
	"berth.dev/berth/internal/model"
)

// Topology lists the node labels that divide a cluster, widest first.
type Topology struct {
	dialect.Meta `json:",inline"`

	Spec struct {
		Levels []level `json:"levels"`
	} `json:"spec"`
}

type level struct {
	Label string `json:"nodeLabel"`
	Alias string `json:"alias"`
}

// DeepCopyObject implements runtime.Object.
func (t *Topology) DeepCopyObject() runtime.Object { return dialect.Clone(t) }

// Translate implements dialect.Object.
func (t *Topology) Translate(*dialect.Reading) model.Object {
	return &model.Topology{Name: kind + "/" + t.Name, Divider: hierarchy{t.Name, t.Spec.Levels}}
}

// A hierarchy is a Topology, as a model.Divider. A domain's nodes agree on its label and on all before it.
type hierarchy struct {
	name   string
	levels []level
}

func (h hierarchy) Divide(_ *model.Cluster, name string) model.Division {
	label, isOwn := strings.CutSuffix(name, operator.LevelName(h.name, ""))
	levels := h.levels[:1+slices.IndexFunc(h.levels, func(l level) bool { return l.Label == label || l.Alias == label })]
	if !isOwn || len(levels) == 0 {
		return nil
	}
	return func(n *model.Node) (string, bool) {
		values := make([]string, len(levels))
		for i, l := range levels {
			var has bool
			if values[i], has = n.Label(l.Label); !has {
				return "", false
			}
		}
		return strings.Join(values, "/"), true
	}
}
