package dashboard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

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

// A kind that cannot be followed is tried again when a page opens, and after pauses that double between these.
const firstRetry, lastRetry = time.Second, 5 * time.Minute

// A reader is what the followers of one cluster share.
type reader struct {
	*Board
	api        feed.Reader
	translator ingest.Translator
	// namespace is the one to read where the whole cluster may not be.
	namespace string
	log       *slog.Logger
}

// A follower keeps a board in step with one kind. Unlike the scheduler's watches, it goes on without what it may not read.
type follower struct {
	*reader
	*kind
	// settled is called once the page need not wait for the kind any longer.
	settled func()
	// left is what an earlier feed had read. It is shown until something better is known.
	left []*digest
}

// Follow returns a board that follows a cluster until the context ends. It fails if the API server does not answer.
func Follow(ctx context.Context, cluster *rest.Config, namespace string, options Options, log *slog.Logger) (*Board, error) {
	config := feed.Tuned(cluster)
	config.Timeout, config.WarningHandlerWithContext = 0, rest.NoWarnings{} // its requests are watches
	api, err := feed.NewReader(config)
	if err != nil {
		return nil, err
	}
	ctx = klog.NewContext(ctx, logr.Discard()) // the page tells of failures
	translator := ingest.Translator{SchedulerNames: options.SchedulerNames, Owners: inspect.IgnoringErrors(ingest.ReadOwners(ownerref.Finder(ctx, api.Custom)))}
	r := &reader{newBoard(options), api, translator, namespace, log}
	if err := api.Pods(namespace).Probe(ctx); err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	go r.recall(ctx, cluster)
	var unread sync.WaitGroup
	for _, k := range allKinds() {
		f := &follower{reader: r, kind: k, settled: func() {}}
		if !k.isSlow {
			unread.Add(1)
			f.settled = sync.OnceFunc(unread.Done)
			context.AfterFunc(ctx, f.settled)
		}
		go f.run(ctx)
	}
	go func() {
		unread.Wait()
		r.markRead()
	}()
	return r.Board, nil
}

// run believes a refusal only from a server that is seen to be up, and then not for ever.
func (f *follower) run(ctx context.Context) {
	for pause := firstRetry; ctx.Err() == nil; pause = min(2*pause, lastRetry) {
		visit := f.visits.next()
		switch found, err := f.find(ctx); {
		case err != nil:
			f.report(err)
			pause = firstRetry
		case found == nil:
			f.forgetLeft()
			f.report(nil)
		case f.follow(ctx, found):
			pause = lastRetry
		default:
			pause, visit = firstRetry, nil
		}
		f.settled()
		select {
		case <-ctx.Done():
		case <-visit:
		case <-time.After(pause):
		}
	}
}

// A scope is the version of a kind that is served, and the namespace if only one may be read.
type scope struct {
	kinds.Kind
	namespace string
}

// find returns nil if the kind is missing or forbidden. Unless it fails, it notes what is lacking.
func (f *follower) find(ctx context.Context) (*scope, error) {
	for _, v := range f.versions {
		if isServed, err := f.api.Serves(ctx, v); err != nil {
			return nil, err
		} else if !isServed {
			continue
		}
		found := &scope{Kind: v}
		err := f.source(v, found.namespace).Probe(ctx)
		if apierrors.IsForbidden(err) && v.Scope == kinds.Namespaced {
			found.namespace = f.namespace
			err = f.source(v, found.namespace).Probe(ctx)
		}
		switch {
		case apierrors.IsNotFound(err):
			continue
		case apierrors.IsForbidden(err):
			f.setAccess(f.kind, access{isForbidden: true})
			return nil, nil
		case err != nil:
			return nil, err
		}
		f.setAccess(f.kind, access{namespace: found.namespace})
		return found, nil
	}
	f.setAccess(f.kind, access{isMissing: true})
	return nil, nil
}

// follow returns once the server refuses the kind, or no longer has it. It reports whether the kind may be listed but not watched.
func (f *follower) follow(ctx context.Context, in *scope) (isListOnly bool) {
	ctx, stop := context.WithCancelCause(ctx)
	var isWatched atomic.Bool
	var objects *feed.Feed[digest]
	from := observed(f.source(in.Kind, in.namespace).Selected(f.labels, f.fields), func(err error, isWatch bool) {
		switch {
		case apierrors.IsForbidden(err), apierrors.IsNotFound(err):
			stop(err)
		case err != nil:
			f.report(err)
		case isWatch:
			if isWatched.Store(true); isClosed(objects.Synced()) {
				f.report(nil)
			}
		}
	})
	objects = feed.New(from, in.New(), func(o feed.Object) *digest { return digestOf(o, f.translator) }, f.changed, f.log)
	var running sync.WaitGroup
	running.Go(func() { objects.Run(ctx) })
	if await(ctx, objects.Synced()) {
		f.report(nil)
		f.settled()
	}
	running.Wait()

	f.left = append(f.left, objects.All()...)
	if refusal := context.Cause(ctx); !apierrors.IsForbidden(refusal) {
		return false
	} else if isWatched.Load() || !isClosed(objects.Synced()) {
		f.report(refusal)
		return false
	}
	f.setAccess(f.kind, access{namespace: in.namespace, isListOnly: true})
	f.report(nil)
	return true
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// changed drops what is left at a feed's first word, and in the same step.
func (f *follower) changed(changes ...feed.Change[digest]) {
	var gone []feed.Change[digest]
	for _, d := range f.left {
		gone = append(gone, feed.Change[digest]{Before: d})
	}
	f.left = nil
	f.replace(append(gone, changes...))
}

func (f *follower) forgetLeft() { f.changed() }

// report says why the kind is not up to date, or with nil that it is.
func (f *follower) report(err error) {
	var why string
	switch status := new(apierrors.StatusError); {
	case err == nil || apierrors.IsResourceExpired(err) || apierrors.IsGone(err):
	case apierrors.IsUnauthorized(err):
		why = "The API server no longer takes your credentials."
	case apierrors.IsForbidden(err), apierrors.IsServiceUnavailable(err), apierrors.IsTooManyRequests(err):
		why = "The API server is not ready, so this is the cluster as it was last seen."
	case errors.As(err, &status):
		why = fmt.Sprintf("The API server fails to give %s: %v", f.name(), err)
	default:
		why = "The API server cannot be reached, so this is the cluster as it was last seen."
	}
	if f.setFailure(f.kind, why); why != "" {
		f.settled()
	}
}

func (r *reader) source(v kinds.Kind, namespace string) feed.Source {
	if v.Resource == kinds.Pods.Resource {
		return r.api.Pods(namespace)
	}
	return r.api.Within(v, namespace)
}

// observed has a source tell how each request went.
func observed(from feed.Source, tell func(err error, isWatch bool)) feed.Source {
	plain := from.ListWatch
	from.ListWatch = &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			list, err := plain.ListWithContext(ctx, o)
			tell(err, false)
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			changes, err := plain.WatchWithContext(ctx, o)
			if isList, status := o.SendInitialEvents != nil, new(apierrors.StatusError); !isList || !errors.As(err, &status) { // else a plain list follows
				tell(err, true)
			}
			return changes, err
		},
	}
	return from
}
