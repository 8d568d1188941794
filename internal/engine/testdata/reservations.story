story The first blocked gang keeps room as it frees up
nodes n 2 {gpu: 8}
pods old 4 {gpu: 4, lone: true}
schedule
> old-0: on n0
> old-1: on n0
> old-2: on n1
> old-3: on n1
gang large {minMember: 2}
pods large 2 {gpu: 8}
pods small 1 {gpu: 4, lone: true}
schedule
> nothing
succeed pod old-0 old-1 old-2
wait 1m
status large small-0
> large: Admitted, NoRoom: wants 16 GPUs; the nodes it may use have 12 free; room is reserved for it as it frees up
> small-0: Admitted, NoRoom: wants 4 GPUs; the nodes it may use have 0 free; more is reserved for a gang ahead of it (default/large, in Queue "default"), and needs a maxRuntime short enough to borrow
succeed pod old-3
schedule
> large: 0 on n0, 1 on n1

story It reserves the room that frees up soonest, and only the resources that it needs
nodes n 2 {gpu: 8}
pods slow 1 {gpu: 6, lone: true, labels: {berth.dev/max-runtime: 9h}}
pods quick 1 {gpu: 6, lone: true, labels: {berth.dev/max-runtime: 1h}}
schedule
> slow-0: on n0
> quick-0: on n1
pods large 1 {gpu: 8, cpu: 4, lone: true}
status large-0
> large-0: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 4 free; room is reserved for it, due by 2030-01-01T01:00:00Z
pods small 2 {gpu: 2, lone: true}
pods etl 2 {cpu: 60, lone: true}
schedule
> small-0: on n0
> etl-0: on n1
> etl-1: on n0

story A gang backfills if it ends before the reservation is due
node n0 {gpu: 8}
pods old 1 {gpu: 4, lone: true, labels: {berth.dev/max-runtime: 2h}}
pods large 1 {gpu: 8, lone: true}
wait 1h
> old-0: on n0
pods endless 1 {gpu: 2, lone: true}
pods long 1 {gpu: 2, lone: true, labels: {berth.dev/max-runtime: 61m}}
pods brief 1 {gpu: 2, lone: true, labels: {berth.dev/max-runtime: 59m}}
schedule
> brief-0: on n0
succeed pod old-0 brief-0
schedule
> large-0: on n0

story Nothing backfills a reservation that waits only for gangs with no maxRuntime
node n0 {gpu: 8}
pods old 1 {gpu: 4, lone: true}
pods large 1 {gpu: 8, lone: true}
pods brief 1 {gpu: 2, lone: true, labels: {berth.dev/max-runtime: 1m}}
status
> old-0: on n0
> brief-0: Admitted, NoRoom: wants 2 GPUs; the nodes it may use have 0 free; more is reserved for a gang ahead of it (default/large-0, in Queue "default"), and needs a maxRuntime short enough to borrow
> large-0: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 4 free; room is reserved for it as it frees up
> old-0: Running

story Room that can never be enough is not reserved
nodes n 2 {gpu: 8}
pods theirs 1 {gpu: 1, foreign: true, on: [n0]}
gang large {minMember: 2}
pods large 2 {gpu: 8}
pods small 1 {gpu: 8, lone: true}
status
> small-0: on n1
> large: Pending, NoRoom: wants 16 GPUs; the nodes it may use have 7 free; it would not fit even if berth ran nothing else
> small-0: Running

story A reservation ends when its gang goes, or can no longer fit
nodes n 2 {gpu: 8}
pods old 1 {gpu: 4, lone: true}
gang first {minMember: 2}
pods first 2 {gpu: 8}
gang second {minMember: 2}
pods second 2 {gpu: 8}
pods small 1 {gpu: 4, lone: true}
schedule
> old-0: on n0
delete pod first-0 first-1
status second
> second: Admitted, NoRoom: wants 16 GPUs; the nodes it may use have 12 free; room is reserved for it as it frees up
delete node n1
schedule
> small-0: on n0

story A higher priority takes a reservation over
node n0 {gpu: 8}
pods old 1 {gpu: 4, lone: true, priority: 9}
pods large 1 {gpu: 8, lone: true}
schedule
> old-0: on n0
pods urgent 1 {gpu: 8, lone: true, priority: 9}
status large-0 urgent-0
> large-0: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 4 free
> urgent-0: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 4 free; room is reserved for it as it frees up
pods small 1 {gpu: 2, lone: true, priority: 10}
schedule
> small-0: on n0

story Gangs past their maxWait reserve too, up to the queue's number
configure {reservations: {perQueue: 2}}
nodes n 4 {gpu: 8}
pods old 4 {gpu: 5, lone: true}
pods due 3 {gpu: 8, lone: true, labels: {berth.dev/max-wait: 1h}}
status due-0 due-1 due-2
> old-0: on n0
> old-1: on n1
> old-2: on n2
> old-3: on n3
> due-0: Admitted, NoRoom: wants 1 pod of 8 GPUs; the nodes it may use have room for 0 (4 nodes short of GPUs); room is reserved for it as it frees up
> due-1: Admitted, NoRoom: wants 1 pod of 8 GPUs; the nodes it may use have room for 0 (4 nodes short of GPUs)
> due-2: Admitted, NoRoom: wants 1 pod of 8 GPUs; the nodes it may use have room for 0 (4 nodes short of GPUs)
wait 2h
status due-0 due-1 due-2
> due-0: Admitted, NoRoom: wants 1 pod of 8 GPUs; the nodes it may use have room for 0 (4 nodes short of GPUs); room is reserved for it as it frees up
> due-1: Admitted, NoRoom: wants 1 pod of 8 GPUs; the nodes it may use have room for 0 (4 nodes short of GPUs); room is reserved for it as it frees up
> due-2: Admitted, NoRoom: wants 1 pod of 8 GPUs; the nodes it may use have room for 0 (4 nodes short of GPUs)

story A queue reserves only within its share
nodes n 2 {gpu: 8}
queue greedy
queue modest {deserved: {gpu: 8}}
pods old 2 {gpu: 4, lone: true, labels: {berth.dev/queue: modest}}
gang large {queue: greedy, minMember: 2, maxWait: 1s}
pods large 2 {gpu: 8}
wait 1h
> old-0: on n0
> old-1: on n0
status large
> large: Admitted, NoRoom: wants 16 GPUs; the nodes it may use have 8 free
pods small 1 {gpu: 4, lone: true, labels: {berth.dev/queue: greedy}}
schedule
> small-0: on n1

story Queues take turns where reservations are few
configure {reservations: {total: 1}, eviction: {paused: true}}
nodes n 2 {gpu: 8}
queue old
queue a {deserved: {gpu: 8}}
queue b {deserved: {gpu: 8}}
pods old 2 {gpu: 5, lone: true, labels: {berth.dev/queue: old, berth.dev/max-runtime: 1h}}
schedule
> old-0: on n0
> old-1: on n1
pods a 2 {gpu: 8, lone: true, labels: {berth.dev/queue: a}}
pods b 1 {gpu: 8, lone: true, labels: {berth.dev/queue: b}}
status a-0 b-0
> a-0: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 6 free; room is reserved for it, due by 2030-01-01T01:00:00Z; evictions that would make room are blocked by a pause of evictions
> b-0: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 6 free; evictions that would make room are blocked by a pause of evictions
delete pod a-0
status a-1 b-0
> a-1: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 6 free; evictions that would make room are blocked by a pause of evictions
> b-0: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 6 free; room is reserved for it, due by 2030-01-01T01:00:00Z; evictions that would make room are blocked by a pause of evictions

story A reservation is made again after a restart
node n0 {gpu: 8}
pods old 1 {gpu: 4, lone: true}
pods large 1 {gpu: 8, lone: true}
pods small 1 {gpu: 4, lone: true}
schedule
> old-0: on n0
restart
status large-0 small-0
> large-0: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 4 free; room is reserved for it as it frees up
> small-0: Admitted, NoRoom: wants 4 GPUs; the nodes it may use have 0 free; more is reserved for a gang ahead of it (default/large-0, in Queue "default"), and needs a maxRuntime short enough to borrow

story The policy strict starts nothing behind a blocked gang, and none lets all pass
configure {reservations: {policy: strict}}
node n0 {gpu: 8}
pods old 1 {gpu: 4, lone: true}
pods large 1 {gpu: 8, lone: true}
pods small 1 {gpu: 1, lone: true}
status large-0 small-0
> old-0: on n0
> large-0: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 4 free
> small-0: Admitted, InLine: waits behind an earlier gang in Queue "default"
configure {reservations: {policy: none}}
schedule
> small-0: on n0

story A pass ends under strict when only the pods that fit are over a limit
configure {reservations: {policy: strict}}
node n0 {gpu: 8, cpu: 4}
queue default {limit: {gpu: 2}}
pods old 1 {cpu: 4, lone: true}
gang mixed
pods mixed 1 {gpu: 4}
pods mixed 1 {gpu: 1, cpu: 1}
status mixed
> old-0: on n0
> mixed: Admitted, QueueLimit: wants 4 GPUs; Queue "default" is limited to 2, and uses or has promised 0
succeed pod old-0
schedule
> mixed: 1 on n0

story A gang that could not be released in time does not backfill
node n0 {gpu: 8}
budget web 0
pods old 1 {gpu: 4, lone: true, labels: {berth.dev/max-runtime: 2h}}
pods large 1 {gpu: 8, lone: true}
wait 1h
> old-0: on n0
pods cooling 1 {gpu: 2, lone: true, labels: {berth.dev/max-runtime: 5m, berth.dev/cooldown: 1h}}
pods budgeted 1 {gpu: 2, lone: true, labels: {berth.dev/max-runtime: 5m, budget: web}}
pods brief 1 {gpu: 2, lone: true, labels: {berth.dev/max-runtime: 30m, berth.dev/cooldown: 10m}}
schedule
> brief-0: on n0

story After its queue's minWait, a gang that is larger than its share reserves room that no other queue could reclaim
node n0 {gpu: 16}
queue a
queue b
pods small 3 {gpu: 4, lone: true, labels: {berth.dev/queue: a}, on: [n0, n0, n0]}
pods large 1 {gpu: 12, lone: true, labels: {berth.dev/queue: a}}
pods rival 1 {gpu: 16, lone: true, labels: {berth.dev/queue: b}}
why large-0
> large-0: NoRoom: wants 12 GPUs; the nodes it may use have 4 free
wait 15m
why large-0
> large-0: NoRoom: wants 12 GPUs; the nodes it may use have 4 free; room is reserved for it as it frees up
pods later 1 {gpu: 4, lone: true, labels: {berth.dev/queue: a}}
delete pod small-0
schedule
> nothing
delete pod small-1
schedule
> large-0: on n0

story It gives that up when another queue takes its own share
node n0 {gpu: 16}
queue a
queue b
pods small 2 {gpu: 4, lone: true, labels: {berth.dev/queue: a}, on: [n0, n0]}
pods large 1 {gpu: 12, lone: true, labels: {berth.dev/queue: a}}
pods rival 1 {gpu: 16, lone: true, labels: {berth.dev/queue: b}}
why large-0
> large-0: NoRoom: wants 12 GPUs; the nodes it may use have 8 free
wait 15m
why large-0
> large-0: NoRoom: wants 12 GPUs; the nodes it may use have 8 free; room is reserved for it as it frees up
pods modest 1 {gpu: 8, lone: true, labels: {berth.dev/queue: b}}
wait 1m
> modest-0: on n0
why large-0
> large-0: NoRoom: wants 12 GPUs; the nodes it may use have 0 free

story A claimant takes the room that was made for it, and not what is reserved for another
nodes n 3 {gpu: 8}
queue a {deserved: {gpu: 16}}
queue b {deserved: {gpu: 8}}
pods fixed 2 {gpu: 6, lone: true, priority: 9, labels: {berth.dev/queue: a}, on: [n0, n1]}
pods low 1 {gpu: 8, lone: true, labels: {berth.dev/queue: b}, on: [n2]}
delete pod fixed-1
pods fixed 1 {gpu: 7, foreign: true, on: [n1]}
pods large 1 {gpu: 8, lone: true, labels: {berth.dev/queue: a}}
schedule
> nothing
pods urgent 1 {gpu: 2, lone: true, priority: 5, labels: {berth.dev/queue: b}}
schedule
> gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "b"
end
> urgent-0: on n2

story Of two queues' reservations that each keep what the other lacks, the earlier gets the room
nodes n 4 {gpu: 8}
queue a {deserved: {gpu: 40}}
queue b {deserved: {gpu: 32}}
gang full {minMember: 1, queue: a, preemptibility: non-preemptible}
pods full 3 {gpu: 8, on: [n1, n2, n3]}
gang first {minMember: 2, queue: a}
pods first 2 {gpu: 8}
schedule
> nothing
gang second {minMember: 2, queue: b}
pods second 2 {gpu: 8}
schedule
> nothing
delete pod full-1
schedule
> first: 0 on n0, 1 on n2

story A gang that needs every node keeps its reservation while one of them is claimed
nodes n 2 {gpu: 8}
pods low 1 {lone: true, gpu: 8, on: [n0]}
gang wide {minMember: 2}
pods wide 2 {gpu: 8}
schedule
> nothing
skip 1s
pods urgent 1 {lone: true, gpu: 8, priority: 9, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
pods young 1 {lone: true, gpu: 1}
schedule
> gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
end
> urgent-0: on n0
why young-0
> young-0: NoRoom: wants 1 GPU; the nodes it may use have 0 free; more is reserved for a gang ahead of it (default/wide, in Queue "default"), and needs a maxRuntime short enough to borrow

story No one is evicted only to start again in reserved room that the claimant may not borrow
configure {eviction: {moves: false}}
node n0 {gpu: 8}
gang timed {maxRuntime: 1h}
pods timed 1 {gpu: 4, priority: 9, on: [n0]}
gang low {}
pods low 1 {gpu: 2, owner: Job/low, on: [n0]}
pods wide 1 {lone: true, gpu: 6, priority: 5}
schedule
> nothing
gang careful {protection: {cooldown: 10m}}
pods careful 1 {gpu: 2, priority: 1}
schedule
> careful: 0 on n0
wait 1h
> after 1h0m0s, release of timed-0: released: its gang has run for its maxRuntime
> after 1h0m0s, gang-preempt of low-0: preempted for default/wide-0, which has a higher priority in Queue "default"
end
> wide-0: on n0
