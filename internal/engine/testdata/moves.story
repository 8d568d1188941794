story The cheapest pod moves, and its replacement gets the room that was held for it
nodes n 2 {gpu: 8}
pods small 1 {gpu: 1, lone: true, owner: ReplicaSet/small, on: [n0]}
pods medium 1 {gpu: 4, lone: true, owner: ReplicaSet/medium, on: [n1]}
skip 1h
pods big 1 {gpu: 8, lone: true}
schedule
> move of small-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1
pods other 1 {gpu: 4, lone: true}
why other-0
> other-0: NoRoom: wants 4 GPUs; the nodes it may use have 3 free; more is held for a pod that is being moved (default/small-0, in Queue "default"); room is reserved for it as it frees up
pods small 1 {gpu: 1, lone: true, owner: ReplicaSet/small}
schedule
> small-1: on n1
end
> big-0: on n0

story If the replacement does not come, the hold lapses
nodes n 2 {gpu: 8}
pods small 1 {gpu: 1, lone: true, owner: ReplicaSet/small, on: [n0]}
pods medium 1 {gpu: 4, lone: true, owner: ReplicaSet/medium, on: [n1]}
skip 1h
pods big 1 {gpu: 8, lone: true}
schedule
> move of small-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1
end
> big-0: on n0
pods other 1 {gpu: 4, lone: true}
wait 5m
> after 1m30s, other-0: on n1

story Work is moved once the wait is worth it
nodes n 2 {gpu: 8}
pods left 1 {gpu: 2, lone: true, owner: Job/left, on: [n0]}
pods right 1 {gpu: 4, lone: true, owner: Job/right, on: [n1]}
skip 3h
pods big 1 {gpu: 8, lone: true}
why big-0
> big-0: NoRoom: wants 1 pod of 8 GPUs; the nodes it may use have room for 0 (2 nodes short of GPUs); room is reserved for it as it frees up
wait 2h
> after 1h0m21s, move of left-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1
recreate
> big-0: on n0
> left-0: on n1

story A gang moves whole, and gets its room again when all of its pods are back
nodes n 3 {gpu: 8}
gang pair {minMember: 2}
pods pair 2 {gpu: 2, owner: Job/pair, on: [n0, n1]}
pods fixed 2 {gpu: 4, lone: true, on: [n1, n2]}
skip 5m
pods big 1 {gpu: 8, lone: true}
schedule
> move of pair-0, pair-1: moved for default/big-0, which needs its room in one piece; room is held for it on other nodes; its gang goes whole
pods other 1 {gpu: 4, lone: true}
recreate
> pair: 0..1 on n1
> big-0: on n0
> other-0: on n2

story A move frees a whole rack
nodes a 2 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
pods web 4 {gpu: 2, lone: true, owner: ReplicaSet/web, on: [a0, b0, b1, b1]}
skip 1h
gang big {minMember: 2, topology: {required: rack}}
pods big 2 {gpu: 8}
schedule
> move of web-0: moved for default/big, which needs its room in one piece; room is held for it on b1
recreate
> web-0: on b1
> big: 0 on a0, 1 on a1

story These are never moved: no controller, opted out, a higher priority, a core
nodes n 5 {gpu: 8}
pods bare 1 {gpu: 1, lone: true, on: [n0]}
pods stays 1 {gpu: 1, lone: true, owner: ReplicaSet/stays, labels: {berth.dev/movable: "false"}, on: [n1]}
pods higher 1 {gpu: 1, lone: true, owner: ReplicaSet/higher, priority: 5, on: [n2]}
pods core 2 {gpu: 1, lone: true, owner: ReplicaSet/core, labels: {berth.dev/preemptibility: non-preemptible}, on: [n3, n4]}
pods big 1 {gpu: 8, lone: true}
wait 24h
why big-0
> big-0: NoRoom: wants 1 pod of 8 GPUs; the nodes it may use have room for 0 (5 nodes short of GPUs); room is reserved for it as it frees up

story Nor is promised work moved for a borrower, or the work of a queue that would not start it again
nodes n 2 {gpu: 8}
queue owner {deserved: {gpu: 16}}
queue guest {deserved: {gpu: 0}}
pods web 2 {gpu: 1, lone: true, owner: ReplicaSet/web, labels: {berth.dev/queue: owner}, on: [n0, n1]}
skip 1h
pods big 1 {gpu: 8, lone: true, labels: {berth.dev/queue: guest}}
wait 1h
queue owner {deserved: {gpu: 8}, state: Closed}
queue guest {deserved: {gpu: 8}}
wait 1h
queue owner {deserved: {gpu: 8}}
wait 1m
> move of web-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1

story A move that loses less comes before a preemption
nodes n 3 {gpu: 8}
pods low 1 {gpu: 8, lone: true, on: [n0]}
pods web 2 {gpu: 2, lone: true, owner: ReplicaSet/web, priority: 9, on: [n1, n2]}
skip 1h
pods big 1 {gpu: 8, lone: true, priority: 9}
schedule
> move of web-0: moved for default/big-0, which needs its room in one piece; room is held for it on n2

story A move passes budgets and cooldowns, and the setting stops it
nodes n 2 {gpu: 8}
configure {eviction: {moves: false}}
budget web 0
pods web 2 {gpu: 1, lone: true, owner: ReplicaSet/web, labels: {budget: web, berth.dev/cooldown: 30m}, on: [n0, n1]}
pods big 1 {gpu: 8, lone: true}
wait 1m
configure {}
wait 1m
budget web 1
wait 1h
> after 28m0s, move of web-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1

story A pod that is asked for a checkpoint stays if its new room goes
nodes n 2 {gpu: 8}
pods small 1 {gpu: 1, lone: true, owner: Job/small, labels: {berth.dev/checkpoint-timeout: 5m}, on: [n0]}
pods fixed 1 {gpu: 4, lone: true, on: [n1]}
skip 2m
pods big 1 {gpu: 8, lone: true}
schedule
> small-0 is asked to checkpoint by 00:07:00
patch node n1 {spec: {unschedulable: true}}
wait 10m
> small-0 is no longer asked to checkpoint

story A move that a restart cuts short is made again
nodes n 2 {gpu: 8}
pods web 2 {gpu: 1, lone: true, owner: ReplicaSet/web, on: [n0, n0]}
pods fixed 1 {gpu: 4, lone: true, on: [n1]}
skip 1h
pods big 1 {gpu: 8, lone: true}
crash 1
> move of web-0, web-1: moved for default/big-0, which needs its room in one piece; room is held for it on n1
recreate
> web-0: on n1
> move of web-1: moved for default/big-0, which needs its room in one piece; room is held for it on n1
recreate
> web-1: on n1
> big-0: on n0

story It is finished although the pods that are left now look promised
nodes n 2 {gpu: 8}
queue default {deserved: {gpu: 4}}
pods web 2 {gpu: 2, lone: true, owner: ReplicaSet/web, on: [n0, n0]}
pods fixed 1 {gpu: 4, lone: true, on: [n1]}
skip 1h
pods big 1 {gpu: 8, lone: true}
crash 1
> move of web-0, web-1: moved for default/big-0, which needs its room in one piece; room is held for it on n1
delete pod web-0 fixed-0
pods fixed 1 {gpu: 4, foreign: true, on: [n1]}
schedule
> move of web-1: moved for default/big-0, which needs its room in one piece; room is held for it on n1
recreate
> web-1: on n1
> big-0: on n0

story A restart keeps the room of a pod that is still ending
nodes n 2 {gpu: 8}
pods small 1 {gpu: 1, lone: true, owner: ReplicaSet/small, on: [n0]}
pods medium 1 {gpu: 4, lone: true, owner: ReplicaSet/medium, on: [n1]}
skip 1h
pods big 1 {gpu: 8, lone: true}
schedule
> move of small-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1
pods other 1 {gpu: 4, lone: true}
skip 1s
restart
schedule
> nothing
recreate
> big-0: on n0
> small-0: on n1

story And of one that went while no one was leader, whose replacement is behind others in line
nodes n 2 {gpu: 8}
pods small 1 {gpu: 1, lone: true, owner: ReplicaSet/small, on: [n0]}
pods medium 1 {gpu: 4, lone: true, owner: ReplicaSet/medium, on: [n1]}
skip 1h
pods big 1 {gpu: 8, lone: true}
schedule
> move of small-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1
pods other 1 {gpu: 4, lone: true}
skip 1s
delete pod small-0
pods again 1 {gpu: 1, lone: true, owner: ReplicaSet/small}
restart
schedule
> big-0: on n0
> again-0: on n1

story And of one whose claimant has started, and whose replacement is yet to be made
nodes n 2 {gpu: 8}
pods small 1 {gpu: 1, lone: true, owner: ReplicaSet/small, on: [n0]}
pods medium 1 {gpu: 4, lone: true, owner: ReplicaSet/medium, on: [n1]}
skip 1h
pods big 1 {gpu: 8, lone: true}
schedule
> move of small-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1
pods other 1 {gpu: 4, lone: true}
end
> big-0: on n0
restart
why other-0
> other-0: NoRoom: wants 4 GPUs; the nodes it may use have 3 free; more is held for a pod that is being moved (in Queue "default"); room is reserved for it as it frees up
skip 1s
# Any pod can name an owner.
pods rest 1 {gpu: 3, lone: true, priority: 1, spec: {preemptionPolicy: Never}}
pods stranger/again 1 {gpu: 1, lone: true, owner: ReplicaSet/small}
schedule
> rest-0: on n1
pods again 1 {gpu: 1, lone: true, owner: ReplicaSet/small}
schedule
> again-0: on n1

story That hold lapses when it would have, however many restarts there are
nodes n 2 {gpu: 8}
pods small 1 {gpu: 1, lone: true, owner: ReplicaSet/small, on: [n0]}
pods medium 1 {gpu: 4, lone: true, owner: ReplicaSet/medium, on: [n1]}
skip 1h
pods big 1 {gpu: 8, lone: true}
schedule
> move of small-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1
pods other 1 {gpu: 4, lone: true}
end
> big-0: on n0
skip 30s
restart
wait 30s
restart
wait 5m
> after 30s, other-0: on n1

story A replacement that came in time gets its room, however long no one was leader
nodes n 2 {gpu: 8}
pods small 1 {gpu: 1, lone: true, owner: ReplicaSet/small, on: [n0]}
pods medium 1 {gpu: 4, lone: true, owner: ReplicaSet/medium, on: [n1]}
skip 1h
pods big 1 {gpu: 8, lone: true}
schedule
> move of small-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1
pods other 1 {gpu: 4, lone: true}
end
> big-0: on n0
skip 10s
pods again 1 {gpu: 1, lone: true, owner: ReplicaSet/small}
skip 1h
restart
schedule
> again-0: on n1

story One that came too late waits its turn
nodes n 2 {gpu: 8}
pods small 1 {gpu: 1, lone: true, owner: ReplicaSet/small, on: [n0]}
pods medium 1 {gpu: 4, lone: true, owner: ReplicaSet/medium, on: [n1]}
skip 1h
pods big 1 {gpu: 8, lone: true}
schedule
> move of small-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1
pods other 1 {gpu: 4, lone: true}
end
> big-0: on n0
skip 2m
pods again 1 {gpu: 1, lone: true, owner: ReplicaSet/small}
restart
schedule
> other-0: on n1

story A restart holds the room of just those pods of an owner that have not been replaced
nodes n 2 {gpu: 8}
pods web 2 {gpu: 1, lone: true, owner: ReplicaSet/web, on: [n0, n0]}
pods fixed 1 {gpu: 4, lone: true, on: [n1]}
skip 1h
pods big 1 {gpu: 8, lone: true}
schedule
> move of web-0, web-1: moved for default/big-0, which needs its room in one piece; room is held for it on n1
pods first 1 {gpu: 1, lone: true, owner: ReplicaSet/web}
schedule
> first-0: on n1
restart
end
> big-0: on n0
restart
pods three 1 {gpu: 3, lone: true}
why three-0
> three-0: NoRoom: wants 3 GPUs; the nodes it may use have 2 free; more is held for a pod that is being moved (in Queue "default"); room is reserved for it as it frees up
pods second 1 {gpu: 1, lone: true, owner: ReplicaSet/web}
schedule
> second-0: on n1

story A gang that was moved whole gets its room after a restart, when all of its pods are back
nodes n 2 {gpu: 8}
gang pair {minMember: 2}
pods pair 2 {gpu: 2, owner: Job/pair, on: [n0, n0]}
pods fixed 1 {gpu: 4, lone: true, on: [n1]}
skip 5m
pods big 1 {gpu: 8, lone: true}
schedule
> move of pair-0, pair-1: moved for default/big-0, which needs its room in one piece; room is held for it on other nodes; its gang goes whole
pods other 1 {gpu: 2, lone: true}
end
> big-0: on n0
restart
pods pair 1 {gpu: 2, owner: Job/pair}
schedule
> nothing
pods pair 1 {gpu: 2, owner: Job/pair}
schedule
> pair: 2..3 on n1

story A hold that a stronger gang has taken does not come back with a restart
nodes n 2 {gpu: 8}
pods small 1 {gpu: 1, lone: true, owner: ReplicaSet/small, on: [n0]}
pods medium 1 {gpu: 4, lone: true, owner: ReplicaSet/medium, on: [n1]}
skip 1h
pods big 1 {gpu: 8, lone: true}
schedule
> move of small-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1
pods other 1 {gpu: 4, lone: true}
end
> big-0: on n0
pods urgent 1 {gpu: 4, lone: true, priority: 5}
schedule
> urgent-0: on n1
restart
pods again 1 {gpu: 1, lone: true, owner: ReplicaSet/small}
why again-0
> again-0: NoRoom: wants 1 GPU; the nodes it may use have 0 free

story A pod of another queue does not get the room by naming the moved pod's owner
queue default
queue guest
nodes n 2 {gpu: 8}
pods small 1 {gpu: 1, lone: true, owner: ReplicaSet/small, on: [n0]}
pods medium 1 {gpu: 4, lone: true, owner: ReplicaSet/medium, on: [n1]}
skip 1h
pods big 1 {gpu: 8, lone: true}
schedule
> move of small-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1
pods other 1 {gpu: 3, lone: true}
end
> big-0: on n0
> other-0: on n1
pods forged 1 {gpu: 1, lone: true, owner: ReplicaSet/small, spec: {preemptionPolicy: Never}, labels: {berth.dev/queue: guest}}
schedule
> nothing
restart
schedule
> nothing
pods again 1 {gpu: 1, lone: true, owner: ReplicaSet/small}
schedule
> again-0: on n1

story Room that a replacement has taken is not held again after a restart
nodes n 2 {gpu: 8}
pods small 1 {gpu: 1, lone: true, owner: ReplicaSet/small, on: [n0]}
pods medium 1 {gpu: 4, lone: true, owner: ReplicaSet/medium, on: [n1]}
skip 1h
pods big 1 {gpu: 8, lone: true}
schedule
> move of small-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1
pods other 1 {gpu: 4, lone: true}
skip 1s
pods again 1 {gpu: 1, lone: true, owner: ReplicaSet/small}
schedule
> again-0: on n1
restart
pods third 1 {gpu: 3, lone: true, priority: 0}
delete pod other-0
schedule
> third-0: on n1

story Nor is it held for ever after a restart, if the replacement does not come
nodes n 2 {gpu: 8}
pods small 1 {gpu: 1, lone: true, owner: ReplicaSet/small, on: [n0]}
pods medium 1 {gpu: 4, lone: true, owner: ReplicaSet/medium, on: [n1]}
skip 1h
pods big 1 {gpu: 8, lone: true}
schedule
> move of small-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1
pods other 1 {gpu: 4, lone: true}
skip 1s
restart
schedule
> nothing
end
> big-0: on n0
wait 5m
> after 1m29s, other-0: on n1

story No pod moves to save less waiting than it would lose, where a maxRuntime frees the rack
nodes a 2 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
node c {gpu: 8, rack: c}
gang brief {minMember: 1, maxRuntime: 16m}
pods brief 1 {gpu: 8, spec: {nodeSelector: {rack: a}}}
pods train 1 {gpu: 4, lone: true, owner: Job/train, on: [b0]}
schedule
> brief: 0 on a0
skip 14m
gang big {minMember: 2, topology: {required: rack}}
pods big 2 {gpu: 8}
why big-0
> big-0: NoRoom: wants 16 GPUs in one rack; the best rack has 12 free; room is reserved for it as it frees up; it could evict now, but waits for a gang to reach its maxRuntime at 2030-01-01T00:16:00Z: that saves 1.0 GPU-hours of work
wait 3m
> after 2m0s, release of brief-0: released: its gang has run for its maxRuntime
end
> big: 0 on a0, 1 on a1

story It does if the wait is the greater loss
nodes a 2 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
node c {gpu: 8, rack: c}
gang brief {minMember: 1, maxRuntime: 18m}
pods brief 1 {gpu: 8, spec: {nodeSelector: {rack: a}}}
pods train 1 {gpu: 4, lone: true, owner: Job/train, on: [b0]}
schedule
> brief: 0 on a0
skip 14m
gang big {minMember: 2, topology: {required: rack}}
pods big 2 {gpu: 8}
schedule
> move of train-0: moved for default/big, which needs its room in one piece; room is held for it on c

story A part of a GPU moves to another node, and frees a whole one
nodes n 2 {gpu: 1}
pods fill 2 {lone: true, annotations: {gpu-fraction: "0.7"}}
schedule
> fill-0: on n0
> fill-1: on n1
pods web 2 {lone: true, owner: ReplicaSet/web, annotations: {gpu-fraction: "0.3"}}
schedule
> web-0: on n0
> web-1: on n1
delete pod fill-0 fill-1
skip 1h
pods whole 1 {lone: true, gpu: 1}
schedule
> move of web-0: moved for default/whole-0, which needs its room in one piece; room is held for it on n1
recreate
> web-0: on n1
> whole-0: on n0
cards
> n1/0: web-0, web-1

story Or to another GPU of its own node
node n0 {gpu: 2}
pods fill 2 {lone: true, annotations: {gpu-fraction: "0.7"}}
schedule
> fill-0: on n0
> fill-1: on n0
pods web 2 {lone: true, owner: ReplicaSet/web, annotations: {gpu-fraction: "0.3"}}
schedule
> web-0: on n0
> web-1: on n0
delete pod fill-0 fill-1
skip 1h
pods whole 1 {lone: true, gpu: 1}
schedule
> move of web-0: moved for default/whole-0, which needs its room in one piece; room is held for it on n0
recreate
> web-0: on n0
> whole-0: on n0
cards
> n0/1: web-0, web-1

story A restart keeps the room of a part whose pod is gone
node n0 {gpu: 2}
pods fill 2 {lone: true, annotations: {gpu-fraction: "0.7"}}
schedule
> fill-0: on n0
> fill-1: on n0
pods web 2 {lone: true, owner: ReplicaSet/web, annotations: {gpu-fraction: "0.3"}}
schedule
> web-0: on n0
> web-1: on n0
delete pod fill-0 fill-1
skip 1h
pods whole 1 {lone: true, gpu: 1}
schedule
> move of web-0: moved for default/whole-0, which needs its room in one piece; room is held for it on n0
end
> whole-0: on n0
restart
pods other 1 {lone: true, annotations: {gpu-fraction: "0.5"}}
schedule
> nothing
pods again 1 {lone: true, owner: ReplicaSet/web, annotations: {gpu-fraction: "0.3"}}
schedule
> again-0: on n0

story A part moves for a larger part
nodes n 2 {gpu: 1}
pods fill 2 {lone: true, annotations: {gpu-fraction: "0.6"}}
schedule
> fill-0: on n0
> fill-1: on n1
pods web 2 {lone: true, owner: ReplicaSet/web, annotations: {gpu-fraction: "0.4"}}
schedule
> web-0: on n0
> web-1: on n1
delete pod fill-0 fill-1
skip 1h
pods large 1 {lone: true, annotations: {gpu-fraction: "0.8"}}
schedule
> move of web-0: moved for default/large-0, which needs its room in one piece; room is held for it on n1
recreate
> web-0: on n1
> large-0: on n0
cards
> n0/0: large-0
> n1/0: web-0, web-1

story A moved pod that fails as it stops still leaves its room to its replacement
nodes n 2 {gpu: 8}
pods web 2 {lone: true, owner: ReplicaSet/web, gpu: 4, on: [n0, n1]}
skip 1h
pods train 1 {lone: true, gpu: 8}
schedule
> move of web-0: moved for default/train-0, which needs its room in one piece; room is held for it on n1
fail pod web-0
schedule
> train-0: on n0
pods web 1 {lone: true, owner: ReplicaSet/web, gpu: 4}
schedule
> web-2: on n1

story Pods move for a gang behind one that waits for other nodes
nodes n 2 {gpu: 8}
node x {gpu: 8, labels: {kind: x}}
pods full 1 {gpu: 8, lone: true, on: [x]}
pods web 1 {gpu: 1, lone: true, owner: ReplicaSet/web, on: [n0]}
pods api 1 {gpu: 4, lone: true, owner: ReplicaSet/api, on: [n1]}
pods first 1 {gpu: 8, lone: true, spec: {nodeSelector: {kind: x}}}
skip 1h
pods big 1 {gpu: 8, lone: true}
schedule
> move of web-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1

story And behind one that waits for its user's limit
nodes n 2 {gpu: 8}
queue default {perUser: {limit: {gpu: 8}}}
pods web 1 {gpu: 1, lone: true, owner: ReplicaSet/web, labels: {berth.dev/user: ada}, on: [n0]}
pods api 1 {gpu: 4, lone: true, owner: ReplicaSet/api, labels: {berth.dev/user: ada}, on: [n1]}
pods first 1 {gpu: 6, lone: true, priority: 5, labels: {berth.dev/user: ada}}
skip 1h
pods big 1 {gpu: 8, lone: true, labels: {berth.dev/user: bob}}
schedule
> move of web-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1

story But not behind one that the pieces are gathering for
nodes n 4 {gpu: 8}
pods web 1 {gpu: 1, lone: true, owner: ReplicaSet/web, on: [n0]}
pods fixed 3 {gpu: 4, lone: true, on: [n1, n2, n3]}
gang first {minMember: 3}
pods first 3 {gpu: 8}
skip 1h
pods big 1 {gpu: 8, lone: true}
wait 1h

story A pod whose binding was in flight when the claimant came is moved all the same
nodes n 2 {gpu: 8}
pods fixed 1 {gpu: 4, lone: true, on: [n1]}
pods small 1 {gpu: 1, lone: true, owner: ReplicaSet/small, spec: {affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [n0]}]}}]}}}}
decide
> small-0: on n0
pods big 1 {gpu: 8, lone: true}
decide
land
wait 2m
> after 1m0s, move of small-0: moved for default/big-0, which needs its room in one piece; room is held for it on n1

story The room that a move was to use is free as soon as a stronger gang has taken over its claim
queue default {deserved: {gpu: 1}}
queue spare {weight: 0}
node n0 {gpu: 8}
node n1 {gpu: 8}
gang saves {minMember: 1, protection: {checkpointTimeout: 10s}}
pods saves 1 {gpu: 4, owner: ReplicaSet/saves, on: [n0]}
pods fixed 1 {gpu: 4, lone: true, on: [n1]}
skip 1h
pods big 1 {gpu: 8, lone: true, labels: {berth.dev/queue: spare}}
schedule
> saves-0 is asked to checkpoint by 01:00:10
pods next 2 {gpu: 4, lone: true}
decide
> next-0: on n0
> next-1: on n1
> saves-0 is no longer asked to checkpoint

story An elastic gang that is moved whole gets the room for its surplus too
nodes n 2 {gpu: 8}
gang elastic {minMember: 1}
pods elastic 2 {gpu: 2, owner: ReplicaSet/elastic, on: [n0, n0]}
pods fixed 1 {gpu: 4, lone: true, on: [n1]}
skip 1h
pods big 1 {gpu: 8, lone: true}
schedule
> move of elastic-0, elastic-1: moved for default/big-0, which needs its room in one piece; room is held for it on other nodes; its gang goes whole
pods other 1 {gpu: 2, lone: true, priority: -1}
recreate
> elastic: 0..1 on n1
> big-0: on n0

story A gang that takes a move's destination starts, although its plan counted on that move
nodes n 3 {gpu: 4}
queue team {deserved: {gpu: 12}}
queue other {deserved: {gpu: 12}}
gang saves {queue: team, minMember: 2, protection: {checkpointTimeout: 10s}}
pods saves 2 {gpu: 2, priority: 1, owner: ReplicaSet/saves, on: [n0, n1]}
pods low 1 {gpu: 2, lone: true, labels: {berth.dev/queue: team}, on: [n2]}
pods big 1 {gpu: 4, lone: true, labels: {berth.dev/queue: other}}
gang urgent {queue: team, minMember: 2}
pods urgent 2 {gpu: 4, priority: 2}
wait 5m
> saves-0 is asked to checkpoint by 00:00:10
> saves-1 is asked to checkpoint by 00:00:10
> after 10s, gang-preempt of saves-0, saves-1: preempted for default/urgent, which has a higher priority in Queue "team"; its gang goes whole
> after 10s, gang-preempt of low-0: preempted for default/urgent, which has a higher priority in Queue "team"
