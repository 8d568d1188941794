package model

import (
	"cmp"
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"
	"k8s.io/apimachinery/pkg/labels"

	"berth.dev/berth/internal/reason"
)

// TermSpec is a pod affinity or anti-affinity term: some pods, and the node label that says what is near them.
type TermSpec struct {
	// Key is equal exactly when the terms are.
	Key   string
	Level string
	// Requires is a label that every selected pod has, or zero if there is none. It only speeds up matching.
	Requires Label
	// Nodes is set for a spread constraint, which counts only on those nodes, and not the pods that are being deleted.
	Nodes NodeFilter
	// ReadsNamespaces is whether the labels of a pod's namespace matter.
	ReadsNamespaces bool
	Selects         func(namespace string, podLabels Labels, namespaceLabels labels.Set) bool
}

// Label is one key and its value.
type Label struct{ Key, Value string }

// A Term is a TermSpec in use, with its pods counted by domain.
type Term struct {
	*TermSpec

	selected [2]*domainCounts // by presence
	avoiders *domainCounts
	id       uint64
	holders  int
	// eligible stands for Nodes, and neighbours is the cluster's.
	eligible   *filter
	neighbours map[Label]uint64
}

// domainCounts counts some pods in each domain.
type domainCounts struct {
	pods map[string]int
	// above[k] is how many domains have more than k, which tells the fewest without a look at each.
	above []int
	// hash is what each pod adds to its domain's neighbours.
	hash uint64
}

func newDomainCounts(key string) *domainCounts {
	return &domainCounts{pods: map[string]int{}, hash: xxhash.Sum64String(key)}
}

func (t *Term) count(counts *domainCounts, n *Node, pods int) {
	domain, has := n.Label(t.Level)
	if !has || (t.Nodes != nil && t.Nodes.Rejects(n.Spec) != reason.None) {
		return
	}
	now := add(counts.pods, domain, pods)
	add(t.neighbours, Label{t.Level, domain}, counts.hash*uint64(pods))
	counts.above = append(counts.above, make([]int, max(now-len(counts.above), 0))...)
	for k := max(min(now, now-pods), 0); k < max(now, now-pods); k++ {
		counts.above[k] += cmp.Compare(pods, 0)
	}
}

// add keeps no zero in the map, and returns the sum.
func add[K comparable, N int | uint64](sums map[K]N, key K, value N) N {
	if value += sums[key]; value == 0 {
		delete(sums, key)
	} else {
		sums[key] = value
	}
	return value
}

func (t *Term) near(counts *domainCounts, n *Node) bool {
	if len(counts.pods) == 0 {
		return false
	}
	domain, has := n.Label(t.Level)
	return has && counts.pods[domain] > 0
}

// Neighbours hashes the pods that terms count in a domain. Two domains with equal hashes are alike to every term.
func (c *Cluster) Neighbours(d *Domain) uint64 {
	if d.IsOutside() {
		return 0
	}
	return 1 + c.terms.neighbours[Label{d.Level.Label, d.Name}]
}

// terms interns terms, and joins them to pods by label so that neither side scans the other.
// A cluster with no terms has no index.
type terms struct {
	byKey      map[string]*Term
	byLabelKey map[string]*labelIndex
	neighbours map[Label]uint64
	lastID     uint64
	// namespaceReaders counts the terms that read namespaces' labels.
	namespaceReaders int
}

// labelIndex holds pods and terms by their value for one label key. The empty key holds every pod.
type labelIndex struct {
	pods  map[string]map[*Pod]struct{}
	terms map[string][]*Term
}

func newTerms() terms {
	return terms{byKey: map[string]*Term{}, byLabelKey: map[string]*labelIndex{}, neighbours: map[Label]uint64{}}
}

func (ts *terms) lookUp(specs []*TermSpec) []*Term {
	var found []*Term
	for _, spec := range specs {
		found = append(found, ts.byKey[spec.Key])
	}
	return found
}

// indexesOf yields each index that the pod belongs in, with the pod's value there.
func (ts *terms) indexesOf(p *Pod) iter.Seq2[*labelIndex, string] {
	return func(yield func(*labelIndex, string) bool) {
		if len(ts.byLabelKey) == 0 {
			return
		}
		if index := ts.byLabelKey[""]; index != nil && !yield(index, "") {
			return
		}
		for key, value := range p.Labels.All() {
			if index := ts.byLabelKey[key]; index != nil && !yield(index, value) {
				return
			}
		}
	}
}

func (ix *labelIndex) add(p *Pod, value string) {
	if ix.pods[value] == nil {
		ix.pods[value] = map[*Pod]struct{}{}
	}
	ix.pods[value][p] = struct{}{}
}

func (c *Cluster) termsSelecting(p *Pod) []*Term {
	var found []*Term
	for index, value := range c.terms.indexesOf(p) {
		for _, t := range index.terms[value] {
			if (t.Nodes == nil || !p.Deleting) && t.Selects(p.Namespace, p.Labels, c.namespaces[p.Namespace]) {
				found = append(found, t)
			}
		}
	}
	slices.SortFunc(found, func(a, b *Term) int { return cmp.Compare(a.id, b.id) })
	return found
}

// joinTerms makes a pod that has no shape yet known to the terms, and its own terms to the other pods.
func (c *Cluster) joinTerms(p *Pod) {
	for _, spec := range p.Needs.terms() {
		t := c.terms.byKey[spec.Key]
		if t == nil {
			t = c.addTerm(spec)
		}
		t.holders++
	}
	for index, value := range c.terms.indexesOf(p) {
		index.add(p, value)
	}
}

// leaveTerms undoes joinTerms, for a pod that has given up its shape.
func (c *Cluster) leaveTerms(p *Pod) {
	for index, value := range c.terms.indexesOf(p) {
		if delete(index.pods[value], p); len(index.pods[value]) == 0 {
			delete(index.pods, value)
		}
	}
	for _, t := range c.terms.lookUp(p.Needs.terms()) {
		if t.holders--; t.holders == 0 {
			c.dropTerm(t)
		}
	}
}

func (c *Cluster) addTerm(spec *TermSpec) *Term {
	c.terms.lastID++
	t := &Term{
		TermSpec: spec, id: c.terms.lastID, eligible: c.shapes.takeFilter(spec.Nodes), neighbours: c.terms.neighbours,
		selected: [2]*domainCounts{newDomainCounts("present " + spec.Key), newDomainCounts("expected " + spec.Key)},
		avoiders: newDomainCounts("avoiders " + spec.Key),
	}
	c.terms.byKey[spec.Key] = t
	if t.ReadsNamespaces {
		c.terms.namespaceReaders++
	}
	key := t.Requires.Key
	index := c.terms.byLabelKey[key]
	if index == nil {
		index = &labelIndex{pods: map[string]map[*Pod]struct{}{}, terms: map[string][]*Term{}}
		c.terms.byLabelKey[key] = index
		for _, p := range c.pods {
			if value, has := p.Labels.Lookup(key); p.Shape != nil && (has || key == "") {
				index.add(p, value)
			}
		}
	}
	index.terms[t.Requires.Value] = append(index.terms[t.Requires.Value], t)
	c.restaleSelected(t, index)
	return t
}

func (c *Cluster) dropTerm(t *Term) {
	delete(c.terms.byKey, t.Key)
	c.shapes.releaseFilter(t.eligible)
	if t.ReadsNamespaces {
		c.terms.namespaceReaders--
	}
	index, value := c.terms.byLabelKey[t.Requires.Key], t.Requires.Value
	index.terms[value] = slices.DeleteFunc(index.terms[value], func(other *Term) bool { return other == t })
	if len(index.terms[value]) == 0 {
		delete(index.terms, value)
	}
	c.restaleSelected(t, index)
	if len(index.terms) == 0 {
		delete(c.terms.byLabelKey, t.Requires.Key)
	}
}

// restaleSelected leaves new shapes to the next Settle, so that many terms that come together cost a pod only one.
func (c *Cluster) restaleSelected(t *Term, index *labelIndex) {
	for p := range index.pods[t.Requires.Value] {
		if _, isStale := c.supplies.stale[p]; !isStale && t.Selects(p.Namespace, p.Labels, c.namespaces[p.Namespace]) {
			c.InvalidatePod(p)
		}
	}
}

func (c *Cluster) rematchNamespace(name string) {
	if c.terms.namespaceReaders == 0 {
		return
	}
	for _, p := range c.pods {
		if p.Namespace == name && p.Shape != nil {
			c.reshape(p)
		}
	}
}
