package live

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/model"
)

const (
	// patience is how long a gang may wait before that is written down. Most are placed as their last pod arrives.
	patience = 500 * time.Millisecond
	// rewordsPerSecond bounds the writes that change nothing but a message, a place in line or the like.
	rewordsPerSecond = 20
	manyGangs        = 10_000
)

// reporter keeps the status of gangs, pods and queues in step with the engine. It works out each status
// when its turn comes, and writes it only if it differs from what the watch last showed.
type reporter struct {
	actor
	optional       optionalResources
	schedulerNames []string

	gangs   *lane[gangTurn]
	pods    *lane[model.Key]
	queues  *lane[string]
	pools   *lane[struct{}]
	windows *lane[struct{}]
	objects *lane[foreignObject]
	gates   *lane[model.Key]
	// setUp has one item, which is added whenever berth may have to create Volcano's first queues.
	setUp        *lane[struct{}]
	nodeRequests *lane[model.GangKey]
	rewords      *lane[reword]
	events       *lane[*event]
	// What is written on victims, and notices to them, do not queue behind the rest.
	rounds   *lane[*round]
	requests *lane[model.Key]
	notices  *lane[notice]
	// warned holds the warnings that have had their event.
	warned *lru.Cache

	outcomes *outcomeTracker
	inFlight inFlight

	// roomWrites bounds the nominations and evictions that are under way.
	roomWrites *semaphore.Weighted

	identity    string
	rewordLimit *rate.Limiter
	eventLimit  *rate.Limiter
	queueLimit  *rate.Limiter
}

// A reword is a gang, or else a pod, whose message is out of date.
type reword struct {
	gang model.GangKey
	pod  model.Key
}

func newReporter(base actor, foreign optionalResources, options Options) *reporter {
	r := &reporter{
		actor: base, optional: foreign, schedulerNames: options.SchedulerNames, identity: options.Identity, warned: lru.New(mostWarned),
		inFlight:    inFlight{counts: map[model.GangKey]int{}, stalls: map[model.GangKey]map[model.Key]stall{}},
		roomWrites:  semaphore.NewWeighted(evictionsInFlight),
		rewordLimit: rate.NewLimiter(rewordsPerSecond, rewordsPerSecond),
		eventLimit:  rate.NewLimiter(eventsPerSecond, eventsPerSecond/4),
		queueLimit:  rate.NewLimiter(queueWritesPerSecond, queueWritesPerSecond),
	}
	r.gangs = newLane(2, func(ctx context.Context, turn gangTurn) bool { return r.failed(ctx, r.syncGang(ctx, turn)) })
	r.pods = newLane(4, func(ctx context.Context, key model.Key) bool { return r.failed(ctx, r.syncPod(ctx, key, false)) })
	r.queues = newLane(1, func(ctx context.Context, name string) bool { return r.failed(ctx, r.syncQueue(ctx, name)) })
	r.pools = newLane(1, func(ctx context.Context, _ struct{}) bool { return r.failed(ctx, r.syncPools(ctx)) })
	r.windows = newLane(1, func(ctx context.Context, _ struct{}) bool { return r.failed(ctx, r.syncWindows(ctx)) })
	r.objects = newLane(1, func(ctx context.Context, o foreignObject) bool { return r.failed(ctx, r.syncObject(ctx, o)) })
	r.gates = newLane(8, func(ctx context.Context, key model.Key) bool { return r.failed(ctx, r.liftGate(ctx, key)) })
	r.setUp = newLane(1, func(ctx context.Context, _ struct{}) bool { return r.failed(ctx, r.createFirstQueues(ctx)) })
	r.nodeRequests = newLane(2, r.tryNodeRequest)
	r.rewords = newLane(1, r.reword)
	r.events = newLane(eventsInFlight, r.recordInTurn)
	r.rounds = newLane(2, func(ctx context.Context, round *round) bool { return r.failed(ctx, r.openRound(ctx, round)) })
	r.requests = newLane(8, func(ctx context.Context, key model.Key) bool {
		return r.failed(ctx, r.retrack(ctx, key)) || r.failed(ctx, r.syncRequest(ctx, key))
	})
	r.notices = newLane(4, r.notify)
	r.outcomes = newOutcomeTracker(r)
	return r
}

func (r *reporter) start(ctx context.Context, workers *sync.WaitGroup) {
	r.gangs.start(ctx, workers)
	r.pods.start(ctx, workers)
	r.queues.start(ctx, workers)
	r.pools.start(ctx, workers)
	r.windows.start(ctx, workers)
	r.objects.start(ctx, workers)
	r.gates.start(ctx, workers)
	r.setUp.start(ctx, workers)
	r.nodeRequests.start(ctx, workers)
	r.rewords.start(ctx, workers)
	r.events.start(ctx, workers)
	r.rounds.start(ctx, workers)
	r.requests.start(ctx, workers)
	r.notices.start(ctx, workers)
	r.outcomes.search.start(ctx, workers)
}

func (r *reporter) add(e *engine.Engine, decisions engine.Decisions) {
	r.inFlight.add(decisions.Bindings)
	r.outcomes.decided(e, decisions)
	giveTurns := func() {
		for _, key := range decisions.Gangs {
			r.gangChanged(key)
		}
	}
	if len(decisions.Gangs) > manyGangs { // a first pass names them all, which must not hold up its bindings
		time.AfterFunc(longestYield, giveTurns)
	} else {
		giveTurns()
	}
	if len(decisions.Pods) > 0 {
		r.rounds.Add(&round{decisions.Pods, decisions.Gangs})
	}
	if decisions.Windows {
		r.windowsChanged()
	}
	for _, name := range decisions.Queues {
		r.queues.Add(name)
	}
}

func (r *reporter) gangChanged(key model.GangKey) { r.gangs.Add(gangTurn{key: key}) }

func (r *reporter) reword(ctx context.Context, item reword) (again bool) {
	switch {
	case !r.stillWaits(item), r.rewordLimit.Wait(ctx) != nil:
		return false
	case item.pod.Name != "":
		return r.failed(ctx, r.syncPod(ctx, item.pod, true))
	default:
		return r.failed(ctx, r.syncGang(ctx, gangTurn{key: item.gang, waited: true, mayReword: true}))
	}
}

// stillWaits keeps what has since started or gone from using up turns, which under churn would never catch up.
func (r *reporter) stillWaits(item reword) bool {
	if item.pod.Name != "" {
		return r.waiting(item.pod) != nil
	}
	gang, _, _ := r.gangStatus(item.gang)
	return gang.Reason != nil
}

// failed reports whether a write should be worked out and tried again.
func (r *reporter) failed(ctx context.Context, err error) bool {
	if err == nil || ctx.Err() != nil || apierrors.IsNotFound(err) {
		return false
	}
	if !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) { // the watch was only behind
		r.log.Warn("cannot write status", "error", err)
	}
	return true
}

// syncStatuses writes those that differ, for a kind that has few objects and need not be served.
func syncStatuses[Status any](ctx context.Context, r *reporter, kind kinds.Kind, want func(e *engine.Engine, name string, seen foreignNote) (_ Status, differs bool)) error {
	_, objects, isServed := r.optional[kind.Name()].followed()
	if !isServed {
		return nil
	}
	var errs []error
	for _, seen := range objects.feed.All() {
		r.urgent.yield(ctx)
		var wanted Status
		var differs bool
		if r.loop.ask(func(e *engine.Engine) { wanted, differs = want(e, seen.Name, seen.note) }); differs {
			errs = append(errs, putStatus(ctx, r, kind.Resource, seen, wanted))
		}
	}
	return errors.Join(errs...)
}

type patchOperation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// putStatus replaces a custom resource's status, if it is still the version that was seen. That way no write
// is repeated while the watch catches up.
func putStatus[Note, Status any](ctx context.Context, r *reporter, resource schema.GroupVersionResource, seen *digest[Note], status Status) error {
	if !seen.isServed.Load() {
		return errEngineIsBehind
	}
	patch, err := json.Marshal([]patchOperation{{"replace", "/metadata/resourceVersion", seen.version}, {"add", "/status", status}})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err = r.clients.metadata.Resource(resource).Namespace(seen.Namespace).Patch(ctx, seen.Name, types.JSONPatchType, patch, metav1.PatchOptions{}, "status")
	return err
}
