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
	// Min is how many sets must start, and Each is the pattern for one. Its own Min is at least 1, and a set may be larger.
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
	// sets holds those of each split by name, and splitOf the split that a role's pods are in, if any.
	sets    []map[string]headcount
	splitOf map[string]int
	// loose is how many pods are in no set.
	loose int
}

// A headcount is how many pods a set has, and how many of those have started.
type headcount struct{ pods, started int }

func (r *Roster) census(g *model.Gang) census {
	c := census{splitOf: map[string]int{}}
	for range r.Splits {
		c.sets = append(c.sets, map[string]headcount{})
	}
	count := func(split int, set string, pods int, haveStarted bool) {
		if split < 0 {
			c.loose += pods
			return
		}
		has := c.sets[split][set]
		if has.pods += pods; haveStarted {
			has.started += pods
		}
		c.sets[split][set] = has
	}
	for _, p := range g.Pods {
		split, set := r.setOf(p)
		if split >= 0 {
			c.splitOf[p.SubGroup] = split
			count(split, set, 0, false)
		}
		if p.IsLive() {
			count(split, set, 1, p.Node != nil)
		}
	}
	for _, run := range g.Runs() {
		count(slices.IndexFunc(r.Splits, func(s Split) bool { return strings.HasPrefix(run.SubGroup, s.Name+"[") }), run.SubGroup, len(run.Pods), true)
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
	for i, s := range r.Splits {
		inSets[i] = max(inSets[i], s.Min*s.Each.Min)
		left -= inSets[i]
	}
	for i, s := range r.Splits { // the sets make up what the loose pods cannot
		split, pods := s.group(count.sets[i], inSets[i]+max(left-max(count.loose, 0), 0))
		if pods < inSets[i] || split.Min < s.Min { // an empty set stands for the next that is missing
			split.Children, split.Min = append(split.Children, s.set(s.Name+"[?]")), split.Min+1
		}
		root.Children, left = append(root.Children, split), left-max(pods-inSets[i], 0)
	}
	root.Children = append(root.Children, &model.GroupSpec{Name: anyRole, Min: max(left, 0)})
	root.Min = len(root.Children)
	return &root, nil
}

func (s *Split) set(name string) *model.GroupSpec {
	set := s.Each
	set.Name = name
	return &set
}

// group returns a leaf for each set, with minimums that come to so many pods if the sets have those, and what they do
// come to. The sets that run are drawn on first. Within either kind, a further set comes before a larger one.
func (s *Split) group(sets map[string]headcount, wanted int) (group *model.GroupSpec, pods int) {
	group = &model.GroupSpec{Name: s.Name + "[]"}
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		group.Children = append(group.Children, s.set(name))
	}
	enlarge := func(set *model.GroupSpec, most int) {
		owed := max(s.Min-group.Min, 0) * s.Each.Min
		more := max(min(most-set.Min, wanted-owed-pods), 0)
		set.Min, pods = set.Min+more, pods+more
	}
	for _, runs := range []bool{true, false} {
		var needed []*model.GroupSpec
		for _, set := range group.Children {
			if (sets[set.Name].started >= s.Each.Min) == runs && (pods < wanted || group.Min < s.Min) {
				needed, group.Min, pods = append(needed, set), group.Min+1, pods+s.Each.Min
			}
		}
		for _, set := range needed {
			enlarge(set, sets[set.Name].started)
		}
		for _, set := range needed {
			enlarge(set, sets[set.Name].pods)
		}
	}
	return group, pods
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
