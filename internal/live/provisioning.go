package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest/autoscaler"
	"berth.dev/berth/internal/model"
)

// requestTries is how often a request may fail to be made, which takes some seconds, before its pods ask for themselves.
const requestTries = 8

// nodesMayHaveChanged has a gang's request for nodes looked at, where such requests are served.
func (r *reporter) nodesMayHaveChanged(key model.GangKey, waits bool) {
	_, requests, isServed := r.optional[autoscaler.Requests.Name()].followed()
	if isServed && (waits || requests.get(requestKey(key)) != nil) {
		r.nodeRequests.Add(key)
	}
}

func requestKey(gang model.GangKey) model.Key {
	return model.Key{Namespace: gang.Namespace, Name: autoscaler.NameFor(gang)}
}

// A requestState is the engine's view of the request of a gang that lacks nodes.
type requestState struct {
	// toMake is what to ask for, if there is no request yet.
	toMake   []engine.PodSet
	isHeeded bool
}

// leaveToRequest has a waiting pod name its gang's request, and not be Unschedulable while that is heeded. Whatever such a pod
// names, cluster-autoscaler first gives it any free room, and then wants new nodes for all of the request's pods.
//
// A request that is about to be made counts too, since an autoscaler acts within milliseconds, and for a part of the gang.
func (r *reporter) leaveToRequest(note *podNote, pod engine.PodStatus, request requestState) {
	isDue := r.canRequest(pod.Gang, request.toMake)
	if isDue && note.consumes == "" { // or the pod could be left to a request that no one makes
		r.nodeRequests.Add(pod.Gang)
	}
	if isDue || request.isHeeded {
		note.reason = string(pod.Reason.Code())
	}
	if isDue || pod.IsRequested {
		note.consumes = cmp.Or(note.consumes, autoscaler.NameFor(pod.Gang))
	} else if note.consumes != "" && note.consumes == autoscaler.NameFor(pod.Gang) {
		note.consumes = ""
	}
}

// canRequest reports whether nothing is known to keep a gang from asking for some pods' nodes.
func (r *reporter) canRequest(gang model.GangKey, pods []engine.PodSet) bool {
	if len(pods) == 0 || r.nodeRequests.NumRequeues(gang) >= requestTries || r.consumesOtherRequest(gang, pods) {
		return false
	}
	_, requests, _ := r.optional[autoscaler.Requests.Name()].followed()
	if seen := requests.get(requestKey(gang)); seen != nil {
		_, isOwn := seen.object.(*model.NodeRequest)
		return isOwn
	}
	return true
}

// tryNodeRequest has the pods of a gang whose request keeps failing ask for themselves, while it goes on trying.
func (r *reporter) tryNodeRequest(ctx context.Context, key model.GangKey) (again bool) {
	if again = r.failed(ctx, r.syncNodeRequest(ctx, key)); again && r.nodeRequests.NumRequeues(key) == requestTries {
		r.gangChanged(key)
	}
	return again
}

// syncNodeRequest asks for the nodes that a gang lacks, or withdraws its request. One cannot be changed, so a gang that
// wants others asks again when the watch shows the old one gone.
func (r *reporter) syncNodeRequest(ctx context.Context, key model.GangKey) error {
	r.urgent.yield(ctx)
	var pods []engine.PodSet
	var isKnown bool
	if r.loop.ask(func(e *engine.Engine) { pods, isKnown = e.NodesWanted(key) }); !isKnown {
		return nil
	}
	want := autoscaler.New(key)
	if r.consumesOtherRequest(key, pods) {
		pods = nil
	}
	for _, set := range pods {
		podSet := autoscaler.PodSet{Count: set.Count}
		podSet.Template.Name = fmt.Sprintf("%s-%d-%08x", want.Name, len(want.Spec.PodSets), uint32(xxhash.Sum64String(string(pods[0].UID)+set.Needs.Key)))
		want.Spec.PodSets = append(want.Spec.PodSets, podSet)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, requests, _ := r.optional[autoscaler.Requests.Name()].followed()
	seen := requests.get(requestKey(key))
	if seen == nil {
		return r.requestNodes(ctx, want, pods)
	}
	if has, isOwn := seen.object.(*model.NodeRequest); isOwn && (has.Answer == model.Lapsed || !slices.Equal(seen.note.podSets, want.Spec.PodSets)) {
		return r.withdrawRequest(ctx, seen)
	}
	return nil
}

// consumesOtherRequest reports whether someone else, such as Kueue, has asked for the nodes of a gang's pods.
func (r *reporter) consumesOtherRequest(gang model.GangKey, pods []engine.PodSet) bool {
	return slices.ContainsFunc(pods, func(set engine.PodSet) bool {
		seen := r.waiting(set.Pod)
		return seen != nil && seen.note.consumes != "" && seen.note.consumes != autoscaler.NameFor(gang)
	})
}

// requestNodes makes the templates first, since the autoscaler fails a request that lacks one. All of it belongs to one of
// the pods, so that nothing outlasts those if berth stops.
func (r *reporter) requestNodes(ctx context.Context, request *autoscaler.ProvisioningRequest, pods []engine.PodSet) error {
	if len(pods) == 0 {
		return nil
	}
	request.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pods[0].Pod.Name, UID: pods[0].UID}}
	for i, set := range pods {
		pod, err := r.clients.core.Pods(request.Namespace).Get(ctx, set.Pod.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		template := &corev1.PodTemplate{
			ObjectMeta: metav1.ObjectMeta{Name: request.Spec.PodSets[i].Template.Name, OwnerReferences: request.OwnerReferences}, Template: autoscaler.TemplateOf(pod),
		}
		if set.IsStandIn {
			template.Template = autoscaler.TemplateFor(set.Needs, pod)
		}
		if _, err := r.clients.core.PodTemplates(request.Namespace).Create(ctx, template, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(request)
	if err != nil {
		return err
	}
	_, err = r.clients.custom.Resource(autoscaler.Requests.Resource).Namespace(request.Namespace).Create(ctx, &unstructured.Unstructured{Object: fields}, metav1.CreateOptions{})
	if apierrors.IsNotFound(err) { // here that does not mean that the work is moot
		return errors.New("ProvisioningRequests are no longer served")
	}
	return err
}

// withdrawRequest deletes the templates first, since only the request names them.
func (r *reporter) withdrawRequest(ctx context.Context, seen *digest[foreignNote]) error {
	for _, set := range seen.note.podSets {
		if name := set.Template.Name; strings.HasPrefix(name, seen.Name+"-") {
			if err := r.clients.core.PodTemplates(seen.Namespace).Delete(ctx, name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
	}
	return r.clients.custom.Resource(autoscaler.Requests.Resource).Namespace(seen.Namespace).Delete(ctx, seen.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &seen.uid}})
}
