story The core is the tree's, stays across a restart, and a surplus subgroup takes over from one that dies
nodes n 4 {gpu: 2}
gang serve {preemptibility: semi-preemptible, minSubGroup: 2, subGroups: [{name: a, minMember: 2}, {name: b, minMember: 2}, {name: c, minMember: 2}, {name: d, minMember: 2}]}
pods serve 2 {gpu: 1, subgroup: a}
pods serve 2 {gpu: 1, subgroup: b}
pods serve 2 {gpu: 1, subgroup: c}
pods serve 2 {gpu: 1, subgroup: d}
record serve
> serve: a/0..1 on n0, b/2..3 on n1, c/4..5 on n2, d/6..7 on n3
> serve: evictions 0; core [{a 2} {b 2}] of 4 GPUs, 4 elastic
delete pod serve-0 serve-1
record serve
> serve: evictions 0; core [{b 2} {c 2}] of 4 GPUs, 2 elastic
pods serve 2 {gpu: 1, subgroup: a}
record serve
> serve: a/8..9 on n0
> serve: evictions 0; core [{b 2} {c 2}] of 4 GPUs, 4 elastic
restart
record serve
> serve: evictions 0; core [{b 2} {c 2}] of 4 GPUs, 4 elastic
pods urgent 3 {gpu: 2, priority: 9, lone: true}
why urgent-2
> gang-preempt of serve-8, serve-9: preempted for default/urgent-0, which has a higher priority in Queue "default"; its subgroup goes whole
> gang-preempt of serve-6, serve-7: preempted for default/urgent-1, which has a higher priority in Queue "default"; its subgroup goes whole
> urgent-2: NoRoom: wants 2 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by a gang's core

story A core must fit what its queue deserves, and lowering that evicts surplus only
node n0 {gpu: 4}
queue a {deserved: {gpu: 2}}
queue b {deserved: {gpu: 2}}
gang serve {queue: a, preemptibility: semi-preemptible, minMember: 2}
pods serve 4 {gpu: 1}
schedule
> serve: 0..3 on n0
gang more {queue: a, preemptibility: non-preemptible}
pods more 1 {gpu: 1}
status more
> more: Pending, CoreQuota: wants 1 GPU; of work that cannot be evicted, Queue "a" may run 2, and runs 2
queue a {deserved: {gpu: 0}}
queue b {deserved: {gpu: 4}}
pods owner 4 {gpu: 1, lone: true, labels: {berth.dev/queue: b}}
schedule
> gang-reclaim of serve-3: reclaimed for default/owner-0: its Queue "b" is promised the room, which this pod had borrowed
> gang-reclaim of serve-2: reclaimed for default/owner-1: its Queue "b" is promised the room, which this pod had borrowed
end
> owner-0: on n0
> owner-1: on n0
why owner-2
> owner-2: NoRoom: wants 1 GPU; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by a gang's core
record serve
> serve: evictions 2; core [{ 2}] of 2 GPUs, 0 elastic

story Surplus goes first, then pods needed only to start, and the core never
node n0 {gpu: 4}
gang train {preemptibility: semi-preemptible, minMember: 3, minNonPreemptible: 1}
pods train 4 {gpu: 1}
record train
> train: 0..3 on n0
> train: evictions 0; core [{ 1}] of 1 GPUs, 3 elastic
pods urgent 4 {gpu: 1, priority: 9, lone: true}
schedule
> gang-preempt of train-3: preempted for default/urgent-0, which has a higher priority in Queue "default"
> gang-preempt of train-2: preempted for default/urgent-1, which has a higher priority in Queue "default"
> gang-preempt of train-1: preempted for default/urgent-2, which has a higher priority in Queue "default"
end
> urgent-0: on n0
> urgent-1: on n0
> urgent-2: on n0
wait 1h
status train urgent-3
> train: Running
> urgent-3: Admitted, NoRoom: wants 1 GPU; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by a gang's core

story Segments are placed whole and evicted whole
nodes a 1 {gpu: 2, rack: a}
nodes b 2 {gpu: 1, rack: b}
gang train {preemptibility: semi-preemptible, minMember: 2, segmentSize: 2, segmentTopology: {required: rack}}
pods train 4 {gpu: 1}
record train
> train: 0..1 on a0, 2 on b0, 3 on b1
> train: evictions 0; core [{[0] 2}] of 2 GPUs, 2 elastic
pods urgent 1 {gpu: 1, priority: 9, lone: true}
schedule
> gang-preempt of train-2, train-3: preempted for default/urgent-0, which has a higher priority in Queue "default"; its subgroup goes whole

story A mode by label needs no Gang, and a minimum that rises by label is core only when there is room
node n0 {gpu: 4}
queue default {deserved: {gpu: 2}}
pods web 4 {gpu: 1, gang: web, owner: Job/web, labels: {berth.dev/min-member: "1", berth.dev/preemptibility: semi-preemptible}}
record web
> web: 0..3 on n0
> web: evictions 0; core [{ 1}] of 1 GPUs, 3 elastic
patch pod web-0 web-1 web-2 web-3 {metadata: {labels: {berth.dev/min-member: "3"}}}
record web
> web: evictions 0; core [{ 2}] of 2 GPUs, 2 elastic; preemptibility: a part of its core can be evicted until what its queue deserves has room for it
restart
record web
> web: evictions 0; core [{ 2}] of 2 GPUs, 2 elastic; preemptibility: a part of its core can be evicted until what its queue deserves has room for it
queue default {deserved: {gpu: 3}}
record web
> web: evictions 0; core [{ 3}] of 3 GPUs, 1 elastic

story With a minimum of 0 a gang is as good as preemptible, and a non-preemptible one is all core
node n0 {gpu: 4}
gang loose {preemptibility: semi-preemptible, minMember: 0}
pods loose 2 {gpu: 1}
gang firm {preemptibility: non-preemptible, minMember: 1}
pods firm 2 {gpu: 1}
record loose firm
> firm: 0..1 on n0
> loose: 0..1 on n0
> loose: evictions 0; core [] of 0 GPUs, 2 elastic
> firm: evictions 0; core [{ 2}] of 2 GPUs, 0 elastic
pods urgent 3 {gpu: 1, priority: 9, lone: true}
why urgent-2
> gang-preempt of loose-1: preempted for default/urgent-0, which has a higher priority in Queue "default"
> gang-preempt of loose-0: preempted for default/urgent-1, which has a higher priority in Queue "default"
> urgent-2: NoRoom: wants 1 GPU; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by a gang's core

story A non-preemptible gang evicts for no more pods than its queue can take on
node n0 {gpu: 4}
queue default {deserved: {gpu: 2}}
gang firm {preemptibility: non-preemptible, minMember: 1}
pods firm 1 {gpu: 1, priority: 9}
gang low {minMember: 0}
pods low 3 {gpu: 1}
schedule
> firm: 0 on n0
> low: 0..2 on n0
pods firm 3 {gpu: 1, priority: 9}
schedule
> task-preempt of low-2: preempted for default/firm, which has a higher priority in Queue "default"
end
> firm: 1 on n0
status firm
> firm: Running, CoreQuota: runs, but its surplus waits: wants 1 GPU; of work that cannot be evicted, Queue "default" may run 2, and runs 2

story A core outlasts the successes of a Job's first pods
node n0 {gpu: 2}
gang train {minMember: 2, preemptibility: semi-preemptible}
pods train 4 {gpu: 1}
schedule
> train: 0..1 on n0
succeed pod train-0 train-1
schedule
> train: 2..3 on n0
pods urgent 1 {gpu: 1, lone: true, priority: 100}
why urgent-0
> urgent-0: NoRoom: wants 1 GPU; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by a gang's core

story A typo in a rollout takes no core from the pods that run
node n0 {gpu: 1}
pods web 1 {gpu: 1, lone: true, owner: ReplicaSet/web, labels: {berth.dev/min-member: "1", berth.dev/preemptibility: non-preemptible}}
wait 1m
> web-74c17: web-0 on n0
pods web 1 {gpu: 1, lone: true, owner: ReplicaSet/web, labels: {berth.dev/min-member: "1", berth.dev/preemptibility: nonpreemptible}}
pods urgent 1 {gpu: 1, lone: true, priority: 100}
why urgent-0 web-1
> urgent-0: NoRoom: wants 1 GPU; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by a gang's core
> web-1: Invalid: label berth.dev/preemptibility: "nonpreemptible" is not preemptible, semi-preemptible or non-preemptible

story A setting holds as an annotation too
node n0 {gpu: 1}
pods web 1 {gpu: 1, lone: true, annotations: {berth.dev/preemptibility: non-preemptible}}
schedule
> web-0: on n0
pods urgent 1 {gpu: 1, lone: true, priority: 100}
why urgent-0
> urgent-0: NoRoom: wants 1 GPU; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by a gang's core

story Of its subgroups, a gang starts with those whose core its queue has room for
node n0 {gpu: 8}
queue default {deserved: {gpu: 2}}
gang serve {preemptibility: semi-preemptible, minSubGroup: 1, subGroups: [{name: large, minMember: 4, priority: 1}, {name: small, minMember: 2}]}
pods serve 4 {gpu: 1, subgroup: large}
pods serve 2 {gpu: 1, subgroup: small}
record serve
> serve: large/0..3 on n0, small/4..5 on n0
> serve: evictions 0; core [{small 2}] of 2 GPUs, 4 elastic

story A gang waits if only the subgroup whose core is too large has nodes
node n0 {gpu: 4}
node n1 {gpu: 2, rack: a}
queue default {deserved: {gpu: 2}}
pods other 1 {gpu: 2, lone: true, on: [n1]}
gang serve {preemptibility: semi-preemptible, minSubGroup: 1, subGroups: [{name: large, minMember: 4}, {name: small, minMember: 2, topology: {required: rack}}]}
pods serve 4 {gpu: 1, subgroup: large}
pods serve 2 {gpu: 1, subgroup: small}
status serve
> serve: Admitted, CoreQuota: wants 4 GPUs; of work that cannot be evicted, Queue "default" may run 2, and runs 0
delete pod other-0
record serve
> serve: large/0..3 on n0, small/4..5 on n1
> serve: evictions 0; core [{small 2}] of 2 GPUs, 4 elastic

story A trimmed gang breaks no other for pods that a third could take at once
node n0 {gpu: 3}
gang train {preemptibility: semi-preemptible, minMember: 2, minNonPreemptible: 1}
pods train 1 {gpu: 1, priority: 1, on: [n0]}
pods train 1 {gpu: 1, priority: 1}
pods low 1 {gpu: 1, lone: true, on: [n0]}
gang elastic {minMember: 1}
pods elastic 1 {gpu: 1, priority: 3, on: [n0]}
pods elastic 1 {gpu: 1, priority: 3}
wait 2s
why train-1
> train-1: NoRoom: runs, but its surplus waits: wants 1 GPU; the nodes it may use have 0 free; no surplus that it may evict would make room, and growth never breaks a gang's minimum

story A driver's label does not put a pod outside the core under its protection
node n0 {gpu: 8}
queue a {deserved: {gpu: 0}}
queue b {deserved: {gpu: 8}}
gang etl {queue: a, preemptibility: semi-preemptible, minMember: 1}
pods tiny 1 {cpu: 1, gang: etl, priority: 1}
pods driver 1 {gpu: 8, gang: etl, labels: {spark-role: driver}}
schedule
> etl: driver-0 on n0, tiny-0 on n0
pods owner 1 {gpu: 8, lone: true, labels: {berth.dev/queue: b}}
schedule
> gang-reclaim of driver-0: reclaimed for default/owner-0: its Queue "b" is promised the room, which this pod had borrowed

story Nor do the labels of many drivers
node n0 {gpu: 8}
queue a {deserved: {gpu: 0}}
queue b {deserved: {gpu: 8}}
gang etl {queue: a, preemptibility: semi-preemptible, minMember: 1}
pods tiny 1 {cpu: 1, gang: etl, priority: 1}
pods driver 2 {gpu: 4, gang: etl, labels: {spark-role: driver}}
schedule
> etl: driver-0..1 on n0, tiny-0 on n0
pods owner 1 {gpu: 8, lone: true, labels: {berth.dev/queue: b}}
schedule
> gang-reclaim of driver-1, driver-0: reclaimed for default/owner-0: its Queue "b" is promised the room, which this pod had borrowed

story A driver in a surplus subgroup takes only that with it
node n0 {gpu: 8}
queue a {deserved: {gpu: 0}}
queue b {deserved: {gpu: 8}}
gang etl {queue: a, preemptibility: semi-preemptible, minSubGroup: 1, subGroups: [{name: core, minMember: 1}, {name: more, minMember: 1}]}
pods tiny 1 {cpu: 1, gang: etl, subgroup: core}
pods executor 1 {cpu: 1, gang: etl, subgroup: more}
pods driver 1 {gpu: 8, gang: etl, subgroup: more, labels: {spark-role: driver}}
schedule
> etl: more/driver-0 on n0, more/executor-0 on n0, core/tiny-0 on n0
pods owner 1 {gpu: 8, lone: true, labels: {berth.dev/queue: b}}
schedule
> gang-reclaim of driver-0, executor-0: reclaimed for default/owner-0: its Queue "b" is promised the room, which this pod had borrowed; its subgroup goes whole

story A late driver that would outgrow its queue's room for cores is not core
node n0 {gpu: 8}
queue a {deserved: {gpu: 0}}
queue b {deserved: {gpu: 8}}
gang etl {queue: a, preemptibility: semi-preemptible, minMember: 1}
pods tiny 1 {cpu: 1, gang: etl}
schedule
> etl: tiny-0 on n0
pods driver 1 {gpu: 8, gang: etl, labels: {spark-role: driver}}
schedule
> etl: driver-0 on n0
pods owner 1 {gpu: 8, lone: true, labels: {berth.dev/queue: b}}
schedule
> gang-reclaim of driver-0, tiny-0: reclaimed for default/owner-0: its Queue "b" is promised the room, which this pod had borrowed; its gang goes whole
