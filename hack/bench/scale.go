package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

// runningPerNode makes 150,000 pods of 5,000 nodes, which are Kubernetes' own limits.
const runningPerNode = 30

// restart starts each scheduler on one full cluster. The floor's time is what it takes to list that.
var restart = benchmark{
	name: "restart",
	describe: func(s settings) string {
		return fmt.Sprintf("one pod waits, while %d run on %d nodes", s.nodes*runningPerNode, s.nodes)
	},
	metrics: []string{"seconds to the first bind", "peak MiB", "ms from a standby's lease to its bind"},
	prepare: fillNodes,
	measure: measureRestart,
}

// fillNodes gives each node a gang that takes its GPUs, and lone pods. All are berth's, which costs it the most.
func fillNodes(ctx context.Context, t *trial) error {
	gangs, pods := t.gangs("running", t.nodes, testbed.GPUsPerNode, func(pod int) []testbed.PodOption {
		return []testbed.PodOption{testbed.GPUs(1), testbed.OnNode(nodeName(pod / testbed.GPUsPerNode)), ofApp(pod / testbed.GPUsPerNode)}
	})
	for i := range t.nodes*runningPerNode - len(pods) {
		pods = append(pods, testbed.Pod(fmt.Sprint("service-", i), testbed.OnNode(nodeName(i%t.nodes)), ofApp(i/50)))
	}
	if err := errors.Join(t.cluster.CreateAll(ctx, gangs...), t.cluster.CreateAll(ctx, pods...)); err != nil {
		return err
	}
	_, err := t.awaitBound(ctx, len(pods))
	return err
}

// ofApp gives a pod the labels that a chart would.
func ofApp(number int) testbed.PodOption {
	return func(pod *corev1.Pod) {
		for _, key := range []string{"name", "instance", "component", "version"} {
			metav1.SetMetaDataLabel(&pod.ObjectMeta, "app.kubernetes.io/"+key, fmt.Sprint(key, "-", number))
		}
	}
}

func measureRestart(ctx context.Context, t *trial) ([]float64, error) {
	before := t.boundSoFar()
	if err := t.submit(ctx, "first-"+t.who.name, 1, 1, func(int) []testbed.PodOption { return []testbed.PodOption{fitsOn(0)} }); err != nil {
		return nil, err
	}
	meter, err := t.startScheduler(ctx)
	if err != nil {
		return nil, err
	}
	done, err := t.awaitBound(ctx, before+1)
	if err != nil {
		return nil, err
	}
	cost, err := meter.awaitRest(ctx)
	if meter.scheduler.Kill(); err != nil {
		return nil, err
	}
	takeover := math.NaN()
	if t.who.gangs {
		takeover, err = t.timeTakeover(ctx)
	}
	return []float64{done.Sub(meter.began).Seconds(), cost.peakMiB, takeover}, err
}

// timeTakeover kills a leader that has a standby, and returns the milliseconds from the lease's change of hands to a bind.
func (t *trial) timeTakeover(ctx context.Context) (float64, error) {
	var replicas [2]*testbed.Berth
	for i := range replicas {
		berth, err := t.cluster.StartBerth(ctx, "--leader-elect")
		if err != nil {
			return 0, err
		}
		defer berth.Kill()
		if err := t.cluster.Await(ctx, func() error { return berth.Probe(ctx, "/readyz") }); err != nil {
			return 0, err
		}
		replicas[i] = berth
	}
	replicas[0].Kill()
	before := t.boundSoFar()
	if err := t.submit(ctx, "orphan", 1, 1, func(int) []testbed.PodOption { return nil }); err != nil {
		return 0, err
	}
	done, err := t.awaitBound(ctx, before+1)
	if err != nil {
		return 0, err
	}
	lease, err := t.cluster.Clientset.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, "berth", metav1.GetOptions{})
	if err != nil {
		return 0, err
	}
	return done.Sub(lease.Spec.AcquireTime.Time).Seconds() * 1000, nil
}

// churn passes pods through the cluster in waves, and compares the scheduler's memory early and late.
var churn = benchmark{
	name: "churn",
	describe: func(s settings) string {
		return fmt.Sprintf("%d pods come and go on %d nodes, in gangs of %d that each have a new name and shape", s.pods, s.nodes, s.gangSize)
	},
	metrics: []string{"peak MiB in the second tenth", "peak MiB in the last tenth"},
	measure: measureChurn,
}

func measureChurn(ctx context.Context, t *trial) ([]float64, error) {
	meter, err := t.startScheduler(ctx)
	if err != nil {
		return nil, err
	}
	const mostAtOnce = 1000
	gangs := max(min(t.gpus(), t.pods/10, mostAtOnce)/t.gangSize, 1)
	var peaks [10]float64
	for tenth := range peaks {
		for meter.peakBytes.Store(0); t.boundSoFar() < t.pods*(tenth+1)/len(peaks); {
			if err := t.passWave(ctx, gangs); err != nil {
				return nil, err
			}
		}
		cost, err := meter.readAfter(ctx, 100*time.Millisecond)
		if err != nil {
			return nil, err
		}
		peaks[tenth] = cost.peakMiB
		progress("    %d pods: %.0f MiB", t.boundSoFar(), cost.peakMiB)
	}
	return []float64{peaks[1], peaks[9]}, nil
}

// passWave has so many gangs bound, and then deletes them.
func (t *trial) passWave(ctx context.Context, gangs int) error {
	before := t.boundSoFar()
	err := t.submit(ctx, fmt.Sprint("wave", before), gangs, t.gangSize, func(pod int) []testbed.PodOption {
		gang := (before + pod) / t.gangSize
		return []testbed.PodOption{testbed.GPUs(1), fitsOn(pod / testbed.GPUsPerNode), ofApp(gang), func(pod *corev1.Pod) {
			pod.Spec.Containers[0].Resources.Requests[corev1.ResourceMemory] = *resource.NewQuantity(int64(1<<30+gang), resource.BinarySI)
		}}
	})
	if err != nil {
		return err
	}
	if _, err := t.awaitBound(ctx, before+gangs*t.gangSize); err != nil {
		return err
	}
	everything := []client.DeleteAllOfOption{client.InNamespace(metav1.NamespaceDefault), client.GracePeriodSeconds(0)}
	return errors.Join(t.cluster.DeleteAllOf(ctx, &corev1.Pod{}, everything...), t.cluster.DeleteAllOf(ctx, &v1alpha1.Gang{}, everything...))
}
