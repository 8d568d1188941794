package model

import (
	"cmp"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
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
	// Counts is whether the number of its pods in a domain matters, and not just whether there are any.
	Counts bool
	// ReadsNamespaces is whether the labels of a pod's namespace matter.
	ReadsNamespaces bool
	Selects         func(namespace string, podLabels Labels, namespaceLabels labels.Set) bool
}

// Label is one key and its value.
type Label struct{ Key, Value string }

// A Term is a TermSpec in use, with its pods counted by domain.
type Term struct {
	*TermSpec
	// Version changes whenever a domain gains its first pod or loses its last, or if it Counts, any.
	Version uint64

	selected [2]domainCounts // by presence
	avoiders domainCounts
	id       uint64
	holders  int
	evenness evenness
}

type domainCounts map[string]int

func (t *Term) count(counts domainCounts, n *Node, pods int) {
	domain, has := t.domainOf(n)
	if !has {
		return
	}
	before := counts[domain]
	counts[domain] += pods
	if before+pods == 0 {
		delete(counts, domain)
	}
	if before == 0 || before+pods == 0 || t.Counts {
		t.Version++
	}
}

func (t *Term) near(counts domainCounts, n *Node) bool {
	if len(counts) == 0 {
		return false
	}
	domain, has := n.Label(t.Level)
	return has && counts[domain] > 0
}

// terms interns terms, and joins them to pods by label so that neither side scans the other.
// A cluster with no terms has no index.
type terms struct {
	byKey      map[string]*Term
	byLabelKey map[string]*labelIndex
	lastID     uint64
	// namespaceReaders counts the terms that read namespaces' labels.
	namespaceReaders int
}

// labelIndex holds pods and terms by their value for one label key. The empty key holds every pod.
type labelIndex struct {
	pods  map[string]map[*Pod]struct{}
	terms map[string][]*Term
}

func newTerms() terms { return terms{byKey: map[string]*Term{}, byLabelKey: map[string]*labelIndex{}} }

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
	t := &Term{TermSpec: spec, id: c.terms.lastID, selected: [2]domainCounts{{}, {}}, avoiders: domainCounts{}}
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
