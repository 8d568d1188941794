package model

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// A Destination is the node that is held for a moved pod's replacement, which has the same owner.
type Destination struct {
	Pod, Owner types.UID
	Node       string
}

// Destinations are some of those, as v1alpha1.DestinationsAnnotation holds them.
type Destinations string

// mostDestinations keeps the annotation within what the API server takes, whatever the nodes' names.
const mostDestinations = 500

// JoinDestinations is the reverse of Split.
func JoinDestinations(all []Destination) Destinations {
	all = all[:min(len(all), mostDestinations)]
	texts := make([]string, len(all))
	for i, d := range all {
		texts[i] = string(d.Pod) + "/" + string(d.Owner) + "/" + d.Node
	}
	return Destinations(strings.Join(texts, ","))
}

// Split leaves out those that are malformed.
func (ds Destinations) Split() (all []Destination) {
	for text := range strings.SplitSeq(string(ds), ",") {
		pod, rest, _ := strings.Cut(text, "/")
		if at := strings.LastIndexByte(rest, '/'); at > 0 {
			all = append(all, Destination{types.UID(pod), types.UID(rest[:at]), rest[at+1:]})
		}
	}
	return all
}
