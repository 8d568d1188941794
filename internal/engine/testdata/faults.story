story A refused member keeps its room while its gang may heal
nodes n 2 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 8}
pods rival 1 {gpu: 8, lone: true}
deny train-1
wait 2s
> train: 0 on n0, 1 on n1
> train-1 is denied
> after 1s, train: 1 on n1
> after 1s, train-1 is denied
why rival-0
> rival-0: NoRoom: wants 8 GPUs; the nodes it may use have 0 free; more is held for the missing pods of a running gang (default/train, in Queue "default"); room is reserved for it as it frees up
deny
wait 2s
> after 1s, train: 1 on n1

story A gang with a member that is refused for good is released on time, and is not bound again
configure {eviction: {healTimeout: 10s}}
nodes n 2 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 8}
deny train-1
wait 11s
> train: 0 on n0, 1 on n1
> train-1 is denied
> after 1s, train: 1 on n1
> after 1s, train-1 is denied
> after 3s, train: 1 on n1
> after 3s, train-1 is denied
> after 7s, train: 1 on n1
> after 7s, train-1 is denied
> after 10s, release of train-0: released: too few of the pods that it runs with came back
recreate
> nothing
wait 30s
> after 4s, train: 0 on n0, 1 on n1
> after 4s, train-1 fails its trial, and none is bound
> after 20s, train: 0 on n0, 1 on n1
> after 20s, train-1 fails its trial, and none is bound
deny
wait 1m
> after 22s, train: 0 on n0, 1 on n1
status
> train: Running

story A retry that lands ends the time to heal
configure {eviction: {healTimeout: 10s}}
nodes n 2 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 8}
refuse train-1
wait 9s
> train: 0 on n0, 1 on n1
> train-1 is refused
> after 1s, train: 1 on n1
delete pod train-1
pods next 2 {gpu: 8, lone: true}
wait 15s
> next-0: on n1
> after 10s, release of train-0: released: too few of the pods that it runs with came back

story A core does not keep the remains of a start that was refused
configure {eviction: {healTimeout: 2s}}
nodes n 2 {gpu: 8}
gang train {minMember: 2, preemptibility: non-preemptible}
pods train 2 {gpu: 8}
deny train-1
wait 3s
> train: 0 on n0, 1 on n1
> train-1 is denied
> after 1s, train: 1 on n1
> after 1s, train-1 is denied
> after 2s, release of train-0: released: too few of the pods that it runs with came back

story No one is evicted for a gang that would be refused again
node n0 {gpu: 8}
pods urgent 1 {gpu: 8, priority: 9, lone: true}
deny urgent-0
schedule
> urgent-0: on n0
> urgent-0 is denied
pods low 1 {gpu: 8, lone: true}
wait 4s
> low-0: on n0
> after 1s, urgent-0 fails its trial, and none is evicted
> after 3s, urgent-0 fails its trial, and none is evicted
deny
wait 4s
> after 3s, gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
end
> urgent-0: on n0

story A victim whose binding is refused can be placed again
node n0 {gpu: 8}
pods low 1 {gpu: 8, lone: true, labels: {berth.dev/checkpoint-timeout: 1m}}
decide
> low-0: on n0
pods urgent 1 {gpu: 8, priority: 9, lone: true}
refuse low-0
decide
> low-0 is asked to checkpoint by 00:01:00
land
> low-0 is refused
schedule
> urgent-0: on n0
> low-0 is no longer asked to checkpoint
delete pod urgent-0
wait 2s
> after 1s, low-0: on n0

story A binding is overtaken by another scheduler's pod, and by its node's changes
nodes n 5 {gpu: 8}
gang train {minMember: 5}
pods train 5 {gpu: 6}
decide
> train: 0 on n0, 1 on n1, 2 on n2, 3 on n3, 4 on n4
pods other 1 {gpu: 4, foreign: true, on: [n0]}
delete node n1
patch node n2 {spec: {unschedulable: true}}
node n3 {gpu: 4}
pods small 1 {gpu: 2, foreign: true, on: [n4]}
overtaken
> train-0: node n0 no longer has the room
> train-1: node n1 is gone
> train-2: node n2 has changed, and no longer takes the pod
> train-3: node n3 no longer has the room
> train-4: is still to be bound

story A cooldown runs from when the binding lands
node n0 {gpu: 8}
pods low 1 {gpu: 8, lone: true, labels: {berth.dev/cooldown: 10s}}
decide
> low-0: on n0
skip 20s
pods urgent 1 {gpu: 8, priority: 9, lone: true}
decide
skip 5s
land
wait 20s
> after 10s, gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story An eviction that a crash cuts short is finished, and counts once
nodes n 2 {gpu: 8}
gang train {minMember: 2, protection: {maxEvictions: 1}}
pods train 2 {gpu: 8, on: [n0, n1]}
gang urgent {minMember: 2}
pods urgent 2 {gpu: 8, priority: 9}
crash 1
> gang-preempt of train-0, train-1: preempted for default/urgent, which has a higher priority in Queue "default"; its gang goes whole
recreate
> gang-preempt of train-1: preempted for default/urgent, which has a higher priority in Queue "default"
recreate
> urgent: 0 on n0, 1 on n1
record train
> train: evictions 1

story Pods that no claimant comes back for are protected again
node n0 {gpu: 8}
gang train {protection: {maxEvictions: 1}}
pods train 1 {gpu: 8, on: [n0]}
pods urgent 1 {gpu: 8, priority: 9, lone: true}
crash 0
> gang-preempt of train-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
delete pod urgent-0
pods urgent 1 {gpu: 8, priority: 9, lone: true}
why urgent-1
> urgent-1: NoRoom: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by maxEvictions until 2030-01-01T01:00:00Z

story After a crash, a victim's replacement does not get to the claimant's room first
nodes n 2 {gpu: 8}
queue a {deserved: {gpu: 8}, priority: 1}
queue b {deserved: {gpu: 8}}
gang train {queue: a, minMember: 4}
pods train 4 {gpu: 4, on: [n0, n0, n1, n1]}
pods owed 1 {gpu: 8, lone: true, labels: {berth.dev/queue: b}}
crash 1
> gang-reclaim of train-0, train-1, train-2, train-3: reclaimed for default/owed-0: its Queue "b" is promised the room, which this pod had borrowed; its gang goes whole
recreate
> gang-reclaim of train-1, train-2, train-3: reclaimed for default/owed-0: its Queue "b" is promised the room, which this pod had borrowed; its gang goes whole
recreate
> owed-0: on n0

story A claimant's quota does not give way to a higher priority that is admitted after its victims have gone
nodes n 3 {gpu: 8}
queue default {limit: {gpu: 16}}
pods low 1 {gpu: 8, lone: true, on: [n0]}
pods safe 1 {gpu: 8, lone: true, priority: 5, on: [n1], labels: {berth.dev/cooldown: 1h}}
pods urgent 1 {gpu: 8, priority: 9, lone: true}
schedule
> gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
gang later {minResources: {gpu: 8}, priorityClassName: top}
object {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: top}, value: 100}
schedule
> later: admitted
end
> urgent-0: on n0

story Victims are not kept for the growth of a gang whose minimum has found other room
nodes n 2 {gpu: 8}
gang low {protection: {checkpointTimeout: 1m}}
pods low 1 {gpu: 8, on: [n0]}
pods other 1 {gpu: 8, foreign: true, on: [n1]}
gang urgent {minMember: 1}
pods urgent 2 {gpu: 8, priority: 9}
schedule
> low-0 is asked to checkpoint by 00:01:00
delete pod other-0
wait 2m
> urgent: 0 on n1
> low-0 is no longer asked to checkpoint

story A gang that started just before a crash has its core, though the promises have shrunk since
nodes n 2 {gpu: 8}
queue a {deserved: {gpu: 8}}
queue b {deserved: {gpu: 8}}
gang train {queue: a, preemptibility: non-preemptible}
record train
> train: evictions 0; core [] of 0 GPUs, 0 elastic
pods train 1 {gpu: 8, on: [n0]}
delete node n1
restart
record train
> train: evictions 0; core [{ 1}] of 8 GPUs, 0 elastic

story A claim outlasts the wait for the victims of a later one, which still hold its quota
nodes n 3 {gpu: 8}
queue default {limit: {gpu: 16}}
pods quick 1 {gpu: 8, lone: true, on: [n0]}
pods slow 1 {gpu: 8, lone: true, priority: 1, on: [n1]}
pods other 1 {gpu: 8, foreign: true, on: [n2]}
pods first 1 {gpu: 8, priority: 9, lone: true}
schedule
> gang-preempt of quick-0: preempted for default/first-0, which has a higher priority in Queue "default"
pods second 1 {gpu: 8, priority: 5, lone: true}
schedule
> gang-preempt of slow-0: preempted for default/second-0, which has a higher priority in Queue "default"
delete pod quick-0
nominated
> first-0: on n0
> second-0 to n1
end
> second-0: on n1

story No bound pod of a core goes on account of one whose binding has yet to land
nodes n 2 {gpu: 8}
queue default {deserved: {gpu: 16}}
gang serve {minMember: 1, preemptibility: semi-preemptible}
pods serve 2 {gpu: 8, on: [n0]}
decide
> serve: 1 on n1
pods urgent 1 {gpu: 8, priority: 9, lone: true, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
decide
land
wait 2s
> gang-preempt of serve-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story A request for a checkpoint that one claim withdraws still stands for another
nodes n 2 {gpu: 8}
gang train {minMember: 1, protection: {checkpointTimeout: 1m}}
pods train 2 {gpu: 8, on: [n0, n1]}
pods first 1 {gpu: 8, priority: 9, lone: true}
schedule
> train-0 is asked to checkpoint by 00:01:00
pods second 1 {gpu: 8, priority: 9, lone: true}
schedule
> train-1 is asked to checkpoint by 00:01:00
delete pod second-0
wait 2m
> train-1 is no longer asked to checkpoint
> after 1m0s, gang-preempt of train-0: preempted for default/first-0, which has a higher priority in Queue "default"

story The quota that one claim's victims free is not promised to a second
nodes n 3 {gpu: 8}
queue default {limit: {gpu: 16}}
pods low 1 {gpu: 8, lone: true, on: [n0]}
pods safe 1 {gpu: 8, lone: true, priority: 20, on: [n1]}
pods first 1 {gpu: 8, priority: 9, lone: true}
schedule
> gang-preempt of low-0: preempted for default/first-0, which has a higher priority in Queue "default"
pods second 1 {gpu: 8, priority: 5, lone: true}
nominated
> first-0 to n0
end
> first-0: on n0
