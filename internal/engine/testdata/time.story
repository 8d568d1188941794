story A replica loses only its time to start again, however old it is
nodes n 2 {gpu: 8}
pods web 1 {gpu: 8, lone: true, owner: ReplicaSet/web, on: [n0]}
skip 8h
pods train 1 {gpu: 8, lone: true, owner: Job/train, on: [n1]}
skip 10m
pods urgent 1 {gpu: 8, lone: true, priority: 9}
schedule
> gang-preempt of web-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story Two minutes of waiting save a job of ten hours, across a restart
nodes n 2 {gpu: 8}
queue default {protection: {cooldown: 10m}}
pods old 1 {gpu: 8, lone: true, on: [n0]}
skip 10h
pods young 1 {gpu: 8, lone: true, on: [n1]}
skip 8m
pods urgent 1 {gpu: 8, lone: true, priority: 9}
why urgent-0
> urgent-0: NoRoom: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; it could evict now, but waits for the end of a cooldown at 2030-01-01T10:10:00Z: that saves 79.7 GPU-hours of work
wait 1m
restart
why urgent-0
> urgent-0: NoRoom: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; it could evict now, but waits for the end of a cooldown at 2030-01-01T10:10:00Z: that saves 79.9 GPU-hours of work
wait 2m
> after 1m0s, gang-preempt of young-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
end
> urgent-0: on n1

story Nine minutes of waiting cost more than a job of one hour loses
nodes n 2 {gpu: 8}
queue default {protection: {cooldown: 10m}}
pods old 1 {gpu: 8, lone: true, on: [n0]}
skip 1h
pods young 1 {gpu: 8, lone: true, on: [n1]}
skip 1m
pods urgent 1 {gpu: 8, lone: true, priority: 9}
schedule
> gang-preempt of old-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story With a patience of 0 a gang never waits
nodes n 2 {gpu: 8}
queue default {protection: {cooldown: 10m}}
pods old 1 {gpu: 8, lone: true, on: [n0]}
skip 10h
pods young 1 {gpu: 8, lone: true, on: [n1]}
skip 8m
gang urgent {minMember: 1, patience: 0s}
pods urgent 1 {gpu: 8, priority: 9}
schedule
> gang-preempt of old-0: preempted for default/urgent, which has a higher priority in Queue "default"

story Room that frees up during a wait is held, so that no new cooldown begins on it
nodes n 2 {gpu: 8}
queue default {protection: {cooldown: 10m}}
pods old 1 {gpu: 8, lone: true, on: [n0]}
skip 10h
pods young 2 {gpu: 4, lone: true, on: [n1, n1]}
skip 5m
pods urgent 1 {gpu: 8, lone: true, priority: 9}
pods next 1 {gpu: 4, lone: true}
schedule
> nothing
delete pod young-0
wait 10s
why next-0
> next-0: NoRoom: wants 4 GPUs; the nodes it may use have 0 free; more is reserved for a gang ahead of it (default/urgent-0, in Queue "default"), and needs a maxRuntime short enough to borrow
wait 6m
> after 4m50s, gang-preempt of young-1: preempted for default/urgent-0, which has a higher priority in Queue "default"
end
> urgent-0: on n1

story Each of two claimants waits for a victim of its own
nodes n 3 {gpu: 8}
queue default {protection: {cooldown: 10m}}
pods old 1 {gpu: 8, lone: true, on: [n0]}
skip 10h
pods young 1 {gpu: 8, lone: true, on: [n1]}
skip 3m
pods young 1 {gpu: 8, lone: true, on: [n2]}
skip 3m
pods urgent 2 {gpu: 8, lone: true, priority: 9}
wait 5m
> after 4m0s, gang-preempt of young-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
end
> urgent-0: on n1
wait 3m
> after 2m0s, gang-preempt of young-1: preempted for default/urgent-1, which has a higher priority in Queue "default"
end
> urgent-1: on n2

story A wait ends when a better plan opens
nodes n 2 {gpu: 8}
queue default {protection: {cooldown: 10m}}
pods old 1 {gpu: 8, lone: true, on: [n0]}
skip 10h
pods young 1 {gpu: 8, lone: true, on: [n1]}
skip 2m
pods urgent 1 {gpu: 8, lone: true, priority: 9}
wait 1m
patch pod old-0 {metadata: {annotations: {berth.dev/checkpointed-at: "2030-01-01T10:03:00Z"}}}
schedule
> gang-preempt of old-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story A claimant waits for a maxRuntime, even of a gang that it could not evict
nodes n 2 {gpu: 8}
pods old 1 {gpu: 8, lone: true, on: [n0]}
skip 10h
gang brief {minMember: 1, maxRuntime: 20m}
pods brief 1 {gpu: 8, priority: 20}
schedule
> brief: 0 on n1
skip 15m
pods urgent 1 {gpu: 8, lone: true, priority: 9}
why urgent-0
> urgent-0: NoRoom: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; it could evict now, but waits for a gang to reach its maxRuntime at 2030-01-01T10:20:00Z: that saves 82.1 GPU-hours of work
wait 6m
> after 5m0s, release of brief-0: released: its gang has run for its maxRuntime
end
> urgent-0: on n1

story A gang that reaches its maxRuntime is released, and not preempted
nodes n 1 {gpu: 8}
gang brief {minMember: 1, maxRuntime: 10h}
pods brief 1 {gpu: 8}
schedule
> brief: 0 on n0
skip 10h
pods urgent 1 {gpu: 8, lone: true, priority: 9}
schedule
> release of brief-0: released: its gang has run for its maxRuntime
end
> urgent-0: on n0

story A claimant waits for a victim's next checkpoint, and a twentieth of the gap if that is late
nodes n 1 {gpu: 8}
gang train {minMember: 1}
pods train 1 {gpu: 8}
schedule
> train: 0 on n0
skip 2h
patch gang train {metadata: {annotations: {berth.dev/checkpointed-at: "2030-01-01T02:00:00Z"}}}
schedule
> nothing
skip 115m
pods urgent 1 {gpu: 8, lone: true, priority: 9}
why urgent-0
> urgent-0: NoRoom: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; it could evict now, but waits for a checkpoint at 2030-01-01T03:59:59Z: that saves 15.3 GPU-hours of work
wait 12m
> after 11m0s, gang-preempt of train-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story A victim that is asked for a checkpoint is priced at the moment when it goes
nodes n 2 {gpu: 8}
gang due {minMember: 1, protection: {checkpointTimeout: 5m}}
gang saved {minMember: 1, protection: {checkpointTimeout: 5m}}
pods due 1 {gpu: 8}
schedule
> due: 0 on n0
skip 3m
pods saved 1 {gpu: 8}
schedule
> saved: 0 on n1
skip 27m
patch gang due {metadata: {annotations: {berth.dev/checkpointed-at: "2030-01-01T00:30:00Z"}}}
schedule
> nothing
skip 3m
patch gang saved {metadata: {annotations: {berth.dev/checkpointed-at: "2030-01-01T00:33:00Z"}}}
schedule
> nothing
skip 25m
pods urgent 1 {gpu: 8, lone: true, priority: 9}
schedule
> due-0 is asked to checkpoint by 01:03:00

story With patience, a gang takes the room that frees up by itself
nodes n 2 {gpu: 8}
queue default {patience: 30m}
pods old 2 {gpu: 8, lone: true, on: [n0, n1]}
skip 10h
pods urgent 1 {gpu: 8, lone: true, priority: 9}
pods next 1 {gpu: 8, lone: true}
why urgent-0
> urgent-0: NoRoom: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; it has patience, and evicts at 2030-01-01T10:30:00Z unless room frees up first; if it does, that saves 80.1 GPU-hours of work
wait 20m
delete pod old-1
schedule
> urgent-0: on n1

story Patience ends at its length, or once the wait has cost what the plan loses
nodes n 2 {gpu: 8}
queue default {patience: 30m}
pods old 1 {gpu: 8, lone: true, on: [n0]}
skip 10h
pods young 1 {gpu: 8, lone: true, on: [n1]}
skip 89m
pods urgent 2 {gpu: 8, lone: true, priority: 9}
wait 11m
> after 10m0s, gang-preempt of young-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
end
> urgent-0: on n1
wait 20m
> after 19m0s, gang-preempt of old-0: preempted for default/urgent-1, which has a higher priority in Queue "default"

story A claimant waits for a gang that a Window is about to clear, whose other nodes then free up
node a {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
gang wide {minMember: 2}
pods wide 2 {gpu: 8, priority: 20, on: [a, b0]}
pods old 1 {gpu: 8, lone: true, on: [b1]}
skip 10h
window repair {in: 5m, for: 1h, rack: a}
pods urgent 1 {gpu: 8, lone: true, priority: 9}
why urgent-0
> urgent-0: NoRoom: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; it could evict now, but waits for a Window to clear its nodes at 2030-01-01T10:04:20Z: that saves 80.1 GPU-hours of work
wait 5m
> after 4m20s, window of wide-0, wide-1: evicted to clear nodes for Window "repair"; its gang goes whole
end
> urgent-0: on b0

story And for a Window to end, whose nodes it does not hold meanwhile
nodes a 2 {gpu: 8, rack: a}
node b {gpu: 8, rack: b}
queue default {deserved: {gpu: 16}}
queue booked {deserved: {gpu: 8}}
pods old 1 {gpu: 8, lone: true, on: [b]}
window run {in: 1h, for: 9h5m, rack: a, queues: [booked]}
wait 10h
pods urgent 1 {gpu: 8, lone: true, priority: 9}
why urgent-0
> urgent-0: NoRoom: wants 8 GPUs; the nodes it may use have 0 free (2 nodes set aside by a Window); room is reserved for it as it frees up; it could evict now, but waits for a Window to end at 2030-01-01T10:05:00Z: that saves 80.1 GPU-hours of work
pods own 2 {gpu: 4, lone: true, labels: {berth.dev/queue: booked}}
wait 6m
> own-0: on a0
> own-1: on a0
> after 5m0s, urgent-0: on a1

story But not for room on a node that a Window will have taken by then
node a {gpu: 8, rack: a}
node b {gpu: 8, rack: b}
pods old 1 {gpu: 8, lone: true, on: [b]}
skip 10h
gang brief {minMember: 1, maxRuntime: 9m}
pods brief 1 {gpu: 8, priority: 20}
window repair {in: 10m, for: 4h, rack: a}
schedule
> brief: 0 on a
skip 4m
pods urgent 1 {gpu: 8, lone: true, priority: 9}
schedule
> gang-preempt of old-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story A claimant waits for the maxRuntime of a gang that will be asked for a checkpoint then
nodes n 2 {gpu: 8}
pods old 1 {gpu: 8, lone: true, on: [n0]}
skip 10h
gang brief {minMember: 1, maxRuntime: 20m, protection: {checkpointTimeout: 2m}}
pods brief 1 {gpu: 8, priority: 20}
schedule
> brief: 0 on n1
skip 15m
pods urgent 1 {gpu: 8, lone: true, priority: 9}
wait 8m
> after 5m0s, brief-0 is asked to checkpoint by 10:22:00
> after 7m0s, release of brief-0: released: its gang has run for its maxRuntime
end
> urgent-0: on n1

story A claimant asks for a checkpoint rather than wait nearly as long as the timeout, since one may come at once
nodes n 2 {gpu: 8}
gang saves {minMember: 1, protection: {checkpointTimeout: 1h}}
pods saves 1 {gpu: 8, on: [n0]}
gang fresh {minMember: 1, protection: {cooldown: 59m}}
pods fresh 1 {gpu: 8, on: [n1]}
pods urgent 1 {gpu: 8, lone: true, priority: 9}
schedule
> saves-0 is asked to checkpoint by 01:00:00
why urgent-0
> urgent-0: MakingRoom: room is held for it, and waits for 1 pod to checkpoint and end, by 2030-01-01T01:00:00Z
