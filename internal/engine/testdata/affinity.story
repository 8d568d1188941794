story Members that avoid each other take a rack each
nodes a 2 {rack: a}
nodes b 2 {rack: b}
gang db {minMember: 3}
pods db 3 {labels: {app: db}, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack, labelSelector: {matchLabels: {app: db}}}]}}}}
status
> db: Pending, NoRoom: wants 3 pods; the nodes it may use have room for 2; it would not fit even if berth ran nothing else
node c0 {rack: c}
schedule
> db: 0 on c0, 1 on a0, 2 on b0

story A running pod's anti-affinity binds a newcomer that has none, until that pod is gone
nodes a 2 {rack: a}
pods hermit 1 {on: [a0], foreign: true, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack, labelSelector: {matchLabels: {app: noisy}}}]}}}}
pods noisy 1 {lone: true, labels: {app: noisy}}
pods quiet 1 {lone: true}
why noisy-0
> quiet-0: on a0
> noisy-0: NoRoom: wants 1 pod; the nodes it may use have room for 0 (2 nodes ruled out by pod anti-affinity)
terminate pod hermit-0
schedule
> nothing
delete pod hermit-0
schedule
> noisy-0: on a0

story Relabelling a running pod lets in one that avoided it
node n0
pods old 1 {on: [n0], foreign: true, labels: {app: db}}
pods new 1 {lone: true, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}]}}}}
schedule
> nothing
patch pod old-0 {metadata: {labels: {app: retired}}}
schedule
> new-0: on n0

story A pod waits for the peer that it seeks
nodes a 1 {rack: a}
nodes b 2 {rack: b}
pods web 1 {cpu: 1, lone: true, spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack, labelSelector: {matchLabels: {app: cache}}}]}}}}
why web-0
> web-0: NoRoom: wants 1 pod of 1 CPU; the nodes it may use have room for 0 (3 nodes ruled out by pod affinity)
pods cache 1 {cpu: 64, on: [b0], foreign: true, labels: {app: cache}}
schedule
> web-0: on b1

story A peer placed later in the same pass will do
nodes n 2
pods web 1 {lone: true, priority: 10, spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}]}}}}
pods cache 1 {lone: true, labels: {app: cache}}
schedule
> cache-0: on n0
> web-0: on n0

story A peer counts only if it matches all of the terms
nodes n 2
pods half 1 {on: [n0], foreign: true, labels: {app: db}}
pods half 1 {on: [n0], foreign: true, labels: {tier: hot}}
pods web 1 {lone: true, spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}, {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {tier: hot}}}]}}}}
schedule
> nothing
pods both 1 {on: [n1], foreign: true, labels: {app: db, tier: hot}}
schedule
> web-0: on n1

story Members that seek each other begin in a rack that holds them all
nodes a 1 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
nodes bare 2 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 8, labels: {app: train}, spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack, labelSelector: {matchLabels: {app: train}}}]}}}}
schedule
> train: 0 on b0, 1 on b1

story A leader goes where the workers that seek it have room
nodes a 1 {gpu: 4, rack: a}
nodes b 2 {gpu: 8, rack: b}
gang train {subGroups: [{name: workers, minMember: 2}, {name: leader}]}
pods train 2 {gpu: 8, subgroup: workers, spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack, labelSelector: {matchLabels: {role: leader}}}]}}}}
pods train 1 {cpu: 1, subgroup: leader, labels: {role: leader}}
schedule
> train: workers/0 on b0, workers/1 on b1, leader/2 on b0

story A term looks in its pod's namespace unless it names others
node n0
pods other/db 1 {on: [n0], foreign: true, labels: {app: db}}
pods here 1 {lone: true, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}]}}}}
pods there 1 {lone: true, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}, namespaces: [other]}]}}}}
pods anywhere 1 {lone: true, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}, namespaceSelector: {}}]}}}}
schedule
> here-0: on n0

story A namespace selector follows the namespace's labels
node n0
object {apiVersion: v1, kind: Namespace, metadata: {name: other}}
pods other/db 1 {on: [n0], foreign: true, labels: {app: db}}
pods web 1 {lone: true, spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}, namespaceSelector: {matchLabels: {team: data}}}]}}}}
schedule
> nothing
patch namespace other {metadata: {labels: {team: data}}}
schedule
> web-0: on n0

story A term with no selector selects no pod, and an empty selector every pod
node n0
pods old 1 {on: [n0], foreign: true}
pods everyone 1 {lone: true, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {}}]}}}}
pods nobody 1 {lone: true, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname}]}}}}
schedule
> nobody-0: on n0

story A term that does not parse holds its pod
node n0
pods job 1 {lone: true, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack, labelSelector: {matchExpressions: [{key: app, operator: Near}]}}]}}}}
status
> job-0: Pending, Invalid: spec.affinity.podAntiAffinity, required term 0: "Near" is not a valid label selector operator

story Workers that seek their own job go first if its launcher cannot share their rack
nodes a 2 {gpu: 8, rack: a}
node head {rack: b, labels: {role: head}}
gang train {minMember: 3}
pods train 1 {labels: {job: train}, spec: {nodeSelector: {role: head}}}
pods train 2 {gpu: 8, labels: {job: train}, spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack, labelSelector: {matchLabels: {job: train}}}]}}}}
schedule
> train: 0 on head, 1 on a0, 2 on a1
