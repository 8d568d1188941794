story Work that ends in time takes a Window's nodes first, and a core keeps off them, in whichever order they come
node a {gpu: 8, rack: a}
node b {gpu: 8, rack: b}
window friday {in: 2h, for: 4h, rack: b}
pods short 1 {lone: true, gpu: 8, labels: {berth.dev/max-runtime: 1h}}
pods serve 2 {lone: true, gpu: 8, labels: {berth.dev/preemptibility: non-preemptible}}
schedule
> short-0: on b
> serve-0: on a
windows friday
> friday: Upcoming on [b], Clear is False: nothing is in its way
succeed pod short-0
status serve-1
> serve-1: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 0 free (1 node set aside by a Window); room is reserved for it as it frees up
wait 7h
> after 6h0m0s, serve-1: on b
windows friday
> friday: Ended on [], Clear is False: 

story Other preemptible work takes them last, though they would pack better, and is gone by the start
node a {gpu: 8, rack: a}
node b {gpu: 8, rack: b}
pods old 1 {lone: true, gpu: 2, on: [a], labels: {berth.dev/max-runtime: 1h}}
window friday {in: 2h, for: 4h, rack: a}
pods long 3 {lone: true, gpu: 4, labels: {berth.dev/max-runtime: 30h}}
schedule
> long-0: on b
> long-1: on b
> long-2: on a
windows friday
> friday: Upcoming on [a], Clear is False: 1 pod will be evicted
succeed pod old-0
wait 2h
> after 1h59m20s, window of long-2: evicted to clear nodes for Window "friday"
windows friday
> friday: Open on [a], Clear is False: 1 pod still to end
recreate
> nothing
windows friday
> friday: Open on [a], Clear is True: its nodes are clear
status long-2
> long-2: Admitted, NoRoom: wants 4 GPUs; the nodes it may use have 0 free (1 node set aside by a Window); room is reserved for it, due by 2030-01-02T06:00:00Z
wait 4h
> after 4h0m0s, long-2: on a

story A gang that needs one rack takes the Window's last
nodes a 2 {gpu: 8, rack: a}
nodes b 4 {gpu: 8, rack: b}
window friday {in: 2h, rack: a}
gang first {minMember: 2, topology: {required: rack}}
pods first 2 {gpu: 8}
pods any 2 {gpu: 8, labels: {berth.dev/min-member: "2"}}
gang last {minMember: 2, topology: {required: rack}}
pods last 2 {gpu: 8}
schedule
> first: 0 on b0, 1 on b1
> any: 0 on b2, 1 on b3
> last: 0 on a0, 1 on a1

story Work that waits stops counting as in time, and nothing starts only to be evicted
node a {gpu: 8, rack: a}
node b {gpu: 8, rack: b}
pods busy 2 {lone: true, gpu: 8, on: [a, b]}
window friday {in: 2h, rack: a}
pods late 2 {lone: true, gpu: 8, labels: {berth.dev/max-runtime: 1h}}
wait 90m
succeed pod busy-0 busy-1
schedule
> late-0: on b
> late-1: on a
wait 28m30s
succeed pod late-1
pods later 1 {lone: true, gpu: 8}
wait 1h
> after 31m30s, release of late-0: released: its gang has run for its maxRuntime

story Work whose own protections would outlast the start keeps off
node a {gpu: 8, rack: a}
window soon {in: 20m, rack: a}
gang cool {minMember: 1, protection: {cooldown: 30m}}
pods cool 1 {gpu: 1}
gang brief {minMember: 1, protection: {cooldown: 10m}}
pods brief 1 {gpu: 1}
gang spent {minMember: 1, protection: {maxEvictions: 0}}
pods spent 1 {gpu: 1}
schedule
> brief: 0 on a

story Promised work goes too, a gang whole, and an elastic one by no more than is in the way
queue team {deserved: {gpu: 64}}
nodes a 2 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
gang whole {queue: team, minMember: 2}
pods whole 2 {gpu: 8, on: [a0, b0]}
gang elastic {queue: team, minMember: 1}
pods elastic 2 {gpu: 8, on: [a1, b1]}
window friday {in: 1h, rack: a}
wait 1h
> after 59m20s, window of whole-0, whole-1: evicted to clear nodes for Window "friday"; its gang goes whole
> after 59m20s, window of elastic-0: evicted to clear nodes for Window "friday"
record whole
> whole: evictions 1

story A subgroup that its gang can spare goes alone
nodes a 1 {gpu: 8, rack: a}
nodes b 3 {gpu: 8, rack: b}
gang replicas {minSubGroup: 1, subGroups: [{name: x, minMember: 2}, {name: z, minMember: 2}]}
pods replicas 2 {gpu: 8, subgroup: x, on: [a0, b0]}
pods replicas 2 {gpu: 8, subgroup: z, on: [b1, b2]}
window now {rack: a}
schedule
> window of replicas-0, replicas-1: evicted to clear nodes for Window "now"; its subgroup goes whole

story A checkpoint is asked for in time, also across a restart
node a {gpu: 8, rack: a}
gang train {minMember: 1, protection: {checkpointTimeout: 10m}}
pods train 1 {gpu: 8, on: [a]}
window friday {in: 1h, rack: a}
wait 55m
> after 49m20s, train-0 is asked to checkpoint by 00:59:20
restart
wait 5m
> after 4m20s, window of train-0: evicted to clear nodes for Window "friday"

story A Window that is deleted or put off takes back its request
node a {gpu: 8, rack: a}
gang train {minMember: 1, protection: {checkpointTimeout: 10m}}
pods train 1 {gpu: 8, on: [a]}
window friday {in: 5m, rack: a}
schedule
> train-0 is asked to checkpoint by 00:10:00
window friday {in: 1h, rack: a}
wait 55m
> train-0 is no longer asked to checkpoint
> after 49m20s, train-0 is asked to checkpoint by 00:59:20
delete window friday
wait 1h
> train-0 is no longer asked to checkpoint

story A gang that ends while it is asked is forgotten
node a {gpu: 8, rack: a}
pods train 1 {lone: true, gpu: 8, on: [a], labels: {berth.dev/checkpoint-timeout: 10m}}
window friday {in: 5m, rack: a}
schedule
> train-0 is asked to checkpoint by 00:10:00
delete pod train-0
wait 1h
windows friday
> friday: Open on [a], Clear is True: its nodes are clear

story A core, a budget and another scheduler's pod stand in the way, and a node's own pods do not
node a {gpu: 8, rack: a}
gang serve {minMember: 1, preemptibility: non-preemptible}
pods serve 1 {gpu: 1, on: [a]}
budget web 0
pods web 2 {lone: true, gpu: 1, on: [a, a], labels: {budget: web}, status: {phase: Running}}
pods other 1 {foreign: true, on: [a]}
pods agent 1 {foreign: true, on: [a], owner: DaemonSet/agent}
window friday {in: 1h, rack: a}
windows friday
> friday: Upcoming on [a], Clear is False: 4 pods cannot be evicted (default/other-0: another scheduler's pod)
wait 1h
budget web 1
schedule
> window of web-0: evicted to clear nodes for Window "friday"
end
> nothing
delete pod other-0
windows friday
> friday: Open on [a], Clear is False: 2 pods cannot be evicted (default/serve: a gang's core)
gang serve {minMember: 1}
budget web 1
schedule
> window of serve-0: evicted to clear nodes for Window "friday"
> window of web-1: evicted to clear nodes for Window "friday"
end
> nothing
windows friday
> friday: Open on [a], Clear is True: its nodes are clear

story Of a gang that cannot go whole, as much goes as it can spare
node a {gpu: 8, rack: a}
gang serve {minMember: 2, preemptibility: semi-preemptible}
pods serve 4 {gpu: 1, on: [a, a, a, a]}
window now {rack: a}
schedule
> window of serve-3, serve-2: evicted to clear nodes for Window "now"
end
> nothing
windows now
> now: Open on [a], Clear is False: 2 pods cannot be evicted (default/serve: a gang's core)

story A pause holds it up, and does not use up the time for a checkpoint
configure {eviction: {paused: true}}
node a {gpu: 8, rack: a}
gang train {minMember: 1, protection: {checkpointTimeout: 10m}}
pods train 1 {gpu: 8, on: [a]}
window now {rack: a}
wait 3h
windows now
> now: Open on [a], Clear is False: 1 pod cannot be evicted (default/train: a pause of evictions)
configure {}
wait 1h
> train-0 is asked to checkpoint by 03:10:00
> after 10m0s, window of train-0: evicted to clear nodes for Window "now"

story A DaemonSet's pod starts and stays during maintenance
node a {gpu: 8, rack: a}
window now {rack: a}
daemonset agent {cpu: 1}
pods agent 1 {lone: true, cpu: 1, owner: DaemonSet/agent, spec: {nodeSelector: {kubernetes.io/hostname: a}}}
wait 1h
> agent-0: on a
windows now
> now: Open on [a], Clear is True: its nodes are clear

story Only its queues, and those below them, use a booking, and they use it first
queue research {}
queue pretraining {parent: research}
queue other {}
nodes a 2 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
pods mine 1 {lone: true, gpu: 4, on: [b0], labels: {berth.dev/queue: pretraining}}
pods theirs 1 {lone: true, gpu: 4, on: [b0], labels: {berth.dev/queue: other}}
window run {in: 1h, for: 4h, rack: b, queues: [research]}
wait 1h
> after 59m20s, window of theirs-0: evicted to clear nodes for Window "run"
end
> nothing
windows run
> run: Open on [b0 b1], Clear is True: its nodes are clear
pods mine 1 {lone: true, gpu: 8, labels: {berth.dev/queue: pretraining}}
schedule
> mine-1: on b1
pods theirs 3 {lone: true, gpu: 8, labels: {berth.dev/queue: other}}
schedule
> theirs-1: on a0
> theirs-2: on a1
succeed pod mine-1
status theirs-3
> theirs-3: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 0 free (2 nodes set aside by a Window); room is reserved for it as it frees up
wait 4h
> after 4h0m0s, theirs-3: on b1

story A guarantee is not met by nodes under maintenance
queue owner {guarantee: {gpu: 8}}
queue other {}
node a {gpu: 8, rack: a}
node b {gpu: 8, rack: b}
window now {for: 1h, rack: a}
pods theirs 1 {lone: true, gpu: 8, labels: {berth.dev/queue: other}}
status theirs-0
> theirs-0: Admitted, Withheld: wants 8 GPUs; of the 8 free, guarantees and holds, as for Queue "owner", keep 8
wait 1h
> after 1h0m0s, theirs-0: on a

story So many nodes are the cheapest in one rack, stay the same after a restart, and are replaced when one fails
queue run {}
queue default {}
nodes a 3 {gpu: 8, rack: a}
nodes b 3 {gpu: 8, rack: b}
node c0 {gpu: 8, rack: c}
pods old 2 {lone: true, gpu: 8, on: [a0, a1]}
skip 10h
pods young 2 {lone: true, gpu: 8, on: [b0, b1]}
skip 1h
pods young 1 {lone: true, gpu: 8, on: [b2]}
delete pod young-0
window run {in: 1h, nodes: 2, queues: [run]}
windows run
> run: Upcoming on [b0 b2], Clear is False: 1 pod will be evicted
succeed pod old-0 old-1
restart
windows run
> run: Upcoming on [b0 b2], Clear is False: 1 pod will be evicted
wait 1h
> after 59m20s, window of young-2: evicted to clear nodes for Window "run"
end
> nothing
patch node b0 {spec: {unschedulable: true}}
schedule
> window of young-1: evicted to clear nodes for Window "run"
end
> nothing
windows run
> run: Open on [b1 b2], Clear is True: its nodes are clear

story A gang that goes whole costs only once, a core rules its node out, and two Windows share no node
nodes a 5 {gpu: 8, rack: a}
gang pair {minMember: 2}
pods pair 2 {gpu: 3, on: [a1, a3]}
pods single 2 {lone: true, gpu: 4, on: [a2, a4]}
pods serve 1 {lone: true, cpu: 1, on: [a0], labels: {berth.dev/preemptibility: non-preemptible}}
window first {in: 1h, for: 1h, nodes: 2}
window second {in: 90m, for: 1h, nodes: 2}
window third {in: 3h, for: 1h, nodes: 2}
windows first second third
> first: Upcoming on [a1 a3], Clear is False: 2 pods will be evicted
> second: Upcoming on [a2 a4], Clear is False: 2 pods will be evicted
> third: Upcoming on [a1 a3], Clear is False: 2 pods will be evicted

story It spans racks if none has enough, and says what is wrong with it
nodes a 2 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
window wide {in: 1h, for: 1h, nodes: 3}
window vast {in: 2h, for: 1h, nodes: 9}
window empty {in: 3h, for: 1h, rack: z}
window stray {in: 4h, for: 1h, rack: a, queues: [missing]}
window backwards {in: 5h, for: -1h}
windows wide vast empty stray backwards
> wide: Upcoming on [a0 a1 b0], Clear is False: nothing is in its way
> vast: Upcoming on [a0 a1 b0 b1], Clear is False: spec.nodes: it wants 9, and selects only 4
> empty: Upcoming on [], Clear is False: spec.nodeSelector: it selects no node
> stray: Upcoming on [a0 a1], Clear is False: spec.queues: Queue "missing" does not exist
> backwards: Invalid on [], Clear is False: spec.end: must be after spec.start

story A node that comes, or gains the label, is set aside too
node a {gpu: 8, rack: b}
pods long 1 {lone: true, gpu: 8, on: [a]}
window now {rack: a}
schedule
> nothing
node new {gpu: 8, rack: a}
patch node a {metadata: {labels: {rack: a}}}
schedule
> window of long-0: evicted to clear nodes for Window "now"
delete node new
recreate
> nothing
patch node a {metadata: {labels: {rack: b}}}
schedule
> long-0: on a

story Spare room leaves a booking's nodes
queue run {}
queue default {}
node a {gpu: 8, rack: a}
node b {gpu: 8, rack: b}
gang train {minMember: 1, spares: 1, protection: {checkpointTimeout: 10m}}
pods train 1 {gpu: 8, on: [a]}
window run {in: 1h, rack: b, queues: [run]}
wait 1h
pods mine 1 {lone: true, gpu: 8, labels: {berth.dev/queue: run, berth.dev/checkpoint-timeout: 10m}}
schedule
> mine-0: on b

story A restart keeps the deadline of a request that was made late
node a {gpu: 8, rack: a}
gang train {minMember: 1, protection: {checkpointTimeout: 10m}}
pods train 1 {gpu: 8, on: [a]}
window soon {in: 1h, rack: a}
wait 55m
> after 49m20s, train-0 is asked to checkpoint by 00:59:20
patch pod train-0 {metadata: {annotations: {berth.dev/checkpoint-requested-at: "2030-01-01T00:52:00Z"}}}
restart
wait 10m
> after 4m20s, window of train-0: evicted to clear nodes for Window "soon"

story A gang that only a window keeps out is told so
node a {gpu: 8, rack: a}
window friday {in: 1h, for: 4h, rack: a}
wait 2h
pods train 1 {lone: true, gpu: 8}
outlook train-0
> train-0: wants 8 GPUs; the nodes it may use have 0 free (1 node set aside by a Window); it would not fit outside the Window even if berth ran nothing else
>   place 0, starts when the Window ends, it asks for less, or there are more nodes that it may use
wait 4h
> after 3h0m0s, train-0: on a

story A claimant keeps its room when a window comes, though another claimant loses its own
node a {gpu: 4, rack: a}
node b {gpu: 4, rack: b}
queue x {deserved: {gpu: 4}}
queue z {deserved: {gpu: 4}}
pods low 1 {lone: true, gpu: 4, labels: {berth.dev/queue: x}, on: [a]}
pods lesser 1 {lone: true, gpu: 4, labels: {berth.dev/queue: z}, on: [b]}
pods first 1 {lone: true, gpu: 4, priority: 5, labels: {berth.dev/queue: x}}
pods second 1 {lone: true, gpu: 4, priority: 5, labels: {berth.dev/queue: z}}
schedule
> gang-preempt of low-0: preempted for default/first-0, which has a higher priority in Queue "x"
> gang-preempt of lesser-0: preempted for default/second-0, which has a higher priority in Queue "z"
window now {in: 0s, for: 4h, rack: a}
nominated
> second-0 to b
end
> second-0: on b

story A claimant may lose its Gang while a Window is ahead
node a {gpu: 8, rack: a}
window friday {in: 2h, for: 4h, rack: a}
pods low 1 {lone: true, gpu: 8, on: [a]}
gang urgent {minMember: 1, protection: {cooldown: 10m}}
pods urgent 1 {gpu: 8, priority: 5}
schedule
> gang-preempt of low-0: preempted for default/urgent, which has a higher priority in Queue "default"
delete gang urgent
status urgent
> urgent: Pending, GangNotFound: Gang "urgent" does not exist
