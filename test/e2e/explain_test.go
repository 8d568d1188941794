package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/explain"
	"berth.dev/berth/internal/testbed"
)

// An asker runs berth's commands with some flags, which say who asks and where.
type asker struct {
	*story
	flags []string
}

func (s *story) admin() asker {
	return asker{s, []string{"--kubeconfig=" + s.cluster.Kubeconfig, "--namespace=" + s.namespace}}
}

// tenant may read some resources in the story's namespace, by a Role, and nothing else.
func (s *story) tenant(name string, resources ...string) asker {
	s.Helper()
	s.add(s.parse(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %[1]s},
  rules: [{apiGroups: ["", batch, scheduling.berth.dev], resources: [%[2]s], verbs: [get, list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s}, subjects: [{kind: ServiceAccount, name: %[1]s}]}`, name, strings.Join(resources, ", ")))...)
	who := account{s.namespace, name}
	s.expectRights(who, true, "list "+resources[0])
	return asker{s, append(s.admin().flags, "--as="+who.String())}
}

// neighbour is the same story in a second namespace.
func (s *story) neighbour() *story {
	s.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "neighbour-"}}
	s.must(s.cluster.Create(s.Context(), namespace))
	s.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		s.must(errors.Join(
			s.cluster.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(namespace.Name), client.GracePeriodSeconds(0)),
			s.cluster.DeleteAllOf(ctx, &v1alpha1.Gang{}, client.InNamespace(namespace.Name))))
	})
	other := *s
	other.namespace = namespace.Name
	return &other
}

// ask returns all that a command prints. Its flags come after its first word.
func (a asker) ask(command string) (string, error) {
	a.Helper()
	words := strings.Fields(command)
	verb := 1
	if words[0] == "__complete" {
		verb = 2
	}
	output, err := a.command(append(append(words[:verb:verb], a.flags...), words[verb:]...)...).CombinedOutput()
	return string(output), err
}

// expect waits until a command succeeds and mentions the phrases, however its columns are spaced.
func (a asker) expect(command string, phrases ...string) (output string) {
	a.Helper()
	a.eventually(func() (err error) {
		output, err = a.ask(command)
		return errors.Join(err, mentions("the output of "+command, strings.Join(strings.Fields(output), " "), phrases...))
	})
	a.Logf("berth %s\n%s", command, output)
	return output
}

func (a asker) expectRefusal(command string, phrases ...string) {
	a.Helper()
	output, err := a.ask(command)
	a.must(errors.Join(equal("whether "+command+" fails", err != nil, true), mentions("its output", output, phrases...)))
}

func TestTenantIsToldWhyItsWorkWaits(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	s.addQueue("research", `{deserved: {nvidia.com/gpu: 8}}`)
	s.addQueue("vision", `{parent: research, deserved: {nvidia.com/gpu: 4}, limit: {nvidia.com/gpu: 8}}`)
	s.startBerth()
	other, oneUser := s.neighbour(), label(v1alpha1.UserLabel, "ada")
	other.addPod("secret-run", gpus(8), inQueue("vision"), oneUser)
	running := other.expectRunning("secret-run", 1)
	other.addPod("secret-next", gpus(8), inQueue("vision"), oneUser)
	other.expectWaiting("secret-next", 1, "QueueLimit")
	s.addJob("train", 2, 2, gpus(2), inQueue("vision"), oneUser, label(v1alpha1.MinMemberLabel, "2"))
	s.expectWaiting("train", 2, "QueueLimit")
	s.addPod("vlone", gpus(1), inQueue("vision"), oneUser)
	s.addMembers("nameless", 1)
	tenant, admin := s.tenant("tenant", "pods", "events", "gangs", "jobs"), s.admin()

	told := ""
	for _, subject := range []string{"train", "job/train", "jobs.batch train", s.gang("train").Name, "po/" + s.pods("train")[0].Name} {
		told += tenant.expect("explain "+subject, `wants 4 GPUs; Queue "vision" is limited to 8`, "Place: 2 ",
			`Starts when: other work in Queue "vision" gives up 4 GPUs`, "You may not read queues")
	}
	told += tenant.expect("explain vlone", "Pod "+s.namespace+"/vlone: Pending", "Place: 3 ", "gives up 1 GPU,")
	told += tenant.expect("explain nameless", `Gang "nameless" does not exist`, `Starts when: Gang "nameless" is created`)
	told += tenant.expect("status", "vision 2 2", "vlone vision 3 1", "You may not list queues")
	s.must(equal("whether the tenant hears of its neighbour", strings.Contains(told, "secret") || strings.Contains(told, other.namespace), false))
	tenant.expectRefusal("status -A", "you may list neither queues, nor gangs or pods in all namespaces")
	tenant.expectRefusal("explain secret-run -n "+other.namespace, "where you may not read gangs.scheduling.berth.dev, pods")
	tenant.expectRefusal("explain absent", `there is no gang, pod or job "absent"`)
	s.tenant("gangs-only", "gangs").expect("explain train", "Place: 2 ")
	tenant.expect("__complete explain job/t", "job/train :4")
	s.tenant("bare", "pods").expect("explain "+s.pods("train")[0].Name, "is limited to 8", "You may not read gangs.scheduling.berth.dev")

	admin.expect("explain train", "vision (nvidia.com/gpu: 8 used, 4 promised, limit 8)")
	admin.expect("status -A", "research nvidia.com/gpu 8 8 -", "vision nvidia.com/gpu 4 8 4", other.namespace+" secret-next vision 1 1")
	admin.expectRefusal("status absent", `there is no queue "absent"`)
	admin.expect("__complete status vi", "vision :4")

	other.finish(running...)
	tenant.expect("explain train", "Place: 1 ")
	var answer explain.Explanation
	s.must(yaml.UnmarshalStrict([]byte(tenant.expect("explain vlone -o yaml", "place: 2")), &answer))
	s.must(equal("the gang's reason", answer.Gangs[0].Reason, "QueueLimit"))
}

func TestExplainWarnsALonePodThatItsRuntimeIsCut(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addQueue("short", `{maxRuntime: 2d}`)
	s.startBerth()
	s.addPod("long", gpus(1), inQueue("short"), label(v1alpha1.MaxRuntimeLabel, "3d"))
	s.admin().expect("explain long", "Warning: maxRuntime: it is longer than its queue allows")
}

func TestStatusFitsASweepOnAScreen(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addQueue("research", `{evictionsPaused: true}`)
	s.addQueue("vision", `{parent: research, deserved: {nvidia.com/gpu: 4400m}}`)
	s.addQueue("speech", `{}`)
	berth := s.startBerth("--leader-elect", "--lease-namespace="+s.namespace)
	s.addGang("prepare", `{queue: speech}`)
	s.addMembers("prepare", 2)
	s.addJob("sweep", 30, 30, gpus(1), inQueue("vision"))

	admin := s.admin()
	status := admin.expect("status", "WANTED SHARE LIMIT", "vision nvidia.com/gpu 4.4 8 3.6 22 8 - 8 22 evictions paused",
		"prepare speech 2 -", " and 7 more vision 8 8 ", " and 21 more vision 1 22 ")
	s.must(equal("the rows of the sweep, and the queues that are paused", []int{strings.Count(status, "sweep-"), strings.Count(status, "paused\n")}, []int{2, 2}))
	var queue v1alpha1.Queue
	s.must(s.cluster.Get(s.Context(), client.ObjectKey{Name: "vision"}, &queue))
	s.must(mentions("what kubectl shows", queue.Status.Summary, "nvidia.com/gpu 8/4.4"))

	s.must(berth.Terminate(s.Context()))
	admin.expect("status", "berth has stopped: its Lease was last renewed")
	paused := filepath.Join(t.TempDir(), "berth.yaml")
	s.must(os.WriteFile(paused, []byte("eviction: {paused: true}"), 0o600))
	s.startBerth("--config=" + paused)
	admin.expect("status speech", " 1 0 evictions paused")
}

func TestExplainSaysThatAJobIsSuspendedOrHasFailed(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth()
	s.addGang("train", `{}`)
	s.addJob("train", 1, 1, inGang("train"))
	s.addJob("tune", 2, 2, label(v1alpha1.MinMemberLabel, "2"))
	s.expectRunning("train", 1)
	s.expectRunning("tune", 2)
	admin := s.admin()

	s.patch(&batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "train"}}, `{"spec": {"suspend": true}}`)
	for _, subject := range []string{"train", "job/train"} {
		admin.expect("explain "+subject, "Job "+s.namespace+"/train: suspended", "Starts when: whoever suspended it resumes it")
	}
	gang := s.gang("tune").Name
	s.patch(&batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "tune"}}, `{"spec": {"activeDeadlineSeconds": 1}}`)
	for _, subject := range []string{"tune", gang} {
		admin.expect("explain "+subject, "Job "+s.namespace+"/tune: failed", "[DeadlineExceeded]")
	}

	s.define(rayCluster)
	s.addForeign(rayCluster, "idle", `{suspend: true}`)
	s.addForeign(rayCluster, "new", `{}`)
	for _, subject := range []string{"idle", "raycluster/idle"} {
		admin.expect("explain "+subject, "RayCluster "+s.namespace+"/idle: suspended")
	}
	admin.expect("explain new", "The RayCluster exists, but no gang is known by its name.")
}

func TestVictimLearnsWhoTookItsRoomButNotTheirName(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addQueue("lender", `{deserved: {nvidia.com/gpu: 8}}`)
	s.addQueue("borrower", `{}`)
	berth := s.startBerth()
	s.addGang("train", `{queue: borrower, minMember: 2}`)
	s.addMembers("train", 2, gpus(3), lingers)
	s.addJob("sweep", 1, 1, gpus(2), inQueue("borrower"))
	train, sweep := s.expectRunning("train", 2), s.expectRunning("sweep", 1)
	other, admin := s.neighbour(), s.admin()
	tenant := s.tenant("tenant", "pods", "events", "gangs", "jobs")
	other.addGang("secret", `{queue: lender}`)
	other.addMembers("secret", 1, gpus(8))

	tenant.expect("explain train", "Evicted: 2 pods with 6 GPUs", "reclaimed for a gang of another namespace", "[Borrowed]", `of Queue "lender", which has yet to start`)
	tenant.expect("explain sweep", "Pod "+s.namespace+"/"+sweep[0].Name+" was evicted from a-0", "1 pod with 2 GPUs")
	berth.Kill()
	s.must(berth.Restart())
	other.expectWaiting("secret", 1, makingRoom)
	for _, pod := range train {
		s.annotate(pod, testbed.LingersAnnotation, "null")
	}
	other.expectRunning("secret", 1)
	claimant := s.gang("train").Status.LastEviction.Claimant.Mention()
	tenant.expect("explain train", claimant+`, of Queue "lender", which then started`, "berth explain "+claimant)
	tenant.expect("explain train-0", "train-0 was evicted from a-0", "which then started")

	var events corev1.EventList
	s.must(s.cluster.List(s.Context(), &events, client.InNamespace(s.namespace)))
	written, err := json.Marshal([]any{events, s.gang("train"), s.pods("")})
	s.must(err)
	s.must(equal("whether its namespace holds the claimant's names", strings.Contains(string(written), "secret") || strings.Contains(string(written), other.namespace), false))
	tenant.expectRefusal("explain "+claimant, "no gang that you may read")
	admin.expect("explain train", "Taken by: "+other.namespace+"/secret")
	other.tenant("both", "events", "gangs").expect("explain "+claimant, "Gang "+other.namespace+"/secret: Running")

	for _, namespace := range []string{s.namespace, other.namespace} { // as they expire
		s.must(s.cluster.DeleteAllOf(s.Context(), &corev1.Event{}, client.InNamespace(namespace)))
	}
	tenant.expect("explain train", "[Borrowed]", "which then started")
	admin.expect("explain "+claimant, "Gang "+other.namespace+"/secret: Running")
}

func TestVictimLearnsThatItsClaimantGaveUp(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth()
	s.addPod("batch", gpus(8), lingers)
	s.expectRunning("batch", 1)
	s.addPod("urgent", gpus(8), s.priority(100))
	admin := s.admin()
	admin.expect("explain urgent", "[MakingRoom]", "Room held: a-0")
	admin.expect("explain batch", "[LowerPriority]", "Taken by: "+s.namespace+"/urgent", "has yet to start")
	s.remove(s.pods("urgent")...)
	admin.expect("explain batch", "gave up before it started")
}

func TestVictimLearnsWhoInheritedItsRoomButNotTheirName(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	berth := s.startBerth()
	s.addGang("train", `{}`)
	s.addMembers("train", 1, gpus(8), lingers)
	s.addPod("bystander", gpus(8), s.priority(10))
	train, bystander := s.expectRunning("train", 1), s.expectRunning("bystander", 1)
	other, admin, tenant := s.neighbour(), s.admin(), s.tenant("tenant", "pods", "events", "gangs")
	s.addPod("urgent", gpus(8), s.priority(100), func(pod *corev1.Pod) {
		pod.Spec.NodeSelector = map[string]string{corev1.LabelHostname: train[0].Spec.NodeName}
	})
	tenant.expect("explain train", "Taken by: "+s.namespace+"/urgent", "which has yet to start")

	other.addPod("secret", gpus(8), other.priority(1000))
	tenant.expect("explain train", "which lost its room to claimant/", "which has yet to start")
	s.annotate(train[0], testbed.LingersAnnotation, "null")
	other.expectRunning("secret", 1)
	told := tenant.expect("explain train", "which lost its room to claimant/", "which then started")
	told += tenant.expect("explain train-0", "which lost its room to claimant/", "which then started")
	s.must(equal("whether the tenant hears of its neighbour", strings.Contains(told, "secret") || strings.Contains(told, other.namespace), false))
	s.expectEvent("train-0", corev1.EventTypeNormal, "lost its room to claimant/")
	admin.expect("explain train", "which lost its room to "+other.namespace+"/secret, which then started")
	s.expectEvicted(bystander, 0)
	s.expectSamples(berth, "berth_futile_evictions_total 0")
}

func TestEveryDialectIsExplained(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	coscheduled := foreignKind{"scheduling.x-k8s.io", "v1alpha1", "PodGroup", "Namespaced", true}
	for _, kind := range []foreignKind{volcanoGroup, volcanoQueue, kaiGroup, coscheduled} {
		s.define(kind)
	}
	s.addForeign(volcanoQueue, "default", `{deserved: {nvidia.com/gpu: 8}}`)
	s.addQueue("default-queue", `{}`)
	s.addForeign(coscheduled, "old", `{minMember: 1}`)
	s.addPod("old-0", gpus(8), label("scheduling.x-k8s.io/pod-group", "old"))
	s.startBerth("--scheduler-name=berth,volcano,kai-scheduler,yunikorn")
	s.expectRunning("old", 1)
	s.addForeign(volcanoGroup, "vc", `{minMember: 1}`)
	s.addVolcanoMember("vc-0", "vc", 8)
	s.addForeign(kaiGroup, "kai", `{minMember: 2}`)
	s.addForeignMember("kai-0", "kai-scheduler", "pod-group-name", "kai", 1)
	s.addPod("yk-0", gpus(8), testbed.ForScheduler("yunikorn"), label("applicationId", "yk"), func(pod *corev1.Pod) {
		pod.Annotations = map[string]string{
			"yunikorn.apache.org/task-group-name": "w", "yunikorn.apache.org/task-groups": `[{"name": "w", "minMember": 1, "minResource": {"nvidia.com/gpu": "8"}}]`,
		}
	})

	admin := s.admin()
	admin.expect("explain vc", "PodGroup "+s.namespace+"/vc: Admitted", "wants 8 GPUs", "Place: ", "8 promised")
	admin.expect("explain kai-0", "PodGroup "+s.namespace+"/kai: Pending", "Starts when: it gets 1 more pod")
	admin.expect("explain yk-0", "Gang "+s.namespace+"/yk-", "wants 8 GPUs", "Starts when:")
	admin.expect("status", "default nvidia.com/gpu 8 8", "vc default", "kai default-queue - 1")

	s.addJob("adopted", 1, 1, gpus(8), testbed.ForScheduler("kai-scheduler"))
	admin.expect("explain job/adopted", "Gang "+s.namespace+"/adopted-", "Queue: default-queue", "Starts when:")
	s.must(s.cluster.DeleteAllOf(s.Context(), &batchv1.Job{}, client.InNamespace(s.namespace), client.PropagationPolicy(metav1.DeletePropagationBackground)))

	s.addPod("urgent", gpus(8), s.priority(100))
	s.expectRunning("urgent", 1)
	admin.expect("explain podgroup/old", "old: Pending", "preempted for "+s.namespace+"/urgent", "which then started")
}

func TestExplainingAGangListsNothing(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth()
	s.addGang("train", `{minMember: 2}`)
	s.addMembers("train", 2, gpus(8))
	s.expectGang("train", gangStatus{Phase: v1alpha1.GangPending, Waiting: 2, Reason: "NoRoom"})

	var mu sync.Mutex
	var asked []string
	proxy, err := s.cluster.StartProxy(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		mu.Lock()
		asked = append(asked, r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:])
		mu.Unlock()
		apiServer.ServeHTTP(w, r)
	})
	s.must(err)
	defer proxy.Close()
	asker{s, []string{"--kubeconfig=" + proxy.Kubeconfig, "-n", s.namespace}}.expect("explain train", "wants 16 GPUs")
	mu.Lock()
	defer mu.Unlock()
	s.must(equal("the objects asked for: the gang, and its queue in three APIs", asked, []string{"train", "default", "default", "default"}))
}

func TestGangWithAnUncertainBindSaysSo(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	var tries atomic.Int32
	var mended atomic.Bool
	s.startBerth(s.through(onBindOf("train-1", func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		switch {
		case mended.Load() || r.URL.Query().Has("dryRun"):
			apiServer.ServeHTTP(w, r)
		case tries.Add(1) == 1:
			w.WriteHeader(http.StatusInternalServerError)
		default:
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})))
	s.addGang("train", `{minMember: 2}`)
	s.addMembers("train", 2, gpus(1))
	s.expectGang("train", gangStatus{Phase: v1alpha1.GangAdmitted, Bound: 1, Waiting: 1, Reason: "Placed"}, "confirm a binding")
	mended.Store(true)
	s.expectGang("train", gangStatus{Phase: running, Bound: 2})
}

func TestControlCharactersStayText(t *testing.T) {
	s := newStory(t)
	const hostile = `\u001b[2J\u009b31m\r\u202e`
	s.addGang("odd", `{}`)
	patch := `{"status": {"phase": "Pending", "queue": "q` + hostile + `", "reason": "R` + hostile + `", "message": "m` + hostile + `", "warnings": ["w` + hostile + `"]}}`
	s.must(s.cluster.Status().Patch(s.Context(), new(s.gang("odd")), client.RawPatch(types.MergePatchType, []byte(patch))))
	for _, command := range []string{"explain odd", "status"} {
		for _, format := range []string{"table", "json", "yaml"} {
			output := s.admin().expect(command+" -o "+format, "[2J", "31m")
			s.must(equal("whether "+format+" has a raw control character", strings.ContainsAny(output, "\x1b\u009b\r\u202e"), false))
		}
	}
}
