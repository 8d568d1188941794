package live

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

// rivalPause is how long nothing is evicted after another scheduler has bound a pod of berth's. That one would give
// out the room that an eviction makes.
const rivalPause = time.Minute

// watchForRival looks at a change before the leader's engine has it.
func (s *scheduler) watchForRival(e *engine.Engine, before, after model.Object) {
	was, _ := before.(*model.PodSpec)
	now, _ := after.(*model.PodSpec)
	if was == nil || now == nil || was.UID != now.UID || was.GangKey == (model.GangKey{}) || was.NodeName != "" || now.NodeName == "" ||
		!s.isLeading() || e.IsPending(engine.Binding{Pod: now.Key, UID: now.UID, Node: now.NodeName}) {
		return
	}
	const note = "another scheduler binds pods that have berth's scheduler name, so berth evicts nothing until it is stopped"
	isNews := !s.hasRival()
	if s.rivalSeen = time.Now(); isNews {
		s.log.Error(note, "pod", now.Key, "node", now.NodeName)
		s.reporter.emit(event{now.Key, now.UID, corev1.EventTypeWarning, "BoundByAnother", "Binding", note})
		s.configure(e)
		s.outwaitRival()
	}
}

func (s *scheduler) hasRival() bool { return !s.rivalSeen.IsZero() }

func (s *scheduler) outwaitRival() {
	time.AfterFunc(rivalPause-time.Since(s.rivalSeen), func() {
		s.loop.post(message{apply: func(e *engine.Engine) {
			if time.Since(s.rivalSeen) < rivalPause {
				s.outwaitRival()
				return
			}
			s.log.Info("the other scheduler has bound nothing lately, so evictions may go on")
			s.rivalSeen = time.Time{}
			s.configure(e)
		}})
	})
}

// configure gives the engine the present settings.
func (s *scheduler) configure(e *engine.Engine) {
	settings := s.settings.Current()
	settings.Eviction.Paused = settings.Eviction.Paused || s.hasRival()
	e.Configure(settings)
}
