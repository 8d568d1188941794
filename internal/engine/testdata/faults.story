story A refused member keeps its room while its gang may heal
nodes n 2 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 8}
pods rival 1 {gpu: 8, lone: true}
deny train-1
wait 2s
why rival-0
deny
wait 2s

story A gang with a member that is refused for good is released on time, and is not bound again
configure {eviction: {healTimeout: 10s}}
nodes n 2 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 8}
deny train-1
wait 11s
recreate
wait 30s
deny
wait 1m
status

story A retry that lands ends the time to heal
configure {eviction: {healTimeout: 10s}}
nodes n 2 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 8}
refuse train-1
wait 9s
delete pod train-1
wait 15s

story A core does not keep the remains of a start that was refused
configure {eviction: {healTimeout: 2s}}
nodes n 2 {gpu: 8}
gang train {minMember: 2, preemptibility: non-preemptible}
pods train 2 {gpu: 8}
deny train-1
wait 3s

story No one is evicted for a gang that would be refused again
node n0 {gpu: 8}
pods urgent 1 {gpu: 8, priority: 9, lone: true}
deny urgent-0
schedule
pods low 1 {gpu: 8, lone: true}
wait 4s
deny
wait 4s
end

story A victim whose binding is refused can be placed again
node n0 {gpu: 8}
pods low 1 {gpu: 8, lone: true, labels: {berth.dev/checkpoint-timeout: 1m}}
decide
pods urgent 1 {gpu: 8, priority: 9, lone: true}
refuse low-0
decide
land
schedule
delete pod urgent-0
wait 2s

story A binding is overtaken by another scheduler's pod, and by its node's changes
nodes n 5 {gpu: 8}
gang train {minMember: 5}
pods train 5 {gpu: 6}
decide
pods other 1 {gpu: 4, foreign: true, on: [n0]}
delete node n1
patch node n2 {spec: {unschedulable: true}}
node n3 {gpu: 4}
pods small 1 {gpu: 2, foreign: true, on: [n4]}
overtaken

story A cooldown runs from when the binding lands
node n0 {gpu: 8}
pods low 1 {gpu: 8, lone: true, labels: {berth.dev/cooldown: 10s}}
decide
skip 20s
pods urgent 1 {gpu: 8, priority: 9, lone: true}
decide
skip 5s
land
wait 20s

story An eviction that a crash cuts short is finished, and counts once
nodes n 2 {gpu: 8}
gang train {minMember: 2, protection: {maxEvictions: 1}}
pods train 2 {gpu: 8, on: [n0, n1]}
gang urgent {minMember: 2}
pods urgent 2 {gpu: 8, priority: 9}
crash 1
recreate
recreate
record train

story Pods that no claimant comes back for are protected again
node n0 {gpu: 8}
gang train {protection: {maxEvictions: 1}}
pods train 1 {gpu: 8, on: [n0]}
pods urgent 1 {gpu: 8, priority: 9, lone: true}
crash 0
delete pod urgent-0
pods urgent 1 {gpu: 8, priority: 9, lone: true}
why urgent-1

story After a crash, a victim's replacement does not get to the claimant's room first
nodes n 2 {gpu: 8}
queue a {deserved: {gpu: 8}, priority: 1}
queue b {deserved: {gpu: 8}}
gang train {queue: a, minMember: 4}
pods train 4 {gpu: 4, on: [n0, n0, n1, n1]}
pods owed 1 {gpu: 8, lone: true, labels: {berth.dev/queue: b}}
crash 1
recreate
recreate
