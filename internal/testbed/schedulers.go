package testbed

import (
	"context"
	"fmt"
	"net/http"
)

// Berth is a running `berth run`.
type Berth struct {
	*Process

	// URL is where it listens.
	URL string
}

// StartBerth runs berth without leader election, and does not wait for it to be ready.
// The flags come last, so they can override that, or the kubeconfig.
func (c *Cluster) StartBerth(ctx context.Context, flags ...string) (*Berth, error) {
	ports, err := c.reservePorts(ctx, 1)
	if err != nil {
		return nil, err
	}
	listen := address(ports[0])
	args := append([]string{"run", "--kubeconfig=" + c.Kubeconfig, "--listen=" + listen, "--leader-elect=false"}, flags...)
	process, err := c.start("berth", args...)
	if err != nil {
		return nil, err
	}
	return &Berth{Process: process, URL: "http://" + listen}, nil
}

// Probe returns an error unless berth answers a GET of path, such as /readyz, with 200.
func (b *Berth) Probe(ctx context.Context, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, b.URL+path, http.NoBody)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", path, response.Status)
	}
	return nil
}

// kubeSchedulerConfig is kube-scheduler at its fastest: it places equal pods in batches
// only when they have no spread constraints, so the default ones are dropped.
const kubeSchedulerConfig = `
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection:
  kubeconfig: %[1]q
  qps: %[2]s
  burst: %[2]s
leaderElection:
  leaderElect: false
profiles:
  - schedulerName: default-scheduler
    pluginConfig:
      - name: PodTopologySpread
        args:
          defaultingType: List
`

// StartKubeScheduler runs kube-scheduler, as default-scheduler.
func (c *Cluster) StartKubeScheduler() (*Process, error) {
	const file = "kube-scheduler.yaml"
	if err := c.write(file, fmt.Appendf(nil, kubeSchedulerConfig, c.Kubeconfig, unlimited)); err != nil {
		return nil, err
	}
	return c.start("kube-scheduler", "--config="+c.path(file), "--secure-port=0")
}
