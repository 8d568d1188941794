package live

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/history"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/kinds"
)

// flushPeriod is how long the recorder lets changes gather.
const flushPeriod = 500 * time.Millisecond

// A recording has a cluster's changes reach a recorder. They wait in an inbox, so that a slow disk cannot put off the
// times at which they are seen.
type recording struct {
	*mirror
	recorder *history.Recorder

	mu    sync.Mutex
	inbox []func()
}

// Record follows a cluster into a recorder until the context ends, or the recorder fails. It writes nothing to the
// cluster. It calls started once the cluster's present state is stored.
func Record(ctx context.Context, cluster *rest.Config, recorder *history.Recorder, log *slog.Logger, started func() error) error {
	clients, err := newClients(cluster)
	if err != nil {
		return err
	}
	r := &recording{recorder: recorder}
	if err := clients.reader.All(kinds.Pods).Probe(ctx); err != nil {
		return fmt.Errorf("list pods: %w", err)
	}
	r.mirror = newMirror(clients, nil, log, r.apply)
	r.translator, r.isOnlooker = ingest.OfAnyScheduler, true
	defer r.workers.Wait()
	running, end := context.WithCancelCause(ctx)
	defer end(nil)
	r.giveUp = end
	if r.followNotices(running); r.read(running) {
		if err := r.run(running, started); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(running)
}

func (r *recording) post(tell func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inbox = append(r.inbox, tell)
}

func (r *recording) apply(changes Changes, _ func()) {
	at := time.Now()
	r.post(func() {
		for before, after := range changes {
			r.recorder.Change(before, after, at)
		}
	})
}

// followNotices returns once those that exist have been told.
func (r *recording) followNotices(ctx context.Context) {
	from := r.clients.reader.All(kinds.Events).Selected(v1alpha1.NoticeLabel, "")
	if !r.isServed(ctx, from, true) {
		return
	}
	notices := feed.New(from, &eventsv1.Event{}, func(event *eventsv1.Event) *types.UID {
		const longest = 8 << 10 // tenants can write events too
		if n, is := inspect.NoticeOf(event); is && len(event.Annotations[v1alpha1.NoticeAnnotation]) <= longest {
			r.post(func() { r.recorder.Notice(event.UID, n) })
		}
		return nil
	}, func(...feed.Change[types.UID]) {}, r.log)
	r.workers.Go(func() { notices.Run(ctx) })
	await(ctx, notices.Synced())
}

func (r *recording) run(ctx context.Context, started func() error) error {
	if err := r.flush(ctx); err != nil {
		return err
	}
	if err := started(); err != nil {
		return err
	}
	for ticks, answered := time.Tick(flushPeriod), time.Now(); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
		}
		if time.Since(answered) >= history.Heartbeat && ctx.Err() == nil {
			// A silent watch may be a broken one, and the time would then be a gap.
			if r.clients.reader.Within(kinds.Pods, metav1.NamespacePublic).Probe(ctx) != nil {
				continue
			}
			answered = time.Now()
		}
		if err := r.flush(ctx); err != nil || ctx.Err() != nil {
			return err
		}
	}
}

// flush finishes even if the context has ended.
func (r *recording) flush(ctx context.Context) error {
	r.mu.Lock()
	inbox, now := r.inbox, time.Now()
	r.inbox = nil
	r.mu.Unlock()
	for _, tell := range inbox {
		tell()
	}
	if err := r.recorder.Flush(context.WithoutCancel(ctx), now); err != nil {
		return fmt.Errorf("cannot record, and stops; what was stored is kept: %w", err)
	}
	return nil
}
