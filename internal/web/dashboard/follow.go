package dashboard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/ownerref"
)

// A follower keeps a board in step with a cluster. Unlike the scheduler's watches, it goes on without what it may not read.
type follower struct {
	*Board
	clients    *clients
	translator ingest.Translator
	// namespace is the one to read where the whole cluster may not be.
	namespace string
	log       *slog.Logger
}

// Follow returns a board that follows a cluster until the context ends. It fails if the API server does not answer.
func Follow(ctx context.Context, cluster *rest.Config, namespace string, options Options, log *slog.Logger) (*Board, error) {
	clients, err := newClients(cluster)
	if err != nil {
		return nil, err
	}
	ctx = klog.NewContext(ctx, logr.Discard()) // the page tells of failures
	translator := ingest.Translator{SchedulerNames: options.SchedulerNames, Owners: inspect.MakeDo(ingest.ReadOwners(ownerref.Finder(ctx, clients.Custom)))}
	f := &follower{newBoard(options), clients, translator, namespace, log}
	if err := f.clients.source(kinds.Pods, namespace).Probe(ctx); err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	var unread sync.WaitGroup
	for _, k := range allKinds() {
		read := func() {}
		if !k.isSlow {
			unread.Add(1)
			read = sync.OnceFunc(unread.Done)
		}
		go f.follow(ctx, k, read)
	}
	go func() {
		unread.Wait()
		f.markRead()
	}()
	return f.Board, nil
}

// follow calls read once the page need not wait for a kind any longer. One that is missing or forbidden is tried
// again whenever a page opens, so nothing polls.
func (f *follower) follow(ctx context.Context, k *kind, read func()) {
	defer read()
	for {
		visit := f.visits.next()
		if v, namespace, is := f.find(ctx, k); is {
			objects := feed.New(f.watched(k, f.clients.source(v, namespace), read), v.New(), f.digest, f.changed, f.log)
			go objects.Run(ctx)
			await(ctx, objects.Synced())
			return
		}
		if read(); !await(ctx, visit) {
			return
		}
	}
}

func (f *follower) digest(o feed.Object) *digest { return digestOf(o, f.translator) }

func (f *follower) changed(changes ...feed.Change[digest]) {
	f.replace(func(yield func(before, after *digest) bool) {
		for _, change := range changes {
			if !yield(change.Before, change.After) {
				return
			}
		}
	})
}

// find returns the version of a kind that is served, and the namespace if only one may be read. It notes what is lacking.
func (f *follower) find(ctx context.Context, k *kind) (_ kinds.Kind, namespace string, isFound bool) {
	var lack note
	defer func() { f.note(k.name(), lack) }()
	for _, v := range k.versions {
		if !f.clients.mayServe(ctx, v) {
			continue
		}
		switch err := f.clients.source(v, metav1.NamespaceAll).Probe(ctx); {
		case apierrors.IsNotFound(err):
		case !apierrors.IsForbidden(err):
			return v, metav1.NamespaceAll, true // the feed outlasts any other failure
		case v.Scope == kinds.Namespaced && f.clients.source(v, f.namespace).Probe(ctx) == nil:
			lack.text = fmt.Sprintf("You may list %s in namespace %q but not across the cluster, so %s.", k.name(), f.namespace, k.loss)
			return v, f.namespace, true
		default:
			lack.text = fmt.Sprintf("You may not list %s, so %s.", k.name(), k.loss)
			return kinds.Kind{}, "", false
		}
	}
	if k.versions[0].Role == kinds.Own {
		lack.text = "This cluster lacks berth's Gang and Queue. To see what berth would do here, run: berth snapshot | berth ui -f -"
	}
	return kinds.Kind{}, "", false
}

// watched has a source select a kind's objects, and note its failures.
func (f *follower) watched(k *kind, from feed.Source, failed func()) feed.Source {
	plain, subject := from.ListWatch, "watch of "+k.name()
	report := func(err error) {
		var n note
		switch status := new(apierrors.StatusError); {
		case err == nil || apierrors.IsResourceExpired(err) || apierrors.IsGone(err):
		case apierrors.IsForbidden(err):
			n = note{fmt.Sprintf("You may not watch %s, so they are read only when this page opens.", k.name()), false}
		case apierrors.IsUnauthorized(err):
			n = note{"The API server no longer takes your credentials.", true}
		case errors.As(err, &status):
			n = note{fmt.Sprintf("The API server fails to give %s: %v", k.name(), err), true}
		default:
			n = note{"The API server cannot be reached, so this is the cluster as it was last seen.", true}
		}
		if f.note(subject, n); n.isFailure {
			failed()
		}
	}
	from.ListWatch = &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			o.FieldSelector, o.LabelSelector = k.fields, k.labels
			list, err := plain.ListWithContext(ctx, o)
			if err != nil {
				report(err)
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			o.FieldSelector, o.LabelSelector = k.fields, k.labels
			changes, err := plain.WatchWithContext(ctx, o)
			if isList, status := o.SendInitialEvents != nil, new(apierrors.StatusError); isList && errors.As(err, &status) {
				return nil, err // a plain list follows
			}
			if report(err); apierrors.IsForbidden(err) {
				await(ctx, f.visits.next()) // or the feed would list again and again
			}
			return changes, err
		},
	}
	return from
}
