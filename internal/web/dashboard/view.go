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

	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/model"
)

// An encodedView is the page's data as JSON, in parts that are sent only when they differ.
type encodedView struct {
	parts map[string]json.RawMessage
	// cost is how long it took to work out.
	cost time.Duration
}

// since returns the parts that differ from an earlier view's.
func (v *encodedView) since(earlier *encodedView) map[string]json.RawMessage {
	parts := maps.Clone(v.parts)
	maps.DeleteFunc(parts, func(name string, part json.RawMessage) bool { return bytes.Equal(part, earlier.parts[name]) })
	return parts
}

// Times on the page are seconds since 1970.
type about struct {
	Source string `json:"source"`
	// Now is set if the clock stands still.
	Now     int64    `json:"now,omitempty"`
	IsStale bool     `json:"isStale,omitempty"`
	Notes   []string `json:"notes"`
}

// A reading is the board's digests, put together.
type reading struct {
	*model.Cluster
	isGPU []bool // by resource

	queues  []inspect.Queue
	notices []inspect.Notice
	// groups are the objects of gangs and of their parts. gangs are also those that have only pods.
	groups, gangs []inspect.Gang
	// written holds the gangs that have a status from berth.
	written     map[inspect.ID]*inspect.Gang
	waitingPods []inspect.Pod
	// schedulers has the name of each pod's, and ours are those that are berth.
	schedulers map[model.Key]string
	ours       sets.Set[string]
}

func (b *Board) encode() *encodedView {
	start, parts := time.Now(), map[string]json.RawMessage{"about": toJSON(b.about())}
	if b.isRead {
		b.settle()
		r := b.read()
		parts["map"], parts["queues"] = toJSON(r.gpuMap()), toJSON(r.queueTree())
		parts["waiting"], parts["evictions"] = toJSON(r.waitingList()), toJSON(r.evictionList())
	}
	return &encodedView{parts, time.Since(start)}
}

func toJSON[T any](value T) json.RawMessage {
	text, err := json.Marshal(value)
	utilruntime.Must(err) // the views hold only text and finite numbers
	return text
}

func (b *Board) about() about {
	a := about{Source: b.options.Source, Now: seconds(b.frozen), Notes: []string{}}
	for _, subject := range slices.Sorted(maps.Keys(b.notes)) {
		if n := b.notes[subject]; n.text != "" && !slices.Contains(a.Notes, n.text) {
			a.Notes, a.IsStale = append(a.Notes, n.text), a.IsStale || n.isFailure
		}
	}
	return a
}

func (b *Board) read() *reading {
	r := &reading{
		Cluster: b.cluster, written: map[inspect.ID]*inspect.Gang{},
		schedulers: make(map[model.Key]string, b.cluster.Pods()), ours: sets.New(b.options.SchedulerNames...),
	}
	for id := range model.Resource(r.Resources.Len()) {
		r.isGPU = append(r.isGPU, isGPU(r.Resources.Name(id)))
	}
	for d := range b.digests {
		r.add(d)
	}
	// Which pod speaks for a gang must not depend on a map's order, or an unchanged view would be sent again.
	slices.SortFunc(r.waitingPods, func(a, b inspect.Pod) int { return strings.Compare(a.Name, b.Name) })
	r.gangs = inspect.Gangs(r.groups, r.waitingPods)
	for i := range r.gangs {
		if g := &r.gangs[i]; g.Phase != "" {
			r.written[g.ID] = g
		}
	}
	for d := range b.digests {
		if d.pod != nil && !r.ours.Has(d.pod.Scheduler) && r.written[d.pod.Gang] != nil {
			r.ours.Insert(d.pod.Scheduler)
		}
	}
	return r
}

func (r *reading) add(d *digest) {
	switch {
	case d.pod != nil:
		if r.schedulers[model.Key{Namespace: d.pod.Gang.Namespace, Name: d.pod.Name}] = d.pod.Scheduler; d.pod.Waits() {
			r.waitingPods = append(r.waitingPods, *d.pod)
		}
	case d.gang != nil:
		r.groups = append(r.groups, *d.gang)
	case d.queue != nil:
		r.queues = append(r.queues, *d.queue)
	case d.notice != nil:
		r.notices = append(r.notices, *d.notice)
	}
}

// gpusOf counts what a pod holds, or else what it asks for. A plain resource that stands for a class is listed under both names.
func (r *reading) gpusOf(p *model.Pod) float64 {
	var plain, byClass float64
	for _, ask := range p.Shape.Request {
		if counts := r.isGPU[ask.ID] || (ask.ID == model.Unoffered && isGPU(ask.Resource)); !counts {
			continue
		}
		if _, isClass := classOf(ask.Resource); isClass {
			byClass += model.SizeOf(ask.Amount)
		} else {
			plain += model.SizeOf(ask.Amount)
		}
	}
	return max(plain, byClass)
}

func seconds(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Unix()
}
