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
	Gang   string  `json:"gang"`
	Queue  string  `json:"queue,omitempty"`
	Pods   int32   `json:"pods"`
	GPUs   float64 `json:"gpus"`
	Since  int64   `json:"since,omitempty"`
	Reason string  `json:"reason,omitempty"`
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
	for _, g := range r.waitingGangs() {
		since := g.Created
		if g.LastEviction != nil {
			since = g.LastEviction.Time.Time
		}
		list.Gangs = append(list.Gangs, waitingRow{
			Gang: g.String(), Queue: g.Queue, Pods: g.Waiting, GPUs: r.wanted[g.ID], Since: seconds(since),
			Reason: g.Reason, Message: indexOf(g.Message), Remedy: indexOf(g.Remedy), ExpectedStart: seconds(g.ExpectedStart.Time),
		})
	}
	return list
}

// waitingGangs has those that wait to start, then those of berth's on which it has said nothing, as when it does not
// run, and last those that wait only for their surplus.
func (r *reading) waitingGangs() []inspect.Gang {
	var unstarted, unexplained, growing []inspect.Gang
	for _, g := range inspect.Waiting(r.gangs) {
		if g.Phase == v1alpha1.GangRunning {
			growing = append(growing, g)
		} else if g.Phase != "" {
			unstarted = append(unstarted, g)
		}
	}
	for i := range r.gangs {
		if g := &r.gangs[i]; g.Phase == "" && g.Waiting > 0 && g.IsFor(r.ours) {
			unexplained = append(unexplained, *g)
		}
	}
	return slices.Concat(inTurns(unstarted), inTurns(unexplained), inTurns(growing))
}

// inTurns takes a gang of each queue in turn, so that one queue's backlog does not fill the page.
func inTurns(gangs []inspect.Gang) []inspect.Gang {
	var rounds [][]inspect.Gang
	taken := map[string]int{}
	for _, g := range gangs {
		round := taken[g.Queue]
		if taken[g.Queue]++; round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], g)
	}
	return slices.Concat(rounds...)
}
