package dashboard

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/model"
)

// An encodedView is the page's data as JSON, in parts that are sent only when they differ.
type encodedView struct {
	parts map[string]json.RawMessage
	// cost is how long it took to work out.
	cost time.Duration
	// reading is nil until the cluster has been read.
	reading *reading
}

// since returns the parts that differ from an earlier view's.
func (v *encodedView) since(earlier *encodedView) map[string]json.RawMessage {
	parts := maps.Clone(v.parts)
	maps.DeleteFunc(parts, func(name string, part json.RawMessage) bool { return bytes.Equal(part, earlier.parts[name]) })
	return parts
}

// ofGang must be called while the view is up to date.
func (v *encodedView) ofGang(name string) *encodedView {
	if v.reading == nil {
		return &encodedView{}
	}
	return &encodedView{parts: map[string]json.RawMessage{"gang": toJSON(v.reading.gangPage(name))}, cost: v.cost}
}

// A reading is the board's digests, put together.
type reading struct {
	*model.Cluster
	isGPU []bool // by resource

	queues  []inspect.Queue
	notices []inspect.Notice
	// groups are the objects of gangs and of their parts. gangs are also those that have only pods.
	groups, gangs []inspect.Gang
	pods          []inspect.Pod
	// byID holds the gangs. held and wanted count their GPUs.
	byID         map[inspect.ID]*inspect.Gang
	held, wanted map[inspect.ID]float64
	// ours are the schedulers that are berth.
	ours sets.Set[string]

	// windows have not ended, and windowsOf has them by node.
	windows   []*v1alpha1.Window
	windowsOf map[string][]*v1alpha1.Window

	health map[string]nodeHealth
	// tolerated holds the keys of the taints that some pod with GPUs tolerates.
	tolerated sets.Set[string]
}

func (b *Board) encode() *encodedView {
	start, about, v := time.Now(), b.about(), &encodedView{parts: map[string]json.RawMessage{}}
	if b.isRead {
		b.settle()
		r := b.read()
		v.reading, v.parts["map"], v.parts["queues"] = r, toJSON(r.gpuMap()), toJSON(r.queueTree())
		v.parts["running"], v.parts["waiting"], v.parts["evictions"] = toJSON(r.runningList()), toJSON(r.waitingList()), toJSON(r.evictionList())
		v.parts["windows"], v.parts["use"] = toJSON(r.windowList()), toJSON(b.use.chart(r.queues))
		if b.frozen.IsZero() && about.Failure == "" {
			about.Silence = b.silence(r, start)
		}
	}
	v.parts["about"], v.cost = toJSON(about), time.Since(start)
	return v
}

func toJSON[T any](value T) json.RawMessage {
	text, err := json.Marshal(value)
	utilruntime.Must(err) // the views hold only text and finite numbers
	return text
}

func (b *Board) read() *reading {
	r := &reading{
		Cluster: b.cluster, byID: map[inspect.ID]*inspect.Gang{}, held: map[inspect.ID]float64{}, wanted: map[inspect.ID]float64{},
		health: map[string]nodeHealth{}, tolerated: sets.New[string](), windowsOf: map[string][]*v1alpha1.Window{},
	}
	for id := range model.Resource(r.Resources.Len()) {
		r.isGPU = append(r.isGPU, isGPU(r.Resources.Name(id)))
	}
	var pods []*inspect.Pod
	for d := range b.digests {
		if r.add(d); d.pod != nil {
			pods = append(pods, d.pod)
		}
	}
	r.setAside()
	// Which pod speaks for a gang must not depend on a map's order, or an unchanged view would be sent again.
	slices.SortFunc(pods, func(a, b *inspect.Pod) int { return strings.Compare(a.Name, b.Name) })
	r.pods = make([]inspect.Pod, len(pods))
	for i, p := range pods {
		r.pods[i] = *p
	}
	r.gangs = inspect.Gangs(r.groups, r.pods)
	r.ours = inspect.Schedulers(r.gangs).Insert(b.options.SchedulerNames...)
	for i := range r.gangs {
		r.byID[r.gangs[i].ID] = &r.gangs[i]
	}
	for g := range r.Gangs() {
		for _, p := range g.Pods {
			if p.IsPending() {
				r.wanted[inspect.IDOf(g.Key)] += r.gpusOf(p)
			} else if p.NodeName != "" {
				r.held[inspect.IDOf(g.Key)] += r.gpusOf(p)
			}
		}
	}
	return r
}

func (r *reading) add(d *digest) {
	switch r.tolerated.Insert(d.tolerates...); {
	case d.gang != nil:
		r.groups = append(r.groups, *d.gang)
	case d.queue != nil:
		r.queues = append(r.queues, *d.queue)
	case d.notice != nil:
		r.notices = append(r.notices, *d.notice)
	case d.window != nil && d.window.Status.Phase != v1alpha1.WindowEnded:
		r.windows = append(r.windows, d.window)
	case d.health != nil:
		r.health[d.health.name] = *d.health
	}
}

// gpusOf counts what a pod holds, or else what it asks for.
func (r *reading) gpusOf(p *model.Pod) float64 {
	var count gpuCount
	for _, ask := range p.Shape.Request {
		if r.isGPU[ask.ID] || ask.ID == model.Unoffered {
			count.add(ask.Resource, model.SizeOf(ask.Amount))
		}
	}
	return count.total()
}

// seconds gives a time as the page takes it.
func seconds(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Unix()
}
