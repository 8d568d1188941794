package explain

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/text"
)

// A Status is the queue tree, and who runs and waits.
type Status struct {
	Queues []inspect.Queue `json:"queues"`
	// Namespace is that of the gangs, or empty for all.
	Namespace string         `json:"namespace,omitempty"`
	Running   []inspect.Gang `json:"running"`
	Waiting   []inspect.Gang `json:"waiting"`
	// Notes say what is left out, and why.
	Notes []string `json:"notes,omitempty"`

	now time.Time
}

// Status reads the queues, and the gangs in one namespace or in all. If a queue is named, it keeps to
// that one and those below it.
func (c *Client) Status(ctx context.Context, namespace, queue string) (*Status, error) {
	q := c.inquire(ctx)
	for _, resource := range queueKinds() {
		q.list(resource, "", q.keepQueue)
	}
	q.listGroups(namespace, func(*inspect.Gang) bool { return true })
	q.listPods(namespace, metav1.ListOptions{FieldSelector: "spec.nodeName="})
	// The default scheduler's pods are most of a large cluster's. If berth answers to that name, its gangs' objects speak for them.
	q.listPods(namespace, metav1.ListOptions{FieldSelector: "spec.nodeName!=,spec.schedulerName!=default-scheduler,status.phase!=Succeeded,status.phase!=Failed"})
	q.readLease()
	if err := q.wait(); err != nil {
		return nil, err
	}
	s := &Status{Queues: inspect.Tree(q.queues), Namespace: namespace, now: time.Now()}
	q.pods = uniquePods(q.pods) // one may have been bound between the two lists
	gangs := inspect.Gangs(q.groups, q.pods)
	ours := inspect.Schedulers(gangs).Insert(inspect.DefaultSchedulerName)
	s.Running = append([]inspect.Gang{}, inspect.Running(gangs, ours)...)
	// Pods alone cannot show that a gang is berth's, but where its object is forbidden they are all that there is.
	hidden := q.forbiddenOf(namespace, groupsInUse(q.pods)...)
	s.Waiting = append([]inspect.Gang{}, inspect.Waiting(slices.DeleteFunc(gangs, func(g inspect.Gang) bool {
		return g.Phase == "" && (hidden == "" || g.Kind == inspect.KindPod || g.HasObject())
	}))...)
	if stopped := q.lease.Stopped(s.now, q.pods, ours); stopped != "" {
		s.Notes = append(s.Notes, stopped)
	}

	where := "in all namespaces"
	if namespace != "" {
		where = "in the namespace " + text.Quote(namespace)
	}
	mayNotSeeQueues := len(s.Queues) == 0 && q.isForbidden(v1alpha1.Queues, "")
	switch {
	case q.isForbidden(pods, namespace) && q.isForbidden(v1alpha1.Gangs, namespace) && len(q.groups) == 0:
		if mayNotSeeQueues {
			return nil, fmt.Errorf("you may list neither queues, nor gangs or pods %s", where)
		}
		s.Notes = append(s.Notes, "You may not list gangs or pods "+where+", so who runs and waits is left out.")
	case q.isForbidden(pods, namespace):
		s.Notes = append(s.Notes, "You may not list pods "+where+", so gangs that have no object are left out.")
	case hidden != "":
		s.Notes = append(s.Notes, "You may not list "+hidden+" "+where+", so this is only what the pods say.")
	case len(s.Waiting) == 0:
		s.Notes = append(s.Notes, "No gang waits "+where+".")
	}
	if mayNotSeeQueues {
		s.Notes = append(s.Notes, "You may not list queues, so the queue tree is left out.")
	} else if len(s.Queues) == 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("No Queue exists, so everything runs in the implicit queue %q.", model.DefaultQueue))
	}
	if queue == "" {
		return s, nil
	}
	return s, s.keepTo(queue)
}

func (s *Status) keepTo(queue string) error {
	kept, had := map[string]bool{queue: true}, len(s.Queues)
	s.Queues = slices.DeleteFunc(s.Queues, func(q inspect.Queue) bool { // a parent comes before its children
		kept[q.Name] = kept[q.Name] || kept[q.Parent]
		return !kept[q.Name]
	})
	isElsewhere := func(g inspect.Gang) bool { return !kept[g.Queue] }
	s.Running, s.Waiting = slices.DeleteFunc(s.Running, isElsewhere), slices.DeleteFunc(s.Waiting, isElsewhere)
	if had > 0 && len(s.Queues) == 0 {
		return fmt.Errorf("there is no queue %s", text.Quote(queue))
	}
	s.Queues = inspect.Tree(s.Queues)
	return nil
}
