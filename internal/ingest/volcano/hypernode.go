package volcano

import (
	"fmt"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
)

// HyperNode is a part of the network.
type HyperNode struct {
	dialect.Meta `json:",inline"`

	Spec struct {
		Tier     int      `json:"tier"`
		TierName string   `json:"tierName"`
		Members  []member `json:"members"`
	} `json:"spec"`
}

type member struct {
	Type     string `json:"type"`
	Selector struct {
		Exact struct {
			Name string `json:"name"`
		} `json:"exactMatch"`
		Regex struct {
			Pattern string `json:"pattern"`
		} `json:"regexMatch"`
		Labels *metav1.LabelSelector `json:"labelMatch"`
	} `json:"selector"`
}

// DeepCopyObject implements runtime.Object.
func (h *HyperNode) DeepCopyObject() runtime.Object { return dialect.Clone(h) }

// Translate implements dialect.Object.
func (h *HyperNode) Translate(r *dialect.Reading) model.Object {
	d := &domain{name: h.Name, tier: h.Spec.Tier, tierName: h.Spec.TierName}
	for i, m := range h.Spec.Members {
		err := m.addTo(d)
		r.WarnIf(err != nil, fmt.Sprintf("spec.members[%d]", i), "%v; it picks nothing", err)
	}
	return &model.Topology{Name: kind + "/" + h.Name, Divider: d}
}

func (m *member) addTo(d *domain) error {
	into := map[string]*members{"Node": &d.nodes, "HyperNode": &d.domains}[m.Type]
	switch s := &m.Selector; {
	case into == nil:
		return fmt.Errorf("the type %.64q is neither Node nor HyperNode", m.Type)
	case s.Exact.Name != "":
		into.names = append(into.names, s.Exact.Name)
	case s.Regex.Pattern != "":
		pattern, err := regexp.Compile(s.Regex.Pattern)
		if err != nil {
			return err
		}
		into.patterns = append(into.patterns, pattern)
	case s.Labels != nil && into == &d.nodes:
		selector, err := metav1.LabelSelectorAsSelector(s.Labels)
		if err != nil {
			return err
		}
		into.selectors = append(into.selectors, selector)
	default:
		return fmt.Errorf("it has no selector that suits a %s", m.Type)
	}
	return nil
}
