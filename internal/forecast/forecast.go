// Package forecast estimates when waiting gangs will start, by playing a second engine forward. It assumes that no
// other work comes, that each gang runs for its maxRuntime or else for ever, and that victims go at once and come back.
package forecast

import (
	"context"
	"reflect"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/heap"
	"berth.dev/berth/internal/model"
)

const (
	// A forecast ends at whichever of these it reaches first.
	horizon    = 30 * 24 * time.Hour
	mostStarts = 1000
	mostPasses = 50_000
	// mostPods is the largest cluster of which a second model is worth the memory.
	mostPods = 50_000
)

// IsPossible reports whether some gang waits to start, and some running gang has a known end.
func IsPossible(e *engine.Engine, now time.Time) bool {
	var waits, ends bool
	for g := range e.Model().Gangs() {
		_, hasEnd := g.End(now)
		waits, ends = waits || isWaiting(g), ends || (hasEnd && g.IsRunning())
	}
	return waits && ends && e.Model().Pods() <= mostPods
}

func isWaiting(g *model.Gang) bool {
	return g.Problem == nil && g.Root != nil && g.Root.Waiting > 0 && !g.IsRunning()
}

// Copy returns an object that an engine has been given, for another engine, with what a restart would read from its status.
func Copy(e *engine.Engine, object model.Object) model.Object {
	own := reflect.New(reflect.TypeOf(object).Elem())
	own.Elem().Set(reflect.ValueOf(object).Elem())
	switch o := own.Interface().(type) {
	case *model.GangSpec:
		if g := e.Model().Gang(o.Key); g != nil {
			if o.Record = new(g.NewRecord()); g.IsRunning() {
				o.Record.Phase = v1alpha1.GangRunning
			}
		}
	case *model.QueueSpec:
		status, _ := e.Queue(o.Name)
		o.Record, o.Record.Core = status.Record, status.Core
	case *model.PodSpec:
		if p := e.Model().Pod(o.Key); p != nil && p.UID == o.UID && p.Node != nil {
			o.NodeName, o.Scheduled, o.OnCards = p.Node.Name, p.Since, slices.Clone(p.Cards)
		}
	}
	copied, _ := reflect.TypeAssert[model.Object](own)
	return copied
}

// An end is when a gang's pods go, or one pod that is being deleted.
type end struct {
	heap.Position
	at   time.Time
	gang *model.Gang
	pod  *model.PodSpec
}

// isVoid reports whether the gang has been evicted since.
func (e *end) isVoid() bool {
	if e.gang == nil {
		return false
	}
	at, ends := e.gang.End(e.at)
	return !ends || at.After(e.at)
}

type forecast struct {
	engine  *engine.Engine
	now     time.Time
	objects map[model.GangKey]*model.GangSpec
	ends    heap.Heap[*end]
	// waiting holds the gangs that have yet to get an estimate.
	waiting  map[model.GangKey]bool
	starts   map[model.GangKey]time.Time
	replaced int
}

// Starts returns when each gang that waits would start, if it would. It takes over the objects, and leaves out plugins,
// which must hear only of what really happens. If the context ends, it returns the earliest.
func Starts(ctx context.Context, settings config.Config, objects []model.Object, memory *engine.Memory, now time.Time) map[model.GangKey]time.Time {
	f := &forecast{
		engine: engine.New(withoutPlugins(settings)), now: now, objects: map[model.GangKey]*model.GangSpec{},
		ends: heap.New(func(a, b *end) int { return a.at.Compare(b.at) }), waiting: map[model.GangKey]bool{}, starts: map[model.GangKey]time.Time{},
	}
	for _, object := range objects {
		f.add(object)
	}
	decisions := f.engine.Resume(memory, now)
	for _, g := range slices.SortedFunc(f.engine.Model().Gangs(), (*model.Gang).Compare) {
		if f.awaitEnd(g); isWaiting(g) {
			f.waiting[g.Key] = true
		}
	}
	for range mostPasses {
		if f.carryOut(decisions); len(f.waiting) == 0 || len(f.starts) >= mostStarts || ctx.Err() != nil {
			break
		}
		if len(decisions.Evictions) == 0 && !f.advance(now.Add(horizon)) {
			break
		}
		decisions = f.engine.Schedule(f.now)
	}
	return f.starts
}

func withoutPlugins(settings config.Config) config.Config {
	tiers := settings.Admission.Tiers
	settings.Admission.Tiers = nil
	for _, tier := range tiers {
		builtIn := slices.DeleteFunc(slices.Clone(tier), func(name string) bool { return !slices.Contains(config.BuiltInVoters(), name) })
		settings.Admission.Tiers = append(settings.Admission.Tiers, builtIn)
	}
	return settings
}

func (f *forecast) add(object model.Object) {
	switch o := object.(type) {
	case *model.GangSpec:
		f.objects[o.Key] = o
	case *model.PodSpec:
		if o.Deleting && o.DeleteBy.After(f.now) { // one that is overdue may never go
			f.ends.Put(&end{at: o.DeleteBy, pod: o})
		}
	}
	f.engine.Set(object)
}

func (f *forecast) awaitEnd(g *model.Gang) {
	if at, ends := g.End(f.now); ends && !g.Started.IsZero() && at.After(f.now) {
		f.ends.Put(&end{at: at, gang: g})
	}
}

func (f *forecast) carryOut(decisions engine.Decisions) {
	cluster := f.engine.Model()
	for i, b := range decisions.Bindings {
		if f.waiting[b.Gang] {
			f.starts[b.Gang] = f.now
			delete(f.waiting, b.Gang)
		}
		if g := cluster.Gang(b.Gang); g.Started.Equal(f.now) && (i == 0 || decisions.Bindings[i-1].Gang != b.Gang) {
			f.awaitEnd(g)
		}
		if b.Prepare == nil { // or it stays assumed, which keeps its volumes and devices
			bound := *cluster.Pod(b.Pod).PodSpec
			bound.NodeName, bound.Scheduled, bound.Nominated = b.Node, f.now, ""
			f.engine.Set(&bound)
		}
	}
	for _, batch := range decisions.Evictions {
		for _, victim := range batch.Victims {
			f.evict(cluster.Pod(victim.Pod))
		}
	}
}

// evict has a victim's controller replace it, unless its time is over.
func (f *forecast) evict(p *model.Pod) {
	if p == nil { // its gang has ended
		return
	}
	if at, ends := p.Gang.End(f.now); ends && !at.After(f.now) {
		f.finish(p.Gang)
		return
	}
	again := *p.PodSpec
	if f.engine.Remove(p.PodSpec); again.Owner != "" {
		f.replaced++
		again.UID, again.NodeName, again.OnCards, again.Created, again.Signals = types.UID(strconv.Itoa(f.replaced)), "", nil, f.now, model.Signals{}
		f.engine.Set(&again)
	}
}

func (f *forecast) finish(g *model.Gang) {
	for _, p := range slices.Backward(slices.Clone(g.Pods)) {
		f.engine.Remove(p.PodSpec)
	}
	if object := f.objects[g.Key]; object != nil {
		f.engine.Remove(object)
	}
}

// advance moves the clock to the next thing that happens before a limit, and reports whether there is any.
func (f *forecast) advance(limit time.Time) bool {
	next := limit
	if at, due := f.engine.Deadline(); due && at.Before(next) {
		next = at
	}
	for f.ends.Len() > 0 && f.ends.First().isVoid() { // a pass that would not have come could decide otherwise
		f.ends.Remove(f.ends.First())
	}
	if f.ends.Len() > 0 && f.ends.First().at.Before(next) {
		next = f.ends.First().at
	}
	for f.now = next; f.ends.Len() > 0 && !f.ends.First().at.After(next); {
		first := f.ends.First()
		if f.ends.Remove(first); first.pod != nil {
			f.engine.Remove(first.pod)
		} else if !first.isVoid() {
			f.finish(first.gang)
		}
	}
	return next.Before(limit)
}
