package inspect

import (
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/ingest/dialect"
)

// DefaultSchedulerName is what berth answers to unless it is told otherwise.
const DefaultSchedulerName = "berth"

// Schedulers returns the names that berth is seen to answer to: those of the gangs on which it has written.
func Schedulers(gangs []Gang) sets.Set[string] {
	names := sets.New[string]()
	for i := range gangs {
		if g := &gangs[i]; g.Phase != "" && len(g.Members) > 0 {
			names.Insert(g.Members[0].Scheduler)
		}
	}
	return names
}

// SchedulersIn returns the names for berth to answer to in a saved cluster. Where it has not run, it stands in for
// every scheduler but the default one.
func SchedulersIn(objects []runtime.Object, owners dialect.OwnerReader) []string {
	var groups []Gang
	var pods []Pod
	others := sets.New[string]()
	for _, object := range objects {
		if pod, is := PodAmong(object, owners); is {
			if others.Insert(pod.Scheduler); pod.Gang.Kind != KindPod || pod.Outlook != nil {
				pods = append(pods, pod)
			}
		} else if group, is := GangOf(object); is {
			groups = append(groups, group)
		}
	}
	names := Schedulers(Gangs(groups, pods))
	if len(names) == 0 && !others.Has(DefaultSchedulerName) {
		names = others.Delete(corev1.DefaultSchedulerName)
	}
	return sets.List(names.Insert(DefaultSchedulerName))
}

// Running returns those of berth's gangs that have pods on nodes.
func Running(gangs []Gang, schedulers sets.Set[string]) []Gang {
	return slices.DeleteFunc(slices.Clone(gangs), func(g Gang) bool { return g.Bound == 0 || !g.IsFor(schedulers) })
}

// IsFor reports whether a gang is berth's, given the names that it answers to.
func (g *Gang) IsFor(schedulers sets.Set[string]) bool {
	return g.Phase != "" || (len(g.Members) > 0 && schedulers.Has(g.Members[0].Scheduler))
}

// handover allows for a standby's taking over, and for clocks that differ.
const handover = 10 * time.Second

// A Lease is one of berth's.
type Lease struct {
	Renewed time.Time
	// Lapses is when no replica can be running, unless it is renewed again.
	Lapses time.Time
}

// LeaseOf reads a Lease.
func LeaseOf(lease *coordinationv1.Lease) Lease {
	renewed := lease.CreationTimestamp.Time
	if at := lease.Spec.RenewTime; at != nil {
		renewed = at.Time
	}
	return Lease{renewed, renewed.Add(time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second + handover)}
}

// Stopped says so if berth has let the Lease lapse. One of its pods that was bound since shows that it runs without it.
func (l Lease) Stopped(now time.Time, pods []Pod, schedulers sets.Set[string]) string {
	isBoundSince := func(p Pod) bool { return p.Bound.After(l.Lapses) && schedulers.Has(p.Scheduler) }
	if l.Lapses.IsZero() || now.Before(l.Lapses) || slices.ContainsFunc(pods, isBoundSince) {
		return ""
	}
	return "berth has stopped: its Lease was last renewed at " + l.Renewed.UTC().Format(time.RFC3339) + ". " + WhileStopped
}

// WhileStopped is what a reader should know of a berth that does not run.
const WhileStopped = "Nothing is being scheduled, and the queues' figures and the gangs' reasons may be out of date."
