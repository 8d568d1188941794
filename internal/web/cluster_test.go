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
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	authzv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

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

func (c cluster) read(path string) []client.Object {
	c.t.Helper()
	text, err := os.ReadFile(path)
	c.must(err)
	objects, err := testbed.Parse(string(text))
	c.must(err)
	return objects
}

func (c cluster) create(path string) {
	c.t.Helper()
	for _, object := range c.read(path) {
		c.must(c.CreateAll(c.t.Context(), object))
	}
}

// addNode waits for the API server, if need be.
func (c cluster) addNode(name string) {
	c.t.Helper()
	c.must(c.Await(c.t.Context(), func() error { return client.IgnoreAlreadyExists(c.Create(c.t.Context(), testbed.Node(name, "c"))) }))
}

func (c cluster) startBerth(flags ...string) *os.Process {
	c.t.Helper()
	berth := exec.CommandContext(c.t.Context(), "berth", append([]string{"run", "--kubeconfig", c.Kubeconfig, "--listen=127.0.0.1:0"}, flags...)...)
	c.must(berth.Start())
	c.t.Cleanup(func() { _ = berth.Wait() }) // the end of the test has killed it
	return berth.Process
}

// newCluster has testdata/cluster.yaml, and a user "observer" with the chart's role of that name.
func newCluster(t *testing.T) cluster {
	t.Helper()
	bed, err := testbed.Start(t.Context(), testbed.Options{Kubelets: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(bed.Stop)
	c := cluster{bed, t}
	c.create("testdata/cluster.yaml")
	const role = "berth-observer"
	deployed := c.read("../../deploy/berth.yaml")
	c.must(c.CreateAll(t.Context(), deployed[slices.IndexFunc(deployed, func(o client.Object) bool { return o.GetName() == role })], &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "observer"}},
	}))
	c.awaitRight("observer", "nodes", "")
	return c
}

// expectWell waits until the page is live, and has nothing to warn of.
func (p tab) expectWell() {
	p.Helper()
	p.expectExactly("#state, #notes, #rights", "Live")
}

// The parts follow one cluster, and each starts where the last one ended.
func TestDashboardOfACluster(t *testing.T) {
	c := newCluster(t)
	address, stopUI := startUI(t, "", "--kubeconfig", c.Kubeconfig, "--as=observer")
	page := open(t, address)
	page.expectText("#tiles", "GPUs in use 30 of 40")
	page.expectWell()

	t.Log("With no scheduler, pods wait for no known reason.")
	c.create("testdata/work.yaml")
	page.expectText("#waiting", "prod/serve 16 GPUs", "berth has not said why")
	page.expectText("#notes", "berth has stopped, or is far behind: it has not said why lab/huge waits.")

	t.Log("berth reclaims, and the open page follows.")
	berth := c.startBerth()
	page.expectText("#map .legend", "prod/serve · 16 lab/keep · 12 other")
	page.expectText("#queues tbody", "prod 16 16 – – – research 12 12 ")
	page.expectText("#waiting", "lab/huge QueueLimit lab · 64 GPUs", "starts when ")
	page.expectText("#evictions", "lab/sweep reclaim lab · 2 pods · 16 GPUs", "reclaimed for prod/serve:", "prod/serve then started")
	page.expectText("#use .legend", "prod · 16", "lab · 12")
	page.expectCount("#use .legend li", 2)
	page.expectWell()

	t.Log("A snapshot shows the same.")
	snapshot, err := exec.CommandContext(t.Context(), "berth", "snapshot", "--kubeconfig", c.Kubeconfig).Output()
	c.must(err)
	saved := openUI(t, string(snapshot), "-f", "-")
	saved.expectText("main", "prod/serve · 16", "lab/huge QueueLimit", "lab/sweep reclaim lab · 2 pods")
	saved.expectExactly("#notes", "")

	t.Log("A tenant sees its own namespace, and is told in one line what is missing.")
	c.create("testdata/tenant.yaml")
	c.awaitRight("tenant", "queues", v1alpha1.Queues.Group)
	tenant := openUI(t, "", "--kubeconfig", c.Kubeconfig, "--as=tenant", "--namespace=lab")
	tenant.expectExactly("#notes, #rights", `This is the work of the namespace "lab", since you may not read the whole cluster.`)
	tenant.expectText("#tiles", "GPUs in use 12 by these gangs Gangs running 1 with 2 pods")
	tenant.expectText("main", "lab/keep lab · 2 pods · 12 GPUs", "lab/huge QueueLimit", "lab/sweep reclaim", "prod 16 16")
	tenant.click("#rights summary")
	tenant.expectText("#rights", "You may not list nodes, so there is no map of GPUs.", "You may not watch queues.scheduling.berth.dev")
	expectValue(tenant, `/volcano|prod\/serve/.test(document.body.innerText)`, false)
	tenant.click(`#running [data-find="gang:lab/keep"]`)
	tenant.expectText("#gang", "Bound 2 pods") // in racks that it may not see
	tenant.click("#gang button")

	t.Log("A right that is granted holds from the next visit.")
	c.create("testdata/nodes-reader.yaml")
	c.awaitRight("tenant", "nodes", "")
	tenant.do(chromedp.Reload())
	tenant.expectText("#map .legend", "lab/keep · 12 free, or another namespace's")

	t.Log("The page says that berth has stopped, though nothing else changes.")
	page.show()
	c.must(berth.Signal(os.Interrupt))
	page.expectText("#notes", "berth has stopped: its Lease was last renewed at")
	page.expectExactly("#state", "berth does not run")

	t.Log("Only what changes is sent.")
	nextParts := listen(c, address)
	nextParts()
	c.must(c.CreateAll(t.Context(), testbed.Pod("no-gpu", testbed.OnNode("a1"), testbed.ForScheduler("default-scheduler"))))
	_, err = c.Clientset.CoreV1().Nodes().Patch(t.Context(), "a1", types.MergePatchType, []byte(`{"metadata": {"annotations": {"a": "b"}}}`), metav1.PatchOptions{})
	c.must(err)
	c.must(c.CreateAll(t.Context(), &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: "new"}}))
	if got := nextParts(); !slices.Equal(got, []string{"queues"}) {
		t.Errorf("a new queue sent %q", got)
	}
	stopUI()
	page.expectExactly("#state", "berth ui does not answer")
}

func TestDashboardRecovers(t *testing.T) {
	c := newCluster(t)
	c.create("testdata/volcano-crd.yaml")
	// While the proxy refuses, it is a server that has started and has yet to read its roles.
	var refuses atomic.Bool
	proxy, err := c.StartProxy(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if refuses.Load() {
			http.Error(w, "forbidden", http.StatusForbidden)
		} else {
			apiServer.ServeHTTP(w, r)
		}
	})
	c.must(err)
	t.Cleanup(proxy.Close)
	page := openUI(t, "", "--kubeconfig", c.Kubeconfig, "--as=observer")
	page.expectWell()

	t.Log("The page is reloaded while the API server is down.")
	c.APIServer.Kill()
	page.expectExactly("#state", "Not up to date")
	page.do(chromedp.Reload())
	page.expectExactly("#notes", "The API server cannot be reached, so this is the cluster as it was last seen.")
	page.expectText("#tiles", "GPUs in use 30 of 40")
	c.must(c.APIServer.Restart())
	c.addNode("c1")
	page.expectText("#tiles", "of 48")
	page.expectWell()

	t.Log("A server that starts refuses everyone for a while.")
	page = openUI(t, "", "--kubeconfig", proxy.Kubeconfig, "--as=observer")
	page.expectWell()
	refuses.Store(true)
	c.must(c.APIServer.Restart())
	page.expectExactly("#state, #notes, #rights", "Not up to date The API server is not ready, so this is the cluster as it was last seen.")
	c.addNode("c2")
	c.must(c.CreateAll(t.Context(), testbed.Pod("late", testbed.OnNode("c2"), testbed.GPUs(8))))
	refuses.Store(false)
	page.expectText("#tiles", "GPUs in use 38 of 56")
	page.expectWell()

	t.Log("Another scheduler's CRD is deleted, with its objects.")
	group, err := testbed.Parse(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: old}, spec: {minMember: 1}}`)
	c.must(err)
	c.must(c.Await(t.Context(), func() error { return c.CreateAll(t.Context(), group...) })) // a server that has restarted serves CRDs last
	group[0].SetAnnotations(map[string]string{v1alpha1.RecordAnnotation: `{"phase": "Pending", "reason": "NoRoom", "uid": "` + string(group[0].GetUID()) + `"}`})
	c.must(c.Update(t.Context(), group[0]))
	page.expectText("#waiting", "default/old")
	c.must(c.Delete(t.Context(), c.read("testdata/volcano-crd.yaml")[0]))
	page.expectText("#waiting", "No gang waits.")
	c.must(c.Await(t.Context(), func() error {
		if _, err := c.Clientset.Discovery().ServerResourcesForGroupVersion("scheduling.volcano.sh/v1beta1"); err == nil {
			return errors.New("the CRD is still served")
		}
		return nil
	}))
	page.do(chromedp.Reload())
	c.addNode("c3")
	page.expectText("#tiles", "of 64")
	page.expectWell()
}

// awaitRight waits until a user may list something, since the authorizer learns of roles by a watch.
func (c cluster) awaitRight(user, resource, group string) {
	c.t.Helper()
	c.must(c.Await(c.t.Context(), func() error {
		review, err := c.Clientset.AuthorizationV1().SubjectAccessReviews().Create(c.t.Context(), &authzv1.SubjectAccessReview{
			Spec: authzv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &authzv1.ResourceAttributes{Verb: "list", Group: group, Resource: resource}},
		}, metav1.CreateOptions{})
		if err == nil && !review.Status.Allowed {
			return errors.New(user + " may not list " + resource)
		}
		return err
	}))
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
