story A gang that has most of its pods says that they lack room, though a small one is yet to come
node n0 {gpu: 8, cpu: 16}
pods old 1 {gpu: 8, lone: true, on: [n0]}
gang ray {minMember: 2, minResources: {gpu: 8, cpu: 3}}
pods ray 2 {gpu: 4, cpu: 1}
status ray
> ray: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up

story A limit or a promise beyond the cluster's size admits a gang into a pool with no nodes
node small {cpu: 16}
queue limited {limit: {gpu: 16}}
queue promised {deserved: {gpu: 8}}
queue plain {}
gang a {queue: limited, minMember: 2, minResources: {gpu: 16}}
gang b {queue: promised, minResources: {gpu: 8}}
gang beyond {queue: promised, minResources: {gpu: 16}}
gang c {queue: plain, minResources: {gpu: 8}}
status
> b: admitted
> a: admitted
> a: Admitted, TooFewPods: needs 2 pods to start and has 0
> b: Admitted, TooFewPods: needs 1 pod to start and has 0
> beyond: Pending, ExceedsCluster: wants 16 GPUs; the whole cluster has 0
> c: Pending, ExceedsCluster: wants 8 GPUs; the whole cluster has 0
pods a 2 {gpu: 8}
status a
> a: Admitted, NoRoom: wants 16 GPUs; the nodes it may use have 0 free; it would not fit even if berth ran nothing else
nodes n 2 {gpu: 8}
schedule
> a: 0 on n0, 1 on n1

story So does one that the cluster has yet to grow to, while its nodes are full
node n0 {gpu: 8}
queue grows {limit: {gpu: 32}}
gang old {queue: grows}
pods old 1 {gpu: 8, on: [n0]}
gang a {queue: grows, minResources: {gpu: 8}}
schedule
> a: admitted

story There a first wave starts without room for its later pods, so that those come and ask for nodes
node n0 {gpu: 8}
queue grows {limit: {gpu: 32}}
queue plain {}
gang waits {queue: plain, minMember: 3}
pods waits 1 {gpu: 4, labels: {berth.dev/first-wave: "1"}}
gang a {queue: grows, minMember: 3}
pods a 1 {gpu: 8, labels: {berth.dev/first-wave: "1"}}
schedule
> a: 0 on n0
pods a 2 {gpu: 8}
status a
> a: Admitted, NoRoom: wants 16 GPUs; the nodes it may use have 0 free; it would not fit even if berth ran nothing else; what still runs may be released at 2030-01-01T00:05:00Z
delete pod waits-0
nodes more 2 {gpu: 8}
schedule
> a: 1 on more0, 2 on more1

story It does so too where enough is free, but on nodes that it may not use
node n0 {gpu: 8, labels: {kind: a}}
nodes other 4 {gpu: 8}
queue grows {limit: {gpu: 64}}
gang a {queue: grows, minMember: 3}
pods a 1 {gpu: 8, labels: {berth.dev/first-wave: "1"}, spec: {nodeSelector: {kind: a}}}
schedule
> a: 0 on n0

story It does not if all of it would be past the limit
node n0 {gpu: 8}
queue grows {limit: {gpu: 16}}
gang a {queue: grows, minMember: 3}
pods a 1 {gpu: 8, labels: {berth.dev/first-wave: "1"}}
schedule
> nothing
