package engine

import (
	"cmp"
	"iter"
	"slices"

	"berth.dev/berth/internal/model"
)

// A claim outlasts a restart in its pods' nominations. So that one write can store many, the first of every so many
// nominated pods can list the others'.
const nominationsListed = 64

// nominations are those of one gang, once they have been asked for.
type nominations struct {
	nodes map[model.Key]string
	lists map[model.Key]model.Nominations
}

// nominatedNodes returns the node of each of the gang's pods for which room is claimed.
func (w *entry) nominatedNodes() map[model.Key]string {
	if w.nominated.nodes == nil && len(w.Claims) > 0 {
		w.nominated.nodes = w.Nominations()
	}
	return w.nominated.nodes
}

func (w *entry) nominees() (pods []model.Key) {
	for _, p := range w.Gang.Pods {
		if w.nominatedNodes()[p.Key] != "" {
			pods = append(pods, p.Key)
		}
	}
	return pods
}

// listOn returns the nominations that one of the gang's pods can store for others.
func (w *entry) listOn(pod model.Key) model.Nominations {
	if w.nominated.lists == nil {
		w.nominated.lists = map[model.Key]model.Nominations{}
		for lister, others := range lists(w.nominees()) {
			w.nominated.lists[lister] = model.JoinNominations(others, w.nominatedNodes())
		}
	}
	return w.nominated.lists[pod]
}

// Nominees returns the pods of a gang for which room is held.
func (e *Engine) Nominees(key model.GangKey) []model.Key {
	if w := e.byGang[e.cluster.Gang(key)]; w != nil && len(w.Claims) > 0 {
		return w.nominees()
	}
	return nil
}

// Listers returns those of a gang's nominees whose statuses hold the nominations of all.
func Listers(nominees []model.Key) (listers []model.Key) {
	for lister := range lists(nominees) {
		listers = append(listers, lister)
	}
	return listers
}

// lists yields each lister with the other nominees that it lists.
func lists(nominees []model.Key) iter.Seq2[model.Key, []model.Key] {
	return func(yield func(model.Key, []model.Key) bool) {
		for pods := range slices.Chunk(nominees, nominationsListed) {
			if !yield(pods[0], pods[1:]) {
				return
			}
		}
	}
}

// storedNominations returns the node that each of a gang's pods was nominated to before a restart. A list is written
// first, and so is the later word.
func (e *Engine) storedNominations(g *model.Gang) func(*model.Pod) *model.Node {
	var listed map[string]string
	for _, p := range g.Pods {
		if p.IsPending() && p.Nominated != "" {
			listed = p.Nominations.AddTo(listed)
		}
	}
	return func(p *model.Pod) *model.Node { return e.cluster.Node(cmp.Or(listed[p.Name], p.Nominated)) }
}
