story Small pods fill a node before they break into another
nodes n 3 {gpu: 8}
pods busy 1 {gpu: 5, on: [n1], foreign: true}
pods small 4 {gpu: 1, lone: true}
schedule
> small-0: on n1
> small-1: on n1
> small-2: on n1
> small-3: on n0

story A pod takes the node that it fits most tightly
nodes n 3 {gpu: 8}
pods busy 1 {gpu: 2, on: [n0], foreign: true}
pods busy 1 {gpu: 4, on: [n2], foreign: true}
pods job 1 {gpu: 4, lone: true}
schedule
> job-0: on n2

story Whole racks stay free
nodes a 2 {gpu: 8, rack: a}
nodes b 3 {gpu: 8, rack: b}
pods busy 1 {gpu: 8, on: [b0], foreign: true}
pods job 2 {gpu: 8, lone: true}
schedule
> job-0: on b1
> job-1: on b2

story Pods with no GPU keep off GPU nodes while others have room
nodes gpu 1 {gpu: 8, cpu: 16}
nodes plain 1 {cpu: 64}
pods etl 5 {cpu: 16, lone: true}
schedule
> etl-0: on plain0
> etl-1: on plain0
> etl-2: on plain0
> etl-3: on plain0
> etl-4: on gpu0

story On GPU nodes they take the CPU that no free GPU needs
nodes n 2 {gpu: 8}
pods busy 1 {gpu: 8, cpu: 8, on: [n1], foreign: true}
pods etl 1 {cpu: 48, lone: true}
schedule
> etl-0: on n1

story They do not take the last CPU beside free GPUs
nodes n 2 {gpu: 8}
pods busy 1 {gpu: 1, cpu: 40, on: [n0], foreign: true}
pods etl 1 {cpu: 24, lone: true}
schedule
> etl-0: on n1

story A gang with no GPU takes a rack with none
nodes a 1 {gpu: 8, cpu: 32, rack: a}
nodes b 2 {rack: b}
gang etl {minMember: 2, topology: {required: rack}}
pods etl 2 {cpu: 16}
schedule
> etl: 0..1 on b0

story Spread gives each pod the emptiest node
nodes n 3 {gpu: 8}
pods busy 1 {gpu: 4, on: [n0], foreign: true}
gang serve {minMember: 4, strategy: spread}
pods serve 4 {gpu: 2}
schedule
> serve: 0..1 on n1, 2..3 on n2

story Spread is a label for pods with no Gang, and works without requests
nodes n 3
pods web 3 {lone: true, labels: {berth.dev/strategy: spread}}
schedule
> web-0: on n0
> web-1: on n1
> web-2: on n2

story Spread keeps within a required rack
nodes a 2 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
gang serve {minMember: 4, strategy: spread, topology: {required: rack}}
pods serve 4 {gpu: 1}
schedule
> serve: 0..1 on a0, 2..3 on a1

story Work joins its own priority, so that some nodes stay cheap to empty
nodes n 3 {gpu: 8}
pods high 1 {lone: true, gpu: 4, on: [n0], priority: 9}
pods low 1 {lone: true, gpu: 4, on: [n1], priority: 1}
pods later-low 1 {lone: true, gpu: 1, priority: 1}
schedule
> later-low-0: on n1
pods later-high 1 {lone: true, gpu: 1, priority: 9}
schedule
> later-high-0: on n0

story Work that cannot be evicted joins its like, and no other work does while it has a choice
nodes n 3 {gpu: 8}
pods batch 1 {lone: true, gpu: 4, on: [n0]}
pods other 1 {gpu: 4, on: [n1], foreign: true}
gang serve {minMember: 1, preemptibility: non-preemptible}
pods serve 1 {gpu: 1}
pods train 1 {lone: true, gpu: 1}
schedule
> serve: 0 on n1
> train-0: on n0

story Among equal nodes, a new pod joins the youngest work
nodes n 3 {gpu: 8}
pods old 1 {lone: true, gpu: 5}
schedule
> old-0: on n0
skip 1h
pods young 1 {lone: true, gpu: 5}
schedule
> young-0: on n1
pods next 1 {lone: true, gpu: 1}
schedule
> next-0: on n1

story A part leaves a rest that the cluster's other work can use, rather than the smallest
nodes n 3 {gpu: 1}
pods usual 2 {lone: true, on: [n2, n2], labels: {runai-gpu-group: c}, annotations: {gpu-fraction: "0.45"}}
pods half 1 {lone: true, on: [n0], labels: {runai-gpu-group: a}, annotations: {gpu-fraction: "0.5"}}
pods small 1 {lone: true, on: [n1], labels: {runai-gpu-group: b}, annotations: {gpu-fraction: "0.3"}}
pods new 1 {lone: true, annotations: {gpu-fraction: "0.2"}}
schedule
> new-0: on n1

story A pod keeps off the GPU model that other work is tied to
node a {gpu: 4, labels: {model: t4}}
node b {gpu: 4, labels: {model: v100}}
pods tied 2 {lone: true, gpu: 1, on: [a, a], spec: {nodeSelector: {model: t4}}}
pods free 1 {lone: true, gpu: 1, on: [b]}
pods new 1 {lone: true, gpu: 1}
schedule
> new-0: on b

story A pod leaves the CPU that the cluster's work needs beside each GPU
node a {gpu: 3, cpu: 48}
node b {gpu: 3, cpu: 96}
pods usual 2 {lone: true, gpu: 1, cpu: 16, on: [a, b]}
pods greedy 1 {lone: true, gpu: 1, cpu: 20}
schedule
> greedy-0: on b
