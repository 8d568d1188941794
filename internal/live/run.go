package live

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/plugin"
)

// Options says how to run.
type Options struct {
	SchedulerNames []string
	Config         *config.Watcher
	Plugins        []plugin.Plugin
	// Lease elects the one replica that schedules. With no name, this one does.
	Lease model.Key
	// Identity tells this replica from others.
	Identity string
	// Listen is the address that serves health, and on loopback metrics and profiles too.
	Listen string
	Secure Secure
	Log    *slog.Logger
}

// Run schedules until the context ends or the lease is lost.
func Run(ctx context.Context, cluster *rest.Config, options Options) error {
	clients, err := newClients(cluster)
	if err != nil {
		return err
	}
	var ready atomic.Bool
	stop, err := serve(ctx, cluster, options, &ready)
	if err != nil {
		return err
	}
	defer stop()
	if err := checkCRDs(ctx, clients); err != nil {
		return err
	}
	schedule := func(ctx context.Context) {
		ready.Store(false)
		newScheduler(clients, options).run(ctx, func() { ready.Store(true) })
	}
	if options.Lease.Name == "" {
		schedule(ctx)
		return nil
	}
	ready.Store(true) // a standby that never became ready would stall a rolling update
	return whileLeading(ctx, clients, options, schedule)
}

func checkCRDs(ctx context.Context, clients *clients) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for _, resource := range []schema.GroupVersionResource{v1alpha1.Gangs, v1alpha1.Queues} {
		if _, err := clients.custom.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1}); apierrors.IsNotFound(err) {
			return fmt.Errorf("the cluster has no %s; install them with: berth crds | kubectl apply -f -", resource.GroupResource())
		} else if err != nil {
			return fmt.Errorf("list %s: %w", resource.GroupResource(), err)
		}
	}
	return nil
}

// whileLeading waits for the lease, and works while it holds it. On a clean stop, the lease is given up only
// after the work has ended, so that no write of this replica's follows a successor's first look.
func whileLeading(ctx context.Context, clients *clients, options Options, work func(context.Context)) error {
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: options.Lease.Namespace, Name: options.Lease.Name},
			Client:     clients.leases,
			LockConfig: resourcelock.ResourceLockConfig{Identity: options.Identity},
		},
		LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second, ReleaseOnCancel: true,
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
			return fmt.Errorf("lost the lease %s", options.Lease)
		}
	}
	return nil
}
