package faults

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/internal/testbed"
)

// longestStart is how long a control plane may take to come up.
const longestStart = 10 * time.Minute

// A plane is the control plane that all runs share. Each has a namespace, and nodes and Queues whose names start with
// that namespace's. Its proxy shows berth no others.
type plane struct {
	*testbed.Cluster
	berth              string // the program's path
	startKubeScheduler func() (*testbed.Process, error)

	// lag is about how long the slower of the latest requests took. Leases, and how many runs start, follow it.
	lag              atomic.Int64
	started, playing atomic.Int64
	runs             sync.Map // of *run, by namespace
}

// refusal is what the admission policy answers. It refuses the first member of the job that a namespace's label names.
const refusal, refusedLabel = "this pod is under review", "faults.example.com/refused"

var policy = fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: refuse-one-member}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding]}]
    namespaceSelector: {matchExpressions: [{key: %[1]s, operator: Exists}]}
  validations:
    - {expression: "!request.name.startsWith(namespaceObject.metadata.labels['%[1]s'] + '-0-')", message: %[2]s}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: refuse-one-member}
spec: {policyName: refuse-one-member, validationActions: [Deny]}
`, refusedLabel, refusal)

func startPlane(t *testing.T) *plane {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	berth := filepath.Join(t.TempDir(), "berth")
	if output, err := exec.Command("go", "build", fmt.Sprint("-race=", *raceBerth), "-o", berth, "berth.dev/berth/cmd/berth").CombinedOutput(); err != nil {
		t.Fatalf("build berth: %v\n%s", err, output)
	}
	ctx, cancel := context.WithTimeout(t.Context(), longestStart)
	defer cancel()
	cluster, err := testbed.Start(ctx, testbed.Options{})
	must(err)
	t.Cleanup(cluster.Stop)
	objects, err := testbed.Parse(policy)
	must(err)
	for value := range int32(topPriority + 1) {
		objects = append(objects, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: priorityClass(value)}, Value: value})
	}
	must(cluster.CreateAll(ctx, objects...))

	p := &plane{Cluster: cluster, berth: berth, startKubeScheduler: sync.OnceValues(cluster.StartKubeScheduler)}
	var following sync.WaitGroup
	t.Cleanup(following.Wait)
	following.Go(func() {
		if err := cluster.Follow(t.Context(), p.deal); err != nil {
			t.Error(err)
		}
	})
	return p
}

func (p *plane) noteLag(took time.Duration) {
	lag := time.Duration(p.lag.Load())
	p.lag.Store(int64(lag + (took-lag)/8))
}

// awaitTurn keeps more runs from starting on a machine that is slow with those that it has.
func (p *plane) awaitTurn() {
	for p.playing.Load() >= int64(*abreast) || (p.playing.Load() >= 2 && time.Duration(p.lag.Load()) > stepPeriod/2) {
		time.Sleep(pollPeriod)
	}
}

// deal hands a write to the run whose object it is.
func (p *plane) deal(object client.Object, gone bool) {
	namespace := object.GetNamespace()
	if namespace == "" {
		namespace, _, _ = strings.Cut(object.GetName(), "-")
	}
	if r, is := p.runs.Load(namespace); is {
		r.(*run).record(object, gone)
	}
}

// restartFor restarts each part of the control plane that any of some runs wants restarted.
func (p *plane) restartFor(batch []plan) (err error) {
	// kube-scheduler may exit when a new list does not agree with its cache, so it restarts too.
	neighbour, err := p.startKubeScheduler()
	if err != nil {
		return err
	}
	neighbour.Kill()
	defer func() { err = errors.Join(err, neighbour.Restart()) }()
	for _, part := range []struct {
		fault   string
		process *testbed.Process
	}{{etcdRestarts, p.Etcd}, {apiServerRestarts, p.APIServer}} {
		if slices.ContainsFunc(batch, func(p plan) bool { return p.faults[0].name == part.fault }) {
			if err := p.restart(part.process); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *plane) restart(process *testbed.Process) error {
	ctx, cancel := context.WithTimeout(context.Background(), longestStart)
	defer cancel()
	process.Kill()
	time.Sleep(time.Second)
	if err := process.Restart(); err != nil {
		return err
	}
	return p.Await(ctx, func() error {
		write := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, GenerateName: "is-back-"}}
		if err := p.Create(ctx, write); err != nil {
			return err
		}
		return p.Ready(ctx)
	})
}
