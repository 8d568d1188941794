package dashboard

import (
	"fmt"
	"time"

	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/kinds"
)

// longestLag is how long berth may take to answer a change before the page says that it has not.
const longestLag = 15 * time.Second

// liveness tells whether berth runs: by its Lease, and since it may have none, by what it leaves unanswered.
type liveness struct {
	// lease is the one that was renewed last.
	lease inspect.Lease
	// unanswered has been the first such thing since that time.
	unanswered string
	since      time.Time
	// alarm outdates the view when time alone would change it.
	alarm *time.Timer
}

// renew outdates no view while the Lease is held, though it changes every few seconds.
func (b *Board) renew(lease inspect.Lease) {
	if v := &b.liveness; lease.Lapses.After(v.lease.Lapses) {
		if v.lease.Lapses.Before(time.Now()) {
			b.outdate()
		}
		v.lease = lease
	}
}

// silence says why berth seems not to run, if it does.
func (b *Board) silence(r *reading, now time.Time) string {
	v := &b.liveness
	var first string
	if !now.Before(v.lease.Lapses) {
		first = b.firstUnanswered(r)
	}
	if first != v.unanswered {
		v.unanswered, v.since = first, now
	}
	b.setAlarm(now)
	if stopped := v.lease.Stopped(now, r.pods, r.ours); stopped != "" || first == "" || now.Sub(v.since) < longestLag {
		return stopped
	}
	return fmt.Sprintf("berth has stopped, or is far behind: %s. %s", first, inspect.WhileStopped)
}

// setAlarm outdates the view when the Lease lapses, or else when an answer is overdue.
func (b *Board) setAlarm(now time.Time) {
	v := &b.liveness
	if v.alarm != nil {
		v.alarm.Stop()
	}
	due := v.lease.Lapses
	if v.unanswered != "" {
		due = v.since.Add(longestLag)
	}
	if !due.After(now) {
		return
	}
	v.alarm = time.AfterFunc(due.Sub(now), func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if now := time.Now(); v.unanswered == "" && v.lease.Lapses.After(now) {
			b.setAlarm(now)
		} else {
			b.outdate()
		}
	})
}

// firstUnanswered names a place where what berth has written does not agree with the pods.
func (b *Board) firstUnanswered(r *reading) string {
	pods := b.accessTo(kinds.Pods)
	if pods.isForbidden || pods.isListOnly {
		return ""
	}
	var uncounted int32
	for i := range r.gangs {
		switch g := &r.gangs[i]; {
		case pods.namespace != "" && g.Namespace != pods.namespace, !g.IsFor(r.ours):
		case g.Phase == "" && g.Reason == "" && g.Waiting > 0:
			return fmt.Sprintf("it has not said why %s waits", g.ID)
		case g.Bound > 0 && len(g.Members) == 0:
			return fmt.Sprintf("it still counts the pods of %s, which are gone", g.ID)
		case g.Bound > 0:
			uncounted++
		}
	}
	for _, q := range r.queues {
		if q.Parent == "" {
			uncounted -= q.RunningGangs
		}
	}
	if uncounted < 0 && pods.namespace == "" {
		return "the queues still count gangs that have ended"
	}
	return ""
}
