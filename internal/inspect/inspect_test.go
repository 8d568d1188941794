package inspect_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/inspect"
)

// A cluster is the views of some objects.
type cluster struct {
	queues  []inspect.Queue
	groups  []inspect.Gang
	pods    []inspect.Pod
	notices []inspect.Notice
}

func read(t *testing.T, manifests ...string) (c cluster) {
	t.Helper()
	for _, manifest := range manifests {
		var object runtime.Object = &unstructured.Unstructured{}
		if strings.Contains(manifest, "kind: Event") {
			object = &corev1.Event{}
		}
		if err := yaml.Unmarshal([]byte(manifest), object); err != nil {
			t.Fatalf("%s: %v", manifest, err)
		}
		if pod, is := inspect.PodOf(object); is {
			c.pods = append(c.pods, pod)
		} else if notice, is := inspect.NoticeOf(object); is {
			c.notices = append(c.notices, notice)
		} else if gang, is := inspect.GangOf(object); is {
			c.groups = append(c.groups, gang)
		} else if queue, is := inspect.QueueOf(object); is {
			c.queues = append(c.queues, queue)
		}
	}
	return c
}

func (c cluster) history() []inspect.Eviction { return inspect.History(c.notices, c.groups) }

// written returns the gangs on which berth has written anything.
func (c cluster) written() []inspect.Gang {
	return slices.DeleteFunc(inspect.Gangs(c.groups, c.pods), func(g inspect.Gang) bool { return g.Phase == "" })
}

func requireLines[T any](t *testing.T, views []T, spell func(T) string, want ...string) {
	t.Helper()
	var got []string
	for _, view := range views {
		got = append(got, spell(view))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func queue(name, parent string) string {
	return fmt.Sprintf("{apiVersion: scheduling.berth.dev/v1alpha1, kind: Queue, metadata: {name: %s}, spec: {parent: %q}, status: {used: {cpu: 1}}}", name, parent)
}

func TestTreeListsEveryQueueOnce(t *testing.T) {
	cluster := read(t,
		queue("vision", "research"), queue("research", ""), queue("orphan", "absent"), queue("hen", "egg"), queue("egg", "hen"),
		`{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, spec: {parent: research},
    metadata: {name: speech, uid: u, annotations: {berth.dev/record: '{"uid": "u", "used": {"cpu": "3"}}'}}}`,
		`{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: not-berths}}`,
		`{apiVersion: scheduling.berth.dev/v1alpha1, kind: Queue, metadata: {name: unreadable}, spec: {weight: heavy}}`,
	)
	requireLines(t, inspect.Tree(cluster.queues), func(q inspect.Queue) string {
		return fmt.Sprint(strings.Repeat(".", q.Depth), q.Name, " ", q.Used.Cpu())
	},
		"orphan 1", "research 1", ".speech 3", ".vision 1", "egg 1", ".hen 1")
}

func TestResourcesStartWithTheGPUsThatTheClusterHas(t *testing.T) {
	cluster := read(t, `{apiVersion: scheduling.run.ai/v2, kind: Queue, spec: {resources: {gpu: {quota: 8, limit: 16}}},
    metadata: {name: lab, uid: u, annotations: {berth.dev/record: '{"uid": "u", "deserved": {"cpu": "3", "berth.dev/gpus": "8", "nvidia.com/gpu": "8"}}'}}}`)
	if got := fmt.Sprint(inspect.Resources(inspect.Tree(cluster.queues))); got != "[nvidia.com/gpu cpu]" {
		t.Errorf("got %s", got)
	}
}

func TestWaitingGangsComeFromObjectsOrElseFromPods(t *testing.T) {
	pod := func(name, metadata, spec string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: ns, %s}, spec: {%s},
    status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: from the pod}]}}`, name, metadata, spec)
	}
	const outlook = `annotations: {berth.dev/outlook: '{"phase": "Admitted", "queue": "q", "reason": "NoRoom", "place": 1}'}`
	cluster := read(t,
		`{apiVersion: scheduling.berth.dev/v1alpha1, kind: Gang, metadata: {name: train, namespace: ns},
    status: {phase: Pending, queue: q, reason: QueueLimit, message: from the Gang, place: 2}}`,
		pod("train-0", "labels: {berth.dev/gang: train}", ""),
		pod("lone", outlook, ""),
		pod("bound", outlook, "nodeName: n0"),
		pod("another-schedulers", "", ""),
		pod("spoilt", "annotations: {berth.dev/outlook: '{'}", ""),
		`{apiVersion: scheduling.k8s.io/v1alpha3, kind: CompositePodGroup, metadata: {name: serve, namespace: ns, uid: u,
    annotations: {berth.dev/record: '{"uid": "u", "phase": "Pending", "queue": "q", "reason": "TooFewPods", "message": "from the record"}'}}}`,
		`{apiVersion: scheduling.k8s.io/v1alpha3, kind: PodGroup, metadata: {name: decode, namespace: ns}, spec: {parentCompositePodGroupName: serve}}`,
		pod("decode-0", "", "schedulingGroup: {podGroupName: decode}"),
	)
	requireLines(t, inspect.Waiting(cluster.written()), func(g inspect.Gang) string {
		return fmt.Sprintf("%d: %s %s, %d waiting, %s %s", g.Place, g.Kind, g.Name, g.Waiting, g.Reason, g.Message)
	},
		"1: pod lone, 1 waiting, NoRoom from the pod",
		"2: gang train, 1 waiting, QueueLimit from the Gang",
		"0: kube-composite serve, 1 waiting, TooFewPods from the record")
}

func TestHistoryGivesEachEvictionItsOwnOutcome(t *testing.T) {
	event := func(role v1alpha1.NoticeRole, namespace, gang string, minute int, outcome v1alpha1.Outcome) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Event, involvedObject: {name: %[3]s-0}, metadata: {name: e, namespace: %[2]s, labels: {berth.dev/notice: %[1]s},
    annotations: {berth.dev/notice: '{"time": "2030-01-01T00:0%[4]d:00Z", "gang": "%[3]s", "claimant": {"reference": "r", "outcome": "%[5]s"}}'}}}`,
			role, namespace, gang, minute, outcome)
	}
	own := []string{
		event(v1alpha1.VictimNotice, "ns", "train", 5, v1alpha1.ClaimantWaiting),
		event(v1alpha1.VictimNotice, "ns", "train", 3, v1alpha1.ClaimantWaiting),
		event(v1alpha1.OutcomeNotice, "ns", "train", 3, v1alpha1.ClaimantStarted),
		event(v1alpha1.VictimNotice, "ns", "train", 1, v1alpha1.ClaimantWaiting),
		event(v1alpha1.OutcomeNotice, "ns", "train", 1, v1alpha1.ClaimantDidNotStart),
		`{apiVersion: v1, kind: Event, involvedObject: {name: train-0}, metadata: {name: unrelated, namespace: ns}}`,
	}
	spell := func(e inspect.Eviction) string {
		return fmt.Sprintf("%d: %s for %q, %s", e.Time.Minute(), e.Pod, e.Claimant.Name, e.Claimant.Outcome)
	}
	requireLines(t, read(t, own...).history(), spell, `1: train-0 for "", DidNotStart`, `3: train-0 for "", Started`, `5: train-0 for "", Waiting`)

	all := read(t, append(own, event(v1alpha1.ClaimantNotice, "other", "urgent", 1, v1alpha1.ClaimantWaiting))...)
	requireLines(t, all.history()[:1], spell, `1: train-0 for "other/urgent", DidNotStart`)
}
