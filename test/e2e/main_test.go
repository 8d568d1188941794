// Package e2e tests the berth binary against a real kube-apiserver, with the real workload controllers.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

func TestMain(m *testing.M) {
	m.Run()
	for _, cluster := range pool.idle {
		cluster.Stop()
	}
}

// buildBerth brings bin/berth up to date, so that no test judges an old binary.
var buildBerth = sync.OnceValue(func() error {
	root, err := testbed.Root()
	if err != nil {
		return err
	}
	// go test keeps a pass until something that the test opened changes, so open the product's folders.
	for _, dir := range []string{"api", "berth.go", "cmd", "internal", "plugin"} {
		if err := filepath.WalkDir(filepath.Join(root, dir), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return err
		}
	}
	if output, err := exec.Command("go", "-C", root, "build", "-o", "bin/berth", "./cmd/berth").CombinedOutput(); err != nil {
		return fmt.Errorf("build berth: %w\n%s", err, output)
	}
	return nil
})

// A clusterPool lends each cluster to one test at a time, and grows to as many as run in parallel.
// Tests cannot share one at once, since every berth sees all nodes, Gangs and Queues.
type clusterPool struct {
	mu   sync.Mutex
	idle []*testbed.Cluster
}

var pool clusterPool

func (p *clusterPool) borrow(ctx context.Context) (*testbed.Cluster, error) {
	p.mu.Lock()
	if len(p.idle) == 0 {
		p.mu.Unlock()
		return startCluster(ctx)
	}
	defer p.mu.Unlock()
	cluster := p.idle[0]
	p.idle = p.idle[1:]
	return cluster, nil
}

func startCluster(ctx context.Context) (*testbed.Cluster, error) {
	cluster, err := testbed.Start(ctx, testbed.Options{Controllers: true, Kubelets: true})
	if err != nil {
		return nil, err
	}
	if err := install(ctx, cluster); err != nil {
		cluster.Stop()
		return nil, err
	}
	return cluster, nil
}

// giveBack clears away a test's objects. A cluster that cannot be cleared is not lent again.
func (p *clusterPool) giveBack(cluster *testbed.Cluster, namespace string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := errors.Join(cluster.Crashed(), cluster.Await(ctx, func() error { return wipe(ctx, cluster, namespace) })); err != nil {
		cluster.Stop()
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, cluster)
	return nil
}

// wipe deletes whatever could sway a later test, and fails while pods or their devices remain.
// Deleting the namespace would take five seconds more.
func wipe(ctx context.Context, cluster *testbed.Cluster, namespace string) error {
	for _, kind := range []client.Object{
		&appsv1.DaemonSet{}, &appsv1.Deployment{}, &appsv1.ReplicaSet{}, &batchv1.Job{}, &policyv1.PodDisruptionBudget{},
		&corev1.Pod{}, &v1alpha1.Gang{}, &v1alpha1.Queue{}, &v1alpha1.Pool{}, &v1alpha1.Window{}, &corev1.Node{}, &corev1.ResourceQuota{},
		&resourcev1.ResourceClaim{}, &resourcev1.ResourceSlice{}, &resourcev1.DeviceClass{},
		&admissionv1.ValidatingAdmissionPolicyBinding{}, &admissionv1.ValidatingAdmissionPolicy{}, &admissionv1.ValidatingWebhookConfiguration{},
	} {
		err := cluster.DeleteAllOf(ctx, kind, client.InNamespace(namespace),
			client.GracePeriodSeconds(0), client.PropagationPolicy(metav1.DeletePropagationBackground))
		if err != nil {
			return err
		}
	}
	var pods corev1.PodList
	if err := cluster.List(ctx, &pods); err != nil {
		return err
	}
	var claims resourcev1.ResourceClaimList
	if err := cluster.List(ctx, &claims); err != nil {
		return err
	}
	if len(pods.Items)+len(claims.Items) > 0 {
		return fmt.Errorf("%d pods and %d ResourceClaims remain", len(pods.Items), len(claims.Items))
	}
	return nil
}
