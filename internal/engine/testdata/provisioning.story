story A gang that lacks only nodes wants them for its minimum, and no other gang does
queue default {}
queue capped {limit: {gpu: 8}}
gang train {minSubGroup: 2, subGroups: [{name: head, minMember: 1}, {name: a, minMember: 2}, {name: b, minMember: 2}]}
pods train 1 {cpu: 4, subgroup: head}
pods train 3 {gpu: 8, subgroup: a}
pods train 2 {gpu: 8, subgroup: b}
wants train
> train: []
autoscaler
gang capped {queue: capped, minMember: 2}
pods capped 2 {gpu: 8}
gang short {minMember: 3}
pods short 2 {gpu: 8}
pods alone 1 {gpu: 8, lone: true}
wants train capped short alone-0
> train: [1 like train-0 2 like train-1]
> capped: []
> short: []
> alone-0: []
nodes n 2 {gpu: 8}
wants train
> train: head/0 on n0, a/1 on n0, a/2 on n1
> train: []

story The pods ask for themselves if no one takes up the request, or it fails
autoscaler
gang train {minMember: 2}
pods train 2 {gpu: 8}
schedule
> nothing
request train
wants train
> train: [2 like train-0 and a request speaks for its pods]
wait 30s
wants train
> train: [2 like train-0 and no one heeds its request]
wait 4m30s
wants train
> train: [2 like train-0]
request train Accepted !Provisioned
wait 1h
wants train
> train: [2 like train-0 and a request speaks for its pods]
request train Accepted Failed
wants train
> train: [2 like train-0]

story Unlike pods ask for themselves too if no one node group takes them all
autoscaler
gang ray {minMember: 2}
pods ray 1 {cpu: 4}
pods ray 1 {gpu: 8}
schedule
> nothing
request ray Accepted
wants ray
> ray: [1 like ray-0 1 like ray-1 and a request speaks for its pods]
request ray Accepted !Provisioned
wants ray
> ray: [1 like ray-0 1 like ray-1]

story A first wave waits for the nodes of its later pods
autoscaler
node n0 {gpu: 8}
queue grows {limit: {gpu: 32}}
gang a {queue: grows, minMember: 3}
pods a 1 {gpu: 8, labels: {berth.dev/first-wave: "1"}}
wants a
> a: [1 like a-0 2 after a-0]
request a Accepted
wait 1h
nodes more 2 {gpu: 8}
schedule
> a: 0 on more0

story It goes ahead if no request comes about, or that fails
autoscaler
nodes n 2 {gpu: 8}
queue grows {limit: {gpu: 64}}
gang a {queue: grows, minMember: 3}
pods a 1 {gpu: 8, labels: {berth.dev/first-wave: "1"}}
gang b {queue: grows, minMember: 3}
pods b 1 {gpu: 8, labels: {berth.dev/first-wave: "1"}}
schedule
> nothing
request a Failed
wait 5m
> a: 0 on n0
> after 5m0s, b: 0 on n1

story With patience, a claimant waits for nodes that are on their way, though evicting would lose little
autoscaler
node n0 {gpu: 8}
queue default {patience: 30m}
pods young 1 {gpu: 8, lone: true, on: [n0]}
skip 10m
pods urgent 1 {gpu: 8, lone: true, priority: 9}
wants urgent-0
> urgent-0: [1 like urgent-0]
wait 20s
request urgent-0 Accepted Provisioned/CapacityIsProvisioned
wait 8m
node n1 {gpu: 8}
schedule
> urgent-0: on n1

story It evicts if they do not come while they are booked, or within its patience
autoscaler
nodes n 2 {gpu: 8}
pods young 2 {gpu: 8, lone: true, on: [n0, n1]}
skip 10m
pods long 1 {gpu: 8, lone: true, priority: 9, labels: {berth.dev/patience: 30m}}
pods short 1 {gpu: 8, lone: true, priority: 9, labels: {berth.dev/patience: 3m}}
schedule
> nothing
request long-0 Accepted Provisioned/CapacityIsProvisioned
request short-0 Accepted Provisioned/CapacityIsProvisioned
wait 3m10s
> after 3m0s, gang-preempt of young-1: preempted for default/short-0, which has a higher priority in Queue "default"
end
> short-0: on n1
wait 7m
> after 6m50s, gang-preempt of young-0: preempted for default/long-0, which has a higher priority in Queue "default"

story A gang whose pods come in waves is admitted to ask for nodes, though its queue has no limit
nodes n 3 {gpu: 8}
pods old 3 {gpu: 8, lone: true, on: [n0, n1, n2]}
gang a {minMember: 3}
pods a 1 {gpu: 8, labels: {berth.dev/first-wave: "1"}}
status a
> a: Pending, Overcommit: wants 24 GPUs; the cluster admits up to 28.8, and uses or has promised 24; that counts 2 pods that will come later
autoscaler
wants a
> a: [1 like a-0 2 after a-0]

story It asks for none that its namespace's quota would refuse the pods for
autoscaler
object {apiVersion: v1, kind: ResourceQuota, metadata: {name: gpus, namespace: default}, spec: {hard: {requests.nvidia.com/gpu: 16}}, status: {used: {requests.nvidia.com/gpu: 8}}}
node n0 {gpu: 8}
gang a {minMember: 3}
pods a 1 {gpu: 8, labels: {berth.dev/first-wave: "1"}}
wants a
> a: []
status a
> a: Pending, NoRoom: wants 24 GPUs; the nodes it may use have 8 free; that counts 2 pods that will come later; it would not fit even if berth ran nothing else

story Parts of GPUs that no container requests are not asked for, since any node would seem to do
autoscaler
gang serve {minMember: 2}
pods serve 2 {cpu: 1, annotations: {gpu-fraction: "0.5"}}
wants serve
> serve: []
