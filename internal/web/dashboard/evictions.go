package dashboard

import (
	"cmp"
	"slices"
	"strings"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/reason"
)

// An evictionRow is the pods that one gang lost to one claimant or for one cause, at about one time.
type evictionRow struct {
	At      int64  `json:"at"`
	Gang    string `json:"gang"`
	Queue   string `json:"queue,omitempty"`
	Kind    string `json:"kind"`
	Pods    int32  `json:"pods"`
	GPUs    int64  `json:"gpus"`
	Message string `json:"message"`
	For     string `json:"for,omitempty"`
	// Outcome completes a sentence about the claimant.
	Outcome string `json:"outcome,omitempty"`
}

// togetherSeconds is how long after the first of a gang's pods another may go and still share its row.
const togetherSeconds = 30

// evictionList has the latest first.
func (r *reading) evictionList() []evictionRow {
	type rowKey struct {
		victim    inspect.ID
		reference string
	}
	rows, latest := []evictionRow{}, map[rowKey]int{}
	for _, e := range inspect.History(r.notices, r.groups) {
		key, row := rowKey{e.GangID(), e.Claimant.Reference}, rowOf(e.GangID(), e.Queue, &e.Eviction)
		if i, has := latest[key]; has && row.At-rows[i].At <= togetherSeconds && (key.reference != "" || row.Message == rows[i].Message) {
			rows[i].Pods, rows[i].GPUs = rows[i].Pods+1, rows[i].GPUs+row.GPUs
		} else {
			row.Pods, latest[key] = 1, len(rows)
			rows = append(rows, row)
		}
	}
	// Events expire, but a gang keeps its last eviction.
	for i := range r.gangs {
		if g := &r.gangs[i]; g.LastEviction != nil {
			if _, isListed := latest[rowKey{g.ID, g.LastEviction.Claimant.Reference}]; !isListed {
				rows = append(rows, rowOf(g.ID, g.Queue, g.LastEviction))
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b evictionRow) int { return cmp.Compare(b.At, a.At) })
	return rows
}

func rowOf(victim inspect.ID, queue string, e *v1alpha1.Eviction) evictionRow {
	row := evictionRow{
		At: seconds(e.Time.Time), Gang: victim.String(), Queue: queue, Kind: e.Kind, Pods: e.Pods, GPUs: e.GPUs,
		Message: e.Message, For: e.Claimant.Name,
	}
	if row.For != "" { // the reader may know more than the victim was told
		row.Message = strings.Replace(row.Message, reason.Stranger(e.Claimant.Mention()), row.For, 1)
	}
	if e.Claimant.Outcome != "" {
		row.Outcome = inspect.InWords(e)
	}
	return row
}
