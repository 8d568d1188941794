story A gang is admitted on its minResources before it has pods, and each vote counts those before it
nodes n 4 {gpu: 8}
queue default {limit: {gpu: 16}}
gang a {minMember: 2, minResources: {gpu: 8}}
gang b {minResources: {gpu: 8}}
gang c {minResources: {gpu: 8}}
status
> a: admitted
> b: admitted
> a: Admitted, TooFewPods: needs 2 pods to start and has 0
> b: Admitted, TooFewPods: needs 1 pod to start and has 0
> c: Pending, QueueLimit: wants 8 GPUs; Queue "default" is limited to 16, and uses or has promised 16
pods a 2 {gpu: 4}
status a c
> a: 0..1 on n0
> a: Running
> c: Pending, QueueLimit: wants 8 GPUs; Queue "default" is limited to 16, and uses or has promised 16
succeed pod a-0 a-1
status a c
> c: admitted
> a: Finished
> c: Admitted, TooFewPods: needs 1 pod to start and has 0

story A gang that has pods does not take room that was promised to one that has none
nodes n 4 {gpu: 8}
queue default {limit: {gpu: 8}}
gang promised {minResources: {gpu: 8}}
schedule
> promised: admitted
pods late 1 {gpu: 1, lone: true}
status late-0
> late-0: Pending, QueueLimit: wants 1 GPU; Queue "default" is limited to 8, and uses or has promised 8
delete gang promised
schedule
> late-0: on n0

story A parent's limit counts the admissions of all below it
nodes n 4 {gpu: 8}
queue org {limit: {gpu: 8}}
queue a {parent: org}
queue b {parent: org}
gang a {queue: a, minResources: {gpu: 6}}
schedule
> a: admitted
gang b {queue: b, minResources: {gpu: 6}}
status b
> b: Pending, QueueLimit: wants 6 GPUs; Queue "org" is limited to 8, and uses or has promised 6

story The cluster admits a fifth more than it has, and a gang whose pods exist whatever it has promised
nodes n 5 {gpu: 8}
gang a {minResources: {gpu: 40}}
gang b {minResources: {gpu: 8}}
gang c {minResources: {gpu: 1}}
status c
> a: admitted
> b: admitted
> c: Pending, Overcommit: wants 1 GPU; the cluster admits up to 48, and uses or has promised 48
pods lone 1 {gpu: 1, lone: true}
schedule
> lone-0: on n0
configure {admission: {overcommitFactor: 1.25}}
schedule
> c: admitted

story The SLA passes overcommit, but never a limit or a quota
configure {admission: {holdTimeout: 10h}}
node n0 {gpu: 8}
queue default
queue small {limit: {gpu: 4}}
object {apiVersion: v1, kind: ResourceQuota, metadata: {name: team, namespace: poor}, spec: {hard: {requests.nvidia.com/gpu: 4}}}
gang first {minResources: {gpu: 8}}
gang due {minResources: {gpu: 8}, maxWait: 1h}
gang limited {queue: small, minResources: {gpu: 8}, maxWait: 1h}
gang poor/job {minResources: {gpu: 8}, maxWait: 1h}
wait 2h
> first: admitted
> after 1h0m0s, due: admitted
status limited poor/job
> limited: Pending, QueueLimit: wants 8 GPUs; Queue "small" is limited to 4, and uses or has promised 0
> poor/job: Pending, ResourceQuota: wants 8 GPUs; ResourceQuota "team" allows 4, and the namespace uses or was promised 0

story Small gangs pass one that waits for its limit, until it has waited the queue's minWait
nodes n 2 {gpu: 8}
queue default {limit: {gpu: 8}, minWait: 10m}
pods old 1 {gpu: 4, lone: true}
pods large 1 {gpu: 8, lone: true}
pods small 1 {gpu: 1, lone: true}
wait 11m
> old-0: on n0
> small-0: on n0
pods small 1 {gpu: 1, lone: true}
status large-0 small-1
> large-0: Pending, QueueLimit: wants 8 GPUs; Queue "default" is limited to 8, and uses or has promised 5
> small-1: Pending, InLine: waits behind an earlier gang in Queue "default"
succeed pod old-0 small-0
schedule
> large-0: on n0
succeed pod large-0
schedule
> small-1: on n0

story A full cluster admits a gang that could reclaim
node n0 {gpu: 8}
queue owner {deserved: {gpu: 8}}
queue guest
pods guest 1 {gpu: 8, lone: true, labels: {berth.dev/queue: guest}}
schedule
> guest-0: on n0
gang more {queue: guest, minResources: {gpu: 8}}
gang claim {queue: owner, minResources: {gpu: 8}}
schedule
> claim: admitted

story So does a parent at its limit
nodes n 2 {gpu: 8}
queue org {limit: {gpu: 8}}
queue owner {parent: org, deserved: {gpu: 8}}
queue guest {parent: org}
pods guest 1 {gpu: 8, lone: true, labels: {berth.dev/queue: guest}}
schedule
> guest-0: on n0
gang claim {queue: owner, minResources: {gpu: 8}}
schedule
> claim: admitted

story A full cluster and a full queue admit a gang that could preempt, unless it never does
node n0 {gpu: 8}
queue default {limit: {gpu: 8}}
object {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9}
object {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: polite}, value: 10, preemptionPolicy: Never}
pods old 1 {gpu: 8, lone: true}
schedule
> old-0: on n0
gang polite {priorityClassName: polite, minResources: {gpu: 8}}
gang urgent {priorityClassName: high, minResources: {gpu: 8}}
schedule
> urgent: admitted

story A gang that could not fit even the empty cluster is charged nothing
nodes n 2 {gpu: 8}
queue default {limit: {gpu: 20}, minWait: 1s}
gang vast {minResources: {gpu: 17}}
gang wide {minResources: {gpu: 16}}
pods wide 1 {gpu: 16}
wait 1m
> vast: admitted
gang sound {minResources: {gpu: 16}}
status
> sound: admitted
> sound: Admitted, TooFewPods: needs 1 pod to start and has 0
> vast: Admitted, TooFewPods: needs 1 pod to start and has 0
> wide: Pending, NoRoom: wants 1 pod of 16 GPUs; the nodes it may use have room for 0 (2 nodes short of GPUs); it would not fit even if berth ran nothing else
shares gpu
> default: share 16, waiting 16

story Nor is one whose pods turn out to fit no node
nodes n 2 {gpu: 8}
queue default {limit: {gpu: 16}}
gang wide {minResources: {gpu: 16}}
gang next {minResources: {gpu: 16}}
schedule
> wide: admitted
pods wide 1 {gpu: 16}
status
> next: admitted
> next: Admitted, TooFewPods: needs 1 pod to start and has 0
> wide: Admitted, NoRoom: wants 1 pod of 16 GPUs; the nodes it may use have room for 0 (2 nodes short of GPUs); it would not fit even if berth ran nothing else

story Nor one that the SLA lets in although its minResources are more than there is
node n0 {gpu: 8}
queue default {minWait: 1s}
gang podless {minResources: {gpu: 9}, maxWait: 1s}
gang spark {minResources: {gpu: 9}, maxWait: 1s}
pods spark 2 {gpu: 1, cpu: 40}
wait 1m
> after 1s, podless: admitted
> after 1s, spark: 0 on n0
gang sound {minResources: {gpu: 7}}
pods sound 1 {gpu: 7}
schedule
> sound: 0 on n0

story Nor one that was admitted before its limit fell below what it needs
nodes n 2 {gpu: 8}
queue default
pods old 1 {gpu: 4, lone: true}
gang large {minMember: 2}
pods large 2 {gpu: 8}
status large
> old-0: on n0
> large: Admitted, NoRoom: wants 16 GPUs; the nodes it may use have 12 free; room is reserved for it as it frees up
queue default {limit: {gpu: 8}}
pods small 1 {gpu: 4, lone: true}
status large
> small-0: on n0
> large: Admitted, QueueLimit: wants 16 GPUs; Queue "default" is limited to 8, and uses or has promised 8

story An admission lapses if the pods do not come, for longer each time
node n0 {gpu: 8}
gang idle {minResources: {gpu: 8}}
gang next {minResources: {gpu: 8}}
wait 6m
> idle: admitted
> after 5m0s, next: admitted
status idle
> idle: Pending, AdmissionLapsed: was admitted, but its pods did not come; it is put to the vote again when they do, or at 2030-01-01T00:10:00Z
delete gang next
wait 30m
> after 4m0s, idle: admitted
> after 19m0s, idle: admitted
restart
status idle
> idle: Pending, AdmissionLapsed: was admitted, but its pods did not come; it is put to the vote again when they do, or at 2030-01-01T00:50:00Z
wait 15m
> after 14m0s, idle: admitted
wait 5m
pods idle 1 {gpu: 8}
status idle
> idle: 0 on n0
> idle: Running

story It lapses too if the pods ask for all of its minResources, and are too few
node n0 {gpu: 8}
gang short {minMember: 2, minResources: {gpu: 8}}
pods short 1 {gpu: 8}
gang next {minResources: {gpu: 8}}
wait 6m
> after 5m0s, next: admitted

story A restart neither ends an admission nor makes it last longer
node n0 {gpu: 8}
gang idle {minResources: {gpu: 8}}
gang next {minResources: {gpu: 8}}
wait 3m
> idle: admitted
restart
wait 3m
> after 2m0s, next: admitted

story A gang that asks for more after its admission is put to the vote again
nodes n 4 {gpu: 8}
queue default {limit: {gpu: 8}}
gang sly {minResources: {gpu: 1}}
schedule
> sly: admitted
gang sly {minResources: {gpu: 16}}
status
> sly: Pending, QueueLimit: wants 16 GPUs; Queue "default" is limited to 8, and uses or has promised 0
gang sly {minResources: {gpu: 1}}
schedule
> sly: admitted
pods sly 1 {gpu: 8}
patch gang sly {spec: {minMember: 2}}
pods sly 1 {gpu: 8}
status
> sly: Admitted, QueueLimit: wants 16 GPUs; Queue "default" is limited to 8, and uses or has promised 0

story A finished gang is not admitted again
node n0 {gpu: 8}
gang done {minResources: {gpu: 7}}
gang broken {minResources: {gpu: 1}}
pods done 1 {gpu: 7}
pods broken 1 {gpu: 1}
schedule
> done: 0 on n0
> broken: 0 on n0
succeed pod done-0
fail pod broken-0
schedule
> nothing
delete pod done-0 broken-0
wait 1h
restart
wait 1h
status
> broken: Finished
> done: Finished

story A pod that exists is charged once against a ResourceQuota
nodes n 2 {gpu: 8}
object {apiVersion: v1, kind: ResourceQuota, metadata: {name: team, namespace: default}, spec: {hard: {requests.nvidia.com/gpu: 8}}}
gang a {minMember: 3, minResources: {gpu: 6}}
pods a 2 {gpu: 2}
patch resourcequota team {status: {used: {requests.nvidia.com/gpu: 4}}}
status a
> a: Admitted, TooFewPods: needs 3 pods to start and has 2
gang b {minResources: {gpu: 2}}
gang c {minResources: {gpu: 1}}
status b c
> b: admitted
> b: Admitted, TooFewPods: needs 1 pod to start and has 0
> c: Pending, ResourceQuota: wants 1 GPU; ResourceQuota "team" allows 8, and the namespace uses or was promised 8
patch resourcequota team {spec: {hard: {requests.nvidia.com/gpu: 9}}}
schedule
> c: admitted

story A quota counts other schedulers' pods, and only the classes in its scope
node n0 {gpu: 8}
object {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9}
object {apiVersion: v1, kind: ResourceQuota, metadata: {name: high, namespace: default}, spec: {hard: {cpu: 4}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}}, status: {used: {cpu: 3}}}
gang plain {minResources: {cpu: 8}}
gang urgent {priorityClassName: high, minResources: {cpu: 2}}
status urgent
> plain: admitted
> urgent: Pending, ResourceQuota: wants 2 CPUs; ResourceQuota "high" allows 4, and the namespace uses or was promised 3
delete resourcequota high
schedule
> urgent: admitted

story Two Spark drivers do not fill a queue so that neither gets an executor
node n0
queue default {limit: {cpu: 10}}
gang one {minResources: {cpu: 10}}
gang two {minResources: {cpu: 10}}
pods one 1 {cpu: 5}
pods two 1 {cpu: 5}
status two
> one: 0 on n0
> two: Pending, QueueLimit: wants 10 CPUs; Queue "default" is limited to 10, and uses or has promised 10
pods one 1 {cpu: 5}
schedule
> one: 1 on n0
succeed pod one-0 one-1
schedule
> two: 0 on n0

story Nor do they fill the cluster
node n0 {cpu: 10}
gang one {minResources: {cpu: 10}}
gang two {minResources: {cpu: 10}}
pods one 1 {cpu: 5}
pods two 1 {cpu: 5}
status two
> one: 0 on n0
> two: Pending, Overcommit: wants 10 CPUs; the cluster admits up to 12, and uses or has promised 10
pods one 1 {cpu: 5}
schedule
> one: 1 on n0

story Room is held for a started gang's later pods, across a restart, until that expires
node n0 {cpu: 10}
gang spark {minResources: {cpu: 8}}
pods spark 1 {cpu: 2}
schedule
> spark: 0 on n0
pods other 1 {cpu: 4, lone: true}
status other-0
> other-0: Admitted, Withheld: wants 4 CPUs; of the 8 free, other gangs' later pods keep 6
wait 2m
restart
wait 1h
> after 3m0s, other-0: on n0

story A hold on borrowed room is reclaimed
node n0 {cpu: 10}
queue owner {deserved: {cpu: 8}}
queue guest
gang spark {queue: guest, minResources: {cpu: 10}}
pods spark 1 {cpu: 2}
schedule
> spark: 0 on n0
pods owner 1 {cpu: 8, lone: true, labels: {berth.dev/queue: owner}}
schedule
> owner-0: on n0

story It is not reclaimed by a gang that would still lack room
nodes n 2 {cpu: 10}
queue owner {deserved: {cpu: 20}}
queue guest {evictionsPaused: true}
gang spark {queue: guest, minResources: {cpu: 18}, minMember: 2}
pods spark 2 {cpu: 6}
schedule
> spark: 0 on n0, 1 on n1
pods owner 1 {cpu: 5, lone: true, labels: {berth.dev/queue: owner}}
shares cpu guest
> guest: deserved 0, share 15, used 12, borrowed 12, waiting 6

story A hold gives no right to another queue's guarantee
node n0 {cpu: 10}
queue owner {guarantee: {cpu: 4}}
queue guest
gang spark {queue: guest, minResources: {cpu: 10}}
pods spark 10 {cpu: 1}
schedule
> spark: 0..5 on n0

story A length of time that makes no sense is reported on its gang
node n0
gang a {maxWait: soon}
gang b {maxRuntime: -5}
pods c 1 {lone: true, labels: {berth.dev/max-runtime: 1w}}
status
> a: Pending, Invalid: spec.maxWait: "soon" is not a length of time such as 90s, 10m, 1h30m, or bare seconds such as 600
> b: Pending, Invalid: spec.maxRuntime: "-5" is not a length of time such as 90s, 10m, 1h30m, or bare seconds such as 600
> c-0: Pending, Invalid: label berth.dev/max-runtime: "1w" is not a length of time such as 90s, 10m, 1h30m, or bare seconds such as 600

story Room that is claimed does not count as kept for later pods
node n0 {cpu: 10}
node n1 {cpu: 10}
gang spark {minResources: {cpu: 6}}
pods spark 1 {cpu: 4, priority: 9, on: [n0]}
pods low 1 {cpu: 2, lone: true, on: [n1]}
skip 1m
pods urgent 1 {cpu: 10, lone: true, priority: 5}
schedule
> gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
pods other 1 {cpu: 5, lone: true}
why other-0
> other-0: Withheld: wants 5 CPUs; of the 14 free, other gangs' later pods keep 2, and evictions under way keep 10

story Nor does a guarantee that its queue has claimed
node n0 {cpu: 10}
node n1 {cpu: 10}
queue owner {deserved: {cpu: 10}, guarantee: {cpu: 10}}
queue guest
pods low 2 {cpu: 4, lone: true, labels: {berth.dev/queue: guest}, on: [n0, n1]}
skip 1h
pods urgent 1 {cpu: 10, lone: true, labels: {berth.dev/queue: owner}}
schedule
> gang-reclaim of low-0: reclaimed for default/urgent-0: its Queue "owner" is promised the room, which this pod had borrowed
pods other 1 {cpu: 7, lone: true, labels: {berth.dev/queue: guest}}
why other-0
> other-0: Withheld: wants 7 CPUs; of the 12 free, evictions under way keep 10

story A first wave is told of the room that is kept for another gang's later pods
node n0 {cpu: 10}
gang spark {minResources: {cpu: 8}}
pods spark 1 {cpu: 2}
schedule
> spark: 0 on n0
gang next {minMember: 2, minResources: {cpu: 4}}
pods next 1 {cpu: 1, labels: {berth.dev/first-wave: "1"}}
status next
> next: Admitted, NoRoom: wants 4 CPUs; the nodes it may use have 2 free; more is held for the missing pods of a running gang
