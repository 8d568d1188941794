package yunikorn

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/reason"
)

// Annotations on a Namespace, which shape the queue that YuniKorn makes for it.
const (
	QueueKey      = prefix + "queue"
	ParentKey     = prefix + "parentqueue"
	QuotaKey      = prefix + "namespace.quota"
	GuaranteedKey = prefix + "namespace.guaranteed"
	MaxAppsKey    = prefix + "namespace.maxApps"
	// These two are the older form of the quota.
	MaxCPUKey    = prefix + "namespace.max.cpu"
	MaxMemoryKey = prefix + "namespace.max.memory"
)

// UnkeptIn returns the warning for a namespace's gangs, if it has settings that only a Queue of its own can keep.
func UnkeptIn(namespace *corev1.Namespace) reason.Reason {
	keys := slices.DeleteFunc([]string{QueueKey, ParentKey, QuotaKey, GuaranteedKey, MaxAppsKey, MaxCPUKey, MaxMemoryKey}, func(key string) bool {
		return namespace.Annotations[key] == ""
	})
	if len(keys) == 0 {
		return nil
	}
	return reason.Invalid{
		Field: fmt.Sprintf("namespace %s: annotation %s", namespace.Name, strings.Join(keys, ", ")),
		Fault: "ignored; berth migrate makes a Queue of such a namespace",
	}
}
