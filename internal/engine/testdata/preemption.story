story The victims that have run for the shortest time go, and the hold keeps out their replacements
nodes n 2 {gpu: 4}
pods old 1 {gpu: 4, lone: true, on: [n0]}
wait 10m
pods young 2 {gpu: 2, lone: true, on: [n1, n1]}
pods urgent 1 {gpu: 4, priority: 9, lone: true}
why urgent-0
> gang-preempt of young-0, young-1: preempted for default/urgent-0, which has a higher priority in Queue "default"
> urgent-0: MakingRoom: room is held for it, and waits for 2 pods to end
nominated
> urgent-0 to n1
delete pod young-0
pods young 1 {gpu: 2, lone: true}
why urgent-0
> urgent-0: MakingRoom: room is held for it, and waits for 1 pod to end
end
> urgent-0: on n1
nominated
> none

story The hold outlasts a restart, and no more victims are taken
nodes n 3 {gpu: 4}
pods low 3 {gpu: 4, lone: true, on: [n0, n1, n2]}
gang urgent {minMember: 2}
pods urgent 2 {gpu: 4, priority: 9}
schedule
> gang-preempt of low-0, low-1: preempted for default/urgent, which has a higher priority in Queue "default"
delete pod low-0
pods small 1 {gpu: 1, priority: 20, lone: true, spec: {preemptionPolicy: Never}}
restart
status urgent
> urgent: Admitted, MakingRoom: room is held for it, and waits for 1 pod to end
nominated
> urgent-0 to n0, urgent-1 to n1
end
> urgent: 0 on n0, 1 on n1

story The hold ends with its claimant
node n0 {gpu: 4}
pods low 2 {gpu: 2, lone: true, on: [n0, n0]}
pods urgent 1 {gpu: 4, priority: 9, lone: true}
schedule
> gang-preempt of low-0, low-1: preempted for default/urgent-0, which has a higher priority in Queue "default"
delete pod low-0
pods small 1 {gpu: 2, lone: true}
schedule
> nothing
delete pod urgent-0
schedule
> small-0: on n0

story The hold ends when its claimant finds other room
node n0 {gpu: 4}
pods low 1 {gpu: 4, lone: true, on: [n0]}
pods urgent 1 {gpu: 4, priority: 9, lone: true}
schedule
> gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
node n1 {gpu: 4}
schedule
> urgent-0: on n1
recreate
> low-0: on n0

story A pod that is ending already stands in for a victim, until it is stuck
nodes n 2 {gpu: 4}
pods low 2 {gpu: 4, lone: true, on: [n0, n1]}
terminate pod low-1
pods urgent 1 {gpu: 4, priority: 9, lone: true}
why urgent-0
> urgent-0: MakingRoom: room is held for it, and waits for 1 pod to end
nominated
> urgent-0 to n1
wait 2m10s
> after 2m0s, gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
nominated
> urgent-0 to n0
delete pod low-0
schedule
> urgent-0: on n0

story One victim goes for quota and another for room
node big {gpu: 4}
node small {gpu: 2}
queue a {deserved: {gpu: 4}, limit: {gpu: 4}}
queue b {deserved: {gpu: 0}}
pods own 1 {gpu: 2, lone: true, labels: {berth.dev/queue: a}, on: [small]}
pods other 1 {gpu: 4, lone: true, labels: {berth.dev/queue: b}, on: [big]}
pods urgent 1 {gpu: 4, priority: 9, lone: true, labels: {berth.dev/queue: a}}
schedule
> gang-reclaim of other-0: reclaimed for default/urgent-0: its Queue "a" is promised the room, which this pod had borrowed
> gang-preempt of own-0: preempted for default/urgent-0, which has a higher priority in Queue "a"
delete pod other-0
why urgent-0
> urgent-0: MakingRoom: room is held for it, and waits for 1 pod to end
end
> urgent-0: on big

story After a refusal halfway, the claimant plans again and the spared gang's count is not raised
nodes n 2 {gpu: 4}
gang spared {minMember: 1}
pods first 1 {gpu: 2, lone: true, on: [n0]}
pods spared 1 {gpu: 2, on: [n0]}
pods other 1 {gpu: 4, priority: 1, lone: true, on: [n1]}
refuse spared-0
pods urgent 1 {gpu: 4, priority: 9, lone: true}
schedule
> gang-preempt of first-0, spared-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
> spared-0 is refused
> gang-preempt of other-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
record spared
> spared: evictions 0
recreate
> urgent-0: on n1
> first-0: on n0

story With no other victim, a refused one is tried again later
node n0 {gpu: 4}
pods low 1 {gpu: 4, lone: true, on: [n0]}
refuse low-0
pods urgent 1 {gpu: 4, priority: 9, lone: true}
why urgent-0
> gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
> low-0 is refused
> urgent-0: NoRoom: wants 4 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by a PodDisruptionBudget (the API server refused an eviction) until 2030-01-01T00:00:30Z
nominated
> none
wait 1m
> after 30s, gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story A budget counts the victims that its status does not show yet
nodes n 2 {gpu: 4}
budget web 1
pods web 2 {gpu: 4, lone: true, labels: {budget: web}, on: [n0, n1]}
pods urgent 2 {gpu: 4, priority: 9, lone: true}
why urgent-1
> gang-preempt of web-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
> urgent-1: NoRoom: wants 4 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by a PodDisruptionBudget
end
> urgent-0: on n0
budget web 1
wait 5s
> gang-preempt of web-1: preempted for default/urgent-1, which has a higher priority in Queue "default"

story Growth takes surplus, and never breaks a gang
nodes n 2 {gpu: 4}
gang rigid {minMember: 2}
pods rigid 2 {gpu: 1, on: [n0, n0]}
gang elastic {minMember: 1}
pods elastic 3 {gpu: 1, on: [n0, n0, n1]}
gang urgent {minMember: 3}
pods urgent 6 {gpu: 1, priority: 9, on: [n1, n1, n1]}
nominated
> task-preempt of elastic-1: preempted for default/urgent, which has a higher priority in Queue "default"
> task-preempt of elastic-0: preempted for default/urgent, which has a higher priority in Queue "default"
> urgent-3 to n0, urgent-4 to n0
restart
nominated
> urgent-3 to n0, urgent-4 to n0
end
> urgent: 3..4 on n0
why urgent-5
> urgent-5: NoRoom: runs, but its surplus waits: wants 1 GPU; the nodes it may use have 0 free; no surplus that it may evict would make room, and growth never breaks a gang's minimum

story A queue gains nothing by inflating its priorities
nodes n 3 {gpu: 4}
queue honest {deserved: {gpu: 0}}
queue inflated {deserved: {gpu: 0}}
queue owner {deserved: {gpu: 4}}
pods honest 1 {gpu: 4, lone: true, labels: {berth.dev/queue: honest}, on: [n0]}
wait 10m
pods lesser 1 {gpu: 4, priority: 1000, lone: true, labels: {berth.dev/queue: inflated}, on: [n1]}
wait 1m
pods greater 1 {gpu: 4, priority: 2000, lone: true, labels: {berth.dev/queue: inflated}, on: [n2]}
pods owner 1 {gpu: 4, lone: true, labels: {berth.dev/queue: owner}}
schedule
> gang-reclaim of lesser-0: reclaimed for default/owner-0: its Queue "owner" is promised the room, which this pod had borrowed

story A pause stops evictions while binding goes on
node n0 {gpu: 4}
queue main
pods low 1 {gpu: 4, lone: true, labels: {berth.dev/queue: main}, on: [n0]}
configure {eviction: {paused: true}}
pods urgent 1 {gpu: 4, priority: 9, lone: true, labels: {berth.dev/queue: main}}
pods small 1 {cpu: 1, lone: true, labels: {berth.dev/queue: main}}
why urgent-0
> small-0: on n0
> urgent-0: NoRoom: wants 4 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by a pause of evictions
queue main {evictionsPaused: true}
configure {}
wait 5s
why urgent-0
> urgent-0: NoRoom: wants 4 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by a pause of evictions
queue main
wait 5s
> gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "main"

story The rate limit trips by itself, and ends by itself
nodes n 3 {gpu: 2}
configure {eviction: {rateLimit: 2, ratePeriod: 1m}}
pods low 6 {gpu: 1, lone: true, on: [n0, n0, n1, n1, n2, n2]}
pods urgent 3 {gpu: 2, priority: 9, lone: true}
schedule
> gang-preempt of low-0, low-1: preempted for default/urgent-0, which has a higher priority in Queue "default"
end
> urgent-0: on n0
> gang-preempt of low-2, low-3: preempted for default/urgent-1, which has a higher priority in Queue "default"
why urgent-2
> urgent-2: NoRoom: wants 2 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by the rate limit on evictions until 2030-01-01T00:01:01Z
wait 2m
> after 1m0s, gang-preempt of low-4, low-5: preempted for default/urgent-2, which has a higher priority in Queue "default"

story A DaemonSet's pod takes ordinary pods first, then those that opted out, then a driver
node n0 {cpu: 3}
queue main
pods driver 1 {cpu: 1, lone: true, labels: {berth.dev/queue: main, spark-role: driver}, on: [n0]}
pods opted 1 {cpu: 1, lone: true, labels: {berth.dev/queue: main, berth.dev/eviction-order: late}, on: [n0]}
pods plain 1 {cpu: 1, lone: true, labels: {berth.dev/queue: main}, on: [n0]}
daemonset agent {cpu: 1}
pods agent 2 {cpu: 1, lone: true, owner: DaemonSet/agent, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
schedule
> required-node of plain-0: evicted for default/agent-0, which can run only on this node
> required-node of opted-0: evicted for default/agent-1, which can run only on this node
end
> agent-0: on n0
> agent-1: on n0

story Pinning a pod or forging an owner gives a tenant nothing
node n0 {cpu: 8, gpu: 1}
pods work 1 {cpu: 8, gpu: 1, lone: true, on: [n0]}
daemonset agent {cpu: 1}
daemonset greedy {gpu: 1}
pods pinned 1 {cpu: 1, lone: true, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
pods unowned 1 {cpu: 1, lone: true, owner: DaemonSet/none, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
pods stale 1 {cpu: 1, lone: true, owner: DaemonSet/agent@2, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
pods oversized 1 {cpu: 4, lone: true, owner: DaemonSet/agent, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
pods greedy 1 {gpu: 1, lone: true, owner: DaemonSet/greedy, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
wait 1m
configure {eviction: {requiredNodeNamespaces: [kube-system]}}
pods agent 1 {cpu: 1, lone: true, owner: DaemonSet/agent, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
wait 1m
configure {}
wait 5s
> required-node of work-0: evicted for default/agent-0, which can run only on this node

story A system-critical pod passes a tenant's protections, but not a budget
node n0 {cpu: 1}
budget web 0
pods web 1 {cpu: 1, lone: true, labels: {budget: web, berth.dev/cooldown: 10m}, on: [n0]}
pods critical 1 {cpu: 1, priority: 2000000000, lone: true, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
why critical-0
> critical-0: NoRoom: wants 1 CPU; the nodes it may use have 0 free; evictions that would make room are blocked by a PodDisruptionBudget
budget web 1
wait 5s
> required-node of web-0: evicted for default/critical-0, which can run only on this node

story A filter is told the kind, the pods of this attempt and their domain, and a task only for growth
node n0 {gpu: 2, rack: a}
node n1 {gpu: 1, rack: a}
filter spy {tells: true}
gang low {minMember: 1}
pods low 3 {gpu: 1, on: [n0, n0, n1]}
gang urgent {minMember: 1, topology: {required: rack}}
pods urgent 2 {gpu: 1, priority: 9}
schedule
> spy is asked about gang-preempt of [low-2], for urgent [urgent-0], in rack a
> spy is asked about gang-preempt of [low-1], for urgent [urgent-0], in rack a
> spy is asked about gang-preempt of [low-0], for urgent [urgent-0], in rack a
> gang-preempt of low-1: preempted for default/urgent, which has a higher priority in Queue "default"
end
> spy is asked about task-preempt of [low-2], for urgent [urgent-1], task urgent-1, in rack a
> spy is asked about task-preempt of [low-0], for urgent [urgent-1], task urgent-1, in rack a
> urgent: 0 on n0
> task-preempt of low-0: preempted for default/urgent, which has a higher priority in Queue "default"

story A filter can veto for a time, add cost, and keep a budget for the whole plan
nodes n 3 {gpu: 2}
filter guard {vetoes: [held-0], until: "2030-01-01T00:01:00Z", costs: {dear-0: 1000}, pods: 1}
pods dear 1 {gpu: 2, lone: true, on: [n0]}
pods held 1 {gpu: 2, lone: true, on: [n1]}
pods plain 1 {gpu: 2, lone: true, on: [n2]}
gang pair {minMember: 2}
pods pair 2 {gpu: 2, priority: 9}
status pair
> pair: Admitted, NoRoom: wants 4 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by guard (pods)
delete pod pair-0 pair-1
pods urgent 3 {gpu: 2, priority: 9, lone: true}
why urgent-2
> gang-preempt of plain-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
> gang-preempt of dear-0: preempted for default/urgent-1, which has a higher priority in Queue "default"
> urgent-2: NoRoom: wants 2 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by guard (hands off) until 2030-01-01T00:01:00Z
wait 65s
> after 1m0s, gang-preempt of held-0: preempted for default/urgent-2, which has a higher priority in Queue "default"

story Room that is held for a claimant is not lent against the pods that a reservation waits for
node n0 {gpu: 5}
pods peer 1 {gpu: 3, priority: 5, lone: true, on: [n0]}
pods low 2 {gpu: 1, lone: true, on: [n0, n0]}
pods urgent 1 {gpu: 2, priority: 5, lone: true}
schedule
> gang-preempt of low-0, low-1: preempted for default/urgent-0, which has a higher priority in Queue "default"
pods patient 1 {gpu: 1, priority: 5, lone: true}
delete pod low-0
why patient-0
> patient-0: NoRoom: wants 1 GPU; the nodes it may use have 0 free; more is held for a gang that evictions make room for (default/urgent-0, in Queue "default"); room is reserved for it as it frees up
end
> urgent-0: on n0

story CPU is not reclaimed from work that would only preempt promised work for it
node n0 {gpu: 4, cpu: 8}
queue a {deserved: {gpu: 4}}
queue b
pods build 1 {cpu: 3, priority: 9, lone: true, labels: {berth.dev/queue: a}}
pods train 1 {cpu: 3, gpu: 4, lone: true, labels: {berth.dev/queue: a}}
schedule
> build-0: on n0
> train-0: on n0
pods guest 1 {cpu: 4, lone: true, labels: {berth.dev/queue: b}}
why guest-0
> guest-0: NoRoom: wants 4 CPUs; the nodes it may use have 2 free; room is reserved for it as it frees up

story A Gang cannot name its way above a system-critical pod
node n0 {cpu: 1}
gang squatter {minMember: 1, priorityClassName: system-node-critical}
pods squatter 1 {cpu: 1, on: [n0]}
pods critical 1 {cpu: 1, priority: 2000000000, lone: true, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
schedule
> required-node of squatter-0: evicted for default/critical-0, which can run only on this node

story A Job's next pod may break a gang when all before it have succeeded
node n0 {gpu: 8}
gang train {minMember: 1}
pods train 1 {gpu: 8, priority: 100}
schedule
> train: 0 on n0
succeed pod train-0
pods low 1 {gpu: 8, lone: true}
schedule
> low-0: on n0
pods train 1 {gpu: 8, priority: 100}
schedule
> gang-preempt of low-0: preempted for default/train, which has a higher priority in Queue "default"

story An overdue gang keeps its room from one that it went before
node n0 {gpu: 8}
pods blocker 1 {gpu: 8, lone: true, priority: 1000}
pods overdue 1 {gpu: 8, lone: true, labels: {berth.dev/max-wait: 20m}}
pods urgent 1 {gpu: 4, lone: true, priority: 100}
wait 30m
> blocker-0: on n0
succeed pod blocker-0
schedule
> overdue-0: on n0
wait 2h
> after 1h0m0s, gang-preempt of overdue-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story A gang that heals is not bound only to be preempted
nodes n 2 {gpu: 1}
gang low {minMember: 2}
pods low 2 {gpu: 1, on: [n0]}
pods urgent 1 {gpu: 1, priority: 9, lone: true}
status low
> urgent-0: on n1
> low: Admitted, NoRoom: wants 1 GPU; the nodes it may use have 0 free; room is reserved for it as it frees up; what still runs may be released at 2030-01-01T00:05:00Z

story If the claimant needs more than the healing gang was about to take, only the remains are evicted
nodes n 2 {gpu: 1}
gang low {minMember: 2}
pods low 2 {gpu: 1, on: [n0]}
gang urgent {minMember: 2}
pods urgent 2 {gpu: 1, priority: 9}
schedule
> gang-preempt of low-0: preempted for default/urgent, which has a higher priority in Queue "default"
end
> urgent: 0 on n0, 1 on n1

story A gang heals beside a claimant that has cheaper victims
nodes n 3 {gpu: 1}
gang mid {minMember: 2}
pods mid 2 {gpu: 1, priority: 5, on: [n0]}
pods low 1 {gpu: 1, lone: true, on: [n2]}
pods urgent 1 {gpu: 1, priority: 9, lone: true}
schedule
> mid: 1 on n1
> gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story Pods that share only a count of evictions preempt as gangs of one, and are no one's surplus
node n0 {gpu: 3}
pods low 3 {gpu: 1, lone: true, on: [n0, n0, n0]}
pods web 2 {gpu: 1, priority: 9, lone: true, owner: ReplicaSet/web, labels: {berth.dev/max-evictions: "5"}}
schedule
> gang-preempt of low-0: preempted for default/web-74c17, which has a higher priority in Queue "default"
end
> web-74c17: web-0 on n0
> gang-preempt of low-1: preempted for default/web-74c17, which has a higher priority in Queue "default"
end
> web-74c17: web-1 on n0
pods top 1 {gpu: 1, priority: 20, lone: true}
schedule
> gang-preempt of low-2: preempted for default/top-0, which has a higher priority in Queue "default"

story A child queue reclaims from the pods that were left in its parent
node n0 {gpu: 4}
queue org
pods old 4 {gpu: 1, lone: true, labels: {berth.dev/queue: org}}
schedule
> old-0: on n0
> old-1: on n0
> old-2: on n0
> old-3: on n0
queue team {parent: org}
pods new 1 {gpu: 2, lone: true, labels: {berth.dev/queue: team}}
schedule
> gang-reclaim of old-0, old-1: reclaimed for default/new-0: its Queue "team" is promised the room, which this pod had borrowed
end
> new-0: on n0
usage org team
> org: 3 running, 0 waiting, uses [4 GPUs 3 pod slots], deserves map[]
> team: 1 running, 0 waiting, uses [2 GPUs 1 pod slot], deserves map[]

story A plan takes no more CPU than a queue holds beyond what came with its promised GPUs
node n0 {gpu: 2, cpu: 12}
queue a {deserved: {gpu: 2}}
queue b
pods train 1 {gpu: 2, cpu: 2, lone: true, labels: {berth.dev/queue: a}, on: [n0]}
pods prep 5 {cpu: 2, priority: 9, lone: true, labels: {berth.dev/queue: a}, on: [n0, n0, n0, n0, n0]}
pods wide 1 {cpu: 6, lone: true, labels: {berth.dev/queue: b}}
why wide-0
> wide-0: NoRoom: wants 6 CPUs; the nodes it may use have 0 free; room is reserved for it as it frees up

story A pod on a cordoned node is no victim for room that a guarantee keeps, since its own goes with it
node up {gpu: 2}
node down {gpu: 1, spec: {unschedulable: true}}
queue kept {deserved: {gpu: 2}, guarantee: {gpu: 2}}
queue team {deserved: {gpu: 1}}
pods low 1 {gpu: 1, lone: true, on: [down], labels: {berth.dev/queue: team}}
pods high 1 {gpu: 1, lone: true, priority: 9, labels: {berth.dev/queue: team}}
schedule
> nothing

story With no Queues, pods whose Gang was deleted are no victims for their equals
node n {gpu: 8}
gang old {minMember: 1}
pods old 1 {gpu: 8}
schedule
> old: 0 on n
delete gang old
pods new 1 {gpu: 8, lone: true}
schedule
> nothing

story A gang that would end before a reservation is due may preempt in its room
nodes n 2 {gpu: 8}
queue a {}
queue b {}
gang long {queue: a, minMember: 1, maxRuntime: 3h}
pods long 1 {gpu: 8, on: [n0]}
gang low {queue: b, minMember: 1, maxRuntime: 2h}
pods low 1 {gpu: 8, on: [n1]}
gang large {queue: a, minMember: 2, maxWait: 15m}
pods large 2 {gpu: 8}
wait 20m
gang urgent {queue: b, minMember: 1, maxRuntime: 1h}
pods urgent 1 {gpu: 8, priority: 9}
schedule
> gang-preempt of low-0: preempted for default/urgent, which has a higher priority in Queue "b"
end
> urgent: 0 on n1

story A claimant whose queue has borrowed meanwhile is reclaimed from before it is bound
nodes n 2 {gpu: 8}
queue a {deserved: {gpu: 8}}
queue b {deserved: {gpu: 8}}
gang low {queue: a}
pods low 1 {gpu: 8, on: [n0]}
gang high {queue: a}
pods high 1 {gpu: 8, priority: 9, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
schedule
> gang-preempt of low-0: preempted for default/high, which has a higher priority in Queue "a"
gang borrower {queue: a, protection: {cooldown: 10m}}
pods borrower 1 {gpu: 8, priority: 9}
schedule
> borrower: 0 on n1
gang owner {queue: b}
pods owner 1 {gpu: 8}
schedule
> owner inherits from high
skip 2s
end
> owner: 0 on n0

story No pod goes as surplus on account of one whose binding is in flight, until that has landed
node n0 {gpu: 8}
node n1 {gpu: 1}
gang elastic {minMember: 1}
pods elastic 2 {gpu: 4, on: [n0, n0]}
pods elastic 1 {gpu: 1}
decide
> elastic: 2 on n1
pods whole 1 {lone: true, gpu: 8}
decide
land
schedule
> gang-preempt of elastic-1, elastic-0: preempted for the minimum of default/whole-0, which comes before surplus of the same priority in Queue "default"

story If it is refused, they stay
node n0 {gpu: 8}
node n1 {gpu: 1}
gang elastic {minMember: 1}
pods elastic 2 {gpu: 4, on: [n0, n0]}
pods elastic 1 {gpu: 1}
deny elastic-2
decide
> elastic: 2 on n1
pods whole 1 {lone: true, gpu: 8}
decide
land
> elastic-2 is denied
schedule
> nothing

story The priority of a gang that loses only its placement does not expose others of that priority
nodes n 2 {gpu: 2}
queue owner {deserved: {gpu: 8}}
queue guest {deserved: {gpu: 0}}
pods own 1 {gpu: 2, lone: true, labels: {berth.dev/queue: owner}, on: [n1]}
pods low 1 {gpu: 1, lone: true, labels: {berth.dev/queue: guest}, on: [n0]}
skip 1h
pods high 1 {gpu: 1, lone: true, priority: 2, labels: {berth.dev/queue: guest}, on: [n0]}
skip 10m
pods next 1 {gpu: 2, lone: true, priority: 2, labels: {berth.dev/queue: guest}}
gang claimant {queue: owner, minMember: 3}
pods claimant 3 {gpu: 1}
schedule
> nothing
delete pod own-0
schedule
> gang-reclaim of low-0: reclaimed for default/claimant: its Queue "owner" is promised the room, which this pod had borrowed
