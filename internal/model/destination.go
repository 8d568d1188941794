package model

import (
	"encoding/json"
	"slices"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// A Destination is the room that is held for a moved pod's replacement, with all it takes to hold that again once the
// pod is gone. Another tenant may read it, so it has UIDs for names.
type Destination struct {
	Pod      types.UID           `json:"pod"`
	Lineage  types.UID           `json:"lineage"`
	Node     string              `json:"node"`
	Queue    string              `json:"queue"`
	Priority int32               `json:"priority,omitzero"`
	Requests corev1.ResourceList `json:"requests"`
	Part     Part                `json:"part,omitzero"`
	Since    metav1.Time         `json:"since"`
	// Until is when the hold lapses. It is zero until the pod has been told to go.
	Until metav1.Time `json:"until,omitzero"`
}

// Lineage is equal for the pods of one owner in one namespace, since a pod anywhere can name any owner. It reveals neither.
func (p *Pod) Lineage() types.UID {
	return types.UID(uuid.NewSHA1(uuid.Nil, []byte(p.Namespace+"/"+string(p.Owner))).String())
}

// Destinations are some of those, as the message of v1alpha1.DestinationsCondition holds them.
type Destinations string

// mostDestinations keeps the pod within what the API server takes, whatever the names of nodes and queues.
const mostDestinations = 500

// JoinDestinations is the reverse of Split.
func JoinDestinations(all []Destination) Destinations {
	if len(all) == 0 {
		return ""
	}
	text, err := json.Marshal(all[:min(len(all), mostDestinations)])
	utilruntime.Must(err)
	return Destinations(text)
}

// Split leaves out those that are malformed.
func (ds Destinations) Split() (all []Destination) {
	if ds == "" || json.Unmarshal([]byte(ds), &all) != nil {
		return nil
	}
	return slices.DeleteFunc(all[:min(len(all), mostDestinations)], Destination.isMalformed)
}

func (d Destination) isMalformed() bool {
	for _, amount := range d.Requests {
		if amount.Sign() <= 0 {
			return true
		}
	}
	p := d.Part
	return min(int64(p.GPUs), p.Fraction, p.Memory, p.Cores) < 0 || p.GPUs > mostCards || p.Fraction > Whole || p.Memory > MaxAmount/Whole ||
		(p.GPUs > 0 && (p.Resource == "" || p.Fraction+p.Memory == 0))
}

// Departed returns a pod that is not in the cluster, and stands for a moved one that is gone. Its gang has no name.
func (c *Cluster) Departed(d *Destination, amounts Amounts) *Pod {
	spec := &PodSpec{UID: d.Pod, Needs: &Needs{Amounts: amounts, Part: d.Part}, Priority: d.Priority, Membership: Membership{Owner: d.Lineage}}
	shape := c.takeStandInShape(spec.Needs, nodeSelectors{})
	c.shapes.release(shape)
	return &Pod{PodSpec: spec, Shape: shape, Gang: &Gang{}, demand: noDemand}
}
