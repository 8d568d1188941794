package live

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/feed"
)

var errRunOut = errors.New("the lease was not renewed in time")

// A lease elects the one replica that writes. It has a connection of its own, so that no burst of binds stands before it.
type lease struct {
	*resourcelock.LeaseLock
	duration time.Duration
	// mayBid is closed once this replica could schedule. Until then it only watches for the lease to run out.
	mayBid <-chan struct{}
	// safeUntil is nil until the lease is first held. No other replica can have it before then.
	safeUntil atomic.Pointer[time.Time]
	// term is the count of leaders before this one.
	term int
}

func newLease(cluster *rest.Config, options Options) (*lease, error) {
	client, err := coordinationv1.NewForConfig(feed.Tuned(cluster))
	return &lease{duration: options.LeaseDuration, LeaseLock: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: options.Lease.Namespace, Name: options.Lease.Name},
		Labels:     map[string]string{v1alpha1.LeaseLabel: "true"},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: options.Identity},
	}}, err
}

func (l *lease) retryPeriod() time.Duration { return l.duration * 2 / 15 }

func (l *lease) hasRunOut() bool {
	until := l.safeUntil.Load()
	return until != nil && time.Until(*until) < 0
}

func (l *lease) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.LeaseLock.Create)
}

func (l *lease) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	if record.HolderIdentity == "" && (l.safeUntil.Load() == nil || l.hasRunOut()) { // the elector would give up what may be another's by now
		return errRunOut
	}
	return l.write(ctx, record, l.LeaseLock.Update)
}

func (l *lease) write(ctx context.Context, record resourcelock.LeaderElectionRecord, write func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	// The elector would take the lease back from a successor that gave it up, and go on with decisions from before.
	if l.safeUntil.Load() != nil && record.LeaderTransitions != l.term {
		return errRunOut
	}
	// A renewal with no answer must leave time for another. A bid is waited for: if it landed unheard, it would
	// keep the other replicas out too, and a slow API server would leave the cluster with no leader.
	timeout := requestTimeout
	if l.safeUntil.Load() != nil {
		timeout = l.duration / 3
	} else {
		await(ctx, l.mayBid)
		record.AcquireTime, record.RenewTime = metav1.Now(), metav1.Now()
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	until := time.Now().Add(l.duration - l.retryPeriod()) // the rest is for writes that are under way
	err := write(ctx, record)
	if err == nil && record.HolderIdentity == l.Identity() {
		l.term = record.LeaderTransitions
		l.safeUntil.Store(&until)
	}
	return err
}

// fence returns a way to the cluster that closes while the lease may have run out. A leader that was paused would
// otherwise act on its old decisions for as long as it takes to notice.
func (l *lease) fence(cluster *rest.Config) *rest.Config {
	fenced := rest.CopyConfig(cluster)
	dialer := net.Dialer{Timeout: requestTimeout, KeepAlive: requestTimeout}
	fenced.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return fencedConn{conn, l}, nil
	}
	return fenced
}

// A fencedConn checks at the last moment, since a request may have been made before a pause and be sent after it.
type fencedConn struct {
	net.Conn
	lease *lease
}

func (c fencedConn) Write(data []byte) (int, error) {
	if c.lease.hasRunOut() {
		return 0, errRunOut
	}
	return c.Conn.Write(data)
}

// whileHeld waits for the lease, and works while it holds it. On a clean stop, the lease is given up only
// after the work has ended, so that no write of this replica's follows a successor's first look.
func (l *lease) whileHeld(ctx context.Context, mayBid <-chan struct{}, work func(context.Context)) error {
	l.mayBid = mayBid
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: l, LeaseDuration: l.duration, RenewDeadline: l.duration * 2 / 3, RetryPeriod: l.retryPeriod(), ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(term context.Context) { elected <- term }, OnStoppedLeading: func() {}},
	})
	if err != nil {
		return err
	}
	campaign, resign := context.WithCancel(context.WithoutCancel(ctx))
	resigned := make(chan struct{})
	go func() {
		defer close(resigned)
		elector.Run(campaign)
	}()
	defer func() {
		resign()
		<-resigned
	}()
	select {
	case <-ctx.Done():
	case term := <-elected:
		term, end := context.WithCancel(term)
		defer end()
		context.AfterFunc(ctx, end)
		if work(term); ctx.Err() == nil {
			return fmt.Errorf("lost the lease %s", l.Describe())
		}
	}
	return nil
}
