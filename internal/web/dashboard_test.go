package web_test

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// startUI runs berth ui until stop is called or the test ends, and returns the address that it prints.
func startUI(t *testing.T, stdin string, flags ...string) (address string, stop func()) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "berth", append([]string{"ui", "--listen=127.0.0.1:0"}, flags...)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), t.Output()
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test has killed it
	line, _ := bufio.NewReader(out).ReadString('\n')
	address, is := strings.CutPrefix(strings.TrimSpace(line), "The dashboard is at ")
	if !is {
		t.Fatalf("berth ui printed %q", line)
	}
	return address, func() { _ = cmd.Process.Signal(os.Interrupt) }
}

func openUI(t *testing.T, stdin string, flags ...string) tab {
	t.Helper()
	address, _ := startUI(t, stdin, flags...)
	return open(t, address)
}

func (p tab) press(keys ...string) {
	p.Helper()
	for _, key := range keys {
		p.do(chromedp.KeyEvent(key))
	}
}

func (p tab) click(selector string) {
	p.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

func (p tab) goBack() {
	p.Helper()
	expectValue(p, "history.back() ?? true", true)
}

// expectExactly waits until the visible elements that a selector picks show a text and no more.
func (p tab) expectExactly(selector, text string) {
	p.Helper()
	expectValue(p, textOf(selector), text)
}

func TestDashboardSimulatesManifests(t *testing.T) {
	page := openUI(t, "", "-f", "testdata/cluster.yaml", "-f", "testdata/work.yaml")

	page.expectText("#notes", "This is a simulation", "Pods placed: 2. Pods evicted: 2.")
	page.expectExactly("#tiles dd", "30 of 40 2 with 0 whole nodes 8 1 node cordoned 2 with 4 pods 1 for 64 GPUs 2 in the last hour")
	page.expectExactly("#map .legend", "prod/serve · 16 lab/keep · 12 other schedulers free out of service")
	page.expectText("#map h2", "topology.example.com/rack")
	page.expectText("#queues tbody", "prod 16 16 – – – research 12 12 – ", " lab 12 12 32 ")
	page.expectText("#waiting", "lab/huge QueueLimit lab · 64 GPUs", `Queue "lab" is limited to 32`)
	page.expectText("#evictions", "reclaim: 2 pods", "lab/sweep reclaim lab · 2 pods · 16 GPUs", "prod/serve")
	page.expectCount("#evictions .bars i", 1)
	page.expectToAdapt()
}

func TestDashboardPaintsEachGPU(t *testing.T) {
	page := openUI(t, "", "-f", "testdata/cluster.yaml", "-f", "testdata/work.yaml")
	// The two largest areas of one colour, in cells, where the largest gang has 16.
	const cells = `(() => {
		const canvas = document.querySelector("canvas"), areas = new Map();
		const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
		copy.drawImage(canvas, 0, 0);
		const pixels = new Uint32Array(copy.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
		for (const pixel of pixels) if (pixel >>> 24 === 255) areas.set(pixel, (areas.get(pixel) ?? 0) + 1);
		const largest = [...areas.values()].sort((a, b) => b - a).slice(0, 2);
		return largest.map((area) => Math.round(16 * area / largest[0])).join();
	})()`
	expectValue(page, cells, "16,12")
}

func TestDashboardByKeyboard(t *testing.T) {
	page := openUI(t, "", "-f", "testdata/cluster.yaml", "-f", "testdata/work.yaml")
	page.expectText("#map .legend", "lab/keep")

	page.press(kb.Tab, kb.Tab, kb.Tab)
	page.expectExactly(".tip", "lab/keep Queue lab, with 12 GPUs in all Node a1 in a: 8 of 8 GPUs in use")
	page.press(kb.ArrowRight)
	page.expectText(".tip", "default/legacy Another scheduler's pod", "Node a2 in a: 6 of 8")
	page.press(kb.End)
	page.expectText(".tip", "Out of service", "The node is cordoned")
	page.press(kb.Home, kb.PageDown, kb.Enter)
	expectValue(page, `document.getElementById("find").value`, "gang:prod/serve")
	page.expectText("#gang h2", "prod/serve")
	page.expectText("#evictions", "lab/sweep") // it was evicted for that gang

	page.press(kb.Escape, "/", "HUGE")
	page.expectText("#waiting", "lab/huge")
	page.expectText("#evictions", "No eviction matches.")
	page.do(chromedp.Reload())
	page.expectText("#evictions", "No eviction matches.")
}

func TestDashboardNarrowsToAQueueAndThoseBelow(t *testing.T) {
	page := openUI(t, "", "-f", "testdata/cluster.yaml", "-f", "testdata/work.yaml")
	page.click(`[data-find="queue:research"]`)
	page.expectExactly("#queues tbody th", "research lab")
	page.expectText("#map .legend", "lab/keep · 12 other")
	expectValue(page, "document.activeElement.dataset.find", "queue:research")
	page.press(kb.Enter)
	page.expectExactly("#queues tbody th", "prod research lab")

	page.do(chromedp.Focus(chromedp.CSS("#map select")))
	page.press(kb.ArrowDown)
	page.expectText("#map .legend", "prod · 16 lab · 12")
}

func TestDashboardGivesAGangAPageAndBackUndoesAClick(t *testing.T) {
	page := openUI(t, "", "-f", "testdata/cluster.yaml", "-f", "testdata/work.yaml")
	page.click(`#queues [data-find="queue:lab"]`)
	page.click(`#waiting [data-find="gang:lab/huge"]`)
	page.expectText("#gang", "lab/huge Pending", "Queue lab", `Queue "lab" is limited to 32`, "Starts when", "Waiting 1 pod · 64 GPUs huge-0")
	page.expectExactly("#queues, #tiles, #running", "")

	page.goBack()
	page.expectExactly("#queues tbody th", "lab")
	page.goBack()
	page.expectExactly("#queues tbody th", "prod research lab")

	page.click(`#running [data-find="gang:prod/serve"]`)
	page.do(chromedp.Reload())
	page.expectText("#gang", "prod/serve Running", "In b 2 pods · 16 GPUs serve-0 on b")
	page.expectText("#evictions", "lab/sweep reclaim")
	page.expectToAdapt()

	page.press(kb.Escape)
	page.click("#find")
	page.press("gang:lab/absent")
	page.expectText("#gang", "No gang of this name runs or waits now.")
	page.goBack() // past every letter at once
	page.expectText("#tiles", "GPUs in use 30")
}

func TestDashboardCountsGPUsOutOfService(t *testing.T) {
	page := openUI(t, "", "-f", "testdata/service.yaml")
	page.expectText("#tiles", "GPUs in use 1 of 56", "GPUs free 20 with 1 whole node",
		"GPUs out of service 35 1 node cordoned, 1 node not ready, 1 node tainted, 1 node unreachable, 3 failed, pods still hold 8")
	page.expectExactly("#pools tbody", "h100 16 0 5 11 in no pool 40 1 15 24")
	page.click(`#running [data-find="gang:default/stranded"]`)
	page.expectText("#gang", "stranded on unreachable node unreachable")
}

func TestDashboardListsWorkWithNoGPUAndQueuesInFull(t *testing.T) {
	page := openUI(t, "", "-f", "testdata/service.yaml")
	page.expectText("#running", "default/prepare computer-vision-research-group-europe-west-batch · 1 pod")
	page.expectText("#queues tbody", "west-batch – – 4,000 ", "west-interactive evictions paused – – 0 ")
	const isWhole = `[...document.querySelectorAll("#queues [data-find]")].every(name => name.scrollWidth <= name.clientWidth)`
	expectValue(page, isWhole, true)
	page.expectToAdapt()
	expectValue(page, isWhole, true)
}

func TestDashboardSimulatesASnapshotUnderItsOwnSchedulers(t *testing.T) {
	page := openUI(t, "", "-f", "testdata/volcano-snapshot.json")
	page.expectText("#notes", "Pods evicted: 1.", "berth answers to the snapshot's schedulers: berth, volcano.")
	page.expectText("#evictions", "default/old reclaim speech · 1 pod · 8 GPUs")

	page = openUI(t, "", "-f", "testdata/volcano-snapshot.json", "--scheduler-name=berth")
	page.expectText("#notes", "Pods evicted: 0.", `Pods left to the scheduler "volcano": 2.`)
}

func TestDashboardShowsWindows(t *testing.T) {
	const windows = `{apiVersion: scheduling.berth.dev/v1alpha1, kind: Window, metadata: {name: firmware},
  spec: {start: "2020-01-01T00:00:00Z", nodeSelector: {matchLabels: {topology.example.com/rack: a}}}}
---
{apiVersion: scheduling.berth.dev/v1alpha1, kind: Window, metadata: {name: launch}, spec: {start: "2999-01-01T00:00:00Z", nodeSelector: {}, nodes: 1, queues: [prod]}}
---
{apiVersion: scheduling.berth.dev/v1alpha1, kind: Window, metadata: {name: past}, spec: {start: "2020-01-01T00:00:00Z", end: "2020-01-02T00:00:00Z", nodeSelector: {}}}`
	page := openUI(t, windows, "-f", "testdata/cluster.yaml", "-f", "-")
	page.expectText("#windows", "firmware Open maintenance · 2 nodes", "lab/keep on a1: ", "launch Upcoming for prod · 1 node")
	page.expectCount("#windows li", 2)
	page.expectText("#tiles", "GPUs out of service 24 1 node cordoned, 2 nodes under maintenance")
	page.press(kb.Tab, kb.Tab, kb.Tab)
	page.expectText(".tip", "Window firmware The node is under maintenance")
}

func TestDashboardShowsAQueuesTermsInEachPool(t *testing.T) {
	const pools = `{apiVersion: scheduling.berth.dev/v1alpha1, kind: Pool, metadata: {name: b}, spec: {nodeSelector: {matchLabels: {topology.example.com/rack: b}}}}
---
{apiVersion: scheduling.berth.dev/v1alpha1, kind: Queue, metadata: {name: prod}, spec: {pools: [{name: b, deserved: {nvidia.com/gpu: 8}, limit: {nvidia.com/gpu: 10}}]}}`
	page := openUI(t, pools, "-f", "testdata/cluster.yaml", "-f", "-")
	page.expectText("#queues tbody", "prod – 8 – – – in b – 8 10 – – research 28 12 ")
	page.expectToAdapt()
}

func TestDashboardMarksAGangThatIsShortAndTellsTimeAlike(t *testing.T) {
	const gang = `{apiVersion: scheduling.berth.dev/v1alpha1, kind: Gang, metadata: {namespace: lab, name: sweep}, spec: {queue: lab, minMember: 3}}`
	page := openUI(t, gang, "-f", "testdata/cluster.yaml", "-f", "-")
	page.expectText("#running", "lab/sweep below its minimum lab · 2 pods", "lab/keep lab · 2 pods")
	page.expectText("#waiting", "may be released at ")
	expectValue(page, `/\d\dT\d\d:/.test(document.body.innerText)`, false)
}

func TestDashboardOpensOnWhatMostQueuesUseAndOnTheHeadOfEach(t *testing.T) {
	const pod = `
---
{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {berth.dev/queue: %s}}, spec: {schedulerName: berth, containers: [{name: main, resources: {limits: {%s: 8}}}]}}`
	objects := `{apiVersion: v1, kind: Node, metadata: {name: amd}, status: {allocatable: {amd.com/gpu: 8}}}
---
{apiVersion: scheduling.berth.dev/v1alpha1, kind: Queue, metadata: {name: early}}` + fmt.Sprintf(pod, "last", "prod", "example.com/absent")
	for i := range 20 {
		objects += fmt.Sprintf(pod, fmt.Sprint("sweep-", i), "early", "amd.com/gpu")
	}
	page := openUI(t, objects, "-f", "testdata/cluster.yaml", "-f", "testdata/work.yaml", "-f", "-")
	page.expectText("#waiting", "default/sweep-", "lab/huge", "default/last")
	expectValue(page, `document.querySelector("#queues select").value`, "nvidia.com/gpu")
}

func TestDashboardShowsAMove(t *testing.T) {
	page := openUI(t, "", "-f", "testdata/fragments.yaml")
	page.expectText("#evictions", "move: 1 pod", "default/small move default · 1 pod · 1 GPU", "n2")
}

func TestDashboardShowsWhoSharesEachGPU(t *testing.T) {
	objects := `{apiVersion: v1, kind: Node, metadata: {name: n1}, status: {allocatable: {nvidia.com/gpu: 3}}}`
	for _, pod := range []struct{ name, part, gpu string }{{"a", "0.5", "first"}, {"b", "0.6", "second"}, {"c", "0.25", "first"}} {
		objects += fmt.Sprintf(`
---
{apiVersion: v1, kind: Pod, metadata: {name: %s, annotations: {gpu-fraction: %q}, labels: {runai-gpu-group: %s}},
  spec: {schedulerName: berth, nodeName: n1, containers: [{name: main}]}}`, pod.name, pod.part, pod.gpu)
	}
	page := openUI(t, objects, "-f", "-")
	page.expectText("#tiles", "GPUs in use 1.35 of 3", "GPUs free 1.65")
	page.press(kb.Tab, kb.Tab, kb.Tab)
	page.expectText(".tip", "default/a Queue default, with 0.5 GPUs in all Shared with default/c Node")
	page.press(kb.ArrowUp)
	page.expectText(".tip", "default/b Queue default, with 0.6 GPUs in all Node")
	page.press(kb.ArrowUp)
	page.expectText(".tip", "Free Node n1: 1.35 of 3 GPUs in use")
}

func TestDashboardCountsDevices(t *testing.T) {
	page := openUI(t, "", "-f", "testdata/devices.yaml")
	page.expectText("#tiles", "GPUs in use 3 of 4", "Gangs waiting 1 for 2 GPUs")
	page.expectExactly("#map .legend", "default/claims · 2 default/plain · 1 free")
}

func TestDashboardShowsOtherSchedulersObjects(t *testing.T) {
	page := openUI(t, "", "-f", "testdata/dialects.yaml", "--scheduler-name=volcano,kai-scheduler")
	page.expectText("#map .legend", "default/detect · 4", "default/tune-")
	page.expectText("#queues tbody", "default-queue 4 4 ", "vision 4 4 ")
	page.expectText("#waiting", "default/search-", "QueueLimit")
	page.expectCount("#waiting .rows li", 1)
}

// The objects have a status, so the page shows that and decides nothing.
func TestDashboardKeepsMarkupAsText(t *testing.T) {
	objects, err := os.ReadFile("testdata/markup.yaml")
	if err != nil {
		t.Fatal(err)
	}
	page := openUI(t, strings.ReplaceAll(string(objects), "MARKUP", strconv.Quote(markup)), "-f", "-", "--rack-label=rack")

	page.expectText("#waiting", markup)
	page.expectExactly("#notes", "")
	page.press(kb.Tab, kb.Tab, kb.Tab)
	for _, place := range []string{
		".tip", "#queues .problem", "#waiting .legend", "#waiting .tag", "#waiting .facts", "#waiting p:not(.outlook)", "#waiting .outlook",
		"#evictions .tag", "#evictions p:not(.outlook)", "#evictions .outlook",
	} {
		page.expectText(place, markup)
	}
	page.click("#waiting .legend button")
	expectValue(page, `document.getElementById("find").value`, "reason:"+markup)
	page.click("#waiting .name button")
	for _, place := range []string{"#gang dd:first-of-type", "#gang dd .tag", "#gang dd:last-of-type"} {
		page.expectText(place, markup)
	}
	page.expectCount("#planted", 0)
	page.expectToAdapt()
}

func TestDashboardOfALargeClusterStaysSmall(t *testing.T) {
	var objects strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&objects, `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n%d", "labels": {"rack": "r%d"}}, `, i, i/20)
		fmt.Fprintln(&objects, `"status": {"allocatable": {"nvidia.com/gpu": 8}}}`)
		fmt.Fprintf(&objects, `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p%d"}, "spec": {"schedulerName": "berth", `, i)
		fmt.Fprintf(&objects, `"containers": [{"name": "c", "resources": {"limits": {"nvidia.com/gpu": %d}}}]}}`+"\n", 8+i%2)
	}
	page := openUI(t, objects.String(), "-f", "-")

	page.expectText("#tiles", "20,000 of 40,000", "Gangs waiting 2,500")
	expectValue(page, `document.querySelectorAll("*").length < 600 && document.querySelector("canvas").clientHeight < innerHeight`, true)
	page.click("#waiting .more")
	page.expectCount("#waiting .rows li", 110)
	page.press("/", "p4999")
	page.expectExactly("#waiting .name", "default/p4999")
}

// expectStatus asks for an address under a host name, and checks the answer's status and its policy.
func expectStatus(t *testing.T, host, address string, want int) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	if response.StatusCode != want {
		t.Errorf("%s as %s: got %s, want %d", address, host, response.Status, want)
	}
	if policy := response.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("%s as %s has the policy %q", address, host, policy)
	}
}

func TestDashboardAnswersOnlyToLocalNames(t *testing.T) {
	address, _ := startUI(t, "", "-f", "testdata/cluster.yaml")
	for host, want := range map[string]int{
		"localhost:9000": http.StatusOK, "127.0.0.1": http.StatusOK, "[::1]:8484": http.StatusOK,
		"example.com": http.StatusForbidden, "localhost.example.com:8484": http.StatusForbidden, "127.0.0.1.example.com": http.StatusForbidden,
	} {
		for _, file := range []string{"", "events", "main.js"} {
			expectStatus(t, host, address+file, want)
		}
	}
}

func TestDashboardAnswersOnlyToItsToken(t *testing.T) {
	address, _ := startUI(t, "", "-f", "testdata/cluster.yaml")
	another, _ := startUI(t, "", "-f", "testdata/cluster.yaml")
	root, token := path.Split(strings.TrimSuffix(address, "/"))
	for _, wrong := range []string{"", path.Base(another) + "/", token[:len(token)-1] + "/", token + "A/"} {
		for _, file := range []string{"", "events", "main.js"} {
			expectStatus(t, "localhost", root+wrong+file, http.StatusForbidden)
		}
	}
	open(t, root+token).expectText("#tiles", "GPUs in use 30") // a terminal may leave the last slash out of a link
}
