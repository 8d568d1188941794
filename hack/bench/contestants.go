package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/testbed"
)

// A contestant is a scheduler under measurement.
type contestant struct {
	name          string
	schedulerName string
	gangs         bool // whether its work comes with Gang objects
	start         func(context.Context, *testbed.Cluster) (*testbed.Process, error)
}

var contestants = []contestant{
	{name: "berth", schedulerName: "berth", gangs: true, start: startBerth},
	{name: "kube-scheduler", schedulerName: corev1.DefaultSchedulerName, start: startKubeScheduler},
	{name: "floor", schedulerName: "floor", start: startFloor},
	{name: nominatingFloor, schedulerName: nominatingFloor, start: startFloor},
}

func contestantsNamed(names string) (named []contestant, err error) {
	for name := range strings.SplitSeq(names, ",") {
		at := slices.IndexFunc(contestants, func(c contestant) bool { return c.name == name })
		if at < 0 {
			return nil, fmt.Errorf("no contestant is called %q", name)
		}
		named = append(named, contestants[at])
	}
	return named, nil
}

func startBerth(ctx context.Context, cluster *testbed.Cluster) (*testbed.Process, error) {
	berth, err := cluster.StartBerth(ctx)
	if err != nil {
		return nil, err
	}
	return berth.Process, nil
}

func startKubeScheduler(_ context.Context, cluster *testbed.Cluster) (*testbed.Process, error) {
	return cluster.StartKubeScheduler()
}
