package web_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	authzv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

type cluster struct {
	*testbed.Cluster
	t *testing.T
}

func (c cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c cluster) create(path string) {
	c.t.Helper()
	text, err := os.ReadFile(path)
	c.must(err)
	objects, err := testbed.Parse(string(text))
	c.must(err)
	for _, object := range objects {
		c.must(c.CreateAll(c.t.Context(), object))
	}
}

// The parts follow one cluster, and each starts where the last one ended.
func TestDashboardOfACluster(t *testing.T) {
	bed, err := testbed.Start(t.Context(), testbed.Options{Kubelets: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(bed.Stop)
	c := cluster{bed, t}
	c.create("testdata/cluster.yaml")
	address, stopUI := startUI(t, "", "--kubeconfig", c.Kubeconfig)
	page := open(t, address)
	page.expectExactly("#state", "Live")
	page.expectText("#tiles", "GPUs in use 30 of 40")
	page.expectExactly("#notes", "")

	t.Log("With no scheduler, pods wait for no known reason.")
	c.create("testdata/work.yaml")
	page.expectText("#waiting", "prod/serve 16 GPUs", "berth has not said why")

	t.Log("berth reclaims, and the open page follows.")
	berth := exec.CommandContext(t.Context(), "berth", "run", "--kubeconfig", c.Kubeconfig, "--leader-elect=false", "--listen=127.0.0.1:0")
	c.must(berth.Start())
	t.Cleanup(func() { _ = berth.Wait() }) // the end of the test has killed it
	page.expectText("#map .legend", "prod/serve · 16 lab/keep · 12 other")
	page.expectText("#queues tbody", "prod 16 16 – – research 12 12 ")
	page.expectText("#waiting", "lab/huge QueueLimit lab · 64 GPUs", "starts when ")
	page.expectText("#evictions", "lab/sweep reclaim 2 pods · 16 GPUs", "reclaimed for prod/serve:", "prod/serve then started")
	c.must(berth.Process.Kill())

	t.Log("A snapshot shows the same.")
	snapshot, err := exec.CommandContext(t.Context(), "berth", "snapshot", "--kubeconfig", c.Kubeconfig).Output()
	c.must(err)
	saved := openUI(t, string(snapshot), "-f", "-")
	saved.expectText("main", "prod/serve · 16", "lab/huge QueueLimit", "lab/sweep reclaim 2 pods")
	saved.expectExactly("#notes", "")

	t.Log("Only what changes is sent.")
	nextParts := listen(c, address)
	nextParts()
	c.must(c.CreateAll(t.Context(), testbed.Pod("no-gpu", testbed.OnNode("a1"))))
	_, err = c.Clientset.CoreV1().Nodes().Patch(t.Context(), "a1", types.MergePatchType, []byte(`{"metadata": {"annotations": {"a": "b"}}}`), metav1.PatchOptions{})
	c.must(err)
	c.must(c.CreateAll(t.Context(), &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: "new"}}))
	if got := nextParts(); !slices.Equal(got, []string{"queues"}) {
		t.Errorf("a new queue sent %q", got)
	}

	t.Log("A tenant sees its own namespace, and is told what is missing.")
	c.create("testdata/tenant.yaml")
	tenant := openUI(t, "", "--kubeconfig", c.Kubeconfig, "--as=tenant", "--namespace=lab")
	tenant.expectText("#notes",
		"You may not list nodes, so there is no map of GPUs.", `You may list pods in namespace "lab" but not across the cluster`,
		"You may not watch queues.scheduling.berth.dev")
	tenant.expectText("main", "lab/huge QueueLimit", "lab/sweep reclaim", "prod 16 16")
	expectValue(tenant, `/volcano|prod\/serve/.test(document.body.innerText)`, false)

	t.Log("A right that is granted holds from the next visit.")
	c.create("testdata/nodes-reader.yaml")
	c.must(c.Await(t.Context(), func() error { return tenantMay(c, "nodes") }))
	tenant.do(chromedp.Reload())
	tenant.expectText("#map .legend", "lab/keep · 12")

	t.Log("The page says when it is out of date, and catches up.")
	page.show()
	c.APIServer.Kill()
	page.expectText("#notes", "The API server cannot be reached")
	page.expectExactly("#state", "Not up to date")
	c.must(c.APIServer.Restart())
	c.must(c.Await(t.Context(), func() error { return c.Create(t.Context(), testbed.Node("c1", "c")) }))
	page.expectText("#tiles", "of 48")
	page.expectExactly("#state", "Live")
	stopUI()
	page.expectExactly("#state", "berth ui does not answer")
}

func tenantMay(c cluster, resource string) error {
	review, err := c.Clientset.AuthorizationV1().SubjectAccessReviews().Create(c.t.Context(), &authzv1.SubjectAccessReview{
		Spec: authzv1.SubjectAccessReviewSpec{User: "tenant", ResourceAttributes: &authzv1.ResourceAttributes{Verb: "list", Resource: resource}},
	}, metav1.CreateOptions{})
	if err == nil && !review.Status.Allowed {
		return errors.New("the tenant may not list " + resource)
	}
	return err
}

// listen returns a function that waits for the dashboard's next message, and names its parts.
func listen(c cluster, address string) func() []string {
	request, _ := http.NewRequestWithContext(c.t.Context(), http.MethodGet, address+"events", nil)
	response, err := (&http.Client{Timeout: patience}).Do(request) //nolint:bodyclose // the end of the test does
	c.must(err)
	lines := bufio.NewReader(response.Body)
	return func() []string {
		for {
			line, err := lines.ReadString('\n')
			c.must(err)
			if data, is := strings.CutPrefix(line, "data: "); is {
				var parts map[string]json.RawMessage
				c.must(json.Unmarshal([]byte(data), &parts))
				return slices.Sorted(maps.Keys(parts))
			}
		}
	}
}
