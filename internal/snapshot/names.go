package snapshot

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// names gives each name a new one that is its rank among all. So the new names break ties as the old did, and tell
// nothing else of them: there is no hash to try guesses against.
type names struct {
	seen, kept sets.Set[string]
	// siblings links each pod's name toward that of one pod of its gang.
	siblings map[string]string
	// joined holds the names that are two others with a dash between them.
	joined map[string][2]string
}

func newNames() *names {
	return &names{seen: sets.New[string](), kept: sets.New[string](), siblings: map[string]string{}, joined: map[string][2]string{}}
}

var (
	// A short number is an index or a count, which rules compare.
	shortNumber = regexp.MustCompile(`^[0-9]{1,4}$`)
	validName   = regexp.MustCompile(`^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$`)
)

func (n *names) isKept(name string) bool { return n.kept.Has(name) || shortNumber.MatchString(name) }

// assign returns the new name for each that was seen and is not kept.
func (n *names) assign() map[string]string {
	sorted, renamed := sets.List(n.seen), map[string]string{}
	width := len(strconv.Itoa(len(sorted)))
	for start := 0; start < len(sorted); {
		end, below, above := start, "", "{" // which follows z
		for end < len(sorted) && !n.isKept(sorted[end]) {
			end++
		}
		if start > 0 {
			below = sorted[start-1]
		}
		if end < len(sorted) {
			above = sorted[end]
		}
		prefix := prefixBetween(below, above)
		for _, name := range sorted[start:end] {
			if renamed[name] = fmt.Sprintf("%s%0*d", prefix, width, len(renamed)+1); !validName.MatchString(name) {
				renamed[name] += "!" // what was at fault still is
			}
		}
		start = end + 1
	}
	n.pad(renamed)
	for name, parts := range n.joined {
		for i, part := range parts {
			if other, is := renamed[part]; is {
				parts[i] = other
			}
		}
		renamed[name] = parts[0] + "-" + parts[1]
	}
	return renamed
}

// prefixBetween returns a start for names that, with a number after it, fall between two that are kept.
func prefixBetween(below, above string) string {
	for letter := 'a'; letter <= 'z'; letter++ {
		if prefix := string(letter); below < prefix && prefix+":" < above { // the colon follows all digits
			return prefix
		}
	}
	if below == "" {
		return "0-"
	}
	return below + "-"
}

// link notes that two pods are of one gang.
func (n *names) link(pod, other string) {
	a, b := n.eldest(pod), n.eldest(other)
	n.siblings[a], n.siblings[b] = b, b
}

func (n *names) eldest(pod string) string {
	for {
		next, has := n.siblings[pod]
		if !has || next == pod {
			return pod
		}
		n.siblings[pod], pod = n.siblings[next], next
	}
}

// pad gives the pods of a gang new names whose lengths are in the order of the old, since the shorter name ranks first.
func (n *names) pad(renamed map[string]string) {
	families := map[string][]string{}
	for _, pod := range slices.Collect(maps.Keys(n.siblings)) {
		if _, is := renamed[pod]; is {
			families[n.eldest(pod)] = append(families[n.eldest(pod)], pod)
		}
	}
	for _, pods := range families {
		lengths, longest := sets.New[int](), 0
		for _, pod := range pods {
			lengths.Insert(len(pod))
			longest = max(longest, len(renamed[pod]))
		}
		ranks := sets.List(lengths)
		for _, pod := range pods {
			renamed[pod] += strings.Repeat("x", longest-len(renamed[pod])+slices.Index(ranks, len(pod)))
		}
	}
}
