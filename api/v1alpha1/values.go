package v1alpha1

import "k8s.io/apimachinery/pkg/util/intstr"

// Duration is a length of time, such as 90s, 10m or 1h30m. A bare number is seconds.
type Duration = intstr.IntOrString
