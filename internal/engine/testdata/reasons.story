story There are no nodes
pods cpu 1 {cpu: 1500m, lone: true}
pods bare 1 {lone: true}
status
> bare-0: Pending, NoRoom: wants 1 pod; the nodes it may use have room for 0; it would not fit even if berth ran nothing else
> cpu-0: Pending, NoRoom: wants 1.5 CPUs; the nodes it may use have 0 free; it would not fit even if berth ran nothing else

story The total falls short, of GPUs before anything else
nodes n 2 {gpu: 8}
gang gpus {minMember: 3}
pods gpus 3 {gpu: 8, cpu: 64}
gang memory {minMember: 3}
pods memory 3 {gpu: 1, memory: 200Gi}
pods hugepages 1 {resources: {hugepages-2Mi: 1Gi}, lone: true}
status
> gpus: Pending, NoRoom: wants 24 GPUs; the nodes it may use have 16 free; it would not fit even if berth ran nothing else
> hugepages-0: Pending, NoRoom: wants 1Gi of hugepages-2Mi; the nodes it may use have 0 free; it would not fit even if berth ran nothing else
> memory: Pending, NoRoom: wants 600Gi of memory; the nodes it may use have 512Gi free; it would not fit even if berth ran nothing else

story The total is there, but in pieces too small
nodes n 4 {gpu: 6}
gang train {minMember: 5}
pods train 5 {gpu: 4}
pods whole 1 {gpu: 8, lone: true}
status
> train: Pending, NoRoom: wants 5 pods of 4 GPUs; the nodes it may use have room for 4; it would not fit even if berth ran nothing else
> whole-0: Pending, NoRoom: wants 1 pod of 8 GPUs; the nodes it may use have room for 0 (4 nodes short of GPUs); it would not fit even if berth ran nothing else

story The GPUs are free, but the CPU beside them is not
node gpus {gpu: 8, cpu: 2}
node cpus {cpu: 64}
pods job 1 {gpu: 1, cpu: 4, lone: true}
status
> job-0: Pending, NoRoom: wants 1 pod of 1 GPU; the nodes it may use have room for 0 (1 node short of CPUs, 1 node short of GPUs); it would not fit even if berth ran nothing else

story No rack is large enough
nodes a 2 {gpu: 6, rack: a, labels: {topology.example.com/rack: a}}
nodes b 1 {gpu: 8, rack: b, labels: {topology.example.com/rack: b}}
gang total {minMember: 4, topology: {required: topology.example.com/rack}}
pods total 4 {gpu: 4}
gang pieces {minMember: 3, topology: {required: rack}}
pods pieces 3 {gpu: 4}
gang node {minMember: 3, topology: {required: kubernetes.io/hostname}}
pods node 3 {gpu: 3}
gang typo {topology: {required: rak}}
pods typo 1 {gpu: 1}
status
> node: Pending, NoRoom: wants 9 GPUs in one node; the best node has 8 free; it would not fit even if berth ran nothing else
> pieces: Pending, NoRoom: wants 3 pods of 4 GPUs in one rack; the best rack has room for 2; it would not fit even if berth ran nothing else
> total: Pending, NoRoom: wants 16 GPUs in one rack; the best rack has 12 free; it would not fit even if berth ran nothing else
> typo: Pending, NoRoom: wants 1 GPU in one rak; the best rak has 0 free (3 nodes without the topology label); it would not fit even if berth ran nothing else

story Nodes are counted by cause, the commonest first
nodes cordoned 3 {gpu: 8, labels: {pool: a}, spec: {unschedulable: true}}
nodes tainted 2 {gpu: 8, labels: {pool: a}, spec: {taints: [{key: broken, effect: NoSchedule}]}}
nodes other 1 {gpu: 8}
pods job 1 {gpu: 1, lone: true, spec: {nodeSelector: {pool: a}}}
status
> job-0: Pending, NoRoom: wants 1 GPU; the nodes it may use have 0 free (3 nodes cordoned, 2 nodes with a taint that it does not tolerate, 1 node outside its node selector or affinity); it would not fit even if berth ran nothing else

story One subgroup does not fit by itself
nodes n 2 {gpu: 8}
gang train {subGroups: [{name: leader}, {name: workers, minMember: 3}]}
pods train 1 {cpu: 1, subgroup: leader}
pods train 3 {gpu: 8, subgroup: workers}
status
> train: Pending, NoRoom: subgroup "workers" wants 24 GPUs; the nodes it may use have 16 free; it would not fit even if berth ran nothing else

story There are too few racks for equal subgroups
nodes a 3 {gpu: 8, rack: a}
nodes b 1 {gpu: 8, rack: b}
gang train {subGroups: [{name: x, minMember: 2, topology: {required: rack}}, {name: z, minMember: 2, topology: {required: rack}}]}
pods train 2 {gpu: 8, subgroup: x}
pods train 2 {gpu: 8, subgroup: z}
status
> train: Pending, NoRoom: wants 2 subgroups like "x", each in one rack; there is room for 1; it would not fit even if berth ran nothing else

story No choice of pods is enough
nodes n 1 {gpu: 4}
gang train {minMember: 2}
pods train 2 {gpu: 5}
pods train 2 {gpu: 6}
status
> train: Pending, NoRoom: wants 2 pods of 5 GPUs; the nodes it may use have room for 0 (1 node short of GPUs); it would not fit even if berth ran nothing else

story The pods fit apart but not together
nodes n 2 {gpu: 6}
gang train {minMember: 3}
pods train 2 {gpu: 4}
pods train 1 {gpu: 3}
status
> train: Pending, NoRoom: has pods that fit apart, but not all together; it would not fit even if berth ran nothing else

story A surplus subgroup lacks pods
nodes n 1
gang serve {minSubGroup: 1, subGroups: [{name: a}, {name: b, minMember: 2}]}
pods serve 1 {subgroup: a}
pods serve 1 {subgroup: b}
status
> serve: a/0 on n0
> serve: Running, TooFewPods: runs, but its surplus waits: subgroup "b" needs 2 pods to start and has 1

story The search runs out of steps, holds up no one, and rests before it is repeated
nodes n 11 {gpu: 7, cpu: 7}
gang hard {subGroups: [{name: s0, topology: {required: kubernetes.io/hostname}}, {name: s1, topology: {required: kubernetes.io/hostname}}, {name: s2, topology: {required: kubernetes.io/hostname}}, {name: s3, topology: {required: kubernetes.io/hostname}}, {name: s4, topology: {required: kubernetes.io/hostname}}, {name: s5, topology: {required: kubernetes.io/hostname}}, {name: s6, topology: {required: kubernetes.io/hostname}}, {name: s7, topology: {required: kubernetes.io/hostname}}, {name: s8, topology: {required: kubernetes.io/hostname}}, {name: s9, topology: {required: kubernetes.io/hostname}}, {name: s10, topology: {required: kubernetes.io/hostname}}, {name: s11, topology: {required: kubernetes.io/hostname}}]}
pods hard 1 {gpu: 3, cpu: 5, subgroup: s0}
pods hard 1 {gpu: 5, cpu: 3, subgroup: s1}
pods hard 1 {gpu: 3, cpu: 5, subgroup: s2}
pods hard 1 {gpu: 5, cpu: 3, subgroup: s3}
pods hard 1 {gpu: 3, cpu: 5, subgroup: s4}
pods hard 1 {gpu: 5, cpu: 3, subgroup: s5}
pods hard 1 {gpu: 3, cpu: 5, subgroup: s6}
pods hard 1 {gpu: 5, cpu: 3, subgroup: s7}
pods hard 1 {gpu: 3, cpu: 5, subgroup: s8}
pods hard 1 {gpu: 5, cpu: 3, subgroup: s9}
pods hard 1 {gpu: 3, cpu: 5, subgroup: s10}
pods hard 1 {gpu: 5, cpu: 3, subgroup: s11}
pods easy 1 {cpu: 100m, lone: true}
status hard
> easy-0: on n0
> hard: Admitted, SearchLimit: has too many ways to be arranged, and none of those tried fits; the search is repeated when room changes
node n11 {gpu: 7, cpu: 7}
wait 10s
> after 9.4s, hard: s0/0 on n4, s1/1 on n0, s2/2 on n5, s3/3 on n1, s4/4 on n6, s5/5 on n10, s6/6 on n7, s7/7 on n11, s8/8 on n8, s9/9 on n2, s10/10 on n9, s11/11 on n3
