package main

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/internal/testbed"
)

// eviction is a burst that has to make its own room.
var eviction = benchmark{
	name: "eviction",
	describe: func(s settings) string {
		return fmt.Sprintf("%d urgent one-GPU pods in gangs of %d come to %d full nodes", s.urgentGangs()*s.gangSize, s.gangSize, s.nodes)
	},
	metrics: slices.Concat(burst.metrics, []string{"victims a pod"}),
	measure: measureEviction,
}

func (s settings) urgentGangs() int { return max(s.fill()/4, 1) }

func measureEviction(ctx context.Context, t *trial) ([]float64, error) {
	urgent := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "urgent"}, Value: 100}
	if err := t.cluster.Create(ctx, urgent); err != nil {
		return nil, err
	}
	err := t.submit(ctx, "running", t.fill(), t.gangSize, func(pod int) []testbed.PodOption {
		return []testbed.PodOption{testbed.GPUs(1), testbed.OnNode(nodeName(pod / testbed.GPUsPerNode)), endsAtOnce}
	})
	if err != nil {
		return nil, err
	}
	err = t.submit(ctx, "urgent", t.urgentGangs(), t.gangSize, func(number int) []testbed.PodOption {
		return []testbed.PodOption{testbed.GPUs(1), fitsOn(number / testbed.GPUsPerNode), func(pod *corev1.Pod) {
			pod.Spec.PriorityClassName = urgent.Name
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, victimAnnotation, fmt.Sprintf("running-%d-%d", number/t.gangSize, number%t.gangSize))
		}}
	})
	if err != nil {
		return nil, err
	}
	running, pods := t.fill()*t.gangSize, t.urgentGangs()*t.gangSize
	values, err := t.timeBinds(ctx, running, pods)
	if err != nil {
		return nil, err
	}
	left, err := t.cluster.Clientset.CoreV1().Pods(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return append(values, float64(running+pods-len(left.Items))/float64(pods)), nil
}

func endsAtOnce(pod *corev1.Pod) { pod.Spec.TerminationGracePeriodSeconds = new(int64(0)) }
