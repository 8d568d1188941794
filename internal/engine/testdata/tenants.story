# Nothing that a tenant can write gets it more than its queue allows. Here the namespace a is a tenant's, since a
# Queue's selector picks it.

story A namespace cannot use another team's queue, by a label, an annotation or a Gang
node n0 {gpu: 4}
object {apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {team: a}}}
queue a {namespaceSelector: {matchLabels: {team: a}}}
queue org {namespaceSelector: {matchLabels: {team: b}}}
queue b {parent: org, namespaceSelector: {}}
pods a/label 1 {gpu: 1, lone: true, labels: {berth.dev/queue: b}}
pods a/note 1 {gpu: 1, lone: true, annotations: {berth.dev/queue: b}}
object {apiVersion: scheduling.berth.dev/v1alpha1, kind: Gang, metadata: {name: made, namespace: a, labels: {berth.dev/generated: "true"}}, spec: {queue: b}, status: {phase: Admitted, queue: b, admittedAt: "2029-01-01T00:00:00Z"}}
pods a/made 1 {gpu: 1}
status
> a/label-0: Pending, QueueForbidden: Queue "b" is not open to the namespace "a"
> a/made: Pending, QueueForbidden: Queue "b" is not open to the namespace "a"
> a/note-0: Pending, QueueForbidden: Queue "b" is not open to the namespace "a"

story Pods that run stay on their tenant's books, whatever becomes of their labels or their Gang
node n0 {gpu: 8}
object {apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {team: a}}}
queue org
queue a {parent: org, limit: {gpu: 5}, namespaceSelector: {matchLabels: {team: a}}}
queue b {parent: org, namespaceSelector: {matchLabels: {team: b}}}
pods a/run 4 {gpu: 1, lone: true}
gang a/train
pods a/train 1 {gpu: 1}
schedule
> a/run-0: on n0
> a/run-1: on n0
> a/run-2: on n0
> a/run-3: on n0
> a/train: 0 on n0
patch pod a/run-0 {metadata: {labels: {berth.dev/queue: nowhere}}}
patch pod a/run-1 {metadata: {labels: {berth.dev/queue: b}}}
patch pod a/run-2 {metadata: {labels: {berth.dev/queue: org}}}
patch pod a/run-3 {metadata: {labels: {berth.dev/gang: nothing}}}
delete gang a/train
pods a/more 1 {gpu: 1, lone: true}
why a/more-0
> a/more-0: QueueLimit: wants 1 GPU; Queue "a" is limited to 5, and uses or has promised 5
restart
usage a b
> a: 3 running, 3 waiting, uses [5 GPUs 5 pod slots], deserves map[]
> b: 0 running, 0 waiting, uses [], deserves map[]

story A tenant's DaemonSet is charged to its queue, and stays within the limit
nodes n 2 {cpu: 8}
object {apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {team: a}}}
queue a {deserved: {cpu: 8}, limit: {cpu: 4}, namespaceSelector: {matchLabels: {team: a}}}
queue default {deserved: {cpu: 8}}
pods work 4 {cpu: 4, lone: true, on: [n0, n0, n1, n1]}
daemonset a/agent {cpu: 4}
pods a/agent 1 {cpu: 4, lone: true, owner: DaemonSet/agent, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
pods a/agent 1 {cpu: 4, lone: true, owner: DaemonSet/agent, labels: {berth.dev/queue: nowhere}, spec: {nodeSelector: {kubernetes.io/hostname: n1}}}
schedule
> required-node of work-0: evicted for a/agent-0, which can run only on this node
end
> a/agent-0: on n0
why a/agent-1
> a/agent-1: CoreQuota: wants 4 CPUs; of work that cannot be evicted, Queue "a" may run 4, and runs 4
usage a
> a: 1 running, 1 waiting, uses [4 CPUs 1 pod slot], deserves map[cpu:4]
# The administrator's word takes it off the books.
configure {eviction: {requiredNodeNamespaces: [a]}}
wait 5s
> required-node of work-2: evicted for a/agent-1, which can run only on this node
end
> a/agent-1: on n1
usage a
> a: 0 running, 0 waiting, uses [], deserves map[cpu:4]

story A tenant's pinned system-critical pod must fit what its queue deserves
node n0 {gpu: 8}
object {apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {team: a}}}
queue a {deserved: {gpu: 2}, namespaceSelector: {matchLabels: {team: a}}}
queue default {deserved: {gpu: 6}}
pods work 1 {gpu: 6, lone: true, on: [n0]}
pods a/critical 1 {gpu: 8, priority: 2000000000, lone: true, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
why a/critical-0
> a/critical-0: CoreQuota: wants 8 GPUs; of work that cannot be evicted, Queue "a" may run 2, and runs 0

story A system-critical priority is no way to borrow for good
node n0 {gpu: 4}
queue default {deserved: {gpu: 1}}
pods critical 2 {gpu: 1, priority: 2000000000, lone: true}
pods kube-system/dns 1 {gpu: 1, priority: 2000000000, lone: true}
why critical-1
> critical-0: on n0
> kube-system/dns-0: on n0
> critical-1: CoreQuota: wants 1 GPU; of work that cannot be evicted, Queue "default" may run 1, and runs 1

story A bound pod that is given a DaemonSet for its owner can still be reclaimed
node n0 {cpu: 8}
object {apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {team: a}}}
queue a {deserved: {cpu: 1}, namespaceSelector: {matchLabels: {team: a}}}
queue default {deserved: {cpu: 7}}
daemonset a/agent {cpu: 1}
pods a/big 1 {cpu: 8, lone: true, owner: DaemonSet/agent, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
schedule
> a/big-0: on n0
pods owner 1 {cpu: 7, lone: true}
schedule
> gang-reclaim of a/big-0: reclaimed for default/owner-0: its Queue "default" is promised the room, which this pod had borrowed

story A Gang that names a system class has its pods' priority
node n0 {gpu: 1}
gang squatter {priorityClassName: system-cluster-critical}
pods squatter 1 {gpu: 1, on: [n0]}
pods urgent 1 {gpu: 1, priority: 9, lone: true}
schedule
> gang-preempt of squatter-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story A core of one pod does not keep a whole minimum
node n0 {gpu: 4}
queue a {deserved: {gpu: 1}}
queue b {deserved: {gpu: 3}}
gang train {queue: a, minMember: 4}
pods train 4 {gpu: 1}
schedule
> train: 0..3 on n0
patch gang train {spec: {preemptibility: non-preemptible}}
record train
> train: evictions 0; core [{ 1}] of 1 GPUs, 3 elastic; preemptibility: a part of its core can be evicted until what its queue deserves has room for it
pods owner 1 {gpu: 3, lone: true, labels: {berth.dev/queue: b}}
schedule
> gang-reclaim of train-3, train-2, train-1: reclaimed for default/owner-0: its Queue "b" is promised the room, which this pod had borrowed
end
> owner-0: on n0

story A core does not grow with its pods
node n0 {gpu: 4}
queue default {deserved: {gpu: 1}}
gang serve {preemptibility: semi-preemptible}
pods serve 1 {gpu: 1}
pods big 1 {gpu: 3, priority: 1, lone: true}
record serve
> big-0: on n0
> serve: 0 on n0
> serve: evictions 0; core [{ 1}] of 1 GPUs, 0 elastic
patch pod big-0 {metadata: {labels: {berth.dev/gang: serve}}}
record serve
> serve: evictions 0; core [] of 0 GPUs, 4 elastic; preemptibility: a part of its core can be evicted until what its queue deserves has room for it

story A core does not follow its gang to another queue, but outlasts its own
node n0 {gpu: 4}
queue a {deserved: {gpu: 4}}
queue b {deserved: {gpu: 0}}
gang moves {queue: a, preemptibility: non-preemptible}
gang hides {queue: a, preemptibility: non-preemptible}
gang stays {queue: a, preemptibility: non-preemptible}
pods moves 1 {gpu: 1}
pods hides 1 {gpu: 1}
pods stays 1 {gpu: 1}
schedule
> moves: 0 on n0
> hides: 0 on n0
> stays: 0 on n0
patch gang moves {spec: {queue: b}}
patch gang hides {spec: {queue: nowhere}}
schedule
> nothing
delete queue a
record moves hides stays
> moves: evictions 0; core [] of 0 GPUs, 1 elastic; preemptibility: a part of its core can be evicted until what its queue deserves has room for it
> hides: evictions 0; core [] of 0 GPUs, 1 elastic; preemptibility: a part of its core can be evicted until what its queue deserves has room for it
> stays: evictions 0; core [{ 1}] of 1 GPUs, 0 elastic

story A spec that is broken on purpose does not make surplus core
node n0 {gpu: 4}
queue a {deserved: {gpu: 1}}
queue b {deserved: {gpu: 3}}
gang serve {queue: a, preemptibility: semi-preemptible}
pods serve 4 {gpu: 1}
schedule
> serve: 0..3 on n0
patch gang serve {spec: {maxWait: never}}
pods owner 1 {gpu: 3, lone: true, labels: {berth.dev/queue: b}}
schedule
> gang-reclaim of serve-0, serve-1, serve-2, serve-3: reclaimed for default/owner-0: its Queue "b" is promised the room, which this pod had borrowed; its gang goes whole

story A restart believes no more core than the queue's own status had
node n0 {gpu: 6}
queue a {deserved: {gpu: 2}}
queue b {deserved: {gpu: 4}}
gang honest {queue: a, preemptibility: non-preemptible, minMember: 2}
pods honest 2 {gpu: 1}
gang liar {queue: a, minMember: 2}
pods liar 2 {gpu: 1}
pods lone 1 {gpu: 2, lone: true, labels: {berth.dev/queue: a}}
schedule
> honest: 0..1 on n0
> liar: 0..1 on n0
> lone-0: on n0
queue a {deserved: {gpu: 0}}
patch gang liar {spec: {preemptibility: non-preemptible}, status: {core: {parts: [{pods: 2}]}}}
patch pod lone-0 {metadata: {labels: {berth.dev/preemptibility: non-preemptible}}}
restart
record honest liar
> honest: evictions 0; core [{ 2}] of 2 GPUs, 0 elastic
> liar: evictions 0; core [] of 0 GPUs, 2 elastic; preemptibility: a part of its core can be evicted until what its queue deserves has room for it
pods owner 1 {gpu: 4, lone: true, labels: {berth.dev/queue: b}}
schedule
> gang-reclaim of liar-0, liar-1: reclaimed for default/owner-0: its Queue "b" is promised the room, which this pod had borrowed; its gang goes whole
> gang-reclaim of lone-0: reclaimed for default/owner-0: its Queue "b" is promised the room, which this pod had borrowed

story An admission that berth did not grant is put to the vote
node n0 {gpu: 4}
queue default {limit: {gpu: 2}}
schedule
> nothing
object {apiVersion: scheduling.berth.dev/v1alpha1, kind: Gang, metadata: {name: forged, namespace: default}, spec: {minResources: {gpu: 4}}, status: {phase: Admitted, admittedAt: "2040-01-01T00:00:00Z"}}
status
> forged: Pending, QueueLimit: wants 4 GPUs; Queue "default" is limited to 2, and uses or has promised 0

story A count of lapses below zero counts as none
node n0 {gpu: 4}
object {apiVersion: scheduling.berth.dev/v1alpha1, kind: Gang, metadata: {name: odd, namespace: default}, spec: {minResources: {gpu: 4}}, status: {lapses: -5}}
wait 6m
> odd: admitted
status
> odd: Pending, AdmissionLapsed: was admitted, but its pods did not come; it is put to the vote again when they do, or at 2030-01-01T00:10:00Z

story A claim that is dated back does not cut another's lease short
node n0 {gpu: 1}
pods busy 1 {gpu: 1, lone: true, on: [n0], annotations: {berth.dev/busy-until: "2030-01-01T00:30:00Z"}}
object {apiVersion: scheduling.berth.dev/v1alpha1, kind: Gang, metadata: {name: eager, namespace: default}, status: {claimedAt: "2020-01-01T00:00:00Z"}}
pods eager 1 {gpu: 1, priority: 9}
restart
wait 31m
> after 30m0s, gang-preempt of busy-0: preempted for default/eager, which has a higher priority in Queue "default"

story Times that are dated ahead hold no longer than the queue allows
node n0 {gpu: 2}
object {apiVersion: scheduling.berth.dev/v1alpha1, kind: Gang, metadata: {name: spent, namespace: default}, spec: {protection: {maxEvictions: 3}}, status: {phase: Running, evictions: 2000000000, startedAt: "2040-01-01T00:00:00Z"}}
pods spent 1 {gpu: 1, on: [n0]}
object {apiVersion: scheduling.berth.dev/v1alpha1, kind: Gang, metadata: {name: broken, namespace: default}, spec: {minMember: 2}, status: {healBy: "2040-01-01T00:00:00Z"}}
pods broken 1 {gpu: 1, on: [n0]}
pods next 1 {gpu: 1, lone: true}
restart
wait 6m
> after 5m0s, release of broken-0: released: too few of the pods that it runs with came back
delete pod next-0
end
> nothing
pods urgent 1 {gpu: 2, priority: 9, lone: true}
wait 1h
> after 54m0s, gang-preempt of spent-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story A pod's own protections all end at its queue's cap
node n0 {gpu: 1}
queue default {maxProtection: 10m}
pods vault 1 {gpu: 1, lone: true, on: [n0], labels: {berth.dev/cooldown: 9999h, berth.dev/max-evictions: "0", berth.dev/checkpoint-timeout: 9999h}, annotations: {berth.dev/busy-until: "9999-01-01T00:00:00Z", berth.dev/checkpointed-at: "9999-01-01T00:00:00Z", berth.dev/checkpoint-requested-at: "9999-01-01T00:00:00Z"}}
pods urgent 1 {gpu: 1, priority: 9, lone: true}
wait 11m
> vault-0 is no longer asked to checkpoint
> after 10m0s, gang-preempt of vault-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story A nomination that berth did not make holds no room, and passes no limit
node n0 {gpu: 4}
queue a {limit: {gpu: 1}}
queue b
pods forged 1 {gpu: 4, lone: true, labels: {berth.dev/queue: a}, status: {nominatedNodeName: n0}}
pods honest 1 {gpu: 4, lone: true, labels: {berth.dev/queue: b}}
restart
why forged-0
> honest-0: on n0
> forged-0: QueueLimit: wants 4 GPUs; Queue "a" is limited to 1, and uses or has promised 0
nominated
> none

story Room that is held for later pods yields to a queue within its share, and passes no limit
node n0 {gpu: 8, cpu: 8}
queue a {deserved: {gpu: 2}}
queue b {deserved: {gpu: 6}}
queue c {limit: {gpu: 2}}
pods wave 1 {gpu: 1, gang: wave, labels: {berth.dev/queue: c, berth.dev/min-member: "8", berth.dev/first-wave: "1"}}
status wave
> wave: Pending, QueueLimit: wants 8 GPUs; Queue "c" is limited to 2, and uses or has promised 0; that counts 7 pods that will come later
gang hog {queue: a, minResources: {gpu: 8}}
pods hog 1 {gpu: 1}
schedule
> hog: 0 on n0
pods owner 1 {gpu: 6, lone: true, labels: {berth.dev/queue: b}}
schedule
> owner-0: on n0

story A limit on a class holds for plain requests, and one on the plain resource for claims
node plugin {gpu: 4}
node dra
devices h100 4 {on: [dra], for: nvidia.com/gpu}
queue a {limit: {h100.deviceclass.resource.k8s.io/devices: 1}}
queue b {limit: {gpu: 1}}
pods plain 2 {gpu: 1, lone: true, labels: {berth.dev/queue: a}}
pods implicit 1 {resources: {deviceclass.resource.kubernetes.io/h100: 1}, lone: true, labels: {berth.dev/queue: a}}
pods named 2 {lone: true, devices: {class: h100}, labels: {berth.dev/queue: b}}
why plain-1 implicit-0 named-1
> plain-0: on dra
> named-0: on dra
> plain-1: QueueLimit: wants 1 h100.deviceclass.resource.k8s.io/devices; Queue "a" is limited to 1, and uses or has promised 1
> implicit-0: QueueLimit: wants 1 h100.deviceclass.resource.k8s.io/devices; Queue "a" is limited to 1, and uses or has promised 1
> named-1: QueueLimit: wants 1 h100.deviceclass.resource.k8s.io/devices; Queue "b" is limited to 1, and uses or has promised 1

story What a queue deserves of a plain resource is enough for a core of it
node dra
devices h100 4 {on: [dra], for: nvidia.com/gpu}
queue a {deserved: {gpu: 4}}
queue b
pods firm 1 {gpu: 4, lone: true, labels: {berth.dev/queue: a, berth.dev/preemptibility: non-preemptible}}
schedule
> firm-0: on dra

story A claim for all of a node's devices, or with options, needs room in its queue for the most that it may get
nodes n 2
devices h100 4 {on: [n0, n1]}
queue default {limit: {h100.deviceclass.resource.k8s.io/devices: 3}}
object {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: all, namespace: default}, spec: {devices: {requests: [{name: main, exactly: {deviceClassName: h100, allocationMode: All}}]}}}
object {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: one, namespace: default}, spec: {devices: {requests: [{name: main, firstAvailable: [{name: two, deviceClassName: h100, allocationMode: ExactCount, count: 2}, {name: one, deviceClassName: h100, allocationMode: ExactCount, count: 1}]}]}}}
object {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: two, namespace: default}, spec: {devices: {requests: [{name: main, firstAvailable: [{name: two, deviceClassName: h100, allocationMode: ExactCount, count: 2}]}]}}}
pods all 1 {lone: true, claim: all}
pods one 1 {lone: true, claim: one}
pods two 1 {lone: true, claim: two}
why all-0 two-0
> one-0: on n0
> all-0: QueueLimit: wants 4 h100.deviceclass.resource.k8s.io/devices; Queue "default" is limited to 3, and uses or has promised 2
> two-0: QueueLimit: wants 2 h100.deviceclass.resource.k8s.io/devices; Queue "default" is limited to 3, and uses or has promised 2
delete pod one-0
schedule
> two-0: on n0
queue default {limit: {h100.deviceclass.resource.k8s.io/devices: 6}}
schedule
> all-0: on n1

story A DaemonSet's pod has no rights if it may get devices
node n0 {cpu: 1}
devices h100 1 {on: [n0]}
pods work 1 {cpu: 1, lone: true, on: [n0]}
daemonset agent {cpu: 1}
object {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: any, namespace: default}, spec: {devices: {requests: [{name: main, firstAvailable: [{name: one, deviceClassName: h100, allocationMode: ExactCount, count: 1}]}]}}}
pods agent 1 {cpu: 1, claim: any, lone: true, owner: DaemonSet/agent, spec: {nodeSelector: {kubernetes.io/hostname: n0}}}
schedule
> nothing

story A grace period is no protection without end
node n0 {gpu: 1}
pods slow 1 {gpu: 1, lone: true, on: [n0], spec: {terminationGracePeriodSeconds: 999999999999}}
pods urgent 1 {gpu: 1, priority: 9, lone: true}
schedule
> gang-preempt of slow-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
> slow-0 has 3600 seconds to end

story Nor does a claimant wait without end for a pod that its owner deleted
nodes n 2 {gpu: 1}
pods slow 1 {gpu: 1, lone: true, on: [n0]}
pods work 1 {gpu: 1, lone: true, on: [n1]}
patch pod slow-0 {metadata: {deletionTimestamp: "2030-01-11T00:00:00Z", deletionGracePeriodSeconds: 864000}}
pods urgent 1 {gpu: 1, priority: 9, lone: true}
wait 2h
> after 1h2m0s, gang-preempt of work-0: preempted for default/urgent-0, which has a higher priority in Queue "default"

story A gang whose requests cannot be added up is refused, and stops no other
node n0 {gpu: 1}
gang vast {minMember: 2000}
pods vast 2000 {memory: 1000Ti}
pods modest 1 {gpu: 1, lone: true}
status vast
> modest-0: on n0
> vast: Pending, Invalid: resources.requests: its pods' sum of "memory" is too large to count
