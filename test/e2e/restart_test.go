package e2e

import (
	"net/http"
	"testing"

	"berth.dev/berth/api/v1alpha1"
)

func TestSucceededMembersCountAfterTheyAreDeleted(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	berth := s.startBerth()
	s.addGang("train", `{minMember: 3}`)
	s.addMembers("train", 3, gpus(1))
	pods := s.expectRunning("train", 3)

	s.finish(pods[:2]...)
	s.expectSucceeded("train", 2)
	berth.Kill()
	s.remove(pods...) // the two that succeeded, and one that is lost

	s.addPod("train-replacement", inGang("train"), gpus(1))
	s.must(berth.Restart())
	s.expectRunning("train-replacement", 1)
}

func TestLastPodOfAJobStartsAloneAfterARestart(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	berth := s.startBerth()
	s.addJob("train", 3, 4, gpus(1), label(v1alpha1.MinMemberLabel, "3"))
	firstThree := s.expectRunning("train", 3)

	s.setCordon("a-0", true)
	s.finish(firstThree...)
	s.expectSucceeded("train", 3)
	s.remove(firstThree...)
	s.expectWaiting("train", 1, unschedulable, "cordoned")

	berth.Kill()
	s.setCordon("a-0", false)
	s.must(berth.Restart())
	s.expectRunning("train", 1)
}

func (s *story) expectSucceeded(gang string, want int) {
	s.Helper()
	s.eventually(func() error {
		got := 0
		for _, succeeded := range s.gang(gang).Status.Succeeded {
			got += len(succeeded.Pods)
		}
		return equal("succeeded pods in the status of "+gang, got, want)
	})
}

func TestHalfBoundGangIsCompletedFirstAfterACrash(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 2)
	s.addGang("older", `{minMember: 1}`)
	s.addGang("train", `{minMember: 2}`)
	s.addMembers("train", 2, gpus(8))
	crashing := s.startBerth(s.through(onBindOf("train-1", answer(http.StatusServiceUnavailable))))
	s.expectRunning("train-0", 1)
	crashing.Kill()

	s.addMembers("older", 1, gpus(8))
	s.startBerth()
	s.expectRunning("train", 2)
	s.expectWaiting("older", 1, unschedulable)
}
