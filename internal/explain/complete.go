package explain

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"berth.dev/berth/internal/text"
)

// CompleteSubject returns the subjects that start with what has been typed. With no kind, they are the
// gangs, jobs and pods.
func (c *Client) CompleteSubject(ctx context.Context, namespace, typed string) ([]string, error) {
	var subject Subject
	resources, prefix := []schema.GroupVersionResource{pods, workloads[0]}, ""
	if kind, _, hasKind := strings.Cut(typed, "/"); hasKind {
		subject, prefix, resources = subjectOf(kind, ""), kind+"/", append(resources, workloads[1:]...)
	}
	for _, kind := range groupKinds() {
		resources = append(resources, kind.GroupVersionResource)
	}
	return c.names(ctx, namespace, prefix, typed, slices.DeleteFunc(resources, func(r schema.GroupVersionResource) bool { return !subject.mayBe(r) })...)
}

// CompleteQueue does the same for queues.
func (c *Client) CompleteQueue(ctx context.Context, _, typed string) ([]string, error) {
	return c.names(ctx, "", "", typed, queueKinds()...)
}

// CompleteNamespace does the same for namespaces.
func (c *Client) CompleteNamespace(ctx context.Context, _, typed string) ([]string, error) {
	return c.names(ctx, "", "", typed, corev1.SchemeGroupVersion.WithResource("namespaces"))
}

func (c *Client) names(ctx context.Context, namespace, prefix, typed string, resources ...schema.GroupVersionResource) (names []string, err error) {
	q := c.inquire(ctx)
	for _, resource := range resources {
		request(q, resource, namespace, func() (*metav1.PartialObjectMetadataList, error) {
			return c.metadata.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		}, func(list *metav1.PartialObjectMetadataList) {
			for i := range list.Items {
				if name := prefix + list.Items[i].Name; strings.HasPrefix(name, typed) {
					names = append(names, text.Printable(name))
				}
			}
		})
	}
	err = q.wait()
	slices.Sort(names)
	return slices.Compact(names), err
}
