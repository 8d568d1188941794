package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/reason"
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

// unsettled names something of the examples that the Job controller, a kubelet or berth has yet to get to.
func (s *snapshot) unsettled() error {
	made := map[types.UID]int32{}
	for _, pods := range s.pods {
		for _, pod := range pods {
			view, _ := inspect.PodOf(pod)
			if made[view.Owner]++; pod.DeletionTimestamp != nil {
				return fmt.Errorf("%s has yet to go", pod.Name)
			}
			if view.Waits() && (view.Reason == "" || view.Reason == string(reason.CodeMakingRoom)) {
				return fmt.Errorf("berth has neither bound %s nor said why it cannot", pod.Name)
			}
		}
	}
	for _, job := range s.jobs {
		if made[job.UID] < *job.Spec.Parallelism {
			return fmt.Errorf("the Job %s lacks pods", job.Name)
		}
	}
	for _, gang := range s.gangs {
		bound := slices.DeleteFunc(slices.Clone(s.pods[gang.ID]), func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning })
		if int(gang.Bound) != len(bound) || (gang.Evictions > 0 && gang.LastEviction == nil) {
			return fmt.Errorf("the status of %s is behind its pods", gang.Name)
		}
	}
	return nil
}

// showNextChange draws the cluster once it has come to rest in a new state that passes a check.
func (d *demo) showNextChange(ctx context.Context, check func(*snapshot) error) error {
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
		return check(now)
	})
	if err != nil {
		return err
	}
	d.shown = picture
	d.screen.show(picture)
	return nil
}
