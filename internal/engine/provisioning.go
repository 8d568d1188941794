package engine

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

const (
	// noticeWithin is how long a gang's pods are kept from autoscalers while none has taken up its request. It may be that none reads those.
	noticeWithin = 30 * time.Second
	// answerWithin is how long an autoscaler has to take up a gang's request. Then the pods ask for themselves.
	answerWithin = 5 * time.Minute
	// mostPodSets is what a ProvisioningRequest can hold.
	mostPodSets = 32
)

// A PodSet is so many equal pods for which a gang lacks nodes.
type PodSet struct {
	// Pod is one of them, or if they do not exist yet, one that comes before them.
	Pod       model.Key
	UID       types.UID
	IsStandIn bool
	Needs     *model.Needs
	Count     int
}

// NodesWanted returns the pods of a gang's minimum if all that it lacks is nodes, and those are best asked for at once.
// It reports false while the gang has yet to have its turn.
func (e *Engine) NodesWanted(key model.GangKey) (pods []PodSet, isKnown bool) {
	w := e.byGang[e.cluster.Gang(key)]
	if w == nil || w.Cohort == nil {
		return nil, true
	}
	if pods = e.minimumOf(w.Gang); pods == nil {
		return nil, true
	}
	// One that no node could take is not put to the vote, and its later pods have met no ResourceQuota.
	if !w.admitted && w.Gang.HasStandIns() && e.committee.Vote(e.request(w), e.pass.now).Vote == plugin.Reject {
		return nil, true
	}
	if code := e.gangReason(w).Code(); !code.LacksNodes() {
		return nil, code != reason.CodeInLine
	}
	return pods, true
}

// NodesToRequest returns what NodesWanted does, for a gang that has no request yet.
func (e *Engine) NodesToRequest(key model.GangKey) (pods []PodSet) {
	if g := e.cluster.Gang(key); g != nil && e.cluster.NodeRequestOf(g) == nil {
		pods, _ = e.NodesWanted(key)
	}
	return pods
}

// minimumOf returns the pods that a gang would start with, or nil if no request could be made of them. One pod needs
// none, unless it would wait for the answer.
func (e *Engine) minimumOf(g *model.Gang) (sets []PodSet) {
	if !e.cluster.HasAutoscaler() || g.Root.IsFormed() || !g.Root.CanForm || g.Rights != model.NoRights {
		return nil
	}
	first, at := g.Pods[slices.IndexFunc(g.Pods, (*model.Pod).IsLive)], map[*model.Shape]int{}
	for _, part := range g.Root.AppendMinimum(nil) {
		p := part.Pods[0]
		if _, has := at[part.Shape]; !has {
			if len(sets) == mostPodSets || !fitsTemplate(p) {
				return nil
			}
			if at[part.Shape], sets = len(sets), append(sets, PodSet{p.Key, p.UID, part.IsStandIn, p.Needs, 0}); part.IsStandIn {
				sets[len(sets)-1].Pod, sets[len(sets)-1].UID = first.Key, first.UID
			}
		}
		sets[at[part.Shape]].Count += len(part.Pods)
	}
	if len(sets) == 1 && sets[0].Count == 1 && g.Patience().Length == 0 {
		return nil
	}
	return sets
}

// fitsTemplate reports whether a PodTemplate tells an autoscaler what a pod needs. Claims of its own are not in one,
// nor is a part of a GPU that no container requests.
func fitsTemplate(p *model.Pod) bool {
	isEphemeral := func(v corev1.Volume) bool { return v.Ephemeral != nil }
	hasClaims := p.Uses != nil && (len(p.Uses.Spec.ResourceClaims) > 0 || slices.ContainsFunc(p.Uses.Spec.Volumes, isEphemeral))
	return !hasClaims && p.Shape.Part.Resource != model.GPU
}

// isRequested reports whether a request speaks for its gang's pods. If it does so only for a time, the gang is looked at
// again when that is over.
func (e *Engine) isRequested(w *entry) bool {
	r := e.cluster.NodeRequestOf(w.Gang)
	if r != nil && r.Answer == model.Unanswered {
		return !e.hasCome(w, r.Created.Add(noticeWithin)) || !e.hasCome(w, r.Created.Add(answerWithin))
	}
	return r != nil && r.Answer != model.Declined
}

// IsRequestHeeded reports whether an autoscaler works on a gang's request, or can be expected to in a moment.
func (e *Engine) IsRequestHeeded(key model.GangKey) bool {
	w := e.byGang[e.cluster.Gang(key)]
	if w == nil || !w.isRequested {
		return false
	}
	r := e.cluster.NodeRequestOf(w.Gang)
	return r != nil && (r.Answer != model.Unanswered || e.pass.now.Before(r.Created.Add(noticeWithin)))
}

func (e *Engine) asksForStandIns(g *model.Gang) bool { return g.HasStandIns() && e.minimumOf(g) != nil }

// awaitsRequest reports whether a gang's stand-ins have nodes asked for, or are about to.
func (e *Engine) awaitsRequest(w *entry) bool {
	switch g := w.Gang; {
	case !e.asksForStandIns(g):
		return false
	case e.cluster.NodeRequestOf(g) != nil:
		w.askedAt = time.Time{}
		return w.isRequested
	default:
		w.askedAt = cmp.Or(w.askedAt, e.pass.now)
		return !e.hasCome(w, w.askedAt.Add(answerWithin))
	}
}

// provisioning is where a gang stands with the autoscaler.
type provisioning struct {
	// isRequested is whether a request speaks for its pods. askedAt is since when one has been due, if there is none.
	isRequested bool
	askedAt     time.Time
}
