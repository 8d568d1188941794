story The narrowest cooldown wins, and the claimant wakes when one ends
nodes n 4 {gpu: 1}
queue default {protection: {cooldown: 40m}}
pods byqueue 1 {gpu: 1, lone: true}
gang train {minSubGroup: 0, protection: {cooldown: 30m}, subGroups: [{name: a}, {name: b, protection: {cooldown: 20m}}, {name: c, protection: {cooldown: 50m}}]}
pods train 1 {gpu: 1, subgroup: a}
pods train 1 {gpu: 1, subgroup: b}
pods train 1 {gpu: 1, subgroup: c, annotations: {berth.dev/cooldown: "600"}}
schedule
> byqueue-0: on n0
> train: a/0 on n1, b/1 on n2, c/2 on n3
configure {eviction: {stuckAfter: 1h}}
pods urgent 4 {gpu: 1, priority: 9, lone: true}
why urgent-0
> urgent-0: NoRoom: wants 1 GPU; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by a cooldown until 2030-01-01T00:10:00Z
wait 45m
> after 10m0s, gang-preempt of train-2: preempted for default/urgent-0, which has a higher priority in Queue "default"
> after 20m0s, gang-preempt of train-1: preempted for default/urgent-1, which has a higher priority in Queue "default"
> after 30m0s, gang-preempt of train-0: preempted for default/urgent-2, which has a higher priority in Queue "default"
> after 40m0s, gang-preempt of byqueue-0: preempted for default/urgent-3, which has a higher priority in Queue "default"

story Breaking a gang needs all of it to be past its cooldown
nodes n 2 {gpu: 1}
gang train {minMember: 1, protection: {cooldown: 10m}}
pods train 1 {gpu: 1}
wait 5m
> train: 0 on n0
pods train 1 {gpu: 1}
schedule
> train: 1 on n1
gang urgent {minMember: 2}
pods urgent 2 {gpu: 1, priority: 9}
status urgent
> urgent: Admitted, NoRoom: wants 2 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by a cooldown until 2030-01-01T00:15:00Z
wait 11m
> after 10m0s, gang-preempt of train-0, train-1: preempted for default/urgent, which has a higher priority in Queue "default"; its gang goes whole

story The count of evictions outlasts new pods and a restart, and protects for as long as the queue allows
node n0 {gpu: 1}
queue default {maxProtection: 30m}
gang train {protection: {maxEvictions: 1}}
pods train 1 {gpu: 1}
schedule
> train: 0 on n0
pods urgent 1 {gpu: 1, priority: 9, lone: true}
schedule
> gang-preempt of train-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
recreate
> urgent-0: on n0
delete pod urgent-0
record train
> train: 0 on n0
> train: evictions 1
restart
pods urgent 1 {gpu: 1, priority: 9, lone: true}
why urgent-1
> urgent-1: NoRoom: wants 1 GPU; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by maxEvictions until 2030-01-01T00:30:00Z
wait 31m
> after 30m0s, gang-preempt of train-0: preempted for default/urgent-1, which has a higher priority in Queue "default"

story A busy lease holds until it lapses
node n0 {gpu: 1}
pods serve 1 {gpu: 1, lone: true, annotations: {berth.dev/busy-until: "2030-01-01T00:02:00Z"}, on: [n0]}
pods urgent 1 {gpu: 1, priority: 9, lone: true}
why urgent-0
> urgent-0: NoRoom: wants 1 GPU; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by a busy lease until 2030-01-01T00:02:00Z
wait 1m
patch pod serve-0 {metadata: {annotations: {berth.dev/busy-until: "2030-01-01T00:04:00Z"}}}
wait 4m
> after 3m0s, gang-preempt of serve-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story A busy lease ends at maxProtection from the claim, also across a restart
node n0 {gpu: 1}
queue default {maxProtection: 10m}
gang serve
pods serve 1 {gpu: 1}
patch gang serve {metadata: {annotations: {berth.dev/busy-until: "2031-01-01T00:00:00Z"}}}
wait 1h
> serve: 0 on n0
record serve
> serve: evictions 0; annotation berth.dev/busy-until: is longer than the queue's maxProtection, so it holds for 10m0s at most
gang urgent
pods urgent 1 {gpu: 1, priority: 9}
wait 6m
restart
status urgent
> urgent: Admitted, NoRoom: wants 1 GPU; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by a busy lease until 2030-01-01T01:10:00Z
wait 5m
> after 4m0s, gang-preempt of serve-0: preempted for default/urgent, which has a higher priority in Queue "default"

story A protection that is too long or does not parse is reported, and holds for maxProtection
nodes n 2 {gpu: 1}
queue default {maxProtection: 10m}
gang long {protection: {cooldown: 5h, checkpointTimeout: 2h}}
pods long 1 {gpu: 1}
gang typo
pods typo 1 {gpu: 1, annotations: {berth.dev/cooldown: soon}}
record long typo
> long: 0 on n0
> typo: 0 on n1
> long: evictions 0; checkpointTimeout: is longer than the queue's maxProtection, so it holds for 10m0s at most; protection.cooldown: is longer than the queue's maxProtection, so it holds for 10m0s at most
> typo: evictions 0; pod typo-0: berth.dev/cooldown: "soon" is not a length of time such as 90s, 10m, 1h30m, or bare seconds such as 600; it protects for as long as the queue allows
wait 5m
pods urgent 2 {gpu: 1, priority: 9, lone: true}
wait 11m
> after 5m0s, long-0 is asked to checkpoint by 00:15:00
> after 5m0s, gang-preempt of typo-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
> after 10m0s, gang-preempt of long-0: preempted for default/urgent-1, which has a higher priority in Queue "default"

story A gang is asked to checkpoint, and goes when it has
node n0 {gpu: 2}
gang train {protection: {checkpointTimeout: 5m}}
pods train 1 {gpu: 1}
pods plain 1 {gpu: 1, lone: true}
wait 1m
> train: 0 on n0
> plain-0: on n0
pods urgent 1 {gpu: 2, priority: 9, lone: true}
why urgent-0
> train-0 is asked to checkpoint by 00:06:00
> urgent-0: MakingRoom: room is held for it, and waits for 2 pods to checkpoint and end, by 2030-01-01T00:06:00Z
wait 1m
patch pod train-0 {metadata: {annotations: {berth.dev/checkpointed-at: "2030-01-01T00:02:00Z"}}}
schedule
> gang-preempt of train-0, plain-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
end
> urgent-0: on n0

story A checkpoint times out when it would have without a restart
nodes n 2 {gpu: 1}
pods old 1 {gpu: 1, lone: true}
wait 2h
> old-0: on n0
gang train {protection: {checkpointTimeout: 5m}}
pods train 1 {gpu: 1}
schedule
> train: 0 on n1
pods urgent 1 {gpu: 1, priority: 9, lone: true}
wait 2m
> train-0 is asked to checkpoint by 02:05:00
restart
nominated
> urgent-0 to n1
wait 4m
> after 3m0s, gang-preempt of train-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story The request is withdrawn if the claimant goes, also while berth is down
node n0 {gpu: 1}
gang train {protection: {checkpointTimeout: 5m}}
pods train 1 {gpu: 1}
schedule
> train: 0 on n0
pods urgent 1 {gpu: 1, priority: 9, lone: true}
schedule
> train-0 is asked to checkpoint by 00:05:00
delete pod urgent-0
schedule
> train-0 is no longer asked to checkpoint
pods urgent 1 {gpu: 1, priority: 9, lone: true}
schedule
> train-0 is asked to checkpoint by 00:05:00
restart
delete pod urgent-1
wait 10m
> train-0 is no longer asked to checkpoint
record train
> train: evictions 0

story A second claimant counts on what a checkpointing victim leaves over, and asks in its turn if the first goes
nodes n 2 {gpu: 2}
pods old 1 {gpu: 2, lone: true}
wait 1h
> old-0: on n0
gang train {protection: {checkpointTimeout: 5m}}
pods train 1 {gpu: 2}
schedule
> train: 0 on n1
pods urgent 2 {gpu: 1, priority: 9, lone: true}
nominated
> train-0 is asked to checkpoint by 01:05:00
> urgent-0 to n1, urgent-1 to n1
wait 1m
delete pod urgent-0
wait 6m
> after 4m0s, gang-preempt of train-0: preempted for default/urgent-1, which has a higher priority in Queue "default"

story A pod that was asked as surplus is spared if its gang has come to need it
node n0 {gpu: 3}
gang train {minMember: 2, protection: {checkpointTimeout: 5m}}
pods train 3 {gpu: 1}
schedule
> train: 0..2 on n0
gang urgent
pods urgent 2 {gpu: 1, priority: 9}
node n1 {gpu: 1}
wait 1m
> urgent: 0 on n1
> train-2 is asked to checkpoint by 00:05:00
pods outsider 1 {gpu: 1, foreign: true, on: [n0]}
delete pod train-0
wait 6m
> train-2 is no longer asked to checkpoint

story A long wait behind a budget does not use up the time for a checkpoint
node n0 {gpu: 1}
budget train 0
gang train {protection: {checkpointTimeout: 5m}}
pods train 1 {gpu: 1, labels: {budget: train}, on: [n0]}
pods urgent 1 {gpu: 1, priority: 9, lone: true}
wait 2h
budget train 1
schedule
> train-0 is asked to checkpoint by 02:05:00

story A fresh checkpoint attracts the eviction
nodes n 2 {gpu: 1}
pods old 1 {gpu: 1, lone: true}
wait 1h
> old-0: on n0
pods young 1 {gpu: 1, lone: true}
wait 10m
> young-0: on n1
patch pod old-0 {metadata: {annotations: {berth.dev/checkpointed-at: "2030-01-01T01:09:00Z"}}}
pods urgent 1 {gpu: 1, priority: 9, lone: true}
schedule
> gang-preempt of old-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story A pod is told when its Gang overrules its labels
nodes n 1
gang train {minMember: 2}
pods train 1 {labels: {berth.dev/preemptibility: non-preemptible}}
pods train 1 {labels: {berth.dev/queue: other}}
status
> train: 0..1 on n0
> train: Running
record train
> train: evictions 0; pod train-0: label berth.dev/preemptibility: its gang's object says otherwise, and that holds; pod train-1: label berth.dev/queue: its gang's object says otherwise, and that holds

story A checkpoint in the future answers no request
node n0 {gpu: 1}
pods train 1 {gpu: 1, lone: true, on: [n0], labels: {berth.dev/checkpoint-timeout: 10m}, annotations: {berth.dev/checkpointed-at: "2999-01-01T00:00:00Z"}}
pods urgent 1 {gpu: 1, lone: true, priority: 100}
wait 11m
> train-0 is asked to checkpoint by 00:10:00
> after 10m0s, gang-preempt of train-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story Victims that have yet to checkpoint count against their budget, so no one is asked in vain
nodes n 3 {gpu: 8}
budget few 1
gang a {protection: {checkpointTimeout: 10m}}
pods a 1 {gpu: 8, labels: {budget: few}, on: [n0]}
gang b {protection: {checkpointTimeout: 10m}}
pods b 1 {gpu: 8, labels: {budget: few}, on: [n1]}
pods dear 1 {lone: true, gpu: 8, priority: 5, on: [n2]}
pods urgent 2 {lone: true, gpu: 8, priority: 9}
schedule
> a-0 is asked to checkpoint by 00:10:00
> gang-preempt of dear-0: preempted for default/urgent-1, which has a higher priority in Queue "default"
budget few 1
restart
end
> urgent-1: on n2
wait 10m
> after 10m0s, gang-preempt of a-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
end
> urgent-0: on n0

story A victim that is no longer needed by the end of a checkpoint is spared
node n0 {gpu: 8}
gang saves {minMember: 1, protection: {checkpointTimeout: 15m}}
pods saves 1 {gpu: 4, owner: Job/saves, on: [n0]}
pods small 1 {gpu: 2, lone: true, owner: Job/small, on: [n0]}
pods peer 1 {gpu: 2, lone: true, priority: 9, on: [n0]}
pods urgent 1 {gpu: 6, lone: true, priority: 9}
schedule
> saves-0 is asked to checkpoint by 00:15:00
skip 5m
delete pod peer-0
wait 1h
> after 10m0s, gang-preempt of saves-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
end
> urgent-0: on n0

story So is one whose room the claimant can do without, by taking other nodes than it had chosen
nodes n 3 {gpu: 4}
gang saves {minMember: 1, protection: {checkpointTimeout: 15m}}
pods saves 1 {gpu: 4, owner: Job/saves, on: [n0]}
pods other 1 {gpu: 4, lone: true, owner: Job/other, on: [n1]}
pods peer 1 {gpu: 4, lone: true, priority: 9, on: [n2]}
gang urgent {minMember: 2}
pods urgent 2 {gpu: 4, priority: 9}
schedule
> saves-0 is asked to checkpoint by 00:15:00
skip 5m
delete pod peer-0
wait 10m
> after 10m0s, gang-preempt of saves-0: preempted for default/urgent, which has a higher priority in Queue "default"
end
> urgent: 0 on n0, 1 on n2
