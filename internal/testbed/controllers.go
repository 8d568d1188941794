package testbed

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// unlimited is a client rate limit that is never reached.
const unlimited = "10000"

// controllers are those that make, count and remove workloads' pods and their claims. Nothing watches over the nodes' health.
var controllers = []string{
	"daemonset", "deployment", "disruption", "garbagecollector", "job",
	"namespace", "replicaset", "resourcequota", "statefulset",
	"ephemeral-volume", "persistentvolume-binder", "pv-protection", "pvc-protection", "resourceclaim-controller",
}

func (c *Cluster) startControllers(context.Context) error {
	_, err := c.start("kube-controller-manager", "--kubeconfig="+c.Kubeconfig, "--controllers="+strings.Join(controllers, ","),
		"--leader-elect=false", "--secure-port=0", "--kube-api-qps="+unlimited, "--kube-api-burst="+unlimited)
	return err
}

//go:embed kubelet.yaml
var kubeletStages []byte

func (c *Cluster) startKubelets(context.Context) error {
	if err := c.write("kubelet.yaml", kubeletStages); err != nil {
		return err
	}
	_, err := c.start("kwok", "--kubeconfig="+c.Kubeconfig, "--config="+c.path("kubelet.yaml"), "--manage-all-nodes")
	return err
}

// LingersAnnotation keeps a deleted pod running for as long as it has it. It needs Options.Kubelets.
const LingersAnnotation = "testbed.berth.dev/lingers"

// Finish has a pod succeed as soon as it runs. It needs Options.Kubelets.
func (c *Cluster) Finish(ctx context.Context, pod *corev1.Pod) error {
	const patch = `{"metadata": {"annotations": {"testbed.berth.dev/run-for": "0s"}}}`
	if err := c.Patch(ctx, pod, client.RawPatch(types.MergePatchType, []byte(patch))); err != nil {
		return fmt.Errorf("finish %s: %w", pod.Name, err)
	}
	return nil
}
