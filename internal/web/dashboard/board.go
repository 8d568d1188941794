// Package dashboard serves a live page of a cluster's GPUs, queues, waiting gangs and evictions.
//
// A Board keeps a digest of each object that bears on the page, from an API server or from files. While a page is
// open and something has changed, it works out a view, and sends the parts of that which differ.
package dashboard

import (
	"cmp"
	"reflect"
	"sync"
	"time"

	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/rules/devices"
)

// mostUnsettled bounds what the model remembers of changes while no page asks for a view.
const mostUnsettled = 10_000

// Options are the same for a cluster and for files.
type Options struct {
	// Source names the cluster or the files, for the reader.
	Source string
	// SchedulerNames are berth's. The board adds those of the gangs that berth has written a status on.
	SchedulerNames []string
	// RackLabel groups the nodes. If it is empty, the board picks one as the scheduler does.
	RackLabel string
	// Notes stand at the top of the page.
	Notes []string
}

// A Board is what the page shows. It is safe for concurrent use.
type Board struct {
	options Options
	began   time.Time
	// frozen is the time of a board that does not follow a cluster.
	frozen time.Time
	// visits tells of each page that opens, and changes of each change that a page could see.
	visits, changes broadcast

	mu sync.Mutex
	// cluster counts GPUs, finds racks and puts pods in gangs, just as it does for the scheduler.
	cluster   *model.Cluster
	unsettled int
	digests   map[*digest]struct{}
	access    map[*kind]access
	failures  map[*kind]string
	liveness  liveness
	use       useLog
	isRead    bool
	// encoded is nil if it is out of date.
	encoded *encodedView
}

func newBoard(options Options) *Board {
	b := &Board{options: options, cluster: model.New(), digests: map[*digest]struct{}{}, access: map[*kind]access{}, failures: map[*kind]string{}}
	b.began = time.Now()
	b.use = newUseLog(b.began.Unix())
	b.cluster.Supply(devices.New(b.cluster))
	b.cluster.SetRackLabel(options.RackLabel)
	return b
}

func (b *Board) replace(changes []feed.Change[digest]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, change := range changes {
		before, after := change.Before, change.After
		if d := cmp.Or(after, before); d == nil {
			continue
		} else if d.lease != nil {
			b.renew(*d.lease)
			continue
		}
		if delete(b.digests, before); after != nil {
			b.digests[after] = struct{}{}
		}
		if reflect.DeepEqual(before, after) { // as after a node's heartbeat
			continue
		}
		if after != nil && after.object != nil {
			b.cluster.Set(after.object)
		} else if before != nil && before.object != nil {
			b.cluster.Remove(before.object)
		}
		if b.frozen.IsZero() {
			b.noteUse(before, after, time.Now().Unix())
		}
		b.unsettled++
		b.outdate()
	}
	if b.unsettled > mostUnsettled && b.isRead {
		b.settle()
	}
}

func (b *Board) settle() {
	b.cluster.Settle()
	b.unsettled = 0
}

// markRead lets pages show more than notes.
func (b *Board) markRead() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.isRead = true
	b.outdate()
}

func (b *Board) outdate() {
	b.encoded = nil
	b.changes.send()
}

// current returns the view, or the page of a gang if one is named, and a channel that is closed when that is out of date.
func (b *Board) current(gang string) (*encodedView, <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.encoded == nil {
		b.encoded = b.encode()
	}
	if gang != "" {
		return b.encoded.ofGang(gang), b.changes.next()
	}
	return b.encoded, b.changes.next()
}

// A broadcast wakes all who wait for it.
type broadcast struct {
	mu      sync.Mutex
	waiting chan struct{}
}

// next returns a channel that the next send closes.
func (b *broadcast) next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting == nil {
		b.waiting = make(chan struct{})
	}
	return b.waiting
}

func (b *broadcast) send() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting != nil {
		close(b.waiting)
		b.waiting = nil
	}
}
