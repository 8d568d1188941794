package ingest

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules"
)

// quota keeps what bounds pods' requests. A limit is never below its request, so a quota on limits bounds them too.
func quota(q *corev1.ResourceQuota) *model.Quota {
	quota := &model.Quota{Key: model.Key{Namespace: q.Namespace, Name: q.Name}, Ration: ration(&q.Spec)}
	if !coversGangs(&q.Spec, quota) {
		return quota
	}
	hard, used := corev1.ResourceList{}, corev1.ResourceList{}
	for _, key := range slices.Sorted(maps.Keys(q.Spec.Hard)) {
		name := requestedAs(key)
		left, tightest := q.Spec.Hard[key].DeepCopy(), hard[name].DeepCopy()
		left.Sub(q.Status.Used[key])
		tightest.Sub(used[name])
		if _, has := hard[name]; !has || left.Cmp(tightest) < 0 {
			hard[name], used[name] = q.Spec.Hard[key], q.Status.Used[key]
		}
	}
	delete(hard, "")
	delete(used, "")
	quota.Hard, quota.Used = rules.Amounts(hard), rules.Amounts(used)
	return quota
}

// ration is zero for a quota that counts pods of every class alike.
func ration(spec *corev1.ResourceQuotaSpec) (r model.Ration) {
	for _, s := range ScopesOf(spec) {
		if s.ScopeName == corev1.ResourceQuotaScopePriorityClass {
			r.Scopes = append(r.Scopes, ClassesOf(s))
		}
	}
	for _, most := range spec.Hard {
		r.IsDenial = r.IsDenial || (r.Scopes != nil && most.IsZero())
	}
	return r
}

// ScopesOf returns a quota's scopes, in whichever of the two forms they are written.
func ScopesOf(spec *corev1.ResourceQuotaSpec) []corev1.ScopedResourceSelectorRequirement {
	scopes := slices.Clone(ptr.Deref(spec.ScopeSelector, corev1.ScopeSelector{}).MatchExpressions)
	for _, name := range spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: corev1.ScopeSelectorOpExists})
	}
	return scopes
}

// ClassesOf reads a scope of priority classes.
func ClassesOf(s corev1.ScopedResourceSelectorRequirement) model.ClassScope {
	scope := model.ClassScope{Names: s.Values, IsAllBut: s.Operator == corev1.ScopeSelectorOpNotIn || s.Operator == corev1.ScopeSelectorOpExists}
	if s.Operator == corev1.ScopeSelectorOpExists || s.Operator == corev1.ScopeSelectorOpDoesNotExist {
		scope.Names = []string{""}
	}
	return scope
}

// coversGangs reports whether a quota is sure to cover a gang's pods, and notes the classes that it is limited to.
// Other scopes depend on pods that do not exist yet.
func coversGangs(spec *corev1.ResourceQuotaSpec, quota *model.Quota) bool {
	certain := func(scope corev1.ResourceQuotaScope) bool { return scope == corev1.ResourceQuotaScopeNotBestEffort }
	if spec.ScopeSelector != nil {
		for _, e := range spec.ScopeSelector.MatchExpressions {
			if e.ScopeName == corev1.ResourceQuotaScopePriorityClass && e.Operator == corev1.ScopeSelectorOpIn && quota.Classes == nil {
				quota.Classes = e.Values
			} else if !certain(e.ScopeName) {
				return false
			}
		}
	}
	return !slices.ContainsFunc(spec.Scopes, func(scope corev1.ResourceQuotaScope) bool { return !certain(scope) })
}

// requestedAs returns the resource that a quota's key counts, or nothing if it is not one that pods request.
func requestedAs(key corev1.ResourceName) corev1.ResourceName {
	for _, prefix := range []string{corev1.DefaultResourceRequestsPrefix, "limits."} {
		if name, has := strings.CutPrefix(string(key), prefix); has && name != string(corev1.ResourceStorage) {
			return corev1.ResourceName(name)
		}
	}
	switch {
	case key == "count/pods":
		return corev1.ResourcePods
	case key == corev1.ResourcePods, key == corev1.ResourceCPU, key == corev1.ResourceMemory, key == corev1.ResourceEphemeralStorage,
		strings.HasPrefix(string(key), corev1.ResourceHugePagesPrefix):
		return key
	default:
		return ""
	}
}
