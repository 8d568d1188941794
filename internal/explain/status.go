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

// A Status is the queue tree, and who waits.
type Status struct {
	Queues []inspect.Queue `json:"queues"`
	// Namespace is that of the waiting gangs, or empty for all.
	Namespace string         `json:"namespace,omitempty"`
	Waiting   []inspect.Gang `json:"waiting"`
	// Notes say what is left out, and why.
	Notes []string `json:"notes,omitempty"`

	now time.Time
}

// Status reads the queues, and the gangs that wait in one namespace or in all. If a queue is named, it keeps to
// that one and those below it.
func (c *Client) Status(ctx context.Context, namespace, queue string) (*Status, error) {
	q := c.inquire(ctx)
	for _, resource := range queueKinds() {
		q.list(resource, "", q.keepQueue)
	}
	q.listGroups(namespace, func(*inspect.Gang) bool { return true })
	q.listPods(namespace, metav1.ListOptions{FieldSelector: "spec.nodeName="})
	if err := q.wait(); err != nil {
		return nil, err
	}
	s := &Status{Queues: inspect.Tree(q.queues), Namespace: namespace, now: time.Now()}
	// Pods alone cannot show that a gang is berth's, but where its object is forbidden they are all that there is.
	hidden := q.forbiddenOf(namespace, groupsInUse(q.pods)...)
	s.Waiting = append([]inspect.Gang{}, inspect.Waiting(slices.DeleteFunc(inspect.Gangs(q.groups, q.pods), func(g inspect.Gang) bool {
		return g.Phase == "" && (hidden == "" || g.Kind == inspect.KindPod || g.HasObject())
	}))...)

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
		s.Notes = append(s.Notes, "You may not list gangs or pods "+where+", so who waits is left out.")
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
	s.Waiting = slices.DeleteFunc(s.Waiting, func(g inspect.Gang) bool { return !kept[g.Queue] })
	if had > 0 && len(s.Queues) == 0 {
		return fmt.Errorf("there is no queue %s", text.Quote(queue))
	}
	s.Queues = inspect.Tree(s.Queues)
	return nil
}
