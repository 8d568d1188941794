// Package signals is the workload's side of the protections: it says that it is busy, or that it has saved its work.
package signals

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	authentication "k8s.io/client-go/kubernetes/typed/authentication/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"berth.dev/berth/api/v1alpha1"
)

const (
	accountPrefix = "system:serviceaccount:"
	podNameExtra  = "authentication.kubernetes.io/pod-name"
)

// ErrNotAPod means that the credentials were not issued to a pod.
var ErrNotAPod = errors.New("these credentials are not a pod's")

// A Target is the pod or the Gang that a signal is written on.
type Target struct {
	Namespace, Name string
	IsGang          bool
}

func (t Target) String() string {
	if t.IsGang {
		return "Gang " + t.Namespace + "/" + t.Name
	}
	return "pod " + t.Namespace + "/" + t.Name
}

// OwnPod asks the API server which pod the credentials were issued to, which needs no rights.
// The host's name would not do: an Indexed Job and hostNetwork both change it.
func OwnPod(ctx context.Context, cluster *rest.Config) (Target, error) {
	client, err := authentication.NewForConfig(cluster)
	if err != nil {
		return Target{}, err
	}
	review, err := client.SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return Target{}, fmt.Errorf("ask which pod this is: %w", err)
	}
	user := review.Status.UserInfo
	account, isAccount := strings.CutPrefix(user.Username, accountPrefix)
	if !isAccount || len(user.Extra[podNameExtra]) == 0 {
		return Target{}, ErrNotAPod
	}
	namespace, _, _ := strings.Cut(account, ":")
	return Target{Namespace: namespace, Name: user.Extra[podNameExtra][0]}, nil
}

// Busy takes a lease for a length of time, in place of any other. With 0, it ends the lease.
func Busy(ctx context.Context, cluster *rest.Config, t Target, length time.Duration) error {
	var until time.Time
	if length > 0 {
		until = time.Now().Add(length).Add(time.Second - 1) // whole seconds, and never fewer than were asked for
	}
	_, err := t.annotate(ctx, cluster, v1alpha1.BusyUntilAnnotation, until)
	return err
}

// Checkpointed reports that the work so far is saved.
func Checkpointed(ctx context.Context, cluster *rest.Config, t Target) error {
	now := time.Now()
	annotations, err := t.annotate(ctx, cluster, v1alpha1.CheckpointedAnnotation, now)
	// Where this clock is behind berth's, the answer would seem older than the request.
	if asked, _ := time.Parse(time.RFC3339, annotations[v1alpha1.CheckpointRequestedAnnotation]); asked.After(now) {
		_, err = t.annotate(ctx, cluster, v1alpha1.CheckpointedAnnotation, asked)
	}
	return err
}

// annotate sets an annotation to a time, or removes it for the zero time, and returns all that the target then has.
func (t Target) annotate(ctx context.Context, cluster *rest.Config, key string, at time.Time) (map[string]string, error) {
	var patch struct {
		Metadata struct {
			Annotations map[string]metav1.Time `json:"annotations"`
		} `json:"metadata"`
	}
	patch.Metadata.Annotations = map[string]metav1.Time{key: metav1.NewTime(at)}
	body, encodeErr := json.Marshal(patch)
	client, err := metadata.NewForConfig(cluster)
	if err := cmp.Or(encodeErr, err); err != nil {
		return nil, err
	}
	resource := corev1.SchemeGroupVersion.WithResource("pods")
	if t.IsGang {
		resource = v1alpha1.Gangs
	}
	switch object, err := client.Resource(resource).Namespace(t.Namespace).Patch(ctx, t.Name, types.MergePatchType, body, metav1.PatchOptions{}); {
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("there is no %s", t)
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("%w; a signal needs a Role that allows patch on %s", err, resource.GroupResource())
	case err != nil:
		return nil, fmt.Errorf("signal on %s: %w", t, err)
	default:
		return object.Annotations, nil
	}
}
