// Package explain asks a cluster why gangs wait and who evicted them, with no more than the asker's own access.
// It lists little, so an answer costs about what kubectl get does.
package explain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/history"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/ownerref"
)

const requestsInFlight = 16

var (
	pods   = corev1.SchemeGroupVersion.WithResource("pods")
	events = corev1.SchemeGroupVersion.WithResource("events")
	leases = coordinationv1.SchemeGroupVersion.WithResource("leases")
)

// A groupKind is a resource whose objects are gangs, or parts of gangs, of one inspect.ID kind.
type groupKind struct {
	schema.GroupVersionResource
	kind string
}

// groupKinds returns berth's own and then the other schedulers'.
func groupKinds() []groupKind {
	groups := []groupKind{{v1alpha1.Gangs, inspect.KindGang}}
	for _, kind := range ingest.Kinds {
		if foreign, is := kind.New().(dialect.Object); is {
			if spec, is := foreign.Translate(&dialect.Reading{}).(*model.GangSpec); is {
				groups = append(groups, groupKind{kind.Resource, spec.Key.Kind})
			}
		}
	}
	return groups
}

// queueKinds does likewise for queues.
func queueKinds() (queues []schema.GroupVersionResource) {
	for _, kind := range ingest.Kinds {
		if kind.Kind == "Queue" {
			queues = append(queues, kind.Resource)
		}
	}
	return queues
}

// A Client reads one cluster.
type Client struct {
	core     typedcorev1.CoreV1Interface
	custom   dynamic.Interface
	metadata metadata.Interface
	history  *history.Client
}

// NewClient makes no request.
func NewClient(cluster *rest.Config) (*Client, error) {
	config := feed.Tuned(cluster)
	config.WarningHandler = rest.NoWarnings{}
	shared, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	var c Client
	var errs [4]error
	c.core, errs[0] = typedcorev1.NewForConfigAndClient(config, shared)
	c.custom, errs[1] = dynamic.NewForConfigAndClient(config, shared)
	c.metadata, errs[2] = metadata.NewForConfigAndClient(config, shared)
	c.history, errs[3] = history.NewClient(cluster)
	return &c, errors.Join(errs[:]...)
}

// An inquiry gathers what one answer needs. Its requests run side by side, until the next call of wait.
// What is missing or forbidden is no error.
type inquiry struct {
	*Client
	ctx      context.Context
	requests errgroup.Group
	owners   dialect.OwnerReader

	mu      sync.Mutex
	queues  []inspect.Queue
	groups  []inspect.Gang
	pods    []inspect.Pod
	notices []inspect.Notice
	lease   inspect.Lease
	// forbidden holds what the asker may not read, and asked the objects that have been asked for.
	forbidden map[scope]bool
	asked     map[object]bool
}

// A scope is a resource in one namespace, or with none in all.
type scope struct {
	schema.GroupResource
	namespace string
}

type object struct {
	schema.GroupVersionResource
	namespace, name string
}

func (c *Client) inquire(ctx context.Context) *inquiry {
	q := &inquiry{Client: c, ctx: ctx, forbidden: map[scope]bool{}, asked: map[object]bool{}}
	q.owners = inspect.IgnoringErrors(ingest.ReadOwners(ownerref.Finder(ctx, c.custom)))
	q.requests.SetLimit(requestsInFlight)
	return q
}

func (q *inquiry) wait() error { return q.requests.Wait() }

// request hands what read returns to take, one call at a time.
func request[T any](q *inquiry, resource schema.GroupVersionResource, namespace string, read func() (T, error), take func(T)) {
	q.requests.Go(func() error {
		answer, err := read()
		q.mu.Lock()
		defer q.mu.Unlock()
		switch {
		case err == nil:
			take(answer)
		case apierrors.IsForbidden(err):
			q.forbidden[scope{resource.GroupResource(), namespace}] = true
		case !apierrors.IsNotFound(err):
			return fmt.Errorf("cannot read %s: %w", resource.GroupResource(), err)
		}
		return nil
	})
}

// get asks for an object, unless that has been done.
func (q *inquiry) get(resource schema.GroupVersionResource, namespace, name string, take func(*unstructured.Unstructured)) {
	if key := (object{resource, namespace, name}); !q.asked[key] && name != "" && len(rest.IsValidPathSegmentName(name)) == 0 {
		q.asked[key] = true
		request(q, resource, namespace, func() (*unstructured.Unstructured, error) {
			return q.custom.Resource(resource).Namespace(namespace).Get(q.ctx, name, metav1.GetOptions{})
		}, take)
	}
}

func (q *inquiry) list(resource schema.GroupVersionResource, namespace string, take func(*unstructured.Unstructured)) {
	request(q, resource, namespace, func() (*unstructured.UnstructuredList, error) {
		return q.custom.Resource(resource).Namespace(namespace).List(q.ctx, metav1.ListOptions{})
	}, func(list *unstructured.UnstructuredList) {
		for i := range list.Items {
			take(&list.Items[i])
		}
	})
}

// listGroups keeps those of every dialect's groups that picks wants.
func (q *inquiry) listGroups(namespace string, picks func(*inspect.Gang) bool) {
	for _, kind := range groupKinds() {
		q.list(kind.GroupVersionResource, namespace, func(o *unstructured.Unstructured) {
			if gang, is := inspect.GangOf(o); is && picks(&gang) {
				q.groups = append(q.groups, gang)
			}
		})
	}
}

func (q *inquiry) listPods(namespace string, options metav1.ListOptions) {
	request(q, pods, namespace, func() ([]inspect.Pod, error) {
		list, err := q.core.Pods(namespace).List(q.ctx, options)
		if err != nil {
			return nil, err
		}
		views := make([]inspect.Pod, len(list.Items)) // each may wait for its owners to be read
		workqueue.ParallelizeUntil(q.ctx, requestsInFlight, len(views), func(i int) { views[i], _ = q.podOf(&list.Items[i]) },
			workqueue.WithChunkSize(max(len(views)/requestsInFlight, 1))) // an owner's pods are listed together
		return views, q.ctx.Err()
	}, func(views []inspect.Pod) { q.pods = append(q.pods, views...) })
}

func (q *inquiry) listEvents(namespace string, options metav1.ListOptions, take func(*corev1.Event)) {
	request(q, events, namespace, func() (*corev1.EventList, error) {
		return q.core.Events(namespace).List(q.ctx, options)
	}, func(list *corev1.EventList) {
		for i := range list.Items {
			take(&list.Items[i])
		}
	})
}

func (q *inquiry) listNotices(namespace, selector string) {
	q.listEvents(namespace, metav1.ListOptions{LabelSelector: selector}, func(e *corev1.Event) { keep(&q.notices, inspect.NoticeOf, e) })
}

// readLease keeps the one of berth's Leases that lasts longest.
func (q *inquiry) readLease() {
	request(q, leases, metav1.NamespaceAll, func() (*unstructured.UnstructuredList, error) {
		return q.custom.Resource(leases).List(q.ctx, metav1.ListOptions{LabelSelector: v1alpha1.LeaseLabel})
	}, func(list *unstructured.UnstructuredList) {
		for i := range list.Items {
			if lease := new(coordinationv1.Lease); feed.Convert(&list.Items[i], lease) == nil && inspect.LeaseOf(lease).Lapses.After(q.lease.Lapses) {
				q.lease = inspect.LeaseOf(lease)
			}
		}
	})
}

// recallNotices asks the cluster's recorder for events that may have expired. Most clusters have none, and no
// answer depends on one, so any failure counts as that.
func (q *inquiry) recallNotices(namespace, name string) {
	request(q, events, namespace, func() ([]inspect.Notice, error) {
		const patience = 5 * time.Second
		ctx, cancel := context.WithTimeout(q.ctx, patience)
		defer cancel()
		notices, _ := q.history.Notices(ctx, history.Query{Namespace: namespace, Name: name})
		return notices, nil
	}, func(notices []inspect.Notice) { q.notices = append(q.notices, notices...) })
}

func (q *inquiry) keepQueue(o *unstructured.Unstructured) { keep(&q.queues, inspect.QueueOf, o) }
func (q *inquiry) keepGroup(o *unstructured.Unstructured) { keep(&q.groups, inspect.GangOf, o) }
func (q *inquiry) keepPod(o *unstructured.Unstructured)   { keep(&q.pods, q.podOf, o) }

func (q *inquiry) podOf(o runtime.Object) (inspect.Pod, bool) { return inspect.PodAmong(o, q.owners) }

func keep[View any](views *[]View, read func(runtime.Object) (View, bool), o runtime.Object) {
	if view, is := read(o); is {
		*views = append(*views, view)
	}
}

func (q *inquiry) isForbidden(resource schema.GroupVersionResource, namespace string) bool {
	return q.forbidden[scope{resource.GroupResource(), namespace}]
}

// forbiddenOf names those of some resources that the asker may not read. The API server also forbids what it does
// not serve, so another scheduler's are worth naming only where a pod is known to use them.
func (q *inquiry) forbiddenOf(namespace string, resources ...schema.GroupVersionResource) string {
	var names []string
	for _, resource := range resources {
		if name := resource.GroupResource().String(); q.isForbidden(resource, namespace) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// groupsInUse returns the resources that hold the status of the gangs of some pods.
func groupsInUse(members []inspect.Pod) (resources []schema.GroupVersionResource) {
	for _, kind := range groupKinds() {
		if slices.ContainsFunc(members, func(p inspect.Pod) bool { return p.Gang.Kind == kind.kind }) {
			resources = append(resources, kind.GroupVersionResource)
		}
	}
	return resources
}
