package replay

import (
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

// A pod waits, then starts on a node, and once it is ready does its part of its job's work.
type pod struct {
	*model.PodSpec
	// card is the number of the GPU that it shares, if any, and cardUser the name under which it has its GPUs.
	card, cardUser string
	job            *job
	isReady        bool
	// startedAt is when it last began to start. One that is idle waits for its job to be mended, or is dead.
	startedAt      time.Time
	isIdle, isDead bool
}

func (p *pod) gpus() float64 { return float64(p.job.GPUsOf(p.Index)) * p.job.PartOfEach() }

// readyAt is for a pod that has a node.
func (p *pod) readyAt() time.Time { return p.startedAt.Add(p.Startup) }

// createPods makes a job's first pods. Those of one size differ only in name, so one is translated for all.
func (r *replay) createPods(j *job) {
	var like *model.PodSpec
	for index := range j.pods {
		if index == 0 || j.GPUsOf(index) != j.GPUsOf(index-1) {
			like = translator.Translate(podObject(j, index, r.offered)).(*model.PodSpec)
			like.Startup = r.RestartTime
		}
		r.createPod(j, index, *like)
	}
}

// createPod gives each pod a name of its own, as a Job's controller does.
func (r *replay) createPod(j *job, index int, spec model.PodSpec) {
	j.podsMade++
	spec.Name = j.key.Name + "-" + strconv.Itoa(j.podsMade)
	spec.UID, spec.Index, spec.NodeName, spec.Created, spec.Scheduled = types.UID(spec.Name), index, "", r.now, r.now
	j.pods[index] = &pod{PodSpec: &spec, job: j}
	r.pods[spec.Key] = j.pods[index]
	r.use.asked += j.pods[index].gpus()
	r.engine.Set(&spec)
}

func (r *replay) bind(p *pod, b engine.Binding) {
	bound := *p.PodSpec // the engine owns the old one
	bound.NodeName, bound.Scheduled, p.PodSpec = b.Node, r.now, &bound
	if r.engine.Set(p.PodSpec); r.Runs != nil {
		p.card = r.Runs.cards.take(p, b.Share)
	}
	if p.startedAt = r.now; p.job.bound == 0 {
		p.job.started, p.job.isBroken = p.readyAt(), false
	}
	r.starting = append(r.starting, p)
	r.use.busy += p.gpus()
	r.resize(p.job, 1, 0)
	if r.faults.note(p, true); p.job.isBroken {
		r.halt(p)
		r.mend(p.job)
	}
}

// finishStarts puts the pods to work whose time to start is over.
func (r *replay) finishStarts() {
	for ; len(r.starting) > 0 && !r.starting[0].readyAt().After(r.now); r.starting = r.starting[1:] {
		if p := r.starting[0]; r.pods[p.Key] != nil {
			p.isReady, r.faults.working = true, r.faults.working+p.gpus()
			r.resize(p.job, 0, 1)
		}
	}
}

func (r *replay) deletePod(p *pod, how outcome) {
	delete(r.pods, p.Key)
	r.use.asked -= p.gpus()
	if r.engine.Remove(p.PodSpec); p.NodeName == "" {
		return
	}
	if r.use.busy -= p.gpus(); p.isReady {
		r.faults.working -= p.gpus()
		r.resize(p.job, -1, -1)
	} else {
		r.resize(p.job, -1, 0)
	}
	if r.faults.note(p, false); p.isIdle {
		r.faults.idle -= p.gpus()
	}
	if p.isDead {
		p.job.dead, how = p.job.dead-1, failed
	}
	if r.Runs != nil {
		r.Runs.add(p, r.now, how)
	}
}

// resize follows a change in how many of a job's pods are on nodes, and how many of those are ready.
func (r *replay) resize(j *job, bound, ready int) {
	if j.resize(j.bound+bound, j.ready+ready, r.now); j.ready > 0 {
		r.running.Put(j)
	} else {
		r.running.Remove(j)
	}
	r.cueSignals(j)
}
