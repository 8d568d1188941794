package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Resources is an amount of each of some resources.
// +kubebuilder:validation:MaxProperties=64
type Resources map[corev1.ResourceName]Quantity

// Quantity is an amount that is not negative. Its length is bounded, since a long exponent takes minutes to parse.
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:Pattern=`^\+?([0-9]{1,30}(\.[0-9]{0,30})?|\.[0-9]{1,30})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$`
// +kubebuilder:validation:XValidation:rule="type(self) != int || self >= 0",message="an amount cannot be negative"
type Quantity = resource.Quantity

// Duration is a length of time, such as 90s, 10m or 1h30m. A bare number is seconds.
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:Pattern=`^([0-9]{1,9}|([0-9]{1,9}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$`
// +kubebuilder:validation:XValidation:rule="type(self) != int || (self >= 0 && self < 1000000000)",message="seconds must be from 0 to 999999999"
type Duration = intstr.IntOrString
