package dashboard

import (
	"slices"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/inspect"
)

// A waitingList holds each sentence once, since a backlog of any length has few.
type waitingList struct {
	Gangs     []waitingRow `json:"gangs"`
	Sentences []string     `json:"sentences"`
}

type waitingRow struct {
	Gang   string `json:"gang"`
	Queue  string `json:"queue,omitempty"`
	Pods   int32  `json:"pods"`
	GPUs   int64  `json:"gpus"`
	Since  int64  `json:"since,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Message and Remedy are indexes of sentences.
	Message       int   `json:"message"`
	Remedy        int   `json:"remedy"`
	ExpectedStart int64 `json:"expectedStart,omitempty"`
}

func (r *reading) waitingList() waitingList {
	list, indexes := waitingList{Gangs: []waitingRow{}, Sentences: []string{}}, map[string]int{}
	indexOf := func(sentence string) int {
		if _, isKnown := indexes[sentence]; !isKnown {
			indexes[sentence], list.Sentences = len(list.Sentences), append(list.Sentences, sentence)
		}
		return indexes[sentence]
	}
	wanted := r.gpusWanted()
	var unstarted, growing []inspect.Gang // one that waits only for its surplus matters less
	for _, g := range inspect.Waiting(r.gangs) {
		if g.Phase == v1alpha1.GangRunning {
			growing = append(growing, g)
		} else {
			unstarted = append(unstarted, g)
		}
	}
	for _, g := range slices.Concat(unstarted, r.unexplained(), growing) {
		since := g.Created
		if g.LastEviction != nil {
			since = g.LastEviction.Time.Time
		}
		list.Gangs = append(list.Gangs, waitingRow{
			Gang: g.String(), Queue: g.Queue, Pods: g.Waiting, GPUs: wanted[g.ID], Since: seconds(since),
			Reason: g.Reason, Message: indexOf(g.Message), Remedy: indexOf(g.Remedy), ExpectedStart: seconds(g.ExpectedStart.Time),
		})
	}
	return list
}

func (r *reading) gpusWanted() map[inspect.ID]int64 {
	wanted := map[inspect.ID]int64{}
	for g := range r.Gangs() {
		for _, p := range g.Pods {
			if p.IsPending() {
				wanted[inspect.IDOf(g.Key)] += r.gpusOf(p)
			}
		}
	}
	return wanted
}

// unexplained returns the waiting gangs of berth's whose status cannot be read, as when no berth runs. Their pods speak for them.
func (r *reading) unexplained() (gangs []inspect.Gang) {
	isPart, indexes := map[inspect.ID]bool{}, map[inspect.ID]int{}
	for i := range r.groups {
		isPart[r.groups[i].ID] = r.groups[i].PartOf != inspect.ID{}
	}
	for i := range r.waitingPods {
		p := &r.waitingPods[i]
		if !r.ours.Has(p.Scheduler) || r.byID[p.Gang] != nil || isPart[p.Gang] {
			continue
		}
		if _, isListed := indexes[p.Gang]; !isListed {
			indexes[p.Gang], gangs = len(gangs), append(gangs, inspect.Gang{ID: p.Gang, Created: p.Created, Reason: p.Reason, Message: p.Message})
		}
		gangs[indexes[p.Gang]].Waiting++
	}
	return gangs
}
