// Package plugin holds berth's extension points. A plugin is compiled in by passing it to berth.Main, and takes
// part through each interface here that it implements.
//
// berth calls plugins from one goroutine at a time, in the middle of its decisions. They must not block, and should
// depend only on what they are given, so that a simulation decides as the cluster does.
package plugin

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// A Plugin has a name, by which the configuration and the reasons in a gang's status refer to it.
type Plugin interface {
	Name() string
}

// Gang is a gang as plugins see it. They must not change its maps.
type Gang struct {
	Namespace, Name string
	// Labels are those of its Gang object or, if it has none, of a pod.
	Labels   map[string]string
	Queue    string
	Priority int32
	Created  time.Time
	// Minimum is what it needs in order to run: its minResources, or what its pods ask for if that is more.
	Minimum corev1.ResourceList
}
