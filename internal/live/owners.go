package live

import (
	"context"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/wait"

	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/ownerref"
)

const (
	ownerReaders = 32
	// ownerLag is how long after a change to one of its pods an owner is read again, if its kind is not watched.
	ownerLag = 5 * time.Second
	// An owner that cannot be read is asked for again after a pause that grows from the first of these to the second.
	firstOwnerPause, lastOwnerPause = 250 * time.Millisecond, 30 * time.Second
)

// owners reads the owners that pods are grouped by. They can be of any kind, and most clusters need none, so a kind is
// watched only once one has been read. No watch waits for one: a pod is translated with what is known, and again when more is.
type owners struct {
	reader  feed.Reader
	log     *slog.Logger
	workers *sync.WaitGroup
	// unwatchable holds the resources of which that has been said.
	unwatchable sync.Map

	reads *lane[ownerref.Key]
	stale *lane[model.Key]
	pods  seen[*podNote]

	mu sync.Mutex
	// known holds each owner for as long as it has pods.
	known map[ownerref.Key]*knownOwner
	// watched is false for a resource whose watch has yet to start, or has failed lately.
	watched map[schema.GroupVersionResource]bool
	// unread is how many pods were translated before an owner of theirs had been asked for.
	unread int
}

type knownOwner struct {
	answer   *ownerAnswer
	failures int
	pods     map[model.Key]struct{}
}

// An ownerAnswer is never changed, so its address tells it from a later one.
type ownerAnswer struct {
	owner *dialect.Owner
	err   error
}

var noAnswerYet = &ownerAnswer{err: dialect.ErrOwnerUnread}

// A lineage is a pod in its wire format, with the answers that its translation went by.
type lineage struct {
	pod     []byte
	version string
	answers map[ownerref.Key]*ownerAnswer
}

func newOwners(reader feed.Reader, log *slog.Logger) *owners {
	o := &owners{reader: reader, log: log, known: map[ownerref.Key]*knownOwner{}, watched: map[schema.GroupVersionResource]bool{}}
	o.reads = newLane(ownerReaders, func(ctx context.Context, key ownerref.Key) bool { o.read(ctx, key); return false })
	o.stale = newLane(1, func(_ context.Context, pod model.Key) bool { o.pods.feed.Revise(pod, keptPod); return false })
	return o
}

func (o *owners) start(ctx context.Context, workers *sync.WaitGroup, pods seen[*podNote]) {
	o.pods, o.workers = pods, workers
	o.reads.start(ctx, workers)
	o.stale.start(ctx, workers)
}

// awaitAnswers gives the owners of the pods so far some time to be read, so that running gangs are not taken for loose pods.
func (o *owners) awaitAnswers(ctx context.Context) {
	_ = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, requestTimeout, true, func(context.Context) (bool, error) { // such pods are shielded meanwhile
		o.mu.Lock()
		defer o.mu.Unlock()
		return o.unread == 0, nil
	})
}

// translate returns a lineage too if the object is a pod whose owners matter.
func (o *owners) translate(translator ingest.Translator, object feed.Object) (model.Object, *lineage) {
	pod, isPod := object.(*corev1.Pod)
	if !isPod || len(pod.OwnerReferences) == 0 {
		return translator.Translate(object), nil
	}
	var answers map[ownerref.Key]*ownerAnswer
	translator.Owners = func(namespace string, ref *metav1.OwnerReference) (*dialect.Owner, error) {
		key, answer := ownerref.KeyOf(namespace, ref), noAnswerYet
		o.mu.Lock()
		defer o.mu.Unlock()
		if known := o.known[key]; known != nil {
			answer = known.answer
		}
		if answers == nil {
			answers = map[ownerref.Key]*ownerAnswer{}
		}
		answers[key] = answer
		return answer.owner, answer.err
	}
	spec := translator.Translate(pod)
	if answers == nil {
		return spec, nil
	}
	if translated, _ := spec.(*model.PodSpec); translated.Blocked == nil { // they may be what holds it
		pod.ManagedFields = nil
	}
	encoded, err := pod.Marshal()
	utilruntime.Must(err)
	return spec, &lineage{encoded, pod.ResourceVersion, answers}
}

func lineageOf[Note any](d *digest[Note]) *lineage {
	if d == nil {
		return nil
	}
	return d.lineage
}

func keptPod(d *digest[*podNote]) feed.Object {
	if d.lineage == nil {
		return nil
	}
	var pod corev1.Pod
	utilruntime.Must(pod.Unmarshal(d.lineage.pod))
	return &pod
}

// track follows a change to a pod. Either lineage may be nil.
func (o *owners) track(pod model.Key, before, after *lineage) {
	if before == nil && after == nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unread += after.unread() - before.unread()
	for key, answer := range after.all() {
		known := o.known[key]
		switch {
		case known == nil:
			known = &knownOwner{answer: noAnswerYet, pods: map[model.Key]struct{}{}}
			o.known[key] = known
			o.reads.Add(key)
		case known.answer.err == nil && (before == nil || before.version != after.version):
			o.suspect(key)
		}
		if known.pods[pod] = struct{}{}; known.answer != answer {
			o.stale.Add(pod)
		}
	}
	for key := range before.all() {
		if after.all()[key] != nil {
			continue
		}
		if delete(o.known[key].pods, pod); len(o.known[key].pods) == 0 {
			delete(o.known, key)
		} else if o.known[key].answer.err == nil {
			o.suspect(key)
		}
	}
}

// suspect has an owner read again unless a watch would tell of its edits, as it may have been scaled.
func (o *owners) suspect(key ownerref.Key) {
	if !o.watched[key.Resource()] {
		o.reads.AddAfter(key, ownerLag)
	}
}

func (l *lineage) all() map[ownerref.Key]*ownerAnswer {
	if l == nil {
		return nil
	}
	return l.answers
}

func (l *lineage) unread() int {
	if slices.Contains(slices.Collect(maps.Values(l.all())), noAnswerYet) {
		return 1
	}
	return 0
}

// read asks for an owner, and has its pods translated again if the answer is news. An error never replaces an owner.
func (o *owners) read(ctx context.Context, key ownerref.Key) {
	o.mu.Lock()
	known := o.known[key]
	o.mu.Unlock()
	if known == nil {
		return
	}
	answer := &ownerAnswer{}
	if object, err := ownerref.Get(ctx, o.reader.Custom, key); err != nil {
		answer.err = err
	} else {
		answer.owner = ingest.ReadOwner(object)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if answer.err == nil {
		known.failures = 0
		o.watchKindOf(ctx, key)
	} else {
		o.reads.AddAfter(key, min(firstOwnerPause<<min(known.failures, 10), lastOwnerPause))
		known.failures++
	}
	if (answer.err != nil && known.answer.err == nil) || reflect.DeepEqual(answer, known.answer) {
		return
	}
	known.answer = answer
	for pod := range known.pods {
		o.stale.Add(pod)
	}
}
