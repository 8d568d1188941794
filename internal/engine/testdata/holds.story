story A stronger gang inherits a claim with its victims, and evicts no one else
nodes n 2 {gpu: 8}
pods low 1 {lone: true, gpu: 8, on: [n0]}
pods middling 1 {lone: true, gpu: 8, priority: 5, on: [n1]}
pods weak 1 {lone: true, gpu: 8, priority: 1}
schedule
> gang-preempt of low-0: preempted for default/weak-0, which has a higher priority in Queue "default"
pods strong 1 {lone: true, gpu: 8, priority: 9}
schedule
> strong-0 inherits from weak-0
nominated
> strong-0 to n0
wanted
> low-0 for weak-0: true
restart
nominated
> strong-0 to n0
end
> strong-0: on n0

story It does so when it meets the claim only after a restart
nodes n 2 {gpu: 8}
pods low 1 {lone: true, gpu: 8, on: [n0]}
pods middling 1 {lone: true, gpu: 8, priority: 5, on: [n1]}
pods weak 1 {lone: true, gpu: 8, priority: 1}
schedule
> gang-preempt of low-0: preempted for default/weak-0, which has a higher priority in Queue "default"
restart
pods strong 1 {lone: true, gpu: 8, priority: 9}
nominated
> strong-0 inherits from weak-0
> strong-0 to n0
end
> strong-0: on n0

story An equal inherits nothing, and is told whose the room is
node n0 {gpu: 8}
pods low 2 {lone: true, gpu: 4, on: [n0, n0]}
pods first 1 {lone: true, gpu: 8, priority: 1}
schedule
> gang-preempt of low-0, low-1: preempted for default/first-0, which has a higher priority in Queue "default"
pods second 1 {lone: true, gpu: 4, priority: 1}
delete pod low-0
why second-0
> second-0: NoRoom: wants 4 GPUs; the nodes it may use have 0 free; more is held for a gang that evictions make room for (default/first-0, in Queue "default"); room is reserved for it as it frees up
restart
why second-0
> second-0: NoRoom: wants 4 GPUs; the nodes it may use have 0 free; more is held for a gang that evictions make room for (default/first-0, in Queue "default"); room is reserved for it as it frees up
end
> first-0: on n0

story A victim that has yet to checkpoint is passed on with the time that it has left
node n0 {gpu: 8}
gang low {protection: {checkpointTimeout: 10m}}
pods low 1 {gpu: 8, on: [n0]}
pods weak 1 {lone: true, gpu: 8, priority: 1}
wait 4m
> low-0 is asked to checkpoint by 00:10:00
pods strong 1 {lone: true, gpu: 8, priority: 9}
nominated
> strong-0 to n0
restart
wait 7m
> after 6m0s, gang-preempt of low-0: preempted for default/strong-0, which has a higher priority in Queue "default"
end
> strong-0: on n0

story A queue's promised gang inherits from another queue's borrower
node n0 {gpu: 8}
queue owner {deserved: {gpu: 8}}
queue guest
gang low {queue: guest}
pods low 1 {gpu: 8, on: [n0]}
gang urgent {queue: guest}
pods urgent 1 {gpu: 8, priority: 9}
schedule
> gang-preempt of low-0: preempted for default/urgent, which has a higher priority in Queue "guest"
gang due {queue: owner}
pods due 1 {gpu: 8}
schedule
> due inherits from urgent
wanted
> low-0 for urgent: true
restart
end
> due: 0 on n0

story An eviction is wanted only while the very hold that it serves stands
nodes n 2 {gpu: 8}
pods young 1 {lone: true, gpu: 8, on: [n0]}
pods other 1 {lone: true, gpu: 8, priority: 1, on: [n1]}
pods urgent 1 {lone: true, gpu: 8, priority: 9}
schedule
> gang-preempt of young-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
wanted
> young-0 for urgent-0: true
patch node n0 {spec: {unschedulable: true}}
schedule
> gang-preempt of other-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
wanted
> young-0 for urgent-0: false
> other-0 for urgent-0: true
delete pod urgent-0
schedule
> nothing
wanted
> young-0 for urgent-0: false
> other-0 for urgent-0: false

story No pod is bound only to be evicted
node n0 {gpu: 8}
queue owner {deserved: {gpu: 8}}
queue guest
gang old {queue: guest}
pods old 1 {gpu: 4, on: [n0]}
gang small {queue: guest}
pods small 1 {gpu: 4}
gang large {queue: owner}
pods large 1 {gpu: 8}
schedule
> gang-reclaim of old-0: reclaimed for default/large: its Queue "owner" is promised the room, which this pod had borrowed
status small
> small: Admitted, NoRoom: wants 4 GPUs; the nodes it may use have 0 free; more is held for a gang that evictions make room for (default/large, in Queue "owner")
restart
recreate
> large: 0 on n0

story With several claimants, whoever is evicted for starts
nodes n 2 {gpu: 8}
queue a {deserved: {gpu: 8}}
queue b {deserved: {gpu: 8}}
queue guest
pods hog 4 {lone: true, gpu: 4, labels: {berth.dev/queue: guest}, on: [n0, n0, n1, n1]}
gang a-low {queue: a}
pods a-low 1 {gpu: 4}
gang a-high {queue: a}
pods a-high 1 {gpu: 8, priority: 9}
gang b-only {queue: b}
pods b-only 1 {gpu: 4}
schedule
> gang-reclaim of hog-0, hog-1: reclaimed for default/a-high: its Queue "a" is promised the room, which this pod had borrowed
> gang-reclaim of hog-2: reclaimed for default/b-only: its Queue "b" is promised the room, which this pod had borrowed
restart
recreate
> b-only: 0 on n1
> a-high: 0 on n0

story No one is evicted for a gang that a guarantee would then stop
node n0 {gpu: 8}
queue kept {deserved: {gpu: 4}, guarantee: {gpu: 4}}
queue team {deserved: {gpu: 4}}
gang low {queue: team}
pods low 1 {gpu: 4, on: [n0]}
gang urgent {queue: team}
pods urgent 1 {gpu: 6, priority: 9}
status urgent
> urgent: Admitted, NoRoom: wants 6 GPUs; the nodes it may use have 4 free
restart
schedule
> nothing

story One tenant cannot use up another's rate limit
configure {eviction: {rateLimit: 1, ratePeriod: 10m}}
nodes n 3 {gpu: 8}
pods low 6 {lone: true, gpu: 4, on: [n0, n0, n1, n1, n2, n2]}
pods noisy/job 2 {lone: true, gpu: 8, priority: 9}
schedule
> gang-preempt of low-0, low-1: preempted for noisy/job-0, which has a higher priority in Queue "default"
pods quiet/job 1 {lone: true, gpu: 8, priority: 9}
schedule
> gang-preempt of low-2, low-3: preempted for quiet/job-0, which has a higher priority in Queue "default"
end
> noisy/job-0: on n0
> quiet/job-0: on n1
why noisy/job-1
> noisy/job-1: NoRoom: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by the rate limit on evictions until 2030-01-01T00:10:01Z

story The rate limit is not charged for an eviction that did not happen
configure {eviction: {rateLimit: 2, ratePeriod: 10m}}
nodes n 2 {gpu: 8}
gang wide {minMember: 4}
pods wide 4 {gpu: 2, on: [n0, n0, n0, n0]}
pods other 1 {lone: true, gpu: 8, priority: 1, on: [n1]}
refuse wide-0
pods urgent 1 {lone: true, gpu: 8, priority: 9}
schedule
> gang-preempt of wide-0, wide-1, wide-2, wide-3: preempted for default/urgent-0, which has a higher priority in Queue "default"; its gang goes whole
> wide-0 is refused
> gang-preempt of other-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story Room that another scheduler has cleared is left to its pod, except by a higher priority
nodes n 2 {gpu: 8}
pods theirs 1 {foreign: true, gpu: 8, priority: 5, status: {nominatedNodeName: n0}}
pods theirs 1 {foreign: true, gpu: 8, priority: 5, status: {nominatedNodeName: n1}}
pods equal 1 {lone: true, gpu: 8, priority: 5}
why equal-0
> equal-0: NoRoom: wants 8 GPUs; the nodes it may use have 0 free; more is held for a pod that another scheduler has nominated (default/theirs-0)
restart
schedule
> nothing
pods higher 1 {lone: true, gpu: 8, priority: 6}
schedule
> higher-0: on n0
delete pod theirs-0 theirs-1
schedule
> equal-0: on n1

story Its nomination also covers the room that its victims have yet to leave
node n0 {gpu: 8}
pods victim 1 {foreign: true, gpu: 8, on: [n0]}
terminate pod victim-0
pods theirs 1 {foreign: true, gpu: 8, priority: 5, status: {nominatedNodeName: n0}}
pods ours 1 {lone: true, gpu: 8}
nominated
> theirs-0 to n0
end
> nothing
patch pod theirs-0 {status: {nominatedNodeName: null}}
schedule
> ours-0: on n0

story A gang that backfills keeps the end that it promised, whatever becomes of its maxRuntime
nodes n 2 {gpu: 8}
gang long {maxRuntime: 1h}
pods long 1 {gpu: 8}
schedule
> long: 0 on n0
gang large {minMember: 2}
pods large 2 {gpu: 8}
schedule
> nothing
gang brief {maxRuntime: 10m}
pods brief 1 {gpu: 8}
schedule
> brief: 0 on n1
gang brief
wait 5m
restart
wait 6m
> after 5m0s, release of brief-0: released: its gang has run for its maxRuntime

story Surplus that one claimant chose goes with its gang, if another takes that whole
nodes n 2 {gpu: 8}
queue guest {deserved: {gpu: 0}}
queue owner {deserved: {gpu: 16}}
gang elastic {queue: guest, minMember: 1}
pods elastic 1 {gpu: 8, on: [n0]}
pods elastic 1 {gpu: 8, on: [n1]}
gang first {queue: owner}
pods first 1 {gpu: 8, priority: 1}
gang second {queue: owner}
pods second 1 {gpu: 8}
schedule
> gang-reclaim of elastic-0, elastic-1: reclaimed for default/second: its Queue "owner" is promised the room, which this pod had borrowed; its gang goes whole
recreate
> first: 0 on n0
> second: 0 on n1

story No one is reclaimed whose room its own guarantee would then keep from the claimant
nodes n 2 {gpu: 2}
queue dept {deserved: {gpu: 1}, guarantee: {gpu: 1}}
queue team {parent: dept, deserved: {gpu: 0}}
queue owner {deserved: {gpu: 3}}
pods other 1 {foreign: true, gpu: 2, on: [n0]}
gang borrower {queue: team, minMember: 2}
pods borrower 2 {gpu: 1, on: [n1, n1]}
gang claimant {queue: owner}
pods claimant 1 {gpu: 2}
schedule
> nothing

story A claimant does not start in guaranteed room on the strength of a claim that counts on its victims
nodes n 3 {gpu: 4}
queue dept {deserved: {gpu: 2}}
queue busy {parent: dept, deserved: {gpu: 1}}
queue idle {parent: dept, deserved: {gpu: 1}, guarantee: {gpu: 1}}
queue small {deserved: {gpu: 6}}
queue kept {deserved: {gpu: 4}, guarantee: {gpu: 3}}
gang borrower {queue: busy, minMember: 2}
pods borrower 2 {gpu: 4, on: [n0, n2]}
gang large {queue: kept, minMember: 3}
pods large 3 {gpu: 2}
gang one {queue: small}
pods one 1 {gpu: 1}
schedule
> gang-reclaim of borrower-0, borrower-1: reclaimed for default/one: its Queue "small" is promised the room, which this pod had borrowed; its gang goes whole
> one: 0 on n1
end
> large: 0 on n1, 1..2 on n0

story Growth that evicts on another node, for quota that a larger gang has reserved, takes its room
node n0 {gpu: 2}
node n1 {gpu: 4, rack: a}
node n2 {gpu: 8}
queue dept {limit: {gpu: 14}}
queue a {parent: dept}
queue b {parent: dept}
gang low {queue: a, minMember: 1}
pods low 2 {gpu: 1, on: [n0, n0]}
gang high {queue: a, minMember: 1}
pods high 1 {gpu: 2, priority: 9, on: [n1]}
gang fixed {queue: b}
pods fixed 1 {gpu: 1, on: [n2]}
gang large {queue: b}
pods large 1 {gpu: 8, spec: {preemptionPolicy: Never}}
schedule
> nothing
pods high 1 {gpu: 2, priority: 9, spec: {nodeSelector: {rack: a}}}
schedule
> task-preempt of low-1: preempted for default/high, which has a higher priority in Queue "a"
> high: 1 on n1
end
> nothing

story A gang is admitted into the part of a limit that another is leaving
nodes n 2 {gpu: 4}
queue capped {deserved: {gpu: 0}, limit: {gpu: 5}}
queue a {parent: capped}
queue b {parent: capped}
queue owner {deserved: {gpu: 8}}
gang borrower {queue: a}
pods borrower 1 {gpu: 4, on: [n0]}
gang high {queue: b}
pods high 1 {gpu: 3, priority: 9}
status high
> high: Pending, QueueLimit: wants 3 GPUs; Queue "capped" is limited to 5, and uses or has promised 4
terminate pod borrower-0
status high
> high: Admitted, MakingRoom: room is held for it, and waits for 1 pod to end
end
> high: 0 on n0

story No surplus is bound in room that a victim's other pods are about to take
node n0 {gpu: 2}
nodes small 2 {gpu: 1}
gang low {minMember: 2}
pods low 2 {gpu: 1, on: [n0, n0]}
node n1 {gpu: 1}
gang elastic {minMember: 1}
pods elastic 1 {gpu: 1, on: [n1]}
pods elastic 1 {gpu: 1}
pods low 2 {gpu: 1}
pods urgent 1 {lone: true, gpu: 2, priority: 9}
schedule
> gang-preempt of low-0, low-1: preempted for default/urgent-0, which has a higher priority in Queue "default"; its gang goes whole
> low: 2 on small0, 3 on small1
end
> urgent-0: on n0

story A claimant starts with no more than it has claimed, if the rest of a limit is claimed by another
node b {gpu: 2, rack: b}
node d {gpu: 4, rack: d}
queue capped {limit: {gpu: 3}}
queue x {parent: capped, deserved: {gpu: 2}}
queue z {parent: capped, deserved: {gpu: 1}}
pods low 2 {lone: true, gpu: 1, labels: {berth.dev/queue: x}, on: [b, b]}
pods lesser 1 {lone: true, gpu: 1, labels: {berth.dev/queue: z}, on: [d]}
pods other 1 {lone: true, gpu: 2, priority: 5, labels: {berth.dev/queue: x}, spec: {nodeSelector: {rack: b}}}
gang either {queue: z, minSubGroup: 1, subGroups: [{name: pair, minMember: 2}, {name: single, minMember: 1}]}
pods pair 2 {gang: either, subgroup: pair, gpu: 1, priority: 9}
pods single 1 {gang: either, subgroup: single, gpu: 1, priority: 9}
schedule
> gang-preempt of low-0, low-1: preempted for default/other-0, which has a higher priority in Queue "x"
> gang-preempt of lesser-0: preempted for default/either, which has a higher priority in Queue "z"
delete pod low-0 lesser-0
schedule
> either: single/single-0 on d
end
> other-0: on b

story After a crash, of two claims on one node, the one whose victims still run finishes its plan
node n0 {gpu: 8}
queue a {deserved: {gpu: 4}}
queue b {deserved: {gpu: 4}}
pods old 1 {lone: true, gpu: 4, labels: {berth.dev/queue: a}, on: [n0]}
gang low {queue: b, minMember: 4}
pods low 4 {gpu: 1, on: [n0, n0, n0, n0]}
pods first 1 {lone: true, gpu: 4, priority: 5, labels: {berth.dev/queue: a}}
schedule
> gang-preempt of old-0: preempted for default/first-0, which has a higher priority in Queue "a"
pods second 1 {lone: true, gpu: 4, priority: 5, labels: {berth.dev/queue: b}}
crash 1
> gang-preempt of low-0, low-1, low-2, low-3: preempted for default/second-0, which has a higher priority in Queue "b"; its gang goes whole
end
> first-0: on n0
> gang-preempt of low-1, low-2, low-3: preempted for default/second-0, which has a higher priority in Queue "b"; its gang goes whole
end
> second-0: on n0

story A gang whose binding is refused takes no room that evictions have paid for
nodes n 2 {gpu: 4}
pods low 1 {lone: true, gpu: 2, on: [n0]}
pods fixed 1 {foreign: true, gpu: 4, on: [n1]}
deny denied-0
pods denied 1 {lone: true, gpu: 2, priority: 9}
schedule
> denied-0: on n0
> denied-0 is denied
pods claimant 1 {lone: true, gpu: 4, priority: 5}
schedule
> gang-preempt of low-0: preempted for default/claimant-0, which has a higher priority in Queue "default"
wait 2s
end
> claimant-0: on n0

story A claimant that loses its room, and finds other victims at once, is said to be displaced
nodes n 2 {gpu: 8}
pods low 1 {lone: true, gpu: 8, on: [n0]}
pods middling 1 {lone: true, gpu: 8, priority: 1, on: [n1]}
pods weak 1 {lone: true, gpu: 8, priority: 5}
schedule
> gang-preempt of low-0: preempted for default/weak-0, which has a higher priority in Queue "default"
pods strong 1 {lone: true, gpu: 8, priority: 9}
schedule
> strong-0 displaces weak-0
> gang-preempt of middling-0: preempted for default/weak-0, which has a higher priority in Queue "default"
end
> strong-0: on n0
> weak-0: on n1

story Beside evictions, what a waiting gang could preempt is bound only when the claimants are
node n0 {gpu: 8}
node n1 {gpu: 2}
pods low 1 {lone: true, gpu: 8, on: [n0]}
pods first 1 {lone: true, gpu: 8, priority: 9}
pods second 1 {lone: true, gpu: 8, priority: 5}
pods small 1 {lone: true, gpu: 2}
schedule
> gang-preempt of low-0: preempted for default/first-0, which has a higher priority in Queue "default"
why small-0
> small-0: MakingRoom: room is held for it until the evictions for other gangs are over, and at most until 2030-01-01T00:01:00Z
nominated
> first-0 to n0, small-0 to n1
end
> first-0: on n0
> small-0: on n1

story It waits a minute at most, although a victim takes longer
node n0 {gpu: 8}
node n1 {gpu: 2}
pods low 1 {lone: true, gpu: 8, on: [n0]}
pods first 1 {lone: true, gpu: 8, priority: 9}
pods second 1 {lone: true, gpu: 8, priority: 5}
pods small 1 {lone: true, gpu: 2}
wait 2m
> gang-preempt of low-0: preempted for default/first-0, which has a higher priority in Queue "default"
> after 1m0s, small-0: on n1

story With no one to fear, it does not wait
node n0 {gpu: 8}
node n1 {gpu: 2}
pods low 1 {lone: true, gpu: 8, on: [n0]}
pods first 1 {lone: true, gpu: 8, priority: 9}
pods second 1 {lone: true, gpu: 8}
pods small 1 {lone: true, gpu: 2}
schedule
> small-0: on n1
> gang-preempt of low-0: preempted for default/first-0, which has a higher priority in Queue "default"

story Growth makes surplus, which opens a plan that takes the room of a pod that was yet to be bound
configure {reservations: {policy: none}}
nodes n 4 {gpu: 2}
node odd {gpu: 1}
gang wide {minMember: 2, segmentSize: 2}
pods wide 2 {gpu: 1, priority: 5, on: [n0, n0]}
pods wide 2 {gpu: 1, priority: 5}
pods full 3 {lone: true, gpu: 1, priority: 9, on: [n1, n2, n2]}
gang low {minMember: 1}
pods low 1 {gpu: 0, on: [n1]}
pods low 1 {gpu: 1, on: [n1]}
gang pair {minMember: 2}
pods pair 2 {gpu: 2, priority: 5}
pods small 1 {lone: true, gpu: 2}
schedule
> gang-preempt of low-1: preempted for default/wide, which has a higher priority in Queue "default"
end
> wide: 2 on n1, 3 on odd
> gang-preempt of wide-0, wide-1: preempted for the minimum of default/pair, which comes before surplus of the same priority in Queue "default"; its subgroup goes whole
end
> pair: 0 on n0, 1 on n3

story In haste one pod stores its gang's nominations, and a restart finds each claimant's room by that
nodes n 4 {gpu: 8}
pods low 4 {lone: true, gpu: 8, on: [n0, n1, n2, n3]}
gang first {minMember: 2}
pods first 2 {gpu: 8, priority: 5}
haste
schedule
> gang-preempt of low-0, low-1: preempted for default/first, which has a higher priority in Queue "default"
nominated
> first-0 to n0
gang second {minMember: 2}
pods second 2 {gpu: 8, priority: 5}
schedule
> gang-preempt of low-2, low-3: preempted for default/second, which has a higher priority in Queue "default"
delete pod low-2 low-3
restart
schedule
> second: 0 on n2, 1 on n3
end
> first: 0 on n0, 1 on n1

story A victim that will be back is feared too, so that nothing is bound only for it to preempt
node a {gpu: 8, labels: {kind: a}}
node b {gpu: 8, labels: {kind: b}}
queue owner {deserved: {gpu: 8}}
queue borrower {}
gang high {minMember: 1, queue: borrower}
pods high 1 {gpu: 8, priority: 5, owner: Job/high, on: [a]}
gang low {minMember: 1, queue: borrower}
pods low 1 {gpu: 8, spec: {nodeSelector: {kind: b}}}
gang owner {minMember: 1, queue: owner}
pods owner 1 {gpu: 8, spec: {nodeSelector: {kind: a}}}
schedule
> move of high-0: moved for default/owner, which needs its room in one piece; room is held for it on b
recreate
> high: 0 on b
> owner: 0 on a

story No gang is feared on a node that it cannot use
node n0 {gpu: 8, labels: {kind: a}}
node n1 {gpu: 2}
pods low 1 {lone: true, gpu: 8, on: [n0]}
pods first 1 {lone: true, gpu: 8, priority: 9}
pods second 1 {lone: true, gpu: 8, priority: 5, spec: {nodeSelector: {kind: a}}}
pods small 1 {lone: true, gpu: 2}
schedule
> small-0: on n1
> gang-preempt of low-0: preempted for default/first-0, which has a higher priority in Queue "default"

story A gang that is postponed keeps its spares
node n0 {gpu: 8}
nodes small 2 {gpu: 2}
pods low 1 {lone: true, gpu: 8, on: [n0]}
pods first 1 {lone: true, gpu: 8, priority: 9}
pods second 1 {lone: true, gpu: 8, priority: 5}
gang careful {minMember: 1, spares: 1}
pods careful 1 {gpu: 2}
schedule
> gang-preempt of low-0: preempted for default/first-0, which has a higher priority in Queue "default"
pods late 1 {lone: true, gpu: 2, spec: {preemptionPolicy: Never}, annotations: {berth.dev/cooldown: 1h}}
end
> first-0: on n0
> careful: 0 on small0
record careful
> careful: evictions 0

story A claimant that counts on room from another's victim evicts no one until that has checkpointed
node n0 {gpu: 8}
node n1 {gpu: 2}
gang slow {protection: {checkpointTimeout: 10m}}
pods slow 1 {gpu: 6, on: [n0]}
pods quick 1 {lone: true, gpu: 2, priority: 1, on: [n0]}
pods other 1 {lone: true, gpu: 2, priority: 9, on: [n1]}
pods first 1 {lone: true, gpu: 2, priority: 9}
schedule
> slow-0 is asked to checkpoint by 00:10:00
pods second 1 {lone: true, gpu: 6, priority: 5}
schedule
> nothing
wait 10m
> after 10m0s, gang-preempt of slow-0: preempted for default/first-0, which has a higher priority in Queue "default"
> after 10m0s, gang-preempt of quick-0: preempted for default/second-0, which has a higher priority in Queue "default"
end
> first-0: on n0
> second-0: on n0

story Nor does that other start in the room of the claimant's victim, which would spare its own
node n0 {gpu: 8}
gang slow {protection: {checkpointTimeout: 10m}}
pods slow 1 {gpu: 4, on: [n0]}
gang quick {protection: {checkpointTimeout: 1m}}
pods quick 1 {gpu: 4, priority: 1, on: [n0]}
pods first 1 {lone: true, gpu: 2, priority: 9}
schedule
> slow-0 is asked to checkpoint by 00:10:00
pods second 1 {lone: true, gpu: 6, priority: 5}
wait 1m
> quick-0 is asked to checkpoint by 00:01:00
> after 1m0s, gang-preempt of quick-0: preempted for default/second-0, which has a higher priority in Queue "default"
end
> nothing
wait 9m
> after 9m0s, gang-preempt of slow-0: preempted for default/first-0, which has a higher priority in Queue "default"
> after 9m0s, first-0: on n0
end
> second-0: on n0

story An equal is feared by a subgroup that would be surplus once another has started
node n0 {gpu: 8}
node n1 {gpu: 2}
pods low 1 {lone: true, gpu: 8, on: [n0]}
pods first 1 {lone: true, gpu: 8, priority: 9}
gang wide {minMember: 2, segmentSize: 2}
pods wide 4 {gpu: 1, priority: 5}
pods second 1 {lone: true, gpu: 8, priority: 5}
schedule
> gang-preempt of low-0: preempted for default/first-0, which has a higher priority in Queue "default"
end
> first-0: on n0
> wide: 0..1 on n1

story A claimant whose victims have gone waits too, if a victim that will be back could preempt it
node a {gpu: 8, labels: {kind: a}}
node b {gpu: 8, labels: {kind: b}}
configure {eviction: {moves: false}}
queue owner {deserved: {gpu: 8}}
queue borrower {}
gang high {minMember: 1, queue: borrower}
pods high 1 {gpu: 8, priority: 5, owner: Job/high, on: [a]}
gang lowest {minMember: 1, queue: borrower}
pods lowest 1 {gpu: 8, on: [b]}
gang low {minMember: 1, queue: borrower}
pods low 1 {gpu: 8, priority: 1, spec: {nodeSelector: {kind: b}}}
schedule
> gang-preempt of lowest-0: preempted for default/low, which has a higher priority in Queue "borrower"
delete pod lowest-0
gang owner {minMember: 1, queue: owner}
pods owner 1 {gpu: 8, spec: {nodeSelector: {kind: a}}}
schedule
> low is nominated first
> gang-reclaim of high-0: reclaimed for default/owner: its Queue "owner" is promised the room, which this pod had borrowed
recreate
> owner: 0 on a
> high: 0 on b
> high inherits from low

story A backfill that ends well in time is postponed like any other start, and one that ends just in time is not
node n0 {gpu: 8}
node n1 {gpu: 8}
pods low 1 {lone: true, gpu: 8, on: [n0]}
gang timed {maxRuntime: 1h}
pods timed 1 {gpu: 4, priority: 9, on: [n1]}
pods wide 1 {lone: true, gpu: 8, priority: 5, spec: {nodeSelector: {kubernetes.io/hostname: n1}}}
schedule
> nothing
gang brief {maxRuntime: 30m}
pods brief 1 {gpu: 2}
gang tight {maxRuntime: 59m30s}
pods tight 1 {gpu: 2}
pods first 1 {lone: true, gpu: 8, priority: 9}
schedule
> tight: 0 on n1
> gang-preempt of low-0: preempted for default/first-0, which has a higher priority in Queue "default"
end
> first-0: on n0
> brief: 0 on n1

story A claim whose victim has gone keeps its room when a later one on its node loses what it counted on
queue a {deserved: {gpu: 16}}
queue b {deserved: {gpu: 16}}
node n0 {gpu: 4}
pods a-low 1 {lone: true, labels: {berth.dev/queue: a}, gpu: 2, on: [n0]}
pods b-low 1 {lone: true, labels: {berth.dev/queue: b}, gpu: 1, on: [n0]}
pods a-high 1 {lone: true, labels: {berth.dev/queue: a}, gpu: 2, priority: 5}
schedule
> gang-preempt of a-low-0: preempted for default/a-high-0, which has a higher priority in Queue "a"
pods b-high 1 {lone: true, labels: {berth.dev/queue: b}, gpu: 2, priority: 9}
refuse b-low-0
schedule
> gang-preempt of b-low-0: preempted for default/b-high-0, which has a higher priority in Queue "b"
> b-low-0 is refused
end
> a-high-0: on n0

story A gang that starts beside a claim holds none of its room for later pods
queue a {deserved: {gpu: 8}}
queue b {deserved: {gpu: 8}}
node n0 {gpu: 8}
pods low 1 {lone: true, labels: {berth.dev/queue: a}, gpu: 8, on: [n0]}
gang driver {minMember: 1, queue: b, minResources: {gpu: 2}}
schedule
> driver: admitted
pods high 1 {lone: true, labels: {berth.dev/queue: a}, gpu: 8, priority: 5}
schedule
> gang-preempt of low-0: preempted for default/high-0, which has a higher priority in Queue "a"
pods driver 1 {gpu: 0}
schedule
> driver: 0 on n0
usage b
> b: 1 running, 0 waiting, uses [1 pod slot], deserves map[nvidia.com/gpu:8]
end
> high-0: on n0

story A claim that comes good while its gang checkpoints for another is taken as soon as that is over
node n0 {gpu: 5}
node n1 {gpu: 2, labels: {kind: b}}
queue owner {deserved: {gpu: 2}}
queue guest {deserved: {gpu: 0}}
gang elastic {queue: guest, minMember: 1, protection: {checkpointTimeout: 10s}}
pods elastic 3 {gpu: 2, priority: 1, on: [n0, n1]}
gang low {queue: guest, minMember: 1}
pods low 2 {gpu: 1, on: [n0, n0]}
schedule
> task-preempt of low-1: preempted for default/elastic, which has a higher priority in Queue "guest"
pods owner 1 {gpu: 2, lone: true, labels: {berth.dev/queue: owner}, spec: {nodeSelector: {kind: b}}}
schedule
> elastic-1 is asked to checkpoint by 00:00:10
end
> nothing
wait 20s
> after 10s, gang-reclaim of elastic-1: reclaimed for default/owner-0: its Queue "owner" is promised the room, which this pod had borrowed
> after 10s, elastic: 2 on n0

story An elastic gang's first pod fears an equal too, since any pod is surplus once another has started
node n0 {gpu: 8}
node n1 {gpu: 1}
pods low 1 {lone: true, gpu: 8, on: [n0]}
pods first 1 {lone: true, gpu: 8, priority: 9}
gang wide {minMember: 1}
pods wide 2 {gpu: 1, priority: 5}
pods second 1 {lone: true, gpu: 8, priority: 5}
schedule
> gang-preempt of low-0: preempted for default/first-0, which has a higher priority in Queue "default"
end
> first-0: on n0
> wide: 0 on n1

story A budget or a checkpoint is no reason to start where one would be evicted, but a cooldown is
node n0 {gpu: 8}
node n1 {gpu: 3}
budget web 1
pods low 1 {lone: true, gpu: 8, on: [n0]}
pods first 1 {lone: true, gpu: 8, priority: 9}
pods second 1 {lone: true, gpu: 8, priority: 5}
pods budgeted 1 {lone: true, gpu: 1, labels: {budget: web}}
gang saves {minMember: 1, protection: {checkpointTimeout: 10s}}
pods saves 1 {gpu: 1}
pods cool 1 {lone: true, gpu: 1, labels: {berth.dev/cooldown: 30m}}
schedule
> cool-0: on n1
> gang-preempt of low-0: preempted for default/first-0, which has a higher priority in Queue "default"
end
> first-0: on n0
> budgeted-0: on n1
> saves: 0 on n1
