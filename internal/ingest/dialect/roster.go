package dialect

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// anyRole is the leaf that makes up a roster's total. No role has a space in its name.
const anyRole = "any role"

// MaxSplits bounds a roster's splits, since each pod is held against them all.
const MaxSplits = 64

// A Roster is a model.Balancer that refines the minimum of a gang whose root counts pods: so many in all, and among
// them so many of each role, and so many sets of each split. The tree that says so depends on the pods that there are.
type Roster struct {
	// Roles holds minimums by the pods' SubGroup. A pod may also have a role that is not listed.
	Roles map[string]int
	// Splits are tried in order.
	Splits []Split
}

// A Split makes a set of the selected pods for each combination of values that they have for some labels.
type Split struct {
	Name     string
	Selector labels.Selector
	Keys     []string
	// Min is how many sets must start, and Each is the pattern for one. Its own Min is at least 1.
	Min  int
	Each model.GroupSpec
}

func (r *Roster) isFlat() bool { return len(r.Roles)+len(r.Splits) == 0 }

// setOf returns the position of a pod's split and the name of its set, or -1.
func (r *Roster) setOf(p *model.Pod) (split int, set string) {
	for i := range r.Splits {
		s := &r.Splits[i]
		if !s.Selector.Matches(p.Labels) || slices.ContainsFunc(s.Keys, func(key string) bool { return !p.Labels.Has(key) }) {
			continue
		}
		values := make([]string, len(s.Keys))
		for k, key := range s.Keys {
			values[k] = p.Labels.Get(key)
		}
		return i, s.Name + "[" + strings.Join(values, ",") + "]"
	}
	return -1, ""
}

// LeafOf implements model.Grouper.
func (r *Roster) LeafOf(p *model.Pod) (string, reason.Reason) {
	if split, set := r.setOf(p); split >= 0 || r.isFlat() {
		return set, nil
	}
	if _, listed := r.Roles[p.SubGroup]; listed {
		return p.SubGroup, nil
	}
	return anyRole, nil
}

// A census counts a gang's pods that are live or have succeeded, as its roster divides them.
type census struct {
	// sets holds the names in each split, and splitOf the split that a role's pods are in, if any.
	sets    []map[string]struct{}
	splitOf map[string]int
	// loose is how many pods are in no set.
	loose int
}

func (r *Roster) census(g *model.Gang) census {
	c := census{splitOf: map[string]int{}}
	for range r.Splits {
		c.sets = append(c.sets, map[string]struct{}{})
	}
	for _, p := range g.Pods {
		if split, set := r.setOf(p); split >= 0 {
			c.sets[split][set], c.splitOf[p.SubGroup] = struct{}{}, split
		} else if p.IsLive() {
			c.loose++
		}
	}
	for _, run := range g.Runs() {
		if split := slices.IndexFunc(r.Splits, func(s Split) bool { return strings.HasPrefix(run.SubGroup, s.Name+"[") }); split >= 0 {
			c.sets[split][run.SubGroup] = struct{}{}
		} else {
			c.loose += len(run.Pods)
		}
	}
	return c
}

// Tree returns a root with a child for each role and split, and one for the rest of the total.
func (r *Roster) Tree(_ *model.Cluster, g *model.Gang) (*model.GroupSpec, reason.Reason) {
	flat := g.Spec.Root
	if r.isFlat() {
		return flat, nil
	}
	root, count, left := *flat, r.census(g), flat.Min
	inSets := make([]int, len(r.Splits))
	for _, role := range slices.Sorted(maps.Keys(r.Roles)) {
		leaf := &model.GroupSpec{Name: role, Min: r.Roles[role]}
		if split, is := count.splitOf[role]; is {
			inSets[split], leaf.Min = inSets[split]+leaf.Min, 0
		}
		root.Children, left, count.loose = append(root.Children, leaf), left-leaf.Min, count.loose-leaf.Min
	}
	var splits []*model.GroupSpec
	for i, s := range r.Splits {
		splits = append(splits, &model.GroupSpec{Name: s.Name + "[]", Min: max(s.Min, setsFor(inSets[i], s.Each.Min))})
		left -= splits[i].Min * s.Each.Min
	}
	for i, s := range r.Splits { // further sets make up what the loose pods cannot
		more := max(min(setsFor(left-max(count.loose, 0), s.Each.Min), len(count.sets[i])-splits[i].Min), 0)
		splits[i].Min, left = splits[i].Min+more, left-more*s.Each.Min
		splits[i].Children = s.sets(count.sets[i], splits[i].Min)
		splits[i].Min = min(splits[i].Min, len(splits[i].Children))
	}
	root.Children = append(append(root.Children, splits...), &model.GroupSpec{Name: anyRole, Min: max(left, 0)})
	root.Min = len(root.Children)
	return &root, nil
}

func setsFor(pods, size int) int { return (max(pods, 0) + size - 1) / size }

// sets returns a leaf for each name, and if that is too few, an empty one for the next that is missing.
func (s *Split) sets(names map[string]struct{}, least int) (sets []*model.GroupSpec) {
	sorted := slices.Sorted(maps.Keys(names))
	if len(sorted) < least {
		sorted = append(sorted, s.Name+"[?]")
	}
	for _, name := range sorted {
		set := s.Each
		set.Name = name
		sets = append(sets, &set)
	}
	return sets
}

// Balance moves what a role has beyond its minimum to the leaf that makes up the total. Placed pods stay first.
func (r *Roster) Balance(g *model.Gang, leaves map[string]*model.Group) {
	if len(r.Roles) == 0 {
		return
	}
	rest, lacks := leaves[anyRole], map[*model.Group]int{}
	for role := range r.Roles {
		leaf := leaves[role]
		beyond := max(leaf.Succeeded-leaf.Spec.Min, 0)
		leaf.Succeeded, rest.Succeeded = leaf.Succeeded-beyond, rest.Succeeded+beyond
		lacks[leaf] = leaf.Spec.Min - leaf.Succeeded
	}
	for _, placed := range []bool{true, false} {
		for _, p := range g.Pods {
			left, isRole := lacks[p.Group]
			switch {
			case !isRole || !p.IsLive() || placed != (p.Node != nil) || (!placed && p.BlockedBy() != nil):
			case left > 0:
				lacks[p.Group]--
			default:
				p.Group = rest
			}
		}
	}
}
