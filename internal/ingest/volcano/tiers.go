package volcano

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"

	"berth.dev/berth/internal/model"
)

const tierPrefix = "tier "

// tierLevel names the level whose domains are the widest HyperNodes of at most a tier.
func tierLevel(tier int) string { return tierPrefix + strconv.Itoa(tier) }

// namedTierLevel is tierLevel for the tier that has a name.
func namedTierLevel(name string) string { return tierPrefix + "named " + name }

// A domain is a HyperNode, as a model.Divider.
type domain struct {
	name string
	// tier is lower for tighter ones.
	tier           int
	tierName       string
	nodes, domains members
}

// members are those that any of the three picks.
type members struct {
	names     []string
	patterns  []*regexp.Regexp
	selectors []labels.Selector
}

func (m *members) pick(name string, has labels.Set) bool {
	return slices.Contains(m.names, name) ||
		slices.ContainsFunc(m.patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) }) ||
		slices.ContainsFunc(m.selectors, func(s labels.Selector) bool { return s.Matches(has) })
}

// Divide puts off its work until a node is asked about, since most callers only check that the level exists.
func (d *domain) Divide(c *model.Cluster, level string) model.Division {
	if !d.isWithin(level) {
		return nil
	}
	division := sync.OnceValue(func() model.Division {
		domains := domainsUpTo(c, level)
		if domains == nil {
			return func(*model.Node) (string, bool) { return "the cluster", true }
		}
		widest := widestDomains(c, domains)
		return func(n *model.Node) (string, bool) {
			name, has := widest[n.Name]
			return name, has
		}
	})
	return func(n *model.Node) (string, bool) { return division()(n) }
}

// isWithin reports whether a level is named after the domain's tier, or has the number of that or a higher one.
func (d *domain) isWithin(level string) bool {
	number, isTier := strings.CutPrefix(level, tierPrefix)
	if tier, err := strconv.Atoi(number); isTier && err == nil {
		return d.tier <= tier
	}
	return level == namedTierLevel(d.tierName)
}

// domainsUpTo returns those of a level's tier and all lower ones, the highest first. The level must exist.
// It returns nil for a tier above them all, where Volcano has the whole cluster.
func domainsUpTo(c *model.Cluster, level string) (all []*domain) {
	for t := range c.Topologies() {
		if d, is := t.Divider.(*domain); is {
			all = append(all, d)
		}
	}
	slices.SortFunc(all, func(a, b *domain) int { return cmp.Or(cmp.Compare(b.tier, a.tier), cmp.Compare(a.name, b.name)) })
	if all[0].isWithin(level) && level != tierLevel(all[0].tier) && level != namedTierLevel(all[0].tierName) {
		return nil
	}
	top := all[slices.IndexFunc(all, func(d *domain) bool { return d.isWithin(level) })]
	return slices.DeleteFunc(all, func(d *domain) bool { return d.tier > top.tier })
}

// widestDomains names the widest of some domains over each node. Only a higher tier can hold one, so there is no cycle.
func widestDomains(c *model.Cluster, domains []*domain) map[string]string {
	tops, widest := map[*domain]string{}, map[string]string{}
	for i, d := range domains {
		tops[d] = d.name
		if above := slices.IndexFunc(domains[:i], func(o *domain) bool { return o.tier > d.tier && o.domains.pick(d.name, nil) }); above >= 0 {
			tops[d] = tops[domains[above]]
		}
		names := slices.Clip(d.nodes.names)
		if len(d.nodes.patterns)+len(d.nodes.selectors) > 0 {
			for _, n := range c.Nodes() {
				if d.nodes.pick(n.Name, n.Spec.Labels) {
					names = append(names, n.Name)
				}
			}
		}
		for _, name := range names {
			widest[name] = cmp.Or(widest[name], tops[d])
		}
	}
	return widest
}
