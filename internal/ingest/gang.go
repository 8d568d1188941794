package ingest

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules"
)

func gang(g *v1alpha1.Gang) *model.GangSpec {
	spec := &model.GangSpec{
		Key: model.GangKey{Key: model.Key{Namespace: g.Namespace, Name: g.Name}}, UID: g.UID, Created: g.CreationTimestamp.Time,
		Generated: g.Labels[v1alpha1.GeneratedLabel] == "true",
		Queue:     g.Spec.Queue, PriorityClass: g.Spec.PriorityClassName, Labels: g.Labels,
		MinResources: slices.DeleteFunc(rules.Amounts(g.Spec.MinResources), func(a model.Amount) bool { return a.Value == 0 }),
		Record:       record(&g.Status),
	}
	var check, warn checker
	spec.Spread = check.strategy("spec.strategy", g.Spec.Strategy)
	spec.Mode = check.mode("spec.preemptibility", g.Spec.Preemptibility)
	spec.MaxWait, spec.MaxRuntime = check.duration("spec.maxWait", g.Spec.MaxWait, 0), check.duration("spec.maxRuntime", g.Spec.MaxRuntime, 0)
	spec.Patience = check.optional("spec.patience", g.Spec.Patience)
	spec.Spares = check.spares("spec.spares", fmt.Sprint(g.Spec.Spares))
	spec.CheckpointTimeout = warn.span("spec.protection.checkpointTimeout", g.Spec.Protection.CheckpointTimeout).Length
	if most := g.Spec.Protection.MaxEvictions; most != nil {
		spec.MaxEvictions = new(int(*most))
	}
	leaves := segmented{}
	root := groupTree(&g.Spec, leaves, &check, &warn)
	if len(leaves) > 0 {
		spec.Grouper = leaves
	}
	if protected := g.Spec.MinNonPreemptible; protected != nil && root != nil {
		root.Trimmable = check.trimmable("spec.minNonPreemptible", int(*protected), spec, root)
	}
	spec.Signals = signals(g.Annotations, &warn)
	if spec.Invalid = check.fault; spec.Invalid == nil {
		spec.Root = root
	}
	limitGang(spec)
	return spec
}

// record reads a status that a tenant may have written.
func record(status *v1alpha1.GangStatus) *v1alpha1.GangRecord {
	record := status.GangRecord.DeepCopy()
	record.Lapses, record.Evictions = count(record.Lapses), count(record.Evictions)
	if core := record.Core; core != nil {
		for i := range core.Parts {
			core.Parts[i].Pods = count(core.Parts[i].Pods)
		}
		slices.SortStableFunc(core.Parts, func(a, b v1alpha1.CorePart) int { return cmp.Compare(a.SubGroup, b.SubGroup) })
	}
	return record
}

// count keeps a number from a status within what can be counted on from.
func count(n int32) int32 { return min(max(n, 0), dialect.MaxMinimum) }

// groupTree turns the flat list of subgroups into a tree.
func groupTree(spec *v1alpha1.GangSpec, leaves segmented, check, warn *checker) *model.GroupSpec {
	check.atMost("spec.subGroups", len(spec.SubGroups), "entries", v1alpha1.MaxSubGroups)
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
		group.Cooldown = warn.span(path+".protection.cooldown", s.Protection.Cooldown)
		leaves.read(path, s, group, len(below), &minimums)
		for _, child := range below {
			group.Children = append(group.Children, build(field(child), child))
		}
		return group
	}
	root := build("spec", v1alpha1.SubGroup{Minimum: spec.Minimum, Segments: spec.Segments, Topology: spec.Topology, Protection: spec.Protection.Cooling})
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
		check.that(pods >= 0 && pods <= dialect.MaxMinimum, path+".minMember", "%d is not from 0 to %d", pods, dialect.MaxMinimum)
		return pods
	}
	groups := int(ptr.Deref(m.MinSubGroup, int32(children)))
	check.that(m.MinMember == nil, path+".minMember", "there are subgroups below it, so it takes minSubGroup")
	check.that(groups >= 0 && groups <= children, path+".minSubGroup", "is %d, but the number of subgroups directly below it is %d", groups, children)
	return groups
}
