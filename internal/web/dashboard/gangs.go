package dashboard

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/model"
)

type runningRow struct {
	Gang  string  `json:"gang"`
	Queue string  `json:"queue,omitempty"`
	Pods  int32   `json:"pods"`
	GPUs  float64 `json:"gpus,omitempty"`
	Since int64   `json:"since,omitempty"`
	// IsShort is whether it holds its room with fewer pods than its minimum.
	IsShort bool `json:"isShort,omitempty"`
}

// runningList has the largest first.
func (r *reading) runningList() []runningRow {
	rows := []runningRow{}
	for _, g := range inspect.Running(r.gangs, r.ours) {
		rows = append(rows, runningRow{
			Gang: g.String(), Queue: r.queueOf(&g), Pods: g.Bound, GPUs: r.held[g.ID], Since: seconds(g.Started),
			IsShort: g.Phase == v1alpha1.GangPending || g.Phase == v1alpha1.GangAdmitted,
		})
	}
	slices.SortStableFunc(rows, func(a, b runningRow) int { return cmp.Or(cmp.Compare(b.GPUs, a.GPUs), cmp.Compare(b.Pods, a.Pods)) })
	return rows
}

// queueOf works out the queue of a gang on which berth has not written it.
func (r *reading) queueOf(g *inspect.Gang) string {
	if g.Phase == "" && len(g.Members) > 0 {
		if p := r.podOf(g.Members[0]); p != nil && p.Gang != nil && p.Gang.Queue != nil {
			return p.Gang.Queue.Spec.Name
		}
	}
	return g.Queue
}

// podOf returns nil for a pod with no GPU, which the model is spared.
func (r *reading) podOf(p *inspect.Pod) *model.Pod {
	return r.Pod(model.Key{Namespace: p.Gang.Namespace, Name: p.Name})
}

// A gangPage is all that is known of one gang, but for its evictions, which every view has.
type gangPage struct {
	inspect.Gang

	State string `json:"state"`
	// Line is its place in its queue's, in words.
	Line string `json:"line,omitempty"`
	// Racks end with the pods that have no node.
	Racks []gangRack `json:"racks"`
}

type gangRack struct {
	Name string    `json:"name"`
	Pods []gangPod `json:"pods"`
}

type gangPod struct {
	Name         string    `json:"name"`
	Node         string    `json:"node,omitempty"`
	Nominated    string    `json:"nominated,omitempty"`
	GPUs         float64   `json:"gpus,omitempty"`
	CheckpointBy time.Time `json:"checkpointBy,omitzero"`
	// Trouble is its node's.
	Trouble string `json:"trouble,omitempty"`
}

// gangPage returns nil if there is no gang of that namespace/name.
func (r *reading) gangPage(name string) *gangPage {
	at := slices.IndexFunc(r.gangs, func(g inspect.Gang) bool { return g.String() == name })
	if at < 0 {
		return nil
	}
	page := &gangPage{Gang: r.gangs[at], Racks: []gangRack{}}
	page.Queue, page.State = r.queueOf(&page.Gang), r.stateOf(&page.Gang)
	if page.Place > 0 {
		page.Line = inspect.PlaceInWords(page.Place)
	}
	byRack := map[string][]gangPod{}
	var unplaced []gangPod
	for _, p := range page.Members {
		pod := gangPod{Name: p.Name, Node: p.Node, Nominated: p.Nominated, CheckpointBy: p.CheckpointBy}
		if modelled := r.podOf(p); modelled != nil {
			pod.GPUs = r.gpusOf(modelled)
		}
		if p.Waits() {
			unplaced = append(unplaced, pod)
			continue
		}
		var rack string
		if n := r.Node(p.Node); n != nil {
			rack, pod.Trouble = r.Racks().Locate(n).Name, r.closure(n)
		}
		byRack[rack] = append(byRack[rack], pod)
	}
	for rack, pods := range byRack {
		page.Racks = append(page.Racks, gangRack{rack, pods})
	}
	slices.SortFunc(page.Racks, func(a, b gangRack) int { return cmp.Or(compareNames(a.Name, b.Name), strings.Compare(a.Name, b.Name)) })
	if len(unplaced) > 0 {
		page.Racks = append(page.Racks, gangRack{Pods: unplaced})
	}
	for _, rack := range page.Racks {
		slices.SortStableFunc(rack.Pods, func(a, b gangPod) int { // those in trouble first, since the page shows only so many
			return cmp.Or(model.TrueFirst(a.Trouble != "", b.Trouble != ""), compareNames(a.Name, b.Name))
		})
	}
	return page
}

func (r *reading) stateOf(g *inspect.Gang) string {
	switch {
	case g.Phase != "":
		return string(g.Phase)
	case len(g.Members) > 0 && !g.IsFor(r.ours):
		return "Left to " + g.Members[0].Scheduler
	case g.Bound > 0:
		return string(v1alpha1.GangRunning)
	default:
		return string(v1alpha1.GangPending)
	}
}
