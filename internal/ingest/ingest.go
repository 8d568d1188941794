// Package ingest turns API objects into the model's. Whose resource a gang came from ends here.
package ingest

import (
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/autoscaler"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/kai"
	"berth.dev/berth/internal/ingest/volcano"
	"berth.dev/berth/internal/ingest/yunikorn"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules"
)

// A Translator keeps no state, so any number of goroutines may share one.
type Translator struct {
	// SchedulerNames are the values of spec.schedulerName that berth answers to.
	SchedulerNames []string
	// Owners reads pods' owners, for the dialects that group by those. It is nil where there is no API server.
	Owners dialect.OwnerReader
	// Redacted is whether the pods are a redacted snapshot's.
	Redacted bool

	isOfAny bool
}

// OfAnyScheduler reads each pod as if berth answered to that pod's scheduler, and keeps the gang of one that has ended.
var OfAnyScheduler = Translator{SchedulerNames: []string{volcano.SchedulerName, kai.SchedulerName, yunikorn.SchedulerName}, isOfAny: true}

// Translate returns what the model needs of an object, or nil for a kind that it has no use for.
func (t Translator) Translate(object runtime.Object) model.Object {
	switch o := object.(type) {
	case *corev1.Pod:
		if t.isOfAny {
			t.SchedulerNames = []string{o.Spec.SchedulerName}
		}
		return t.pod(o)
	case *corev1.Node:
		return withCards(o, &model.NodeSpec{
			Name: o.Name, Labels: o.Labels, Taints: o.Spec.Taints, Cordoned: o.Spec.Unschedulable,
			Features: o.Status.DeclaredFeatures, Allocatable: rules.Amounts(o.Status.Allocatable), Repaired: repairTime(o),
		})
	case *corev1.Namespace:
		return t.namespace(o)
	case *schedulingv1.PriorityClass:
		return &model.PriorityClass{Name: o.Name, Value: o.Value, NeverPreempts: neverPreempts(o.PreemptionPolicy), IsDefault: o.GlobalDefault, OptsOut: yunikorn.OptsOut(o)}
	case *policyv1.PodDisruptionBudget:
		return budget(o)
	case *appsv1.DaemonSet:
		return daemonSet(o)
	case *batchv1.Job:
		return t.job(o)
	case *corev1.ResourceQuota:
		return quota(o)
	case *v1alpha1.Gang:
		return gang(o)
	case *v1alpha1.Queue:
		return queue(o)
	case *v1alpha1.Pool:
		return pool(o)
	case *v1alpha1.Window:
		return window(o)
	case *autoscaler.ProvisioningRequest:
		return o.Read()
	case dialect.Object:
		return t.foreign(o)
	case kinds.Object:
		if supplied[reflect.TypeOf(o)] {
			o.SetManagedFields(nil)
			return &model.Supplied{Object: o}
		}
	}
	return nil
}

// supplied holds the types that the model hands to its supplies as they are.
var supplied = func() map[reflect.Type]bool {
	types := map[reflect.Type]bool{}
	for _, kind := range kinds.Native {
		types[reflect.TypeOf(kind.New())] = kind.Role == kinds.Volumes || kind.Role == kinds.Devices
	}
	return types
}()

func neverPreempts(policy *corev1.PreemptionPolicy) bool {
	return policy != nil && *policy == corev1.PreemptNever
}
