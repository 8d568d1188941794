package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/testbed"
)

const (
	patience = 2 * time.Minute        // the longest that one step may take
	glance   = 200 * time.Millisecond // between two looks at the cluster
	still    = time.Second            // a picture that lasts this long is worth drawing
)

// A snapshot is the cluster at one moment.
type snapshot struct {
	racks map[string][]*corev1.Node
	gangs []inspect.Gang
	pods  map[inspect.ID][]*corev1.Pod
	jobs  []batchv1.Job
}

func look(ctx context.Context, cluster *testbed.Cluster) (*snapshot, error) {
	var (
		nodes   corev1.NodeList
		pods    corev1.PodList
		gangs   v1alpha1.GangList
		jobs    batchv1.JobList
		groups  []inspect.Gang
		members []inspect.Pod
	)
	if err := errors.Join(cluster.List(ctx, &nodes), cluster.List(ctx, &pods), cluster.List(ctx, &gangs), cluster.List(ctx, &jobs)); err != nil {
		return nil, err
	}
	s := &snapshot{racks: map[string][]*corev1.Node{}, pods: map[inspect.ID][]*corev1.Pod{}, jobs: jobs.Items}
	for _, node := range nodes.Items {
		rack := node.Labels[testbed.RackLabel]
		s.racks[rack] = append(s.racks[rack], &node)
	}
	for _, pod := range pods.Items {
		view, _ := inspect.PodOf(&pod)
		s.pods[view.Gang] = append(s.pods[view.Gang], &pod)
		members = append(members, view)
	}
	for _, gang := range gangs.Items {
		view, _ := inspect.GangOf(&gang)
		groups = append(groups, view)
	}
	// berth writes nothing on a pod that runs in no gang.
	s.gangs = slices.DeleteFunc(inspect.Gangs(groups, members), func(g inspect.Gang) bool { return g.Phase == "" && g.Bound == 0 })
	return s, nil
}

// unsettled names something that the Job controller or berth has yet to get to.
func (s *snapshot) unsettled() error {
	for _, job := range s.jobs {
		if job.Status.StartTime == nil && len(job.Status.Conditions) == 0 {
			return fmt.Errorf("the Job %s has not started", job.Name)
		}
	}
	for _, pods := range s.pods {
		for _, pod := range pods {
			if view, _ := inspect.PodOf(pod); view.Scheduler == "berth" && view.Waits() && view.Reason == "" {
				return fmt.Errorf("berth has neither bound %s nor said why not", pod.Name)
			}
		}
	}
	return nil
}

// showNextChange draws the cluster once it has come to rest in a new state.
func (d *demo) showNextChange(ctx context.Context) error {
	picture, since := d.shown, time.Now()
	err := d.cluster.Await(ctx, func() error {
		time.Sleep(glance)
		now, err := look(ctx, d.cluster)
		if err != nil {
			return err
		}
		if latest := d.screen.draw(now); latest != picture {
			picture, since = latest, time.Now()
		}
		if picture == d.shown || time.Since(since) < still {
			return errors.New("the cluster has not come to rest in a new state")
		}
		return now.unsettled()
	})
	if err != nil {
		return err
	}
	d.shown = picture
	d.screen.show(picture)
	return nil
}
