package model

import (
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	corev1 "k8s.io/api/core/v1"
)

// trouble is what has gone wrong on a node, as of its last review.
type trouble struct {
	// isDead is whether it has been failed for long enough to give up on its pods.
	isDead bool
	// isRepaired is whether it has only just come back from a failure.
	isRepaired bool
	// refusals holds when its kubelet last refused a pod, by the key of that pod's needs.
	refusals map[string]time.Time
}

// troubles is the cluster's side of that.
type troubles struct {
	unreviewed map[*Node]struct{}
	// refusers counts the nodes that have refused a pod, by the key of its needs.
	refusers map[string]int
	// hasHadRepairs spares a cluster that has had none from telling large gangs' pods from others.
	hasHadRepairs bool
}

const (
	// refusalLasts is how long a node comes last for the equals of a pod that its kubelet refused.
	refusalLasts = time.Hour
	// A refusal outweighs all that a pod prefers, since it could not run there. A repair outweighs its packing only.
	refusalDislike, repairDislike = 500, 1
)

var failureTaints = []string{corev1.TaintNodeUnreachable, corev1.TaintNodeNotReady, corev1.TaintNodeOutOfService}

// Failure reports whether Kubernetes or an operator has marked the node as failed, and since when, if that is known.
// It is certain if the node is known to be shut down.
func (s *NodeSpec) Failure() (since time.Time, hasFailed, isCertain bool) {
	if s == nil {
		return since, false, false
	}
	for _, taint := range s.Taints {
		if taint.Effect == corev1.TaintEffectPreferNoSchedule || !slices.Contains(failureTaints, taint.Key) {
			continue
		}
		if at := taint.TimeAdded; at != nil && (since.IsZero() || at.Time.Before(since)) {
			since = at.Time
		}
		hasFailed, isCertain = true, isCertain || taint.Key == corev1.TaintNodeOutOfService
	}
	return since, hasFailed, isCertain
}

// noteTrouble follows a node's new spec, if that or the last one tells of any.
func (c *Cluster) noteTrouble(n *Node, spec *NodeSpec) {
	hasTrouble := func(s *NodeSpec) bool {
		_, hasFailed, _ := s.Failure()
		return hasFailed || (s != nil && !s.Repaired.IsZero())
	}
	if hasTrouble(spec) || hasTrouble(n.Spec) || n.isDead || len(n.refusals) > 0 {
		c.troubles.unreviewed[n] = struct{}{}
	}
}

// noteRefusal follows a pod that its node's kubelet would not admit.
func (c *Cluster) noteRefusal(p *PodSpec) {
	n, key := c.nodeNamed(p.NodeName), p.Needs.Key
	last, has := n.refusals[key]
	if has && !p.Ended.After(last) {
		return
	}
	if n.refusals == nil {
		n.refusals = map[string]time.Time{}
	}
	if n.refusals[key], c.troubles.unreviewed[n] = p.Ended, struct{}{}; !has {
		c.troubles.refusers[key]++
		c.Touch(n)
	}
}

// TakeTroubled returns the nodes that have news of a failure, a repair or a refusal since the last call, in name order.
func (c *Cluster) TakeTroubled() []*Node {
	if len(c.troubles.unreviewed) == 0 {
		return nil
	}
	defer func() { c.troubles.unreviewed = map[*Node]struct{}{} }()
	return slices.SortedFunc(maps.Keys(c.troubles.unreviewed), (*Node).CompareName)
}

// ReviewRecord forgets the refusals and the repair that no longer count against a node. It returns when the next of
// them ceases to, or zero.
func (c *Cluster) ReviewRecord(n *Node, now time.Time, repairLasts time.Duration) (next time.Time) {
	counts := func(until time.Time) bool {
		if until.After(now) && (next.IsZero() || until.Before(next)) {
			next = until
		}
		return until.After(now)
	}
	for key, at := range n.refusals {
		if n.Spec == nil || !counts(at.Add(refusalLasts)) {
			delete(n.refusals, key)
			add(c.troubles.refusers, key, -1)
		}
	}
	if n.isRepaired = n.Spec != nil && counts(n.Spec.Repaired.Add(repairLasts)); n.isRepaired && !c.troubles.hasHadRepairs {
		c.troubles.hasHadRepairs, c.relink = true, true
	}
	if c.Touch(n); c.nodes[n.Name] == n {
		c.forgetIfUnused(n)
	}
	return next
}

// SetDead gives up on a failed node's pods, or with false takes that back. It reports whether that is news.
func (c *Cluster) SetDead(n *Node, isDead bool) (isNews bool) {
	if n.isDead == isDead {
		return false
	}
	c.alter(n, func() { n.isDead = isDead })
	for _, p := range n.Pods {
		c.restate(p, func() {})
	}
	c.noteFreed(n) // those who wait for its pods must look again
	return true
}

// IsLost reports whether the pod is on a dead node, and will not be waited for. It is no part of its gang, and is
// charged to no queue.
func (p *Pod) IsLost() bool {
	return p.Node != nil && p.Node.isDead && (p.IsLostWithNode || p.Deleting)
}

// IsWary reports whether nodes that have just been repaired come last for the shape.
func (s *Shape) IsWary() bool { return s.isWary }

// Repaired returns those of a domain's nodes.
func (d *Domain) Repaired() (nodes []*Node) {
	for _, n := range d.Nodes {
		if n.isRepaired {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// distrust is the part of a shape's dislike that a node's record earns it.
func (s *Shape) distrust(n *Node) (dislike int) {
	if _, refused := n.refusals[s.needsKey]; refused {
		dislike += refusalDislike
	}
	if s.isWary && n.isRepaired {
		dislike += repairDislike
	}
	return dislike
}

// distrustHash is equal for shapes that distrust the same nodes.
func (c *Cluster) distrustHash(s *Shape) (hash uint64) {
	if c.troubles.refusers[s.needsKey] > 0 {
		hash = xxhash.Sum64String(s.needsKey)
	}
	if s.isWary {
		hash++
	}
	return hash
}

// isWary reports whether a gang keeps off repaired nodes: it does if one pod's failure would stop others.
func (c *Cluster) isWary(spec *GangSpec) bool {
	return c.troubles.hasHadRepairs && spec.Root != nil && !spec.Loose && (spec.Root.Min > 1 || len(spec.Root.Children) > 0)
}
