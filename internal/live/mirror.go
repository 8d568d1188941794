package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/model"
)

// catchUpPatience is how long a new leader waits for a resource before it complains.
const catchUpPatience = 10 * time.Second

// Changes yields objects as they were and as they are. The first is nil for one that is new, and the second for one that is gone.
type Changes = iter.Seq2[model.Object, model.Object]

// A listener hears of changes, and calls served once it has acted on them.
type listener func(changes Changes, served func())

// lookOn tells of all that the engine would know of a cluster, and then of every change, until the context ends. It writes
// nothing, and needs none of berth's CRDs. It calls changed and saw from several goroutines, and synced once all has been told.
func lookOn(ctx context.Context, cluster *rest.Config, schedulerNames []string, log *slog.Logger, changed listener, saw func(*corev1.Pod), synced func()) error {
	clients, err := newClients(cluster)
	if err != nil {
		return err
	}
	if err := clients.reader.All(kinds.Pods).Probe(ctx); err != nil {
		return fmt.Errorf("list pods: %w", err)
	}
	m := newMirror(clients, schedulerNames, log, changed)
	m.isOnlooker, m.saw = true, saw
	defer m.workers.Wait()
	running, end := context.WithCancelCause(ctx)
	defer end(nil)
	if m.giveUp = end; m.read(running) {
		synced()
	}
	if <-running.Done(); ctx.Err() != nil {
		return nil
	}
	return context.Cause(running)
}

// A mirror follows all that bears on scheduling. It writes nothing.
type mirror struct {
	clients    *clients
	translator ingest.Translator
	log        *slog.Logger
	changed    listener
	workers    sync.WaitGroup
	// isOnlooker lets it do without an optional resource that it may not read, which a scheduler must not.
	isOnlooker bool
	// saw, if it is set, hears of each version of each pod.
	saw func(*corev1.Pod)
	// giveUp ends the program, for a change in the cluster that only a new start can follow.
	giveUp func(error)

	watches  watches
	optional optionalResources
	owners   *owners
	// writer, once there is one, hears of each version of what it writes to, since its words may have been overtaken.
	writer atomic.Pointer[reporter]

	feedsMu sync.Mutex
	feeds   []followed
}

// watches holds what was last seen of the objects that berth writes to, and of Jobs.
type watches struct {
	pods   seen[*podNote]
	gangs  seen[gangNote]
	queues seen[v1alpha1.QueueStatus]
	jobs   seen[jobNote]
	nodes  seen[string]
}

// A digest is all that is kept of an API object: what the model needs, and a note for writing to it.
type digest[Note any] struct {
	model.Key
	uid     types.UID
	version string
	object  model.Object
	note    Note
	// lineage is nil except for a pod that is grouped by its owners.
	lineage *lineage
	// isServed is set once the engine has acted on this version.
	isServed atomic.Bool
}

// errEngineIsBehind puts off a write to a version that the engine has yet to see, which may be a new object with an old name.
var errEngineIsBehind = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("the engine has yet to see this version"))

// seen has no feed for a resource that is not followed.
type seen[Note any] struct{ feed *feed.Feed[digest[Note]] }

// get returns the digest of an object, or nil.
func (s seen[Note]) get(key model.Key) *digest[Note] {
	if s.feed == nil {
		return nil
	}
	return s.feed.Get(key)
}

// followed is a feed of any kind.
type followed struct {
	name          string
	synced        <-chan struct{}
	catchUp       func(context.Context) error
	retell        func(*reporter)
	appendObjects func([]model.Object) []model.Object
}

func newMirror(clients *clients, schedulerNames []string, log *slog.Logger, changed listener) *mirror {
	return &mirror{
		clients: clients, translator: ingest.Translator{SchedulerNames: schedulerNames}, log: log, changed: changed,
		optional: newOptionalResources(), owners: newOwners(clients.reader, log),
	}
}

// read starts to follow the cluster, and waits until every object has been told of. It reports false if the context ends first.
func (m *mirror) read(ctx context.Context) bool {
	awaitForeign := m.discover(ctx, &m.workers)
	m.watches.pods = follow(ctx, m, m.clients.reader.Pods(metav1.NamespaceAll), &corev1.Pod{}, m.notePod, (*reporter).podSeen)
	m.owners.start(ctx, &m.workers, m.watches.pods)
	for _, kind := range kinds.Native {
		from := m.clients.reader.All(kind)
		mayLack := kind.Role == kinds.Own || kind.Role == kinds.Devices
		if isFollowed := kind.Role == kinds.Basic || kind.Role == kinds.Volumes || (mayLack && m.isServed(ctx, from, m.isOnlooker)); !isFollowed {
			continue
		}
		switch blank := kind.New().(type) {
		case *corev1.Pod:
		case *corev1.Node:
			m.watches.nodes = follow(ctx, m, from, blank, noteNode, func(*reporter, *digest[string]) {})
		case *v1alpha1.Gang:
			m.watches.gangs = follow(ctx, m, from, blank, noteGang, (*reporter).gangSeen)
		case *v1alpha1.Queue:
			m.watches.queues = follow(ctx, m, from, blank, noteQueue, (*reporter).queueSeen)
		default:
			m.readOnly(ctx, from, blank)
		}
	}
	if from := m.clients.reader.All(kinds.Jobs); m.isServed(ctx, from, true) { // an older installation's role does not allow it
		m.watches.jobs = follow(ctx, m, from, &batchv1.Job{}, noteJob, func(*reporter, *digest[jobNote]) {})
	}
	awaitForeign()
	for _, f := range m.allFeeds() {
		await(ctx, f.synced)
	}
	m.owners.awaitAnswers(ctx)
	return ctx.Err() == nil
}

// isServed asks until it is certain, or the context ends.
func (m *mirror) isServed(ctx context.Context, from feed.Source, mayBeForbidden bool) (is bool) {
	_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (isCertain bool, _ error) { // ends only with the context
		err := from.Probe(ctx)
		if is = err == nil; mayBeForbidden && apierrors.IsForbidden(err) {
			m.log.Warn("may not read a resource, so it counts as missing", "resource", from.Name)
		} else if !is && !apierrors.IsNotFound(err) {
			m.log.Warn("cannot tell whether a resource is served", "resource", from.Name, "error", err)
			return false, nil
		}
		return true, nil
	})
	return is
}

func await(ctx context.Context, done <-chan struct{}) {
	select {
	case <-done:
	case <-ctx.Done():
	}
}

func (m *mirror) allFeeds() []followed {
	m.feedsMu.Lock()
	defer m.feedsMu.Unlock()
	return slices.Clone(m.feeds)
}

// catchUp waits for the feeds that lag behind the writes made before the call. It reports false if the context ends first.
func (m *mirror) catchUp(ctx context.Context) bool {
	var all sync.WaitGroup
	for _, f := range m.allFeeds() {
		all.Go(func() {
			for ctx.Err() == nil {
				patience, cancel := context.WithTimeout(ctx, catchUpPatience)
				err := f.catchUp(patience)
				if cancel(); err == nil || ctx.Err() != nil {
					return
				}
				m.log.Warn("cannot catch up with a resource", "resource", f.name, "error", err)
				if m.optional[f.name] != nil { // another scheduler's broken CRD must not stop all scheduling
					return
				}
			}
		})
	}
	all.Wait()
	return ctx.Err() == nil
}

// reportTo has a writer hear of all that has been seen, and of all that will be.
func (m *mirror) reportTo(writer *reporter) {
	m.writer.Store(writer)
	writer.setUp.Add(struct{}{})
	for _, f := range m.allFeeds() {
		f.retell(writer)
	}
}

// readOnly is follow for a kind that berth never writes to.
func (m *mirror) readOnly(ctx context.Context, from feed.Source, blank feed.Object) {
	follow(ctx, m, from, blank, func(feed.Object) struct{} { return struct{}{} }, func(*reporter, *digest[struct{}]) {})
}

// follow starts to mirror one kind of object.
func follow[Object feed.Object, Note any](
	ctx context.Context, m *mirror, from feed.Source, blank Object, note func(Object) Note, updated func(*reporter, *digest[Note]),
) seen[Note] {
	digestOf := func(o Object) *digest[Note] {
		object, lineage := m.owners.translate(m.translator, o)
		return &digest[Note]{
			Key: model.Key{Namespace: o.GetNamespace(), Name: o.GetName()}, uid: o.GetUID(), version: o.GetResourceVersion(),
			object: object, note: note(o), lineage: lineage,
		}
	}
	f := feed.New(from, blank, digestOf, func(changes ...feed.Change[digest[Note]]) {
		m.changed(func(yield func(before, after model.Object) bool) {
			for _, change := range changes {
				if before, after := objectOf(change.Before), objectOf(change.After); (before != nil || after != nil) && !yield(before, after) {
					return
				}
			}
		}, func() {
			writer := m.writer.Load()
			for _, change := range changes {
				if change.After == nil {
					continue
				}
				if change.After.isServed.Store(true); writer != nil {
					updated(writer, change.After)
				}
			}
		})
		for _, change := range changes {
			m.owners.track(cmp.Or(change.After, change.Before).Key, lineageOf(change.Before), lineageOf(change.After))
		}
	}, m.log)
	m.feedsMu.Lock()
	defer m.feedsMu.Unlock()
	m.feeds = append(m.feeds, followed{from.Name, f.Synced(), f.CatchUp, func(writer *reporter) {
		for _, d := range f.All() {
			updated(writer, d)
		}
	}, func(objects []model.Object) []model.Object {
		for _, d := range f.All() {
			if d.object != nil {
				objects = append(objects, d.object)
			}
		}
		return objects
	}})
	m.workers.Go(func() { f.Run(ctx) })
	return seen[Note]{f}
}

func objectOf[Note any](d *digest[Note]) model.Object {
	if d == nil {
		return nil
	}
	return d.object
}
