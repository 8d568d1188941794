package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

// signal runs `berth signal`, and returns what it printed as its error.
func (s *story) signal(kubeconfig string, args ...string) error {
	s.Helper()
	if output, err := s.command(append([]string{"signal", "--kubeconfig=" + kubeconfig}, args...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func (s *story) kubeconfigOf(pod corev1.Pod) string {
	s.Helper()
	kubeconfig, err := s.cluster.KubeconfigOf(s.Context(), &pod)
	s.must(err)
	return kubeconfig
}

// trainingExample returns the example's service account with its rights, and its Job.
func (s *story) trainingExample() (account []client.Object, job client.Object) {
	s.Helper()
	text, err := os.ReadFile(filepath.Join(s.examplesDir(), "checkpoint.yaml.in"))
	s.must(err)
	objects := s.parse(string(text))
	return objects[:len(objects)-1], objects[len(objects)-1]
}

// startTraining fills a node with the example's Job, and returns its pods.
func (s *story) startTraining() (*testbed.Berth, []corev1.Pod) {
	s.Helper()
	s.addRack("a", 1)
	account, job := s.trainingExample()
	s.add(append(account, job)...)
	return s.startBerth(), s.expectRunning("train", 2)
}

// expectAsked waits until count pods are asked to checkpoint, all by one deadline, and returns that.
func (s *story) expectAsked(prefix string, count int) (deadline string) {
	s.Helper()
	s.eventually(func() error {
		asked := map[string]int{}
		for _, pod := range s.pods(prefix) {
			if pod.Annotations[v1alpha1.CheckpointRequestedAnnotation] != "" {
				deadline = pod.Annotations[v1alpha1.CheckpointDeadlineAnnotation]
				asked[deadline]++
			}
		}
		return errors.Join(equal("asked pods", asked[deadline], count), equal("deadlines", len(asked), min(count, 1)))
	})
	return deadline
}

func TestVictimIsEvictedWhenItReportsItsCheckpoint(t *testing.T) {
	s := newStory(t)
	_, train := s.startTraining()
	s.addPod("urgent", gpus(8), s.priority(100))
	deadline := s.expectAsked("train", 2)
	s.expectWaiting("urgent", 1, makingRoom, "2 pods to checkpoint")
	s.expectNominated("urgent", "a-0")
	s.expectEvent("train", corev1.EventTypeNormal, "when it reports a checkpoint, or at "+deadline)
	s.expectEvicted(train, 0)

	s.must(s.signal(s.kubeconfigOf(train[0]), "checkpointed"))
	s.expectRunning("urgent", 1)
	s.expectEvicted(train, 2)
}

func TestVictimThatDoesNotAnswerIsEvictedAtItsDeadline(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.startBerth()
	s.addPod("deaf", gpus(8), lingers, label(v1alpha1.CheckpointTimeoutLabel, "3s"))
	deaf := s.expectRunning("deaf", 1)

	s.addPod("urgent", gpus(8), s.priority(100))
	deadline, err := time.Parse(time.RFC3339, s.expectAsked("deaf", 1))
	s.must(err)
	s.expectEvicted(deaf, 1)
	if time.Now().Before(deadline) {
		t.Errorf("it was evicted before its deadline, %v", deadline)
	}
	s.annotate(deaf[0], testbed.LingersAnnotation, "null")
	s.expectRunning("urgent", 1)
}

func TestRequestIsWithdrawnWhenTheClaimantGoes(t *testing.T) {
	for name, meanwhile := range map[string]func(*testbed.Berth) (afterwards func() error){
		"while berth runs":    func(*testbed.Berth) func() error { return func() error { return nil } },
		"while berth is down": func(berth *testbed.Berth) func() error { berth.Kill(); return berth.Restart },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			berth, train := s.startTraining()
			s.addPod("urgent", gpus(8), s.priority(100))
			s.expectAsked("train", 2)

			afterwards := meanwhile(berth)
			s.remove(s.pods("urgent")...)
			s.must(afterwards())
			s.expectAsked("train", 0)
			s.expectEvicted(train, 0)
		})
	}
}

func TestHandshakeSurvivesARestart(t *testing.T) {
	s := newStory(t)
	berth, train := s.startTraining()
	s.addPod("urgent", gpus(8), s.priority(100))
	deadline := s.expectAsked("train", 2)
	asked := s.pods("train")[0].Annotations[v1alpha1.CheckpointRequestedAnnotation]

	berth.Kill()
	s.eventually(func() error { // so that a new request could be told from the old
		return equal("the request is of this second", time.Now().UTC().Format(time.RFC3339) == asked, false)
	})
	s.addPod("later", gpus(8))
	s.must(berth.Restart())
	s.expectWaiting("later", 1, unschedulable)
	s.expectWaiting("urgent", 1, makingRoom)
	s.must(equal("the deadline", s.expectAsked("train", 2), deadline))
	s.expectEvicted(train, 0)

	berth.Kill()
	s.must(s.signal(s.kubeconfigOf(train[0]), "checkpointed"))
	s.must(berth.Restart())
	s.expectRunning("urgent", 1)
}

func TestBusyLeaseHoldsUntilItIsEnded(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	account, _ := s.trainingExample()
	s.add(account...)
	s.addGang("serve", `{minMember: 1}`)
	s.addMembers("serve", 1, gpus(8), testbed.OnNode("a-0"), func(pod *corev1.Pod) { pod.Spec.ServiceAccountName = "trainer" })
	serve := s.expectRunning("serve", 1)
	own, admins := s.kubeconfigOf(serve[0]), s.cluster.Kubeconfig
	s.eventually(func() error { return s.signal(own, "busy", "--for=10m") }) // once the Role is in force
	s.startBerth()

	s.addPod("urgent", gpus(8), s.priority(100))
	s.expectWaiting("urgent", 1, unschedulable, "blocked by a busy lease until")
	s.must(s.signal(admins, "busy", "--for=600", "--gang=serve", "-n", s.namespace))
	s.must(equal("the Gang has a lease", s.gang("serve").Annotations[v1alpha1.BusyUntilAnnotation] != "", true))
	s.must(s.signal(admins, "busy", "--for=0", "--gang=serve", "-n", s.namespace))
	s.expectEvicted(serve, 0)
	s.must(s.signal(own, "busy", "--for=0"))
	s.expectRunning("urgent", 1)
}

func TestSignalSaysWhyItFails(t *testing.T) {
	s := newStory(t)
	account, _ := s.trainingExample()
	s.add(account...)
	s.addPod("train", func(pod *corev1.Pod) { pod.Spec.ServiceAccountName = "trainer" })
	own, admins := s.kubeconfigOf(s.pods("train")[0]), s.cluster.Kubeconfig
	for want, err := range map[string]error{
		"not a pod's, so give --pod or --gang":                 s.signal(admins, "checkpointed"),
		"there is no pod default/train":                        s.signal(admins, "checkpointed", "--pod=train"),
		"there is no Gang " + s.namespace + "/train":           s.signal(admins, "checkpointed", "--gang=train", "-n", s.namespace),
		"--namespace other needs --pod or --gang":              s.signal(own, "checkpointed", "-n", "other"),
		"Role that allows patch on gangs.scheduling.berth.dev": s.signal(own, "checkpointed", "--gang=train", "-n", s.namespace),
	} {
		s.must(mentions("the error", fmt.Sprint(err), want))
	}
}

func TestAnswerIsNeverOlderThanItsRequest(t *testing.T) {
	s := newStory(t)
	const ahead = "2100-01-01T00:00:00Z"
	s.addPod("train")
	s.annotate(s.pods("train")[0], v1alpha1.CheckpointRequestedAnnotation, `"`+ahead+`"`)
	s.must(s.signal(s.cluster.Kubeconfig, "checkpointed", "--pod=train", "-n", s.namespace))
	s.must(equal("the answer", s.pods("train")[0].Annotations[v1alpha1.CheckpointedAnnotation], ahead))
}
