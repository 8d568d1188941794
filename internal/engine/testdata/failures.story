story A member of a failed node is lost after the grace, and room near its peers is held for its replacement
nodes a 2 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
gang train {minMember: 2}
pods train 2 {gpu: 8, owner: Job/train, on: [b0, a0]}
unplug a0
wait 10s
status train
> train: Running
wait 10s
> after 5s, release of train-1: released to be replaced: node a0 has failed
status train
> train: Admitted, MakingRoom: node a0 has failed; room is held for it, and waits for its controller to replace its pods; what still runs may be released at 2030-01-01T00:05:15Z
pods other 2 {gpu: 8, lone: true}
schedule
> other-0: on a1
restart
status train
> train: Admitted, MakingRoom: node a0 has failed; room is held for it, and waits for its controller to replace its pods; what still runs may be released at 2030-01-01T00:05:15Z
pods train 1 {gpu: 8, owner: Job/train}
schedule
> train: 2 on b1
status train
> train: Running
record train
> train: evictions 0

story A node that comes back within the grace costs nothing
nodes n 3 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 8, owner: Job/train, on: [n0, n1]}
unplug n0
wait 10s
repair n0
wait 1h
status train
> train: Running

story A restart gives a failed node no more time, and one that is out of service has none
nodes n 5 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 8, owner: Job/train, on: [n0, n1]}
unplug n0
wait 10s
restart
wait 10s
> after 5s, release of train-0: released to be replaced: node n0 has failed
patch node n1 {spec: {taints: [{key: node.kubernetes.io/out-of-service, effect: NoExecute}]}}
schedule
> release of train-1: released to be replaced: node n1 has failed
status train
> train: Admitted, MakingRoom: node n0 and 1 other have failed; room is held for it, and waits for its controller to replace its pods

story Room for a replacement is made by eviction, if the gang has the right, and no protection of its own delays that
nodes n 3 {gpu: 8}
queue default {deserved: {gpu: 24}}
gang train {minMember: 2, preemptibility: non-preemptible, protection: {cooldown: 10m, checkpointTimeout: 10m}}
pods train 2 {gpu: 8, owner: Job/train, priority: 9, on: [n0, n1]}
pods low 1 {gpu: 8, lone: true, on: [n2]}
unplug n0
wait 20s
> after 15s, gang-preempt of low-0: preempted for default/train, which has a higher priority in Queue "default"
> after 15s, release of train-0: released to be replaced: node n0 has failed
status train
> train: Admitted, MakingRoom: node n0 has failed; room is held for it, and waits for 1 pod to end; what still runs may be released at 2030-01-01T00:05:15Z
delete pod low-0
pods low 1 {gpu: 8, lone: true}
schedule
> nothing
pods train 1 {gpu: 8, owner: Job/train, priority: 9}
schedule
> train: 2 on n2
record train
> train: evictions 0; core [{ 2}] of 16 GPUs, 0 elastic

story Room that frees later is held too, until it is clear that no replacement comes
nodes n 3 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 8, owner: Job/train, on: [n0, n1]}
pods peer 1 {gpu: 8, lone: true, on: [n2]}
pods peer 1 {gpu: 8, lone: true}
unplug n0
wait 20s
> after 15s, release of train-0: released to be replaced: node n0 has failed
status train
> train: Admitted, NoRoom: node n0 has failed; wants 8 GPUs; the nodes it may use have 0 free (1 node with a taint that it does not tolerate); what still runs may be released at 2030-01-01T00:05:15Z
delete pod peer-0
schedule
> nothing
status train
> train: Admitted, MakingRoom: node n0 has failed; room is held for it, and waits for its controller to replace its pods; what still runs may be released at 2030-01-01T00:05:15Z
wait 10m
> after 4m55s, peer-1: on n2

story No one is evicted for a pod whose name is taken until it is gone, and one with no controller is left to Kubernetes
nodes n 5 {gpu: 8}
gang set {minMember: 2}
pods set 2 {gpu: 8, owner: StatefulSet/set, priority: 9, on: [n0, n1]}
gang bare {minMember: 2}
pods bare 2 {gpu: 8, priority: 9, on: [n2, n3]}
pods low 1 {gpu: 8, lone: true, on: [n4]}
unplug n0 n2
wait 1m
> after 15s, release of set-0: released to be replaced: node n0 has failed
status set bare
> set: Admitted, TooFewPods: node n0 has failed; needs 2 pods to start and has 1; what still runs may be released at 2030-01-01T00:05:15Z
> bare: Admitted, TooFewPods: node n2 has failed; needs 2 pods to start and has 1; what still runs may be released at 2030-01-01T00:05:15Z
repair n2
status bare
> bare: Running

story Nor is anyone evicted for a Job that replaces only pods which have ended
object {apiVersion: batch/v1, kind: Job, metadata: {name: train, namespace: default}, spec: {podReplacementPolicy: Failed, template: {spec: {schedulerName: berth}}}}
nodes n 3 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 8, priority: 9, on: [n0, n1]}
patch pod train-0 train-1 {metadata: {ownerReferences: [{kind: Job, name: train, uid: uid-1, controller: true}]}}
pods low 1 {gpu: 8, lone: true, on: [n2]}
unplug n0
wait 1m
> after 15s, release of train-0: released to be replaced: node n0 has failed

story Single pods, and members that tolerate a failed node for longer than usual, are left to Kubernetes
nodes n 4 {gpu: 8}
pods web 1 {gpu: 1, lone: true, owner: ReplicaSet/web, on: [n0]}
gang patient {minMember: 2}
pods patient 2 {gpu: 1, owner: Job/patient, on: [n0, n1], spec: {tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 3600}]}}
gang usual {minMember: 1}
pods usual 2 {gpu: 1, owner: Job/usual, on: [n0, n1], spec: {tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}]}}
unplug n0
wait 1m
> after 15s, release of usual-0: released to be replaced: node n0 has failed
status
> patient: Running
> usual: Running
> web-0: Running

story While most nodes look failed no member is given up on, and the grace begins when they no longer do
nodes n 4 {gpu: 8}
gang train {minMember: 3}
pods train 3 {gpu: 8, owner: Job/train, on: [n0, n1, n2]}
unplug n0 n1 n2
wait 2m
repair n0
wait 10s
repair n1
wait 10s
> after 5s, release of train-2: released to be replaced: node n2 has failed

story A pause keeps a lost member from being evicted, and it counts again if its node returns
configure {eviction: {paused: true}}
nodes n 3 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 8, owner: Job/train, on: [n0, n1]}
unplug n0
wait 1m
status train
> train: Admitted, MakingRoom: node n0 has failed; room is held for it, and waits for its controller to replace its pods; what still runs may be released at 2030-01-01T00:05:15Z
record train
> train: evictions 0; release: it is due, but blocked by a pause of evictions
repair n0
status train
> train: Running
pods other 1 {gpu: 8, lone: true}
schedule
> other-0: on n2

story A pod that is stuck on a dead node holds no limit, and does not wait
nodes n 2 {gpu: 8}
queue default {limit: {gpu: 8}}
pods web 1 {gpu: 8, lone: true, on: [n0]}
unplug n0
terminate pod web-0
pods web 1 {gpu: 8, lone: true}
wait 1m
> after 15s, web-1: on n1
status web-0
> web-0: Finished
usage default
> default: 1 running, 0 waiting, uses [8 GPUs 1 pod slot], deserves map[]

story Nor does a gang of which nothing else is left
nodes n 3 {gpu: 8}
pods train 2 {gpu: 8, owner: Job/train, labels: {berth.dev/min-member: "2"}, on: [n0, n1]}
unplug n0
terminate pod train-0
delete pod train-1
wait 10m
status
> train-29b02: Finished

story A gang that cannot heal in its rack moves at once, within its limit, and no one takes the room that it goes to
nodes a 2 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
queue team {limit: {gpu: 16}, perUser: {limit: {gpu: 16}}, deserved: {gpu: 16}}
queue default {deserved: {gpu: 16}}
gang train {queue: team, minMember: 2, topology: {required: rack}, preemptibility: non-preemptible, protection: {maxEvictions: 0}}
pods train 2 {gpu: 8, owner: Job/train, on: [a0, a1]}
unplug a0
wait 20s
> after 15s, move of train-0, train-1: moved: its gang cannot get back to its minimum where it is, and room is held for it elsewhere
pods other 1 {gpu: 8, lone: true}
status train
> train: Admitted, MakingRoom: node a0 has failed; room is held for it, and waits for its controller to replace its pods
patch gang train {status: {lastEviction: {time: "2030-01-01T00:00:15Z", kind: move, rule: CannotHeal, message: "", pods: 2}}}
restart
schedule
> nothing
delete pod train-1
schedule
> other-0: on a1
pods train 2 {gpu: 8, owner: Job/train}
schedule
> train: 2 on b0, 3 on b1
record train
> train: evictions 0; core [{ 2}] of 16 GPUs, 0 elastic

story A move may evict what the gang has the right to, once its own pods have checkpointed
nodes a 2 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
gang train {minMember: 2, topology: {required: rack}, protection: {checkpointTimeout: 1m}}
pods train 2 {gpu: 8, owner: Job/train, priority: 9, on: [a0, a1]}
pods low 1 {gpu: 8, lone: true, on: [b0]}
unplug a0
wait 20s
> after 15s, train-0 is asked to checkpoint by 00:01:15
> after 15s, train-1 is asked to checkpoint by 00:01:15
pods other 1 {gpu: 8, lone: true}
wait 1m
> after 55s, move of train-0, train-1: moved: its gang cannot get back to its minimum where it is, and room is held for it elsewhere
> after 55s, gang-preempt of low-0: preempted for default/train, which has a higher priority in Queue "default"
delete pod other-0
recreate
> train: 0 on b0, 1 on b1
> low-0: on a1

story Only the segment that cannot heal moves
nodes a 2 {gpu: 8, rack: a}
nodes b 3 {gpu: 8, rack: b}
nodes c 2 {gpu: 8, rack: c}
nodes d 2 {gpu: 8, rack: d}
nodes e 2 {gpu: 8, rack: e}
gang train {minMember: 6, segmentSize: 2, segmentTopology: {required: rack}}
pods train 6 {gpu: 8, owner: Job/train, on: [a0, a1, b0, b1, c0, c1]}
unplug a0 b0
wait 20s
> after 15s, move of train-0, train-1: moved: its gang cannot get back to its minimum where it is, and room is held for it elsewhere
> after 15s, release of train-2: released to be replaced: node b0 has failed
recreate
> train: 0 on d0, 1 on d1, 2 on b2

story If a segment has nowhere to go in its block, the whole gang moves
nodes a 2 {gpu: 8, rack: a, labels: {block: x}}
nodes b 2 {gpu: 8, rack: b, labels: {block: x}}
nodes c 2 {gpu: 8, rack: c, labels: {block: y}}
nodes d 2 {gpu: 8, rack: d, labels: {block: y}}
gang train {minMember: 4, topology: {required: block}, segmentSize: 2, segmentTopology: {required: rack}}
pods train 4 {gpu: 8, owner: Job/train, on: [a0, a1, b0, b1]}
unplug a0
wait 20s
> after 15s, move of train-0, train-1, train-2, train-3: moved: its gang cannot get back to its minimum where it is, and room is held for it elsewhere
recreate
> train: 0 on c0, 1 on c1, 2 on d0, 3 on d1

story A gang does not move for a member whose room is about to free, and moves when a rack does
nodes a 2 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
gang train {minMember: 2, topology: {required: rack}}
pods train 2 {gpu: 8, owner: Job/train, on: [a0, a1]}
terminate pod train-0
pods train 1 {gpu: 8, owner: Job/train}
schedule
> nothing
end
> train: 2 on a0
pods peer 1 {gpu: 8, lone: true, on: [b0]}
unplug a1
wait 20s
> after 15s, release of train-1: released to be replaced: node a1 has failed
recreate
> nothing
wait 1h
delete pod peer-0
schedule
> move of train-2: moved: its gang cannot get back to its minimum where it is, and room is held for it elsewhere
recreate
> train: 1 on b0, 2 on b1

story Pods with no controller are not moved, but released in the end if the gang could start elsewhere
nodes a 2 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
gang train {minMember: 2, topology: {required: rack}}
pods train 1 {gpu: 8, on: [a1]}
pods train 1 {gpu: 8}
unplug a0
wait 10m
> after 5m0s, release of train-0: released: too few of the pods that it runs with came back

story Remains are released only once other work waits for their room
nodes n 2 {gpu: 4}
gang ray {minMember: 4}
pods ray 2 {cpu: 40, on: [n0, n1]}
pods gpus 3 {gpu: 4, lone: true}
wait 1h
> gpus-0: on n0
> gpus-1: on n1
status ray
> ray: Admitted, TooFewPods: needs 4 pods to start and has 2
pods cpus 1 {cpu: 40, lone: true}
schedule
> release of ray-0, ray-1: released: too few of the pods that it runs with came back
end
> cpus-0: on n0

story Or for their quota
nodes n 3 {gpu: 4}
queue team {limit: {gpu: 4}}
queue default
gang first {minMember: 2, queue: team}
pods first 1 {gpu: 4, on: [n0]}
gang second {minMember: 2}
pods second 1 {gpu: 4, on: [n1]}
wait 1h
gang next {queue: team}
pods next 1 {gpu: 4}
schedule
> release of first-0: released: too few of the pods that it runs with came back
end
> next: 0 on n0

story Of two broken gangs that each need the other's room, one is released
nodes n 2 {gpu: 4}
gang left {minMember: 2}
pods left 2 {gpu: 4, on: [n0]}
gang right {minMember: 2}
pods right 2 {gpu: 4, on: [n1]}
wait 6m
> after 5m0s, release of left-0: released: too few of the pods that it runs with came back
end
> right: 1 on n0

story For a day, a repaired node comes last for gangs, and so does its rack
nodes a 2 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
skip 1h
repair a1
gang racked {minMember: 2, topology: {required: rack}}
pods racked 2 {gpu: 8}
schedule
> racked: 0 on b0, 1 on b1
delete pod racked-0 racked-1
restart
gang train {minMember: 3}
pods train 3 {gpu: 8}
schedule
> train: 0 on a0, 1 on b0, 2 on b1
delete pod train-0 train-1 train-2
pods train 4 {gpu: 8}
schedule
> train: 3 on a0, 4 on b0, 5 on b1, 6 on a1
delete pod train-3 train-4 train-5 train-6
wait 25h
pods racked 2 {gpu: 8}
schedule
> racked: 2 on a0, 3 on a1

story For an hour, a node comes last for the equals of a pod that its kubelet refused
nodes n 2 {gpu: 8}
pods run 1 {gpu: 1, lone: true, on: [n0]}
pods try 1 {gpu: 4, lone: true, on: [n0], status: {phase: Failed, reason: TopologyAffinityError}}
delete pod try-0
pods try 1 {gpu: 4, lone: true}
pods small 1 {gpu: 2, lone: true}
schedule
> try-1: on n1
> small-0: on n1
delete pod try-1 small-0
wait 61m
pods try 1 {gpu: 4, lone: true}
schedule
> try-2: on n0

story Neighbouring indexes share a node, a rack and a block, in whatever order they were created
nodes a 1 {gpu: 2, rack: a, labels: {block: x}}
nodes b 1 {gpu: 2, rack: b, labels: {block: y}}
nodes c 1 {gpu: 2, rack: c, labels: {block: x}}
nodes d 1 {gpu: 2, rack: d, labels: {block: y}}
gang train {minMember: 8, strategy: spread}
pods train 8 {gpu: 1}
schedule
> train: 0..1 on a0, 2..3 on c0, 4..5 on b0, 6..7 on d0
delete pod train-0 train-1 train-2 train-3 train-4 train-5 train-6 train-7
gang split {minMember: 8, segmentSize: 2, segmentTopology: {required: rack}}
pods split 8 {gpu: 1}
schedule
> split: 0..1 on a0, 2..3 on c0, 4..5 on b0, 6..7 on d0

story A gang with a spare takes a rack that has room for it, and heals there while others wait
nodes a 2 {gpu: 8, rack: a}
nodes b 3 {gpu: 8, rack: b}
gang train {minMember: 2, spares: 1, topology: {required: rack}}
pods train 2 {gpu: 8, owner: Job/train}
schedule
> train: 0 on b0, 1 on b1
pods other 3 {gpu: 8, lone: true}
status other-2
> other-0: on a0
> other-1: on a1
> other-2: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 0 free; more is held for the missing pods of a running gang (default/train, in Queue "default"); room is reserved for it as it frees up
restart
unplug b0
wait 20s
> after 15s, release of train-0: released to be replaced: node b0 has failed
recreate
> train: 0 on b2
record train
> train: evictions 0; spares: room is held for 0 of 1
repair b0
schedule
> nothing
record train
> train: evictions 0
delete pod train-0 train-1
schedule
> other-2: on b0

story A spare is lent only to work that the gang can evict at once, and the rest of its node stays held
nodes n 3 {gpu: 8}
gang train {minMember: 2, spares: 1}
pods train 2 {gpu: 8, owner: Job/train, priority: 5}
schedule
> train: 0 on n0, 1 on n1
pods equal 1 {gpu: 2, lone: true, priority: 5}
pods cool 1 {gpu: 2, lone: true, labels: {berth.dev/cooldown: 10m}}
pods low 1 {gpu: 2, lone: true}
schedule
> low-0: on n2
fail pod train-0
delete node n0
pods train 1 {gpu: 8, owner: Job/train, priority: 5}
schedule
> gang-preempt of low-0: preempted for default/train, which has a higher priority in Queue "default"
end
> train: 2 on n2

story A spare counts against a limit, and yields to a higher priority and to another queue's promise
nodes n 6 {gpu: 8}
queue team {limit: {gpu: 32}, deserved: {gpu: 16}}
queue owner {deserved: {gpu: 32}}
pods train 2 {gpu: 8, owner: Job/train, labels: {berth.dev/min-member: "2", berth.dev/queue: team, berth.dev/spares: "3"}}
schedule
> train-29b02: train-0 on n0, train-1 on n1
pods equal 1 {gpu: 8, lone: true, labels: {berth.dev/queue: team}}
status equal-0
> equal-0: Pending, QueueLimit: wants 8 GPUs; Queue "team" is limited to 32, and uses or has promised 32
delete pod equal-0
pods urgent 1 {gpu: 8, lone: true, priority: 9, labels: {berth.dev/queue: team}}
schedule
> urgent-0: on n4
delete pod urgent-0
pods owed 4 {gpu: 8, lone: true, labels: {berth.dev/queue: owner}}
schedule
> owed-0: on n4
> owed-1: on n5
> owed-2: on n2
> owed-3: on n3

story A spare on a node that fails is found again, and a gang that heals comes before another's spare
nodes n 4 {gpu: 8}
gang kept {spares: 1}
pods kept 1 {gpu: 8, owner: Job/kept}
schedule
> kept: 0 on n0
unplug n1
pods other 2 {gpu: 8, lone: true}
schedule
> other-0: on n3
delete pod other-0 other-1
gang train {minMember: 2}
pods train 1 {gpu: 4, on: [n3]}
pods train 1 {gpu: 8}
unplug n2
repair n1
schedule
> train: 1 on n1
record kept
> kept: evictions 0; spares: room is held for 0 of 1

story Spare room that is lent does not cost a claimant on that node its claim
node n0 {gpu: 4}
node n1 {gpu: 8}
pods low 1 {lone: true, gpu: 4, on: [n1]}
gang careful {minMember: 1, spares: 1}
pods careful 1 {gpu: 4, priority: 9, on: [n0]}
schedule
> nothing
pods urgent 1 {lone: true, gpu: 4, priority: 5, spec: {terminationGracePeriodSeconds: 30}, annotations: {berth.dev/cooldown: 10m}}
schedule
> gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
pods filler 1 {lone: true, gpu: 4}
schedule
> filler-0: on n1
end
> urgent-0: on n1
