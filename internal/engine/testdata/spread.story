# Topology spread constraints, and preferences.

story A gang spreads over zones, counting its own pods as it places them
nodes a 2 {gpu: 8, labels: {zone: a}}
nodes b 1 {gpu: 8, labels: {zone: b}}
nodes c 1 {gpu: 8, labels: {zone: c}}
gang web {minMember: 7}
pods web 7 {gpu: 1, labels: {app: web}, spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]}}
schedule
> web: 0 on a0, 1 on b0, 2 on c0, 3 on a0, 4 on b0, 5 on c0, 6 on a0

story A gang that fits only unevenly waits whole, until the small zone grows
node a {gpu: 8, labels: {zone: a}}
node b {gpu: 1, labels: {zone: b}}
gang web {minMember: 4}
pods web 4 {gpu: 1, labels: {app: web}, spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]}}
status
> web: Admitted, NoRoom: has pods that fit apart, but not all together
node b2 {gpu: 1, labels: {zone: b}}
schedule
> web: 0 on b, 1..2 on a, 3 on b2

story Pods that run already count, but not those that are being deleted
node a {gpu: 8, labels: {zone: a}}
node b {gpu: 8, labels: {zone: b}}
pods old 2 {foreign: true, labels: {app: web}, on: [a, a]}
pods leaving 2 {foreign: true, labels: {app: web}, on: [b, b]}
terminate pod leaving-0 leaving-1
gang web {minMember: 2}
pods web 2 {gpu: 1, labels: {app: web}, spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]}}
schedule
> web: 0..1 on b

story A pod that waits for evenness is woken by a pod in another zone
node a {gpu: 8, labels: {zone: a}}
node b {labels: {zone: b}}
pods web 2 {gpu: 1, lone: true, labels: {app: web}, spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]}}
status web-1
> web-0: on a
> web-1: Admitted, NoRoom: wants 1 pod of 1 GPU; the nodes it may use have room for 0 (1 node short of GPUs, 1 node ruled out by its topology spread); room is reserved for it as it frees up
pods other 1 {foreign: true, labels: {app: web}, on: [b]}
schedule
> web-1: on a

story ScheduleAnyway spreads while it can, and then packs
node a {gpu: 8, labels: {zone: a}}
node b {gpu: 2, labels: {zone: b}}
gang web {minMember: 4}
pods web 4 {gpu: 1, labels: {app: web}, spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}}]}}
schedule
> web: 0 on b, 1 on a, 2 on b, 3 on a
pods web 3 {gpu: 1, labels: {app: web}, spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}}]}}
schedule
> web: 4..6 on a

story Preferred node affinity comes before packing, and gives way when the node is full
node busy {gpu: 8}
node liked {gpu: 2, labels: {disk: ssd}}
pods old 1 {gpu: 7, foreign: true, on: [busy]}
pods picky 3 {gpu: 1, lone: true, spec: {affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: disk, operator: Exists}]}}]}}}}
schedule
> picky-0: on liked
> picky-1: on liked
> picky-2: on busy

story A PreferNoSchedule taint makes a node the last resort, except for a pod that tolerates it
node a-spot {gpu: 2, spec: {taints: [{key: spot, effect: PreferNoSchedule}]}}
node b-plain {gpu: 3}
pods easy 1 {gpu: 1, lone: true, spec: {tolerations: [{key: spot, operator: Exists}]}}
pods wary 4 {gpu: 1, lone: true}
schedule
> easy-0: on a-spot
> wary-0: on b-plain
> wary-1: on b-plain
> wary-2: on b-plain
> wary-3: on a-spot

story Preferred pod affinity draws a pod to its peer, and preferred anti-affinity keeps one away
nodes n 3 {gpu: 8}
pods old 1 {gpu: 4, foreign: true, on: [n0]}
pods cache 1 {foreign: true, labels: {app: cache}, on: [n2]}
pods near 1 {gpu: 1, lone: true, spec: {affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 10, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}}]}}}}
schedule
> near-0: on n2
gang apart {minMember: 4}
pods apart 4 {gpu: 1, labels: {app: apart}, spec: {affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 10, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: apart}}}}]}}}}
schedule
> apart: 0..1 on n2, 2 on n0, 3 on n1
