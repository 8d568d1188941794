story A first wave starts only where its later pods would fit, however much is free in all
nodes n 3 {gpu: 8}
pods busy 2 {gpu: 4, foreign: true, on: [n1, n2]}
gang a {minMember: 2}
pods a 1 {gpu: 8, labels: {berth.dev/first-wave: "1"}}
status a
> a: Pending, NoRoom: wants 2 pods of 8 GPUs; the nodes it may use have room for 1 (2 nodes short of GPUs); that counts 1 pod that will come later; it would not fit even if berth ran nothing else
delete pod busy-1
status a
> a: 0 on n0
> a: Running

story The later pods' room is held on nodes, also after a restart, and they get it
nodes n 3 {gpu: 8}
gang a {minMember: 3}
pods a 1 {gpu: 6, labels: {berth.dev/first-wave: "1"}}
schedule
> a: 0 on n0
restart
pods other 1 {gpu: 3, lone: true}
pods small 1 {gpu: 2, lone: true}
status other-0
> small-0: on n0
> other-0: Admitted, NoRoom: wants 1 pod of 3 GPUs; the nodes it may use have room for 0 (3 nodes short of GPUs); more is held for the missing pods of a running gang (default/a, in Queue "default"); room is reserved for it as it frees up
pods a 1 {gpu: 6}
status other-0
> a: 1 on n1
> other-0: Admitted, NoRoom: wants 1 pod of 3 GPUs; the nodes it may use have room for 0 (3 nodes short of GPUs); more is held for the missing pods of a running gang (default/a, in Queue "default"); room is reserved for it as it frees up
pods a 1 {gpu: 6}
status a
> a: 2 on n2
> a: Running

story The room is let go when the later pods do not come, and a gang that then cannot finish is released
nodes n 2 {gpu: 8}
gang a {minMember: 2}
pods a 1 {gpu: 8, labels: {berth.dev/first-wave: "1"}}
schedule
> a: 0 on n0
pods other 1 {gpu: 8, lone: true}
wait 1h
> after 5m0s, other-0: on n1
pods a 1 {gpu: 8}
pods other 1 {gpu: 8, lone: true}
wait 1h
> after 5m0s, release of a-0: released: too few of the pods that it runs with came back

story A gang of higher priority takes the held room, and evicts no one for it
nodes n 2 {gpu: 8}
gang a {minMember: 2}
pods a 1 {gpu: 5, labels: {berth.dev/first-wave: "1"}}
schedule
> a: 0 on n0
pods urgent 1 {gpu: 5, lone: true, priority: 10}
schedule
> urgent-0: on n1

story A first wave evicts for all of its gang
nodes n 2 {gpu: 8}
pods low 2 {gpu: 8, lone: true, on: [n0, n1]}
gang a {minMember: 2}
pods a 1 {gpu: 8, priority: 10, labels: {berth.dev/first-wave: "1"}}
schedule
> gang-preempt of low-0, low-1: preempted for default/a, which has a higher priority in Queue "default"
end
> a: 0 on n0
pods low 1 {gpu: 8, lone: true}
schedule
> nothing
pods a 1 {gpu: 8, priority: 10}
schedule
> a: 1 on n1

story A leader with an exclusive topology goes to a domain that has room for its workers
node a0 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
gang a {minMember: 3, minResources: {gpu: 16, cpu: 1}}
pods a 1 {cpu: 1, labels: {leaderworkerset.sigs.k8s.io/worker-index: "0"}, annotations: {leaderworkerset.sigs.k8s.io/size: "3", leaderworkerset.sigs.k8s.io/exclusive-topology: rack}}
schedule
> a: 0 on b0
pods other 2 {gpu: 4, lone: true}
pods more 1 {gpu: 4, lone: true}
schedule
> other-0: on a0
> other-1: on a0
pods a 2 {gpu: 8, spec: {nodeSelector: {rack: b}}}
schedule
> a: 1 on b0, 2 on b1

story A leader whose minimum is itself has room held for the workers that its minResources cover
nodes n 3 {gpu: 8}
pods busy 2 {gpu: 4, foreign: true, on: [n1, n2]}
gang a {minMember: 1, minResources: {gpu: 16}}
pods a 1 {cpu: 1, labels: {leaderworkerset.sigs.k8s.io/worker-index: "0"}, annotations: {leaderworkerset.sigs.k8s.io/size: "3"}}
status a
> a: Pending, NoRoom: wants 2 pods of 8 GPUs; the nodes it may use have room for 1 (2 nodes short of GPUs); that counts 2 pods that will come later; it would not fit even if berth ran nothing else
delete pod busy-1
schedule
> a: 0 on n0
pods a 2 {gpu: 8}
schedule
> a: 1 on n0, 2 on n2

story Subgroups start in waves too, each in the domain of its own first pod
nodes a 2 {gpu: 8, rack: a}
node b0 {gpu: 8, rack: b}
nodes c 2 {gpu: 8, rack: c}
gang a {minSubGroup: 2, subGroups: [{name: x, minMember: 2}, {name: y, minMember: 2}]}
pods x 1 {gpu: 8, gang: a, subgroup: x, annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack, batch.kubernetes.io/job-completion-index: "0"}}
pods y 1 {gpu: 8, gang: a, subgroup: y, annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack, batch.kubernetes.io/job-completion-index: "0"}}
schedule
> a: x/x-0 on a0, y/y-0 on c0
pods x 1 {gpu: 8, gang: a, subgroup: x, spec: {nodeSelector: {rack: a}}}
pods y 1 {gpu: 8, gang: a, subgroup: y, spec: {nodeSelector: {rack: c}}}
status a
> a: x/x-1 on a1, y/y-1 on c1
> a: Running

story Room for a task group is held on the nodes that it selects
node fast {gpu: 8, labels: {pool: fast}}
node slow {gpu: 8}
pods busy 1 {gpu: 1, foreign: true, on: [fast]}
pods driver 1 {cpu: 1, lone: true, labels: {applicationId: etl}, annotations: {yunikorn.apache.org/task-groups: '[{"name": "executor", "minMember": 2, "minResource": {"nvidia.com/gpu": 4}, "nodeSelector": {"pool": "fast"}}]'}}
why driver-0
> driver-0: NoRoom: subgroup "executor" wants 8 GPUs; the nodes it may use have 7 free (1 node outside its node selector or affinity); that counts 2 pods that will come later; it would not fit even if berth ran nothing else
delete pod busy-0
schedule
> etl-9b3fe: driver-0 on fast
pods other 1 {gpu: 4, lone: true, spec: {nodeSelector: {pool: fast}}}
pods executor 2 {gpu: 4, lone: true, labels: {applicationId: etl}, annotations: {yunikorn.apache.org/task-group-name: executor}, spec: {nodeSelector: {pool: fast}}}
schedule
> etl-9b3fe: executor-0..1 on fast

story A pod that runs cannot have room held beyond its queue's limit by saying that others follow
nodes n 3 {gpu: 8}
queue a {limit: {gpu: 8}}
queue b {}
gang a {queue: a, minMember: 3}
pods a 1 {gpu: 8, on: [n0], labels: {berth.dev/first-wave: "1"}}
schedule
> nothing
pods other 1 {gpu: 8, lone: true, labels: {berth.dev/queue: b}}
schedule
> other-0: on n1

story A job that has finished does not keep the next of its set from starting with its first pod
nodes a 2 {gpu: 8, rack: a}
gang set {minSubGroup: 2, subGroups: [{name: prepare, minMember: 1}, {name: train, minMember: 2}]}
pods prepare 1 {cpu: 1, gang: set, subgroup: prepare, on: [a0]}
schedule
> nothing
succeed pod prepare-0
pods train 1 {gpu: 8, gang: set, subgroup: train, annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack, batch.kubernetes.io/job-completion-index: "0"}}
schedule
> set: train/train-0 on a0

story A driver is no surplus pod, although it is the cheapest to evict
node n0 {gpu: 4}
node n1 {gpu: 4}
gang etl {minMember: 1}
pods executor 1 {gpu: 4, gang: etl, on: [n1]}
wait 1h
pods driver 1 {gpu: 4, gang: etl, labels: {spark-role: driver}, on: [n0]}
pods urgent 1 {gpu: 4, lone: true, priority: 10}
schedule
> gang-preempt of executor-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story A gang goes whole if its driver's node is needed
node n0 {gpu: 8}
node n1 {gpu: 4}
gang etl {minMember: 1}
pods executor 1 {gpu: 4, gang: etl, on: [n1]}
pods driver 1 {gpu: 4, gang: etl, labels: {spark-role: driver}, on: [n0]}
pods urgent 1 {gpu: 8, lone: true, priority: 10}
schedule
> gang-preempt of driver-0, executor-0: preempted for default/urgent-0, which has a higher priority in Queue "default"; its gang goes whole

story One of several drivers in a gang goes by itself
node n0 {gpu: 8}
node n1 {gpu: 4}
gang etl {minMember: 1}
pods other 1 {gpu: 4, gang: etl, labels: {spark-role: driver}, on: [n1]}
pods driver 1 {gpu: 4, gang: etl, labels: {spark-role: driver}, on: [n0]}
pods urgent 1 {gpu: 8, lone: true, priority: 10}
schedule
> gang-preempt of driver-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story An elastic job that has room for only its minimum starts with its master
node n0 {gpu: 8}
gang train {minMember: 2}
pods worker 3 {gpu: 4, gang: train}
pods younger-master 1 {gpu: 4, gang: train, labels: {training.kubeflow.org/job-role: master}}
schedule
> train: worker-0 on n0, younger-master-0 on n0
