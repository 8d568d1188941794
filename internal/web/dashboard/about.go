package dashboard

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"berth.dev/berth/internal/kinds"
)

// about says how far the page can be trusted.
type about struct {
	Source string `json:"source"`
	// Now is set if the clock stands still.
	Now int64 `json:"now,omitempty"`
	// Failure is why the page is not up to date, and Silence why berth's own figures may not be.
	Failure string   `json:"failure,omitempty"`
	Silence string   `json:"silence,omitempty"`
	Notes   []string `json:"notes"`
	// Rights sums up what the reader may not read, and Lacks has it in full.
	Rights string   `json:"rights,omitempty"`
	Lacks  []string `json:"lacks"`
	// IsPartial is whether some pods may not be read, so that no GPU is known to be free.
	IsPartial bool `json:"isPartial,omitempty"`
}

// access is how much of a kind can be read. The zero value is all of it.
type access struct {
	isMissing, isForbidden, isListOnly bool
	// namespace is set if only that one may be read.
	namespace string
}

func (b *Board) setAccess(k *kind, a access)    { set(b, b.access, k, a) }
func (b *Board) setFailure(k *kind, why string) { set(b, b.failures, k, why) }

func set[V comparable](b *Board, byKind map[*kind]V, k *kind, value V) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if byKind[k] != value {
		byKind[k] = value
		b.outdate()
	}
}

// accessTo is for a kind of Kubernetes' own.
func (b *Board) accessTo(wanted kinds.Kind) access {
	for k, a := range b.access {
		if k.name() == wanted.Name() {
			return a
		}
	}
	return access{}
}

func (b *Board) about() about {
	a := about{Source: b.options.Source, Now: seconds(b.frozen), Notes: append([]string{}, b.options.Notes...), Lacks: []string{}}
	for _, why := range b.failures {
		a.Failure = max(a.Failure, why) // any will do, if it is always the same
	}
	pods := b.accessTo(kinds.Pods)
	a.IsPartial = pods.isForbidden || pods.namespace != ""
	if b.accessTo(kinds.Gangs).isMissing {
		a.Notes = append(a.Notes, "This cluster lacks berth's Gang and Queue. To see what berth would do here, run: berth snapshot | berth ui -f -")
	}
	forbidden := map[string][]string{} // by what is lost
	var confined, unwatched []string
	var namespace string
	for k, may := range b.access {
		switch {
		case k.loss == "":
		case may.isForbidden:
			forbidden[k.loss] = append(forbidden[k.loss], k.name())
		case may.isListOnly:
			unwatched = append(unwatched, k.name())
		}
		if may.namespace != "" && k.loss != "" {
			confined, namespace = append(confined, k.name()), may.namespace
		}
	}
	list := func(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), ", ") }
	for _, loss := range slices.Sorted(maps.Keys(forbidden)) {
		a.Lacks = append(a.Lacks, fmt.Sprintf("You may not list %s, so %s.", list(forbidden[loss]), loss))
	}
	if len(unwatched) > 0 {
		a.Lacks = append(a.Lacks, fmt.Sprintf("You may not watch %s, so they are read when this page opens, and every five minutes.", list(unwatched)))
	}
	if len(confined) > 0 {
		a.Lacks = append(a.Lacks, fmt.Sprintf("You may list %s only in that namespace.", list(confined)))
		a.Rights = fmt.Sprintf("This is the work of the namespace %q, since you may not read the whole cluster.", namespace)
	} else if len(a.Lacks) > 0 {
		a.Rights = "Some of the cluster is left out, since you may not read it."
	}
	return a
}
