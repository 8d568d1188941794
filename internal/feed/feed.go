// Package feed follows one resource of an API server, and keeps only a digest of each object.
package feed

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	"berth.dev/berth/internal/kinds"
)

// An Object is one of the API's.
type Object = kinds.Object

// A Change is of one object. Before is nil if it is new, and After if it is gone.
type Change[Digest any] struct{ Before, After *Digest }

// A Feed is safe for concurrent use.
type Feed[Digest any] struct {
	source    Source
	reflector *cache.Reflector
	digest    func(Object) *Digest
	changed   func(...Change[Digest])
	synced    chan struct{}
	turns     atomic.Uint64

	// telling keeps a revision from overtaking a later version.
	telling sync.Mutex
	mu      sync.RWMutex
	digests map[types.NamespacedName]*Digest
}

// New returns a feed that digests each object as it is decoded. One that cannot be decoded counts as missing.
// Changes are told one call at a time, and all that a list after the first shows in one call.
func New[O Object, Digest any](from Source, blank O, digest func(O) *Digest, changed func(...Change[Digest]), log *slog.Logger) *Feed[Digest] {
	f := &Feed[Digest]{source: from, changed: changed, synced: make(chan struct{}), digests: map[types.NamespacedName]*Digest{}}
	var sent Object = blank
	if from.isCustom {
		sent = &encoded{}
	}
	f.digest = func(o Object) *Digest {
		typed, err := as(blank, o)
		if err != nil {
			log.Error("cannot read an object, so it counts as missing", "resource", from.Name, "object", keyOf(o), "error", err)
			return nil
		}
		return digest(typed)
	}
	// The default pause grows to a minute, for which a scheduler would be blind after its API server is back.
	pauses := &wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Jitter: 1, Steps: 6, Cap: 3 * time.Second}
	var lister cache.ListerWatcher = from.ListWatch
	if from.isPaged {
		lister = paged[Digest]{from.ListWatch, store[Digest]{f}}
	}
	f.reflector = cache.NewReflectorWithOptions(lister, sent, store[Digest]{f}, cache.ReflectorOptions{Name: from.Name, Backoff: pauses})
	return f
}

// Run follows the resource until the context ends.
func (f *Feed[Digest]) Run(ctx context.Context) { f.reflector.RunWithContext(ctx) }

// Synced is closed once the first list has been told.
func (f *Feed[Digest]) Synced() <-chan struct{} { return f.synced }

func (f *Feed[Digest]) isSynced() bool {
	select {
	case <-f.synced:
		return true
	default:
		return false
	}
}

// Get returns an object's digest, or nil.
func (f *Feed[Digest]) Get(key types.NamespacedName) *Digest {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.digests[key]
}

// All returns every digest, in no order.
func (f *Feed[Digest]) All() []*Digest {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return slices.AppendSeq(make([]*Digest, 0, len(f.digests)), maps.Values(f.digests))
}

// Revise digests an object again, if its digest can give it back.
func (f *Feed[Digest]) Revise(key types.NamespacedName, objectIn func(*Digest) Object) {
	f.telling.Lock()
	defer f.telling.Unlock()
	if digest := f.Get(key); digest != nil {
		if object := objectIn(digest); object != nil {
			f.store(key, f.digest(object))
		}
	}
}

func (f *Feed[Digest]) put(key types.NamespacedName, digest *Digest) {
	f.telling.Lock()
	defer f.telling.Unlock()
	f.store(key, digest)
}

func (f *Feed[Digest]) store(key types.NamespacedName, digest *Digest) {
	f.mu.Lock()
	before := f.digests[key]
	if digest == nil {
		delete(f.digests, key)
	} else {
		f.digests[key] = digest
	}
	f.mu.Unlock()
	if before != nil || digest != nil {
		f.changed(Change[Digest]{before, digest})
	}
}

// replace takes in a whole list.
func (f *Feed[Digest]) replace(items []item[Digest]) {
	f.telling.Lock()
	defer f.telling.Unlock()
	before, digests := f.digests, make(map[types.NamespacedName]*Digest, len(items))
	var changes []Change[Digest]
	for _, i := range items {
		if i.isTold {
			digests[i.key] = before[i.key]
		} else {
			digests[i.key], changes = i.digest, append(changes, Change[Digest]{before[i.key], i.digest})
		}
	}
	var gone []Change[Digest]
	for key, digest := range before {
		if digests[key] == nil {
			gone = append(gone, Change[Digest]{Before: digest})
		}
	}
	f.mu.Lock()
	f.digests = digests
	f.mu.Unlock()
	if f.changed(append(gone, changes...)...); !f.isSynced() {
		close(f.synced)
	}
}

func keyOf(o metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}
}
