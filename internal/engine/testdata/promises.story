story Idle fragments do not excuse a borrower
nodes n 3 {gpu: 8}
queue owner {deserved: {gpu: 24}}
queue guest
pods small 3 {lone: true, gpu: 1, labels: {berth.dev/queue: guest}, on: [n0, n1, n2]}
gang want {queue: owner}
pods want 1 {gpu: 8}
schedule
> gang-reclaim of small-0: reclaimed for default/want: its Queue "owner" is promised the room, which this pod had borrowed
restart
recreate
> want: 0 on n0
> small-0: on n1

story Nor does idle room of another type, or behind a taint
node h100 {gpu: 8, labels: {type: h100}}
node t4 {gpu: 8}
node tainted {gpu: 8, labels: {type: h100}, spec: {taints: [{key: repair, effect: NoSchedule}]}}
queue owner {deserved: {gpu: 8}}
queue guest
gang borrower {queue: guest}
pods borrower 1 {gpu: 8, on: [h100]}
gang want {queue: owner}
pods want 1 {gpu: 8, spec: {nodeSelector: {type: h100}}}
schedule
> gang-reclaim of borrower-0: reclaimed for default/want: its Queue "owner" is promised the room, which this pod had borrowed
recreate
> want: 0 on h100
> borrower: 0 on t4

story A queue's highest priorities are its promised work, and the rest is borrowed, however old
nodes n 3 {gpu: 8}
queue a {deserved: {gpu: 8}}
queue b {deserved: {gpu: 24}}
pods low 2 {lone: true, gpu: 8, labels: {berth.dev/queue: a}, on: [n0, n1], status: {startTime: "2029-12-01T00:00:00Z"}}
pods high 1 {lone: true, gpu: 8, priority: 9, labels: {berth.dev/queue: a}, on: [n2]}
pods want 3 {lone: true, gpu: 8, labels: {berth.dev/queue: b}}
schedule
> gang-reclaim of low-0: reclaimed for default/want-0: its Queue "b" is promised the room, which this pod had borrowed
> gang-reclaim of low-1: reclaimed for default/want-1: its Queue "b" is promised the room, which this pod had borrowed
restart
recreate
> want-0: on n0
> want-1: on n1
why want-2
> want-2: NoRoom: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; it is within what its queue deserves, but no queue borrows, so nothing is evicted

story A gang's surplus is borrowed before its minimum
node n0 {gpu: 8}
queue a {deserved: {gpu: 4}}
queue b {deserved: {gpu: 8}}
gang elastic {queue: a, minMember: 2}
pods elastic 4 {gpu: 2, on: [n0, n0, n0, n0]}
gang large {queue: b}
pods large 1 {gpu: 6}
status large
> large: Admitted, NoRoom: wants 6 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; it is within what its queue deserves, but nothing that it may reclaim would make room
delete pod large-0
gang small {queue: b}
pods small 1 {gpu: 4}
schedule
> gang-reclaim of elastic-3, elastic-2: reclaimed for default/small: its Queue "b" is promised the room, which this pod had borrowed

story Promised work is not reclaimed when the cluster shrinks
nodes n 3 {gpu: 8}
queue a {deserved: {gpu: 16}}
queue b {deserved: {gpu: 8}}
gang train {queue: a, minMember: 2}
pods train 2 {gpu: 8, on: [n0, n1]}
patch node n2 {spec: {unschedulable: true}}
gang small {queue: b}
pods small 1 {gpu: 1}
status small
> small: Admitted, NoRoom: wants 1 GPU; the nodes it may use have 0 free (1 node cordoned); room is reserved for it as it frees up; it is within what its queue deserves, but no queue borrows, so nothing is evicted
delete node n2
restart
wait 3h
shares gpu
> a: deserved 16, share 15, used 16, promises are oversold: with its siblings it deserves 24 GPUs, and the cluster has 16
> b: deserved 8, share 1, waiting 1, promises are oversold: with its siblings it deserves 24 GPUs, and the cluster has 16

story Nor for another resource than the one that it is judged by
node n0 {gpu: 8, cpu: 16}
queue a {deserved: {gpu: 8, cpu: 4}}
queue b {deserved: {cpu: 12}}
gang train {queue: a}
pods train 1 {gpu: 8, cpu: 16, on: [n0]}
gang etl {queue: b}
pods etl 1 {cpu: 2}
wait 3h
status etl
> etl: Admitted, NoRoom: wants 2 CPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; it is within what its queue deserves, but nothing that it may reclaim would make room

story Where promises are oversold, a minimum that straddles its own is borrowed
node n0 {gpu: 8}
queue a {deserved: {gpu: 6}}
queue b {deserved: {gpu: 6}}
gang hog {queue: a}
pods hog 1 {gpu: 8, on: [n0]}
gang train {queue: b}
pods train 1 {gpu: 6}
schedule
> gang-reclaim of hog-0: reclaimed for default/train: its Queue "b" is promised the room, which this pod had borrowed
recreate
> train: 0 on n0
restart
wait 3h

story One plan takes from a sibling and from another department
nodes n 2 {gpu: 8}
queue research {deserved: {gpu: 16}}
queue vision {parent: research, deserved: {gpu: 16}}
queue speech {parent: research}
queue sales
gang near {queue: speech}
pods near 1 {gpu: 8, on: [n0]}
gang far {queue: sales}
pods far 1 {gpu: 8, on: [n1]}
gang train {queue: vision, minMember: 2}
pods train 2 {gpu: 8}
schedule
> gang-reclaim of far-0, near-0: reclaimed for default/train: its Queue "vision" is promised the room, which this pod had borrowed
restart
recreate
> train: 0 on n0, 1 on n1

story A department gives back its children's borrowed work, whatever its priority, and keeps their promised work
nodes n 2 {gpu: 8}
queue research {deserved: {gpu: 8}}
queue vision {parent: research, deserved: {gpu: 8}}
queue speech {parent: research}
queue sales {deserved: {gpu: 16}}
gang promised {queue: vision}
pods promised 1 {gpu: 8, on: [n0]}
gang borrowed {queue: speech}
pods borrowed 1 {gpu: 8, priority: 9, on: [n1], status: {startTime: "2029-12-01T00:00:00Z"}}
pods want 2 {lone: true, gpu: 8, labels: {berth.dev/queue: sales}}
schedule
> gang-reclaim of borrowed-0: reclaimed for default/want-0: its Queue "sales" is promised the room, which this pod had borrowed
recreate
> want-0: on n1

story What a team borrows within its department's promise is safe from other departments
node n0 {gpu: 8}
queue research {deserved: {gpu: 8}}
queue vision {parent: research, deserved: {gpu: 8}}
queue speech {parent: research}
queue sales {deserved: {gpu: 8}}
gang asr {queue: speech}
pods asr 1 {gpu: 8, on: [n0]}
gang want {queue: sales}
pods want 1 {gpu: 8}
wait 3h

story With no promise written, equal queues share the room that their work can use
node open {cpu: 12}
node closed {cpu: 100, spec: {taints: [{key: special, effect: NoSchedule}]}}
queue a
queue b
queue c
pods a 6 {lone: true, cpu: 2, labels: {berth.dev/queue: a}, on: [open, open, open, open, open, open]}
pods b 3 {lone: true, cpu: 2, labels: {berth.dev/queue: b}}
pods c 3 {lone: true, cpu: 2, labels: {berth.dev/queue: c}}
schedule
> gang-reclaim of a-0: reclaimed for default/b-0: its Queue "b" is promised the room, which this pod had borrowed
> gang-reclaim of a-1: reclaimed for default/c-0: its Queue "c" is promised the room, which this pod had borrowed
> gang-reclaim of a-2: reclaimed for default/b-1: its Queue "b" is promised the room, which this pod had borrowed
> gang-reclaim of a-3: reclaimed for default/c-1: its Queue "c" is promised the room, which this pod had borrowed
restart
recreate
> b-0: on open
> b-1: on open
> c-0: on open
> c-1: on open
shares cpu
> a: share 4, used 4, waiting 8
> b: share 4, used 4, waiting 2
> c: share 4, used 4, waiting 2

story Between borrowers, a reclaim waits until it is worth the work that it loses
nodes n 2 {gpu: 8}
queue idle {deserved: {gpu: 16}}
queue a
queue b
pods a 2 {lone: true, gpu: 8, labels: {berth.dev/queue: a}, on: [n0, n1], status: {startTime: "2029-12-31T23:00:00Z"}}
gang want {queue: b}
pods want 1 {gpu: 8}
status want
> want: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by the work that they would lose until 2030-01-01T01:01:01Z
wait 30m
restart
wait 32m
> after 31m1s, gang-reclaim of a-0: reclaimed for default/want: its Queue "b" is within its share, and this pod's is above its own
recreate
> want: 0 on n0

story A gang that was evicted does not even out shares
nodes n 2 {gpu: 8}
queue idle {deserved: {gpu: 16}}
queue a
queue b
pods a 2 {lone: true, gpu: 8, labels: {berth.dev/queue: a}, on: [n0, n1]}
gang back {queue: b}
patch gang back {status: {evictions: 1}}
pods back 1 {gpu: 8}
restart
wait 3h

story A scavenger's borrowed work yields to any queue that has a weight, and what it deserves does not
nodes n 3 {gpu: 8}
queue idle {deserved: {gpu: 16}}
queue scavenger {weight: 0, deserved: {gpu: 8}}
queue team
pods old 3 {lone: true, gpu: 8, labels: {berth.dev/queue: scavenger}, on: [n0, n1, n2], status: {startTime: "2029-12-01T00:00:00Z"}}
pods want 3 {lone: true, gpu: 8, labels: {berth.dev/queue: team}}
schedule
> gang-reclaim of old-0: reclaimed for default/want-0, of Queue "team": this pod's queue has no weight, and gets only what no other wants
> gang-reclaim of old-1: reclaimed for default/want-1, of Queue "team": this pod's queue has no weight, and gets only what no other wants
restart
recreate
> want-0: on n0
> want-1: on n1
shares gpu scavenger team
> scavenger: deserved 8, share 8, used 8, waiting 16
> team: deserved 0, share 16, used 16, borrowed 16, waiting 8

story A scavenger gets only what no one else wants, and takes nothing from another
nodes n 2 {gpu: 8}
queue first {weight: 0}
queue second {weight: 0}
queue team
pods first 2 {lone: true, gpu: 8, labels: {berth.dev/queue: first}}
pods team 2 {lone: true, gpu: 8, labels: {berth.dev/queue: team}}
schedule
> team-0: on n0
> team-1: on n1
succeed pod team-0 team-1
schedule
> first-0: on n0
> first-1: on n1
pods second 1 {lone: true, gpu: 8, labels: {berth.dev/queue: second}}
wait 3h

story A minimum takes the surplus of an equal, but never its minimum
node n0 {gpu: 8}
gang elastic {minMember: 3}
pods elastic 4 {gpu: 2, on: [n0, n0, n0, n0]}
pods new 2 {lone: true, gpu: 2}
schedule
> gang-preempt of elastic-3: preempted for the minimum of default/new-0, which comes before surplus of the same priority in Queue "default"
restart
recreate
> new-0: on n0

story Surplus goes by minMember, whatever minResources say
node n0 {gpu: 8}
gang elastic {minMember: 2, minResources: {gpu: 6}}
pods elastic 4 {gpu: 2, on: [n0, n0, n0, n0]}
pods new 1 {lone: true, gpu: 4}
schedule
> gang-preempt of elastic-3, elastic-2: preempted for the minimum of default/new-0, which comes before surplus of the same priority in Queue "default"

story Two queues, each with a small job and an urgent one that straddles, come to rest
node n0 {gpu: 8}
queue a {deserved: {gpu: 4}}
queue b {deserved: {gpu: 4}}
gang a-small {queue: a}
gang a-urgent {queue: a}
gang b-small {queue: b}
gang b-urgent {queue: b}
pods a-small 1 {gpu: 2, on: [n0]}
pods a-urgent 1 {gpu: 8, priority: 9}
pods b-small 1 {gpu: 2}
pods b-urgent 1 {gpu: 8, priority: 9}
schedule
> b-small: 0 on n0
recreate
> nothing
recreate
> nothing
restart
recreate
> nothing
recreate
> nothing
wait 3h
status
> a-small: Running
> a-urgent: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 4 free
> b-small: Running
> b-urgent: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 4 free

story A core within its written promise heals on a cluster that has shrunk, or asks for nodes
nodes n 3 {gpu: 8}
queue a {deserved: {gpu: 16}}
queue b {deserved: {gpu: 64}}
gang serve {queue: a, minMember: 2, preemptibility: non-preemptible}
pods serve 2 {gpu: 8}
schedule
> serve: 0 on n0, 1 on n1
delete pod serve-0
delete node n0
pods serve 1 {gpu: 8}
schedule
> serve: 2 on n2
delete pod serve-1
delete node n1
pods serve 1 {gpu: 8}
restart
why serve-3
> serve-3: NoRoom: wants 8 GPUs; the nodes it may use have 0 free; it is within what its queue deserves, but no queue borrows, so nothing is evicted

story A lost member stays charged, so no limit stops its replacement
nodes n 3 {gpu: 8}
queue a {limit: {gpu: 16}}
gang train {queue: a, minMember: 2}
pods train 2 {gpu: 8}
schedule
> train: 0 on n0, 1 on n1
delete pod train-0
gang next {queue: a}
pods next 1 {gpu: 8}
status next
> next: Pending, QueueLimit: wants 8 GPUs; Queue "a" is limited to 16, and uses or has promised 16
restart
patch queue a {spec: {limit: {gpu: 8}}}
pods train 1 {gpu: 8}
schedule
> train: 2 on n0

story A gang that has no room leaves its queue's limit to those that have, unless it reserves
configure {reservations: {policy: none}}
nodes n 2 {gpu: 8}
queue a {limit: {gpu: 8}}
queue b {deserved: {gpu: 8}}
pods b 2 {lone: true, gpu: 4, labels: {berth.dev/queue: b}, on: [n0, n1]}
gang large {queue: a}
pods large 1 {gpu: 8}
schedule
> nothing
gang small {queue: a}
pods small 1 {gpu: 2}
restart
schedule
> small: 0 on n0
succeed pod small-0
configure {}
schedule
> nothing
gang later {queue: a}
pods later 1 {gpu: 2}
status large later
> large: Admitted, NoRoom: wants 1 pod of 8 GPUs; the nodes it may use have room for 0 (2 nodes short of GPUs); room is reserved for it as it frees up
> later: Pending, QueueLimit: wants 2 GPUs; Queue "a" is limited to 8, and uses or has promised 8

story A Queue reports what cannot hold, and one absurd guarantee stops no one within their own
nodes n 2 {gpu: 8}
queue absurd {guarantee: {gpu: 1000}}
queue modest {deserved: {gpu: 8}, guarantee: {gpu: 4}}
queue misspelt {limit: {nvidia.com/gpus: 8}}
gang job {queue: modest}
pods job 1 {gpu: 8}
shares gpu
> job: 0 on n0
> absurd: deserved 8, its guarantee of 1000 GPUs cannot hold: there is room to keep 8
> misspelt: deserved 0, it names nvidia.com/gpus, but no node has any
> modest: deserved 8, share 8, used 8
queue absurd {deserved: {gpu: 2}, guarantee: {gpu: 4}}
queue misspelt {deserved: {gpu: 8}}
restart
shares gpu
> absurd: deserved 4, its guarantee of 4 GPUs is more than the 2 that it deserves
> misspelt: deserved 8, promises are oversold: with its siblings it deserves 18 GPUs, and the cluster has 16
> modest: deserved 8, share 8, used 8, promises are oversold: with its siblings it deserves 18 GPUs, and the cluster has 16
node n2 {gpu: 8}
queue child {parent: misspelt, deserved: {gpu: 12}}
shares gpu modest child
> child: deserved 12, promises are oversold: with its siblings it deserves 12 GPUs, and Queue "misspelt" deserves 8
> modest: deserved 8, share 8, used 8

story A pod that waits alone is told what is in its way, and never that its pods fit apart
nodes n 2 {gpu: 8}
queue kept {guarantee: {gpu: 4}}
queue team
pods run 1 {lone: true, gpu: 8, labels: {berth.dev/queue: team}, on: [n0]}
pods one 1 {lone: true, gpu: 6, labels: {berth.dev/queue: team}}
why one-0
> one-0: Withheld: wants 6 GPUs; of the 8 free, guarantees and holds, as for Queue "kept", keep 4
delete pod one-0
delete queue kept
gang large {queue: team, minMember: 2}
pods large 2 {gpu: 8}
schedule
> nothing
pods two 1 {lone: true, gpu: 6, labels: {berth.dev/queue: team}}
why two-0
> two-0: NoRoom: wants 6 GPUs; the nodes it may use have 0 free; more is reserved for a gang ahead of it (default/large, in Queue "team"), and needs a maxRuntime short enough to borrow
restart
why two-0
> two-0: NoRoom: wants 6 GPUs; the nodes it may use have 0 free; more is reserved for a gang ahead of it (default/large, in Queue "team"), and needs a maxRuntime short enough to borrow

story A guarantee is taken back from a borrower, although another's is not in use either
nodes n 2 {gpu: 3}
queue a {deserved: {gpu: 6}, guarantee: {gpu: 2}}
queue b {deserved: {gpu: 5}, guarantee: {gpu: 2}}
queue guest
pods a 1 {lone: true, gpu: 1, labels: {berth.dev/queue: a}, on: [n0]}
pods b 1 {lone: true, gpu: 1, labels: {berth.dev/queue: b}, on: [n0]}
pods guest 4 {lone: true, gpu: 1, labels: {berth.dev/queue: guest}, on: [n0, n1, n1, n1]}
pods want 1 {lone: true, gpu: 1, labels: {berth.dev/queue: a}}
schedule
> gang-reclaim of guest-0: reclaimed for default/want-0: its Queue "a" is promised the room, which this pod had borrowed
recreate
> want-0: on n0

story A promise that its parent does not have is reported, and the gang is told of that parent
nodes n 2 {gpu: 8}
queue research
queue vision {parent: research, deserved: {gpu: 16}}
queue sales {deserved: {gpu: 8}}
pods sales 2 {lone: true, gpu: 8, labels: {berth.dev/queue: sales}, on: [n0, n1]}
pods want 1 {lone: true, gpu: 8, labels: {berth.dev/queue: vision}}
why want-0
> want-0: NoRoom: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; it is within what its queue deserves, but not within what Queue "research" above it is promised
shares gpu vision
> vision: deserved 16, share 4, waiting 8, promises are oversold: with its siblings it deserves 16 GPUs, and Queue "research" deserves 0

story What a parent has oversold is taken from a child's lowest priority
nodes n 2 {gpu: 8}
queue research {deserved: {gpu: 8}}
queue vision {parent: research, deserved: {gpu: 16}}
queue sales {deserved: {gpu: 16}}
pods high 1 {lone: true, gpu: 8, priority: 9, labels: {berth.dev/queue: vision}, on: [n0]}
pods low 1 {lone: true, gpu: 8, labels: {berth.dev/queue: vision}, on: [n1]}
pods want 1 {lone: true, gpu: 8, labels: {berth.dev/queue: sales}, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
schedule
> nothing
pods other 1 {lone: true, gpu: 8, labels: {berth.dev/queue: sales}}
delete pod want-0
schedule
> gang-reclaim of low-0: reclaimed for default/other-0: its Queue "sales" is promised the room, which this pod had borrowed

story Young work that straddles a promise goes before old work that does not
nodes n 2 {gpu: 8}
queue a {deserved: {gpu: 4}}
queue b {deserved: {gpu: 8}}
queue guest
pods young 1 {lone: true, gpu: 8, labels: {berth.dev/queue: a}, on: [n0]}
pods old 1 {lone: true, gpu: 8, labels: {berth.dev/queue: guest}, on: [n1], status: {startTime: "2029-12-01T00:00:00Z"}}
pods want 1 {lone: true, gpu: 8, labels: {berth.dev/queue: b}}
schedule
> gang-reclaim of young-0: reclaimed for default/want-0: its Queue "b" is promised the room, which this pod had borrowed

story A gang that must preempt also reclaims, if that loses less
nodes n 3 {gpu: 8}
queue a {deserved: {gpu: 24}}
queue guest
pods young 1 {lone: true, gpu: 8, labels: {berth.dev/queue: a}, on: [n0]}
pods old 1 {lone: true, gpu: 8, labels: {berth.dev/queue: a}, on: [n1], status: {startTime: "2029-12-01T00:00:00Z"}}
pods guest 1 {lone: true, gpu: 8, labels: {berth.dev/queue: guest}, on: [n2]}
gang urgent {queue: a, minMember: 2}
pods urgent 2 {gpu: 8, priority: 9}
schedule
> gang-reclaim of guest-0: reclaimed for default/urgent: its Queue "a" is promised the room, which this pod had borrowed
> gang-preempt of young-0: preempted for default/urgent, which has a higher priority in Queue "a"

story With every source of victims open to it, a claimant still reclaims before it preempts
nodes n 4 {gpu: 8}
queue research {deserved: {gpu: 16}}
queue vision {parent: research, deserved: {gpu: 16}}
queue speech {parent: research}
queue sales {}
pods own 1 {lone: true, labels: {berth.dev/queue: vision}, gpu: 8, on: [n0]}
pods lent 2 {lone: true, labels: {berth.dev/queue: speech}, gpu: 8, on: [n1, n2]}
pods far 1 {lone: true, labels: {berth.dev/queue: sales}, gpu: 8, on: [n3]}
pods urgent 1 {lone: true, labels: {berth.dev/queue: vision}, gpu: 8, priority: 5}
schedule
> gang-reclaim of lent-0: reclaimed for default/urgent-0: its Queue "vision" is promised the room, which this pod had borrowed

story In a scavenger whose promise is oversold, a gang that was evicted does not clear its own side to reclaim again
node a {gpu: 8, labels: {kind: a}}
node b {gpu: 8, labels: {kind: b}}
queue spare {weight: 0, deserved: {gpu: 4}}
queue big {parent: spare, deserved: {gpu: 6}}
queue little {parent: spare, deserved: {gpu: 4}}
queue other {}
gang wide {queue: big}
pods wide 1 {gpu: 8, owner: Job/wide, on: [a]}
gang small {queue: little}
pods small 1 {gpu: 1, owner: Job/small, on: [b], spec: {nodeSelector: {kind: b}}}
gang guest {queue: other}
pods guest 1 {gpu: 8, owner: Job/guest, spec: {nodeSelector: {kind: b}}}
schedule
> gang-reclaim of small-0: reclaimed for default/guest, of Queue "other": this pod's queue has no weight, and gets only what no other wants
recreate
> guest: 0 on b
wait 10m

story A claimant with no promise takes no scavengers of whom one would come back promised
node n0 {gpu: 8}
queue spare {weight: 0, deserved: {gpu: 2}}
queue other {}
pods large 1 {lone: true, labels: {berth.dev/queue: spare}, gpu: 7, priority: 1, on: [n0]}
pods small 1 {lone: true, labels: {berth.dev/queue: spare}, gpu: 1, on: [n0]}
pods whole 1 {lone: true, labels: {berth.dev/queue: other}, gpu: 8}
schedule
> nothing
pods most 1 {lone: true, labels: {berth.dev/queue: other}, gpu: 7}
schedule
> gang-reclaim of large-0: reclaimed for default/most-0, of Queue "other": this pod's queue has no weight, and gets only what no other wants

story It does if that one has other room
node n0 {gpu: 8}
node n1 {gpu: 1}
configure {eviction: {moves: false}}
queue spare {weight: 0, deserved: {gpu: 2}}
queue other {}
pods large 1 {lone: true, labels: {berth.dev/queue: spare}, gpu: 7, priority: 1, on: [n0]}
pods small 1 {lone: true, labels: {berth.dev/queue: spare}, gpu: 1, on: [n0]}
pods whole 1 {lone: true, labels: {berth.dev/queue: other}, gpu: 8}
schedule
> gang-reclaim of large-0, small-0: reclaimed for default/whole-0, of Queue "other": this pod's queue has no weight, and gets only what no other wants

story No start takes the room that a guarantee will keep once a claim's victim has gone
configure {eviction: {moves: false}}
node a {gpu: 8, labels: {kind: a}}
node b {gpu: 4}
queue spare {weight: 0, deserved: {gpu: 4}, guarantee: {gpu: 4}}
queue other {}
gang slow {queue: spare, protection: {checkpointTimeout: 10m}}
pods slow 1 {gpu: 8, on: [a]}
pods first 1 {lone: true, labels: {berth.dev/queue: other}, gpu: 8, priority: 5}
schedule
> slow-0 is asked to checkpoint by 00:10:00
pods second 1 {lone: true, labels: {berth.dev/queue: other}, gpu: 4}
schedule
> nothing
why second-0
> second-0: Withheld: wants 4 GPUs; of the 4 free, evictions under way keep 4
wait 10m
> after 10m0s, gang-reclaim of slow-0: reclaimed for default/first-0, of Queue "other": this pod's queue has no weight, and gets only what no other wants
end
> first-0: on a

story A victim that would only bring its claimant within the promise stays, if it would start again in its own room
configure {eviction: {moves: false}}
node large {gpu: 4}
node small {gpu: 2}
queue team {deserved: {gpu: 4}}
queue other {}
gang own {queue: team}
pods own 1 {gpu: 2, owner: Job/own, on: [small]}
gang guest {queue: other}
pods guest 1 {gpu: 4, owner: Job/guest, on: [large]}
gang urgent {queue: team}
pods urgent 1 {gpu: 4, priority: 5}
schedule
> gang-reclaim of guest-0: reclaimed for default/urgent: its Queue "team" is promised the room, which this pod had borrowed
recreate
> urgent: 0 on large
wait 10m

story It goes if a gang that waits has a use for that room
configure {eviction: {moves: false}}
node large {gpu: 4}
node small {gpu: 2}
queue team {deserved: {gpu: 4}}
queue other {}
gang own {queue: team}
pods own 1 {gpu: 2, owner: Job/own, on: [small]}
gang guest {queue: other}
pods guest 1 {gpu: 4, owner: Job/guest, on: [large]}
gang next {queue: other}
pods next 1 {gpu: 2}
gang urgent {queue: team}
pods urgent 1 {gpu: 4, priority: 5}
schedule
> gang-reclaim of guest-0: reclaimed for default/urgent: its Queue "team" is promised the room, which this pod had borrowed
> gang-preempt of own-0: preempted for default/urgent, which has a higher priority in Queue "team"
end
> urgent: 0 on large
> next: 0 on small

story A pod that makes lower priorities of its queue borrowed is nominated before those are reclaimed
queue a {deserved: {gpu: 8}}
queue b {deserved: {gpu: 12}}
node big {gpu: 8}
node small {gpu: 6}
node tiny {gpu: 2}
pods other 1 {foreign: true, gpu: 2, on: [tiny]}
pods low 1 {lone: true, labels: {berth.dev/queue: b}, gpu: 6, on: [big]}
pods other 1 {foreign: true, gpu: 2, on: [big]}
gang high {minMember: 3, queue: b}
pods high 4 {gpu: 2, priority: 5, on: [small, small, small]}
pods owner 1 {lone: true, labels: {berth.dev/queue: a}, gpu: 6}
gang peer {minMember: 5, queue: b}
pods peer 5 {gpu: 2, priority: 5}
configure {reservations: {policy: none}}
schedule
> nothing
delete pod other-0
decide
> high is nominated first
> gang-reclaim of low-0: reclaimed for default/owner-0: its Queue "a" is promised the room, which this pod had borrowed

story If the claimant needs that pod's room too, it is not bound only to be evicted with them
queue a {deserved: {gpu: 8}}
queue b {deserved: {gpu: 8}}
node n0 {gpu: 6}
node n1 {gpu: 6}
pods high 1 {lone: true, labels: {berth.dev/queue: b}, gpu: 6, priority: 5, on: [n0]}
pods low 1 {lone: true, labels: {berth.dev/queue: b}, gpu: 2, on: [n1]}
pods next 1 {lone: true, labels: {berth.dev/queue: b}, gpu: 4, priority: 5}
pods owner 1 {lone: true, labels: {berth.dev/queue: a}, gpu: 6}
configure {reservations: {policy: none}}
schedule
> gang-reclaim of low-0: reclaimed for default/owner-0: its Queue "a" is promised the room, which this pod had borrowed

story A queue that has all of its parent's promise keeps its higher priorities within that
queue owner {deserved: {gpu: 8}}
queue org {deserved: {gpu: 4}}
queue team {parent: org}
nodes n 2 {gpu: 4}
pods high 1 {lone: true, labels: {berth.dev/queue: team}, gpu: 4, priority: 5, on: [n0]}
pods low 1 {lone: true, labels: {berth.dev/queue: team}, gpu: 4, on: [n1]}
pods want 1 {lone: true, labels: {berth.dev/queue: owner}, gpu: 4, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
schedule
> nothing

story Surplus that is only being placed makes no equal's minimum borrowed
nodes n 2 {gpu: 8}
queue mine {deserved: {gpu: 6}}
queue yours {deserved: {gpu: 16}}
gang elastic {queue: mine, minMember: 1}
pods elastic 2 {gpu: 4, on: [n1]}
pods small 1 {gpu: 2, lone: true, labels: {berth.dev/queue: mine}, on: [n0]}
pods ends 1 {gpu: 6, lone: true, labels: {berth.dev/queue: yours}, on: [n0]}
pods stays 1 {gpu: 4, lone: true, labels: {berth.dev/queue: yours}, on: [n1]}
pods big 1 {gpu: 8, lone: true, labels: {berth.dev/queue: yours}}
configure {reservations: {policy: none}}
schedule
> nothing
delete pod ends-0
schedule
> elastic: 1 on n0

story Nor does surplus that runs, since it goes first
nodes n 2 {gpu: 8}
queue mine {deserved: {gpu: 6}}
queue yours {deserved: {gpu: 16}}
gang elastic {queue: mine, minMember: 1}
pods elastic 2 {gpu: 4, on: [n1, n0]}
pods small 1 {gpu: 2, lone: true, labels: {berth.dev/queue: mine}, on: [n0]}
pods stays 1 {gpu: 4, lone: true, labels: {berth.dev/queue: yours}, on: [n1]}
pods big 1 {gpu: 8, lone: true, labels: {berth.dev/queue: yours}}
schedule
> nothing
