story Labels make one gang of each owner's pods
nodes n 1 {gpu: 8}
pods a 1 {gpu: 1, owner: Job/a, labels: {berth.dev/min-member: "2"}}
pods b 1 {gpu: 1, owner: Job/b, labels: {berth.dev/min-member: "2"}}
status
> a-1a259: Pending, TooFewPods: needs 2 pods to start and has 1
> b-50fe2: Pending, TooFewPods: needs 2 pods to start and has 1
pods b 1 {gpu: 1, owner: Job/b, labels: {berth.dev/min-member: "2"}}
schedule
> b-50fe2: b-0..1 on n0

story Pods with no owner form a gang by name
nodes n 1 {gpu: 8}
pods train 1 {gpu: 1, labels: {berth.dev/min-member: "2"}}
status
> train: Pending, TooFewPods: needs 2 pods to start and has 1
pods train 1 {gpu: 1, labels: {berth.dev/min-member: "2"}}
schedule
> train: 0..1 on n0

story A Gang object overrules its pods' labels
nodes n 1 {gpu: 8}
gang train {minMember: 3}
pods train 2 {gpu: 1, labels: {berth.dev/min-member: "2"}}
status
> train: Pending, TooFewPods: needs 3 pods to start and has 2

story Without a minimum, an owner's pods are gangs of one
nodes n 1 {gpu: 8}
pods web 3 {gpu: 4, owner: ReplicaSet/web, lone: true}
schedule
> web-0: on n0
> web-1: on n0

story A lone pod is not in the Gang of its name
nodes n 1
gang job-0 {minMember: 2}
pods job 1 {lone: true}
schedule
> job-0: on n0

story Annotations set the topology
nodes a 1 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
pods train 2 {gpu: 8, owner: Job/train, labels: {berth.dev/min-member: "2"}, annotations: {berth.dev/required-topology: rack}}
schedule
> train-29b02: train-0 on b0, train-1 on b1

story A Deployment rolls out one pod at a time, under its new template's minimum
nodes n 1 {gpu: 3}
pods old 2 {gpu: 1, owner: ReplicaSet/web-aaa, labels: {berth.dev/min-member: "2", pod-template-hash: aaa}}
schedule
> web-112b8: old-0..1 on n0
pods new 1 {gpu: 1, owner: ReplicaSet/web-bbb, labels: {berth.dev/min-member: "2", pod-template-hash: bbb}}
schedule
> web-112b8: new-0 on n0
terminate pod old-0
pods new 1 {gpu: 1, owner: ReplicaSet/web-bbb, labels: {berth.dev/min-member: "2", pod-template-hash: bbb}}
schedule
> nothing
delete pod old-0
schedule
> web-112b8: new-1 on n0
pods newer 1 {owner: ReplicaSet/web-ccc, labels: {berth.dev/min-member: "5", pod-template-hash: ccc}}
status
> web-112b8: Admitted, TooFewPods: needs 5 pods to start and has 4

story A Job that is made again under its name is another gang
nodes n 1 {gpu: 8}
pods train 2 {gpu: 1, owner: Job/train, labels: {berth.dev/min-member: "2"}}
schedule
> train-29b02: train-0..1 on n0
pods train 1 {gpu: 1, owner: Job/train@2, labels: {berth.dev/min-member: "2"}}
why train-2
> train-2: TooFewPods: needs 2 pods to start and has 1
