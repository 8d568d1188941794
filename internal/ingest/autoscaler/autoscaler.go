// Package autoscaler reads and makes the ProvisioningRequests by which berth asks cluster-autoscaler for a gang's nodes.
package autoscaler

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/model"
)

// Requests is the kind.
var Requests = kinds.Of[ProvisioningRequest]("autoscaling.x-k8s.io/v1", "provisioningrequests", kinds.Namespaced, kinds.Optional)

// Class is the one that adds all of a request's nodes, or none.
const Class = "best-effort-atomic-scale-up.autoscaling.x-k8s.io"

// An autoscaler that serves requests adds no node for a pod with these annotations. One that does not ignores them.
const (
	ConsumesAnnotation = "autoscaling.x-k8s.io/consume-provisioning-request"
	ClassAnnotation    = "autoscaling.x-k8s.io/provisioning-class-name"
)

const (
	gangAnnotation, kindAnnotation = "berth.dev/for-gang", "berth.dev/for-kind"
	loneKind                       = "pod"
	// booking is how long the autoscaler keeps a request's nodes for it.
	booking = 10 * time.Minute
)

// ProvisioningRequest has the fields that berth reads or writes.
type ProvisioningRequest struct {
	dialect.Meta `json:",inline"`

	Spec struct {
		Class   string   `json:"provisioningClassName"`
		PodSets []PodSet `json:"podSets"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status,omitzero"`
}

// A PodSet is so many pods of a PodTemplate.
type PodSet struct {
	Template struct {
		Name string `json:"name"`
	} `json:"podTemplateRef"`
	Count int `json:"count"`
}

// DeepCopyObject implements runtime.Object.
func (r *ProvisioningRequest) DeepCopyObject() runtime.Object { return dialect.Clone(r) }

var notInName = regexp.MustCompile(`[^a-z0-9]`)

// NameFor returns that of a gang's request.
func NameFor(gang model.GangKey) string {
	stem := notInName.ReplaceAllString(strings.ToLower(gang.Name), "-")
	return fmt.Sprintf("berth-%.40s-%08x", stem, uint32(xxhash.Sum64String(kindOf(gang)+"/"+gang.Name)))
}

func kindOf(gang model.GangKey) string {
	if gang.Lone {
		return loneKind
	}
	return gang.Kind
}

// New returns a gang's request, with no pods yet.
func New(gang model.GangKey) *ProvisioningRequest {
	r := &ProvisioningRequest{}
	r.SetGroupVersionKind(Requests.GroupVersionKind)
	r.Namespace, r.Name, r.Spec.Class = gang.Namespace, NameFor(gang), Class
	r.Annotations = map[string]string{gangAnnotation: gang.Name, kindAnnotation: kindOf(gang)}
	return r
}

// Read returns what the model needs of one of berth's requests, and nil for anyone else's.
func (r *ProvisioningRequest) Read() model.Object {
	gang := model.GangKey{Key: model.Key{Namespace: r.Namespace, Name: r.Annotations[gangAnnotation]}, Kind: r.Annotations[kindAnnotation]}
	if gang.Kind == loneKind {
		gang.Kind, gang.Lone = "", true
	}
	if r.Name != NameFor(gang) {
		return nil
	}
	request := &model.NodeRequest{Gang: gang, Created: r.CreationTimestamp.Time}
	is := func(condition string) bool { return meta.IsStatusConditionTrue(r.Status.Conditions, condition) }
	provisioned := meta.FindStatusCondition(r.Status.Conditions, "Provisioned")
	hasBought, hasEnded := is("Provisioned") && provisioned.Reason != "CapacityIsFound", is("BookingExpired") || is("CapacityRevoked")
	switch {
	case hasEnded && hasBought:
		request.Answer = model.Lapsed
	// It takes all of a request's nodes from one node group, which unlike pods may never have.
	case hasEnded, is("Failed"), provisioned != nil && !is("Provisioned") && len(r.Spec.PodSets) > 1:
		request.Answer = model.Declined
	case hasBought:
		request.Answer, request.DueBy = model.NodesComing, provisioned.LastTransitionTime.Add(booking)
	case is("Accepted"), provisioned != nil:
		request.Answer = model.Accepted
	}
	return request
}
