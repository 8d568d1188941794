package ingest

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules"
)

const maxMinMember = 1_000_000

func gang(g *v1alpha1.Gang) *model.GangSpec {
	spec := &model.GangSpec{
		Key: model.GangKey{Key: model.Key{Namespace: g.Namespace, Name: g.Name}}, UID: g.UID, Created: g.CreationTimestamp.Time,
		Generated: g.Labels[v1alpha1.GeneratedLabel] == "true",
		Queue:     g.Spec.Queue, PriorityClass: g.Spec.PriorityClassName, Labels: g.Labels,
		MinResources: slices.DeleteFunc(rules.Amounts(g.Spec.MinResources), func(a model.Amount) bool { return a.Value == 0 }),
		Record:       model.GangRecord{Phase: g.Status.Phase, Admitted: g.Status.AdmittedAt.Time, Started: g.Status.StartedAt.Time, Lapses: int(g.Status.Lapses)},
	}
	for _, s := range g.Status.Succeeded {
		spec.Record.Runs = append(spec.Record.Runs, model.Run{SubGroup: s.SubGroup, Owner: s.Owner, Ended: s.EndedAt.Time, Pods: s.Pods})
	}
	var check checker
	spec.Spread = check.strategy("spec.strategy", g.Spec.Strategy)
	check.that(cmp.Or(g.Spec.Preemptibility, v1alpha1.Preemptible) == v1alpha1.Preemptible,
		"spec.preemptibility", "%q is not %s", g.Spec.Preemptibility, v1alpha1.Preemptible)
	spec.MaxWait, spec.MaxRuntime = check.duration("spec.maxWait", g.Spec.MaxWait, 0), check.duration("spec.maxRuntime", g.Spec.MaxRuntime, 0)
	root := groupTree(&g.Spec, &check)
	if spec.Invalid = check.fault; spec.Invalid == nil {
		spec.Root = root
	}
	return spec
}

// groupTree turns the flat list of subgroups into a tree.
func groupTree(spec *v1alpha1.GangSpec, check *checker) *model.GroupSpec {
	check.that(len(spec.SubGroups) <= v1alpha1.MaxSubGroups, "spec.subGroups", "has %d entries, and the limit is %d", len(spec.SubGroups), v1alpha1.MaxSubGroups)
	if check.fault != nil {
		return nil
	}
	field := func(s v1alpha1.SubGroup) string { return fmt.Sprintf("spec.subGroups[%q]", s.Name) }
	children, unreached := map[string][]v1alpha1.SubGroup{}, map[string]bool{}
	for _, s := range spec.SubGroups {
		check.that(s.Name != "", "spec.subGroups", "an entry has no name")
		check.that(!unreached[s.Name], field(s), "the name is used twice")
		children[s.Parent], unreached[s.Name] = append(children[s.Parent], s), true
	}
	for _, s := range spec.SubGroups {
		check.that(s.Parent == "" || unreached[s.Parent], field(s)+".parent", "there is no subgroup %q", s.Parent)
	}
	if check.fault != nil {
		return nil
	}

	// Cycles are the deeper fault, so a wrong minimum is reported only if there is none.
	var minimums checker
	var build func(path string, s v1alpha1.SubGroup) *model.GroupSpec
	build = func(path string, s v1alpha1.SubGroup) *model.GroupSpec {
		delete(unreached, s.Name)
		below := children[s.Name]
		slices.SortStableFunc(below, func(a, b v1alpha1.SubGroup) int { return cmp.Compare(b.Priority, a.Priority) })
		group := &model.GroupSpec{Name: s.Name, Min: minimum(path, s.Minimum, len(below), &minimums), Required: s.Topology.Required, Preferred: s.Topology.Preferred}
		minimums.labelKey(path+".topology.required", group.Required)
		minimums.labelKey(path+".topology.preferred", group.Preferred)
		for _, child := range below {
			group.Children = append(group.Children, build(field(child), child))
		}
		return group
	}
	root := build("spec", v1alpha1.SubGroup{Minimum: spec.Minimum, Topology: spec.Topology})
	for _, s := range spec.SubGroups {
		check.that(!unreached[s.Name], field(s)+".parent", "its parents form a cycle")
	}
	check.fault = cmp.Or(check.fault, minimums.fault)
	return root
}

func minimum(path string, m v1alpha1.Minimum, children int, check *checker) int {
	if children == 0 {
		pods := int(ptr.Deref(m.MinMember, 1))
		check.that(m.MinSubGroup == nil, path+".minSubGroup", "there are no subgroups below it")
		check.that(pods >= 0 && pods <= maxMinMember, path+".minMember", "%d is not from 0 to %d", pods, maxMinMember)
		return pods
	}
	groups := int(ptr.Deref(m.MinSubGroup, int32(children)))
	check.that(m.MinMember == nil, path+".minMember", "there are subgroups below it, so it takes minSubGroup")
	check.that(groups >= 0 && groups <= children, path+".minSubGroup", "is %d, but the number of subgroups directly below it is %d", groups, children)
	return groups
}
