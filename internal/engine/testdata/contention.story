story A gang that cannot heal moves before a new gang takes the only rack that would do
nodes a 2 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
gang train {minMember: 2, topology: {required: rack}}
pods train 2 {gpu: 8, owner: Job/train, on: [a0, a1]}
pods peer 2 {gpu: 8, lone: true, on: [b0, b1]}
unplug a1
wait 20s
> after 15s, release of train-1: released to be replaced: node a1 has failed
recreate
> nothing
pods other 1 {gpu: 8, lone: true}
wait 10s
delete pod peer-0 peer-1
schedule
> move of train-0: moved: its gang cannot get back to its minimum where it is, and room is held for it elsewhere
recreate
> train: 0 on b0, 1 on b1
> other-0: on a0

story The room is held for a gang that moves, although one of its replacements was waiting already
nodes a 2 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
gang train {minMember: 2, topology: {required: rack}}
pods train 2 {gpu: 8, owner: Job/train, on: [a0, a1]}
schedule
> nothing
delete pod train-1
delete node a1
pods train 1 {gpu: 8, owner: Job/train}
schedule
> move of train-0: moved: its gang cannot get back to its minimum where it is, and room is held for it elsewhere
end
> nothing
pods other 2 {gpu: 8, lone: true}
schedule
> other-0: on a0
pods train 1 {gpu: 8, owner: Job/train}
schedule
> train: 2 on b0, 3 on b1

story A gang that cannot heal in its pool moves to another
pool a
pool b
nodes a 2 {gpu: 8, labels: {pool: a}}
nodes b 2 {gpu: 8, labels: {pool: b}}
gang train {minMember: 2}
pods train 2 {gpu: 8, owner: Job/train, on: [a0, a1]}
unplug a0
wait 20s
> after 15s, move of train-0, train-1: moved: its gang cannot get back to its minimum where it is, and room is held for it elsewhere
recreate
> train: 0 on b0, 1 on b1

story A replica moves to another pool, unless a queue has amounts there
pool a
pool b
node a0 {gpu: 8, labels: {pool: a}}
node b0 {gpu: 8, labels: {pool: b}}
queue default {pools: [{name: b, limit: {gpu: 4}}]}
pods web 1 {gpu: 1, lone: true, owner: ReplicaSet/web, on: [a0]}
pods fixed 1 {gpu: 4, lone: true, on: [b0]}
skip 1h
pods big 1 {gpu: 8, lone: true}
wait 10m
queue default {}
wait 1m
> move of web-0: moved for default/big-0, which needs its room in one piece; room is held for it on b0
recreate
> web-0: on b0
> big-0: on a0

story A pod that has other room is moved, not preempted
nodes n 2 {gpu: 8}
pods web 1 {gpu: 1, lone: true, owner: ReplicaSet/web, on: [n0]}
pods api 1 {gpu: 4, lone: true, owner: ReplicaSet/api, on: [n1]}
skip 1h
pods big 1 {gpu: 8, lone: true, priority: 9}
schedule
> move of web-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1

story A pod moves so that a gang heals, although others of its queue wait to start
nodes a 3 {gpu: 8, rack: a}
node b0 {gpu: 8, rack: b}
gang train {minMember: 2, topology: {required: rack}}
pods train 2 {gpu: 8, owner: Job/train, on: [a0, a1]}
pods web 1 {gpu: 1, lone: true, owner: ReplicaSet/web, on: [a2]}
pods fixed 1 {gpu: 4, lone: true, on: [b0]}
pods next 1 {gpu: 8, lone: true, spec: {nodeSelector: {rack: b}}}
wait 2h
unplug a0
wait 20s
> after 15s, move of web-0: moved for default/train, which needs its room in one piece; room is held for it on b0
> after 15s, release of train-0: released to be replaced: node a0 has failed
recreate
> web-0: on b0
> train: 0 on a2

story The victim that loses least is found in whichever pool
pool a
pool b
node a0 {gpu: 8, labels: {pool: a}}
node b0 {gpu: 8, labels: {pool: b}}
pods old 1 {gpu: 8, lone: true, on: [a0]}
skip 10h
pods young 1 {gpu: 8, lone: true, on: [b0]}
skip 8m
pods urgent 1 {gpu: 8, lone: true, priority: 9}
schedule
> gang-preempt of young-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
end
> urgent-0: on b0

story So is the lowest priority
pool a
pool b
node a0 {gpu: 8, labels: {pool: a}}
node b0 {gpu: 8, labels: {pool: b}}
pods old 1 {gpu: 8, lone: true, on: [b0]}
skip 10h
pods young 1 {gpu: 8, lone: true, on: [a0], priority: 1}
skip 8m
pods urgent 1 {gpu: 8, lone: true, priority: 9}
schedule
> gang-preempt of old-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story No one is evicted in one pool while room is being vacated in another
pool a
pool b
node a0 {gpu: 8, labels: {pool: a}}
node b0 {gpu: 8, labels: {pool: b}}
pods old 1 {gpu: 8, lone: true, on: [a0]}
skip 10h
pods young 1 {gpu: 8, lone: true, on: [b0]}
skip 8m
terminate pod young-0
pods urgent 1 {gpu: 8, lone: true, priority: 9}
schedule
> nothing
end
> urgent-0: on b0

story A claimant waits for a cooldown in a later pool
pool a
pool b
node a0 {gpu: 8, labels: {pool: a}}
node b0 {gpu: 8, labels: {pool: b}}
pods old 1 {gpu: 8, lone: true, on: [a0]}
skip 10h
pods young 1 {gpu: 8, lone: true, on: [b0], labels: {berth.dev/cooldown: 10m}}
skip 8m
pods urgent 1 {gpu: 8, lone: true, priority: 9}
wait 3m
> after 2m0s, gang-preempt of young-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
end
> urgent-0: on b0

story And for one in an earlier pool
pool a
pool b
node a0 {gpu: 8, labels: {pool: a}}
node b0 {gpu: 8, labels: {pool: b}}
pods old 1 {gpu: 8, lone: true, on: [b0]}
skip 10h
pods young 1 {gpu: 8, lone: true, on: [a0], labels: {berth.dev/cooldown: 10m}}
skip 8m
pods urgent 1 {gpu: 8, lone: true, priority: 9}
why urgent-0
> urgent-0: NoRoom: wants 8 GPUs; the nodes it may use have 0 free (1 node in another pool); room is reserved for it as it frees up; it could evict now, but waits for the end of a cooldown at 2030-01-01T10:10:00Z: that saves 79.7 GPU-hours of work
wait 3m
> after 2m0s, gang-preempt of young-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
end
> urgent-0: on a0

story A gang that needs one rack moves whole to another, and so frees its own
nodes a 2 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
gang pair {minMember: 2, topology: {required: rack}}
pods pair 2 {gpu: 2, owner: Job/pair, on: [a0, a1]}
pods fixed 1 {gpu: 4, lone: true, on: [b0]}
skip 2m
gang big {minMember: 2, topology: {required: rack}}
pods big 2 {gpu: 8}
schedule
> move of pair-0, pair-1: moved for default/big, which needs its room in one piece; room is held for it on other nodes; its gang goes whole
recreate
> pair: 0..1 on b0
> big: 0 on a0, 1 on a1
