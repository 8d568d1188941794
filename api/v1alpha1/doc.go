// Package v1alpha1 holds berth's custom resources, and the labels by which pods use them.
//
// +kubebuilder:object:generate=true
// +groupName=scheduling.berth.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The API's group and version, and the resources that it serves.
var (
	GroupVersion = schema.GroupVersion{Group: "scheduling.berth.dev", Version: "v1alpha1"}
	Gangs        = GroupVersion.WithResource("gangs")
	Queues       = GroupVersion.WithResource("queues")
	Pools        = GroupVersion.WithResource("pools")
	Windows      = GroupVersion.WithResource("windows")
)

// AddToScheme registers the kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Gang{}, &GangList{}, &Queue{}, &QueueList{}, &Pool{}, &PoolList{}, &Window{}, &WindowList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
