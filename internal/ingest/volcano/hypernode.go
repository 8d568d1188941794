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
	zone := &model.Zone{Name: h.Name, Tier: h.Spec.Tier, TierName: h.Spec.TierName}
	for i, m := range h.Spec.Members {
		err := m.addTo(zone)
		r.WarnIf(err != nil, fmt.Sprintf("spec.members[%d]", i), "%v; it picks nothing", err)
	}
	return zone
}

func (m *member) addTo(zone *model.Zone) error {
	members := map[string]*model.Members{"Node": &zone.Nodes, "HyperNode": &zone.Zones}[m.Type]
	switch s := &m.Selector; {
	case members == nil:
		return fmt.Errorf("the type %.64q is neither Node nor HyperNode", m.Type)
	case s.Exact.Name != "":
		members.Names = append(members.Names, s.Exact.Name)
	case s.Regex.Pattern != "":
		pattern, err := regexp.Compile(s.Regex.Pattern)
		if err != nil {
			return err
		}
		members.Patterns = append(members.Patterns, pattern)
	case s.Labels != nil && members == &zone.Nodes:
		selector, err := metav1.LabelSelectorAsSelector(s.Labels)
		if err != nil {
			return err
		}
		members.Selectors = append(members.Selectors, selector)
	default:
		return fmt.Errorf("it has no selector that suits a %s", m.Type)
	}
	return nil
}
