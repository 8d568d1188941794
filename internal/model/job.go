package model

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/reason"
)

// A Job says what its pods cannot: why there are none, and whether an eviction could fail it.
type Job struct {
	Key
	UID types.UID
	// Gang is the one that its pods are in.
	Gang        GangKey
	IsSuspended bool
	// WaitsForPods is whether it replaces a pod only once that has ended.
	WaitsForPods bool
	// Ended is when it failed or completed, or zero.
	Ended time.Time
	// Warning is nil unless an eviction could count against it.
	Warning reason.Reason
}

type jobs struct {
	byUID  map[types.UID]*Job
	byName map[Key]*Job
	byGang map[GangKey]map[*Job]struct{}
}

func newJobs() jobs {
	return jobs{map[types.UID]*Job{}, map[Key]*Job{}, map[GangKey]map[*Job]struct{}{}}
}

func (j *Job) setIn(c *Cluster) {
	if old := c.jobs.byName[j.Key]; old != nil && *old == *j {
		return
	}
	j.removeFrom(c)
	c.jobs.byUID[j.UID], c.jobs.byName[j.Key] = j, j
	PutUnder(c.jobs.byGang, j.Gang, j, struct{}{}, true)
	c.unsettle(c.gangs[j.Gang])
}

func (j *Job) removeFrom(c *Cluster) {
	if old := c.jobs.byName[j.Key]; old != nil {
		delete(c.jobs.byUID, old.UID)
		delete(c.jobs.byName, old.Key)
		PutUnder(c.jobs.byGang, old.Gang, old, struct{}{}, false)
		c.unsettle(c.gangs[old.Gang])
	}
}

// WillBeReplaced reports whether a pod's controller makes another even if this one never ends.
func (c *Cluster) WillBeReplaced(p *Pod) bool {
	j := c.jobs.byUID[p.Owner]
	return p.IsReplacedAtOnce && (j == nil || !j.WaitsForPods)
}

// JobWarning returns that of a gang's first Job to have one, or nil.
func (c *Cluster) JobWarning(g *Gang) reason.Reason {
	for _, p := range g.Pods {
		if j := c.jobs.byUID[p.Owner]; j != nil && j.Warning != nil && p.IsLive() {
			return j.Warning
		}
	}
	return nil
}

// JobsHaveEnded reports whether a gang has had Jobs, and none will make another pod. Those that ended before the gang
// was made were a namesake's.
func (c *Cluster) JobsHaveEnded(g *Gang) (have bool) {
	for j := range c.jobs.byGang[g.Key] {
		if j.Ended.IsZero() {
			return false
		}
		have = have || !j.Ended.Before(g.Created)
	}
	return have
}

// SuspendedJob returns the first by name of a gang's Jobs that are suspended, or nothing.
func (c *Cluster) SuspendedJob(g *Gang) (name string) {
	for j := range c.jobs.byGang[g.Key] {
		if j.IsSuspended && j.Ended.IsZero() && (name == "" || j.Name < name) {
			name = j.Name
		}
	}
	return name
}
