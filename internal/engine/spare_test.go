package engine_test

import "testing"

// twoClaimantsOnOneNode has the second count on room that the first one's victim leaves over.
func twoClaimantsOnOneNode(t *testing.T) *story {
	t.Helper()
	s := newStory(t)
	s.do("node n0 {gpu: 8}")
	s.do("pods old 1 {gpu: 4, lone: true, on: [n0]}")
	s.do("skip 1h")
	s.do("pods young 1 {gpu: 4, lone: true, on: [n0]}")
	s.do("pods first 1 {gpu: 2, lone: true, priority: 9}")
	s.do("pods second 1 {gpu: 6, lone: true, priority: 5}")
	return s
}

func TestVictimsWaitWhileRoomThatTheirClaimCountsOnMayNotCome(t *testing.T) {
	s := twoClaimantsOnOneNode(t)
	e, now := s.world.engine, s.world.now
	batches := e.Schedule(now).Evictions
	s.require(len(batches) == 2 && !e.IsInDoubt(&batches[1]), "want a victim for each, of which the second is sure: %v", batches)

	s.do("delete pod first-0")
	e.Schedule(now)
	s.require(!e.IsWanted(&batches[0]) && e.IsInDoubt(&batches[1]), "the second would evict, although the first victim may stay")

	s.do("terminate pod young-0")
	e.Schedule(now)
	s.require(e.IsWanted(&batches[1]) && !e.IsInDoubt(&batches[1]), "the second does not evict, although the first victim goes")
}

func TestClaimantKeepsToItsPlanWhileAnotherCountsOnItsEvictions(t *testing.T) {
	s := twoClaimantsOnOneNode(t)
	e, now := s.world.engine, s.world.now
	batches := e.Schedule(now).Evictions

	s.do("terminate pod old-0")
	s.do("node n1 {gpu: 2}")
	e.Schedule(now)
	s.require(e.IsWanted(&batches[0]), "the first victim is spared, so the second has gone in vain")

	s.do("delete pod old-0 young-0")
	bindings := e.Schedule(now).Bindings
	s.require(len(bindings) == 2, "want both claimants bound: %v", bindings)
}
