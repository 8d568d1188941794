package reason

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const inPool = ` in Pool "`

// InPool names the part of a resource that is on one pool's nodes. No valid resource has such a name.
// With no pool, it is the resource itself.
func InPool(name corev1.ResourceName, pool string) corev1.ResourceName {
	if pool == "" {
		return name
	}
	return name + corev1.ResourceName(inPool+pool+`"`)
}

// CutPool is the reverse of InPool.
func CutPool(name corev1.ResourceName) (plain corev1.ResourceName, pool string) {
	before, after, _ := strings.Cut(string(name), inPool)
	return corev1.ResourceName(before), strings.TrimSuffix(after, `"`)
}

// PoolOverlap is a Pool that selects nodes which are in an earlier one.
func PoolOverlap(nodes int, example, other string) Reason {
	return Invalid{Field: "spec.nodeSelector", Fault: fmt.Sprintf("it selects %s that an earlier Pool has, such as %q in %q", Count(nodes, "node"), example, other)}
}

// PoolNotFound is a Queue that has amounts for a Pool that does not exist.
func PoolNotFound(pool string) Reason {
	return Invalid{Field: "spec.pools", Fault: fmt.Sprintf("Pool %q does not exist", pool)}
}
