package live

import (
	"context"
	"sync"
	"time"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/server"
)

// longestPause bounds the pause between two passes of an engine that has work left.
const longestPause = 10 * time.Millisecond

// A loop owns the engine, and alone runs its passes. Events wait in an inbox for the next pass, so whoever
// asks the engine finds it as the last pass left it.
type loop struct {
	health *server.Health

	mu     sync.Mutex
	engine *engine.Engine

	inboxMu sync.Mutex
	inbox   []message
	// leads is false in a standby, which has no passes, and so has its events applied as they come.
	leads         bool
	poked, halted chan struct{}
}

// A message is an event for the engine. Served, if set, is called once the engine has acted on it.
type message struct {
	apply  func(*engine.Engine)
	served func()
}

func newLoop(e *engine.Engine, health *server.Health) *loop {
	return &loop{engine: e, health: health, poked: make(chan struct{}, 1), halted: make(chan struct{})}
}

// lead has every later event wait for a pass.
func (l *loop) lead() {
	l.inboxMu.Lock()
	defer l.inboxMu.Unlock()
	l.leads = true
}

// run makes passes until the context ends. It hands each one's decisions to act, which may ask the engine that it is given.
func (l *loop) run(ctx context.Context, act func(e *engine.Engine, decisions engine.Decisions, began time.Time)) {
	defer close(l.halted)
	deadline := time.NewTimer(0)
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.poked:
		case <-deadline.C:
		}
		began := time.Now()
		at, due := l.pass(act)
		if !due {
			deadline.Stop()
			continue
		}
		if now := time.Now(); !at.After(now) { // without a pause, each worker would get one question in for each pass
			time.Sleep(min(now.Sub(began)/4, longestPause))
		}
		deadline.Reset(time.Until(at))
	}
}

func (l *loop) pass(act func(*engine.Engine, engine.Decisions, time.Time)) (deadline time.Time, due bool) {
	l.health.BeginPass()
	defer l.health.EndPass()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inboxMu.Lock()
	messages := l.inbox
	l.inbox = nil
	l.inboxMu.Unlock()

	for _, m := range messages {
		m.apply(l.engine)
	}
	now := time.Now()
	act(l.engine, l.engine.Schedule(now), now)
	for _, m := range messages {
		if m.served != nil {
			m.served()
		}
	}
	return l.engine.Deadline()
}

// post gives the engine an event, and does not wait for a pass.
func (l *loop) post(m message) {
	l.inboxMu.Lock()
	defer l.inboxMu.Unlock()
	if !l.leads {
		if m.apply(l.engine); m.served != nil {
			m.served()
		}
		return
	}
	if l.inbox = append(l.inbox, m); len(l.inbox) == 1 {
		select {
		case l.poked <- struct{}{}:
		default:
		}
	}
}

// tell gives the engine an event, and waits until it has acted on it.
func (l *loop) tell(event func(*engine.Engine)) {
	served := make(chan struct{})
	l.post(message{event, func() { close(served) }})
	select {
	case <-served:
	case <-l.halted:
	}
}

// catchUp has the next question take in every event so far. It is for writes that cannot be taken back.
func (l *loop) catchUp() {
	l.inboxMu.Lock()
	isBehind := len(l.inbox) > 0
	l.inboxMu.Unlock()
	if isBehind {
		l.tell(func(*engine.Engine) {})
	}
}

// ask puts a question to the engine between two passes. No one may ask before the first.
func (l *loop) ask(question func(*engine.Engine)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	question(l.engine)
}
