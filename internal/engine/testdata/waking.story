story A parked gang wakes once enough is freed
nodes n 2 {gpu: 8}
pods old 2 {gpu: 8, on: [n0, n1], foreign: true}
gang train {minMember: 2}
pods train 2 {gpu: 8}
schedule
> nothing
delete pod old-0
schedule
> nothing
succeed pod old-1
schedule
> train: 0 on n0, 1 on n1

story It wakes when a node comes, grows, loses a taint or gains a label
pods train 4 {gpu: 8, lone: true, spec: {nodeSelector: {pool: gpu}}}
node small {gpu: 4, labels: {pool: gpu}}
node tainted {gpu: 8, labels: {pool: gpu}, spec: {taints: [{key: broken, effect: NoSchedule}]}}
node other {gpu: 8}
schedule
> nothing
node new {gpu: 8, labels: {pool: gpu}}
schedule
> train-0: on new
node small {gpu: 8, labels: {pool: gpu}}
schedule
> train-1: on small
node tainted {gpu: 8, labels: {pool: gpu}}
schedule
> train-2: on tainted
node other {gpu: 8, labels: {pool: gpu}}
schedule
> train-3: on other

story It wakes when a host port is freed
node n0
pods old 1 {on: [n0], foreign: true, spec: {containers: [{name: main, ports: [{containerPort: 80, hostPort: 80}]}]}}
pods new 1 {lone: true, spec: {containers: [{name: main, ports: [{containerPort: 80, hostPort: 80}]}]}}
schedule
> nothing
delete pod old-0
schedule
> new-0: on n0

story Equal gangs wake in order, and as many as fit
nodes n 1 {gpu: 8}
pods old 1 {gpu: 8, on: [n0], foreign: true}
pods job 3 {gpu: 4, lone: true}
schedule
> nothing
pods urgent 1 {gpu: 4, lone: true, priority: 10}
schedule
> nothing
delete pod old-0
schedule
> urgent-0: on n0
> job-0: on n0

story Freed room goes to a minimum before a surplus that waited longer
nodes n 1 {gpu: 8}
pods old 1 {gpu: 4, on: [n0], foreign: true}
gang elastic
pods elastic 2 {gpu: 4, priority: 10}
schedule
> elastic: 0 on n0
pods late 1 {gpu: 4, lone: true}
delete pod old-0
schedule
> late-0: on n0

story A refused binding frees its room for others
nodes n 1 {gpu: 8}
pods job 2 {gpu: 8, lone: true}
refuse job-0
schedule
> job-0: on n0
> job-0 is refused
> job-1: on n0
wait 10s
why job-0
> job-0: NoRoom: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up

story A waiting gang's amounts follow the cluster within seconds
nodes n 1 {gpu: 8}
pods big 1 {gpu: 16, lone: true}
status big-0
> big-0: Pending, NoRoom: wants 16 GPUs; the nodes it may use have 8 free; it would not fit even if berth ran nothing else
pods small 1 {gpu: 2, on: [n0], foreign: true}
wait 5s
status big-0
> big-0: Pending, NoRoom: wants 16 GPUs; the nodes it may use have 6 free; it would not fit even if berth ran nothing else

story Time alone changes nothing
nodes n 1 {gpu: 8}
pods big 1 {gpu: 16, lone: true}
wait 24h
status
> big-0: Pending, NoRoom: wants 16 GPUs; the nodes it may use have 8 free; it would not fit even if berth ran nothing else

story A binding in flight holds its room, until its pod is gone
nodes n 1 {gpu: 8}
pods job 2 {gpu: 8, lone: true}
decide
> job-0: on n0
patch pod job-0 {metadata: {labels: {edited: "true"}}}
decide
delete pod job-0
schedule
> job-1: on n0

story It gives its room back if someone else binds the pod elsewhere
nodes n 1 {gpu: 8}
pods job 2 {gpu: 8, lone: true}
decide
> job-0: on n0
patch pod job-0 {spec: {nodeName: elsewhere}}
schedule
> job-1: on n0

story A restart among a gang's bindings completes the gang
configure {eviction: {paused: true}}
nodes n 2 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 8}
decide
> train: 0 on n0, 1 on n1
land train-1
pods urgent 1 {gpu: 8, priority: 10, lone: true}
restart
schedule
> train: 0 on n0

story A gang wakes when its home moves, although that frees no room for it
node a0 {gpu: 8, rack: a}
node b0 {gpu: 8, rack: b}
pods old 1 {gpu: 8, on: [a0], foreign: true}
gang train {minMember: 1, topology: {required: rack}}
pods train 2 {on: [a0, b0]}
pods train 1 {gpu: 8}
schedule
> nothing
delete pod train-0
schedule
> train: 2 on b0

story A new label or a lifted cordon wakes what it lets in
nodes n 2 {gpu: 8}
patch node n1 {spec: {unschedulable: true}}
pods first 1 {gpu: 1, lone: true}
pods picky 1 {gpu: 1, lone: true, spec: {nodeSelector: {disk: fast}}}
pods large 1 {gpu: 8, lone: true}
schedule
> first-0: on n0
patch node n0 {metadata: {labels: {disk: fast}}}
schedule
> picky-0: on n0
patch node n1 {spec: {unschedulable: false}}
schedule
> large-0: on n1

story A taint on one node opens others to a spread that no longer counts it
node n0 {gpu: 8, rack: a}
node n1 {gpu: 0, rack: b}
pods web 2 {gpu: 1, lone: true, labels: {app: web}, spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honor, labelSelector: {matchLabels: {app: web}}}]}}
schedule
> web-0: on n0
patch node n1 {spec: {taints: [{key: odd, effect: NoSchedule}]}}
schedule
> web-1: on n0

story A DaemonSet's pod gains its rights when its node gets the label that the template asks for
node n0 {cpu: 1}
pods work 1 {cpu: 1, lone: true, on: [n0]}
daemonset agent {cpu: 1, spec: {nodeSelector: {disk: fast}}}
pods agent 1 {cpu: 1, lone: true, owner: DaemonSet/agent, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
schedule
> nothing
patch node n0 {metadata: {labels: {disk: fast}}}
wait 2s
> required-node of work-0: evicted for default/agent-0, which can run only on this node

story A claimant starts before its victim has gone, on what it holds and what frees up elsewhere
nodes n 3 {gpu: 4}
pods first 1 {gpu: 3, lone: true, priority: 9, on: [n0]}
pods victim 1 {gpu: 3, lone: true, on: [n1]}
gang wide {minMember: 3}
pods wide 3 {gpu: 2, priority: 5}
schedule
> gang-preempt of victim-0: preempted for default/wide, which has a higher priority in Queue "default"
delete pod first-0
schedule
> wide: 0 on n2, 1..2 on n0
