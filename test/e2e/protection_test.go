package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/testbed"
)

func (s *story) addDeployment(name string, replicas int32, options ...testbed.PodOption) {
	s.Helper()
	selector, pods := service(name, options...)
	s.add(&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: selector, Template: pods}})
}

// onlyGang is the status of the one Gang that there is, which is empty until berth has made it.
func (s *story) onlyGang() v1alpha1.GangStatus {
	s.Helper()
	var gangs v1alpha1.GangList
	s.must(s.cluster.List(s.Context(), &gangs, client.InNamespace(s.namespace)))
	if len(gangs.Items) != 1 {
		return v1alpha1.GangStatus{}
	}
	return gangs.Items[0].Status
}

func (s *story) expectCore(coreGPUs, elasticGPUs int64) {
	s.Helper()
	s.eventually(func() error {
		status := s.onlyGang()
		if status.Core == nil {
			return errors.New("no Gang has a core")
		}
		core, elastic := status.Core.Resources[testbed.GPU], status.Elastic[testbed.GPU]
		return errors.Join(equal("core GPUs", core.Value(), coreGPUs), equal("elastic GPUs", elastic.Value(), elasticGPUs))
	})
}

func TestDeploymentKeepsItsCoreThroughAReclaimAndGrowsBack(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	s.addQueue("serving", `{deserved: {nvidia.com/gpu: 8}}`)
	s.addQueue("research", `{deserved: {nvidia.com/gpu: 8}}`)
	s.startBerth()
	s.addDeployment("serve", 4, gpus(4), inQueue("serving"),
		label(v1alpha1.MinMemberLabel, "2"), label(v1alpha1.PreemptibilityLabel, string(v1alpha1.SemiPreemptible)))
	serve := s.expectRunning("serve", 4)
	s.expectCore(8, 8)

	for i := range 2 {
		s.addPod(fmt.Sprint("train-", i), gpus(4), inQueue("research"))
	}
	train := s.expectRunning("train", 2)
	s.expectEvent("serve", corev1.EventTypeNormal, "reclaimed for "+s.namespace+"/train-", `Queue "research" is promised the room`)
	s.expectCore(8, 0)
	s.addPod("urgent", gpus(4), inQueue("serving"), s.priority(100))
	s.expectWaiting("urgent", 1, unschedulable, "blocked by a gang's core")
	s.remove(s.pods("urgent")...)

	s.finish(train...)
	s.expectRunning("serve", 4)
	s.expectCore(8, 8)
	s.expectEvicted(serve, 2)
}

func TestEvictionCountSurvivesNewPodsAndARestart(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	berth := s.startBerth()
	s.addDeployment("batch", 1, gpus(8), label(v1alpha1.MaxEvictionsLabel, "2"))
	for count := range int32(2) {
		s.expectRunning("batch", 1)
		s.addPod("urgent", gpus(8), s.priority(100))
		urgent := s.expectRunning("urgent", 1)
		s.eventually(func() error { return equal("evictions", s.onlyGang().Evictions, count+1) })
		berth.Kill()
		s.remove(urgent...)
		s.must(berth.Restart())
	}
	batch := s.expectRunning("batch", 1)

	s.addPod("urgent", gpus(8), s.priority(100))
	s.expectWaiting("urgent", 1, unschedulable, "blocked by maxEvictions until")
	s.expectEvicted(batch, 0)
}

func TestClaimantWakesWhenACooldownEnds(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addQueue("team", `{protection: {cooldown: 10m}}`)
	s.startBerth()
	s.addPod("batch", gpus(8), inQueue("team"))
	s.expectRunning("batch", 1)

	s.addPod("urgent", gpus(8), inQueue("team"), s.priority(100))
	s.expectWaiting("urgent", 1, unschedulable, "blocked by a cooldown until")
	s.patch(s.object("Queue", "team", `{}`), `{"spec": {"maxProtection": 4}}`)
	s.expectRunning("urgent", 1)
}

// largest is as many subgroups as a Gang may have, with the longest names, and the given minMember in the last.
func largest(last int) string {
	var list strings.Builder
	fmt.Fprintf(&list, "subGroups: [{name: s%062d}", 0)
	for i := 1; i < v1alpha1.MaxSubGroups-1; i++ {
		fmt.Fprintf(&list, ", {name: s%062d, parent: s%062d, minSubGroup: 1}", i, i-1)
	}
	return list.String() + fmt.Sprintf(", {name: last, parent: s%062d, minMember: %d}]", v1alpha1.MaxSubGroups-2, last)
}

func TestSemiPreemptibleMinimumCanOnlyFall(t *testing.T) {
	s := newStory(t)
	const pair, tree = `subGroups: [{name: a, minMember: 2}, {name: b}]`, `{name: a, parent: top}, {name: b, parent: top}`
	for i, c := range []struct{ name, from, to, refusal string }{
		{"raising the root's pods", `minMember: 2`, `minMember: 3`, "minMember cannot rise"},
		{"unsetting the root's pods", `minMember: 0`, ``, "minMember cannot rise"},
		{"raising the protected pods", `minMember: 4, minNonPreemptible: 1`, `minMember: 4, minNonPreemptible: 2`, "minNonPreemptible cannot rise"},
		{"unsetting the protected pods", `minMember: 4, minNonPreemptible: 1`, `minMember: 4`, "minNonPreemptible cannot rise"},
		{"raising the root's subgroups", `minSubGroup: 1, ` + pair, `minSubGroup: 2, ` + pair, "minSubGroup cannot rise"},
		{"unsetting the root's subgroups", `minSubGroup: 1, ` + pair, pair, "or be unset"},
		{"raising a leaf", pair, `subGroups: [{name: a, minMember: 3}, {name: b}]`, "minimums cannot rise"},
		{"unsetting a leaf", `subGroups: [{name: a, minMember: 0}]`, `subGroups: [{name: a}]`, "minimums cannot rise"},
		{"raising a branch", `subGroups: [{name: top, minSubGroup: 1}, ` + tree + `]`, `subGroups: [{name: top, minSubGroup: 2}, ` + tree + `]`, "minimums cannot rise"},
		{"unsetting a branch", `subGroups: [{name: top, minSubGroup: 1}, ` + tree + `]`, `subGroups: [{name: top}, ` + tree + `]`, "minimums cannot rise"},
		{"adding the first subgroup", `minMember: 1`, pair, "cannot be added"},
		{"adding a subgroup", pair, `subGroups: [{name: a, minMember: 2}, {name: b}, {name: c}]`, "cannot be added"},
		{"renaming a subgroup", pair, `subGroups: [{name: c, minMember: 9}, {name: b}]`, "renamed"},
		{"moving a subgroup", `subGroups: [{name: top}, ` + tree + `]`, `subGroups: [{name: top}, {name: a, parent: top}, {name: b}]`, "moved"},
		{"trading subgroups for pods", pair, `minMember: 9`, "minMember cannot rise"},
		{"raising the one segment", `segmentSize: 2`, `segmentSize: 8`, "minMember cannot rise"},
		{"making a leaf a segment", `subGroups: [{name: a}]`, `subGroups: [{name: a, segmentSize: 8}]`, "minimums cannot rise"},
		{"raising the last of the most", largest(2), largest(3), "minimums cannot rise"},

		{"lowering the root's pods", `minMember: 2`, `minMember: 1`, ""},
		{"lowering the protected pods", `minMember: 4`, `minMember: 4, minNonPreemptible: 1`, ""},
		{"lowering the root's subgroups", pair, `minSubGroup: 1, ` + pair, ""},
		{"lowering a leaf, in another order", pair, `subGroups: [{name: b}, {name: a, minMember: 1}]`, ""},
		{"lowering a branch", `subGroups: [{name: top}, ` + tree + `]`, `subGroups: [{name: top, minSubGroup: 1}, ` + tree + `]`, ""},
		{"spelling out the one segment", `segmentSize: 4`, `segmentSize: 4, minMember: 4`, ""},
		{"removing a subgroup", pair, `subGroups: [{name: b}]`, ""},
		{"lowering the last of the most", largest(2), largest(1), ""},
	} {
		gang := func(spec string) client.Object {
			return s.object("Gang", fmt.Sprint("gang-", i), "{preemptibility: semi-preemptible, "+spec+"}")
		}
		switch err := s.replace(gang(c.from), gang(c.to)); {
		case c.refusal == "" && err != nil:
			t.Errorf("%s: %.500v", c.name, err)
		case c.refusal != "" && (!apierrors.IsInvalid(err) || !strings.Contains(err.Error(), c.refusal)):
			t.Errorf("%s: got %.500v, want a refusal that mentions %q", c.name, err, c.refusal)
		}
	}
}

func TestPreemptibleMinimumMayRise(t *testing.T) {
	s := newStory(t)
	s.must(s.replace(s.object("Gang", "plain", `{minMember: 1}`), s.object("Gang", "plain", `{minMember: 2}`)))
}

// replace adds an object, and returns the answer to an update of it.
func (s *story) replace(before, after client.Object) error {
	s.Helper()
	s.add(before)
	after.SetNamespace(s.namespace)
	after.SetResourceVersion(before.GetResourceVersion())
	return s.cluster.Update(s.Context(), after)
}
