story A gang starts whole or not at all
nodes n 2 {gpu: 8}
gang big {minMember: 3}
pods big 3 {gpu: 8}
gang small {minMember: 4}
pods small 4 {gpu: 4}
schedule
> small: 0..1 on n0, 2..3 on n1
status
> big: Pending, NoRoom: wants 24 GPUs; the nodes it may use have 0 free; it would not fit even if berth ran nothing else
> small: Running

story A gang waits for the pods of its minimum
nodes n 1 {gpu: 8}
gang train {minMember: 3}
status
> train: Pending, TooFewPods: needs 3 pods to start and has 0
pods train 2 {gpu: 1}
status
> train: Pending, TooFewPods: needs 3 pods to start and has 2
pods train 1 {gpu: 1}
schedule
> train: 0..2 on n0

story Gangs are served by priority, then by age
nodes n 1 {gpu: 8}
object {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
gang old
pods old 1 {gpu: 8}
gang new
pods new 1 {gpu: 8}
gang by-pods
pods by-pods 1 {gpu: 8, priority: 10}
gang by-class {priorityClassName: high}
pods by-class 1 {gpu: 8}
schedule
> by-class: 0 on n0
succeed pod by-class-0
schedule
> by-pods: 0 on n0
fail pod by-pods-0
schedule
> old: 0 on n0
delete pod old-0
schedule
> new: 0 on n0

story A gang that does not fit holds up no other
nodes n 1 {gpu: 8}
pods huge 1 {gpu: 16, priority: 10, lone: true}
pods tiny 1 {gpu: 1, lone: true}
schedule
> tiny-0: on n0

story Every gang's minimum comes before any gang's surplus
nodes n 1 {gpu: 8}
gang elastic {minMember: 2}
pods elastic 8 {gpu: 1, priority: 100}
gang rigid {minMember: 4}
pods rigid 4 {gpu: 1}
schedule
> elastic: 0..3 on n0
> rigid: 0..3 on n0
status
> elastic: Running, NoRoom: runs, but its surplus waits: wants 1 GPU; the nodes it may use have 0 free; no surplus that it may evict would make room, and growth never breaks a gang's minimum
> rigid: Running

story Elastic gangs of one priority grow in turns
nodes n 1 {gpu: 8}
gang a
pods a 8 {gpu: 1}
gang b
pods b 8 {gpu: 1}
schedule
> a: 0..3 on n0
> b: 0..3 on n0

story A gang with a minimum of zero is all surplus
nodes n 1 {gpu: 2}
gang idle {minMember: 0}
pods idle 2 {gpu: 1}
pods late 1 {gpu: 1, lone: true}
schedule
> late-0: on n0
> idle: 0 on n0

story A gang starts with its pods of highest priority
nodes n 1 {gpu: 2}
gang train {minMember: 2}
pods train 2 {gpu: 1}
pods train 1 {gpu: 1, priority: 5}
schedule
> train: 0 on n0, 2 on n0

story Surplus pods start in order of rank, whatever their sizes
nodes n 1 {gpu: 3}
gang train
pods train 1 {gpu: 1, priority: 9}
pods train 1 {gpu: 2, priority: 5}
pods train 1 {gpu: 1}
schedule
> train: 0..1 on n0

story A pod that fits nowhere does not keep its gang from a minimum of others
nodes n 1 {gpu: 8}
gang train {minMember: 2}
pods train 1 {gpu: 16}
pods train 2 {gpu: 1}
schedule
> train: 1..2 on n0
status
> train: Running, NoRoom: runs, but its surplus waits: wants 16 GPUs; the nodes it may use have 6 free; it would not fit even if berth ran nothing else

story Mixed sizes are found where the largest on the tightest node fails
node n0 {gpu: 4}
node n1 {gpu: 5}
gang train {minMember: 4}
pods train 1 {gpu: 3}
pods train 3 {gpu: 2}
schedule
> train: 0 on n1, 1..2 on n0, 3 on n1

story Mixed sizes are found where two resources pull apart
node n0 {gpu: 2, cpu: 32}
node n1 {gpu: 4, cpu: 8}
gang train {minMember: 2}
pods train 1 {gpu: 2, cpu: 8}
pods train 1 {gpu: 1, cpu: 32}
schedule
> train: 0 on n1, 1 on n0

story A half-bound gang is completed first
configure {eviction: {paused: true}}
nodes n 2 {gpu: 8}
pods urgent 1 {gpu: 8, priority: 100, lone: true}
gang train {minMember: 2}
pods train 2 {gpu: 8, on: [n0]}
restart
schedule
> train: 1 on n1

story A member that fails is replaced before other gangs start
configure {eviction: {paused: true}}
nodes n 2 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 8}
schedule
> train: 0 on n0, 1 on n1
pods urgent 1 {gpu: 8, priority: 100, lone: true}
fail pod train-1
pods train 1 {gpu: 8}
schedule
> train: 2 on n1

story A terminating member does not count toward the minimum
nodes n 3 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 8, on: [n0]}
terminate pod train-0
status
> train: Pending, TooFewPods: needs 2 pods to start and has 1

story A refused pod is tried again after pauses that grow
nodes n 1 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 4}
refuse train-1 train-1 train-1
schedule
> train: 0..1 on n0
> train-1 is refused
status
> train: Admitted, BindRefused: pod train-1: the API server refused to bind it to n0: "denied by a webhook"; what still runs may be released at 2030-01-01T00:05:00Z
wait 1m
> after 1s, train: 1 on n0
> after 1s, train-1 is refused
> after 3s, train: 1 on n0
> after 3s, train-1 is refused
> after 7s, train: 1 on n0
status
> train: Running

story Gangs of one name in two namespaces are two gangs
nodes n 1 {gpu: 8}
gang a/train {minMember: 2}
gang b/train {minMember: 2}
pods a/train 1 {gpu: 1}
pods b/train 2 {gpu: 1}
status
> b/train: 0..1 on n0
> a/train: Pending, TooFewPods: needs 2 pods to start and has 1
> b/train: Running

story A queue shows what its gangs use
nodes n 1 {gpu: 8}
queue research {deserved: {gpu: 4}}
gang a {queue: research}
pods a 2 {gpu: 3, cpu: 500m}
gang b {queue: research}
pods b 1 {gpu: 3}
usage research
> a: 0 on n0
> b: 0 on n0
> research: 2 running, 0 waiting, uses [0.5 CPUs 6 GPUs 2 pod slots], deserves map[nvidia.com/gpu:4]
succeed pod a-0 a-1
usage research
> research: 1 running, 0 waiting, uses [3 GPUs 1 pod slot], deserves map[nvidia.com/gpu:4]
