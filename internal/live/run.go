package live

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/monitor"
	"berth.dev/berth/internal/server"
	"berth.dev/berth/plugin"
)

// Options says how to run.
type Options struct {
	SchedulerNames []string
	Config         *config.Watcher
	Plugins        []plugin.Plugin
	// Lease elects the one replica that schedules. With no name, this one does.
	Lease model.Key
	// LeaseDuration is in whole seconds.
	LeaseDuration time.Duration
	// Identity tells this replica from others.
	Identity string
	Serve    server.Addresses
	Log      *slog.Logger
	Monitor  *monitor.Monitor
}

// Run schedules until the context ends or the lease is lost.
func Run(ctx context.Context, cluster *rest.Config, options Options) error {
	cluster = options.Monitor.CountWriteErrors(cluster)
	lease, err := newLease(cluster, options)
	if err != nil {
		return err
	}
	clients, err := newClients(lease.fence(cluster))
	if err != nil {
		return err
	}
	var health server.Health
	stop, err := server.Start(ctx, cluster, options.Serve, server.Pages{"/metrics": options.Monitor.Handler()}, &health, options.Log)
	if err != nil {
		return err
	}
	defer stop()
	if err := checkCRDs(ctx, clients); err != nil {
		return err
	}
	s := newScheduler(clients, options, &health)
	options.Monitor.Watch(s.state)
	defer s.workers.Wait()
	running, end := context.WithCancelCause(ctx)
	defer end(nil)
	s.giveUp = end
	s.workers.Go(func() { s.standBy(running, health.SetReady) })
	if options.Lease.Name == "" {
		s.lead(running)
	} else {
		err = lease.whileHeld(running, s.hasRead, func(term context.Context) {
			if s.catchUp(term) { // with all that the last leader wrote
				s.lead(term)
			}
		})
	}
	if ctx.Err() != nil {
		return nil
	}
	return cmp.Or(err, context.Cause(running))
}

func checkCRDs(ctx context.Context, clients *clients) error {
	for _, kind := range []kinds.Kind{kinds.Gangs, kinds.Queues} {
		if err := clients.reader.All(kind).Probe(ctx); apierrors.IsNotFound(err) {
			return fmt.Errorf("the cluster has no %s; install them with: berth crds | kubectl apply -f -", kind.Name())
		} else if err != nil {
			return fmt.Errorf("list %s: %w", kind.Name(), err)
		}
	}
	return nil
}
