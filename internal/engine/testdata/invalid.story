story An impossible Gang is reported on that Gang alone
nodes n 1
gang cycle {subGroups: [{name: a, parent: b}, {name: b, parent: a}, {name: c}]}
gang own-parent {subGroups: [{name: a, parent: a}]}
gang orphan {subGroups: [{name: a, parent: nobody}]}
gang twice {subGroups: [{name: a}, {name: a}]}
gang nameless {subGroups: [{name: ""}]}
gang too-many {minSubGroup: 2, subGroups: [{name: a}]}
gang too-many-below {subGroups: [{name: a, minSubGroup: 2}, {name: b, parent: a}]}
gang members-above {minMember: 1, subGroups: [{name: a}]}
gang groups-at-leaf {minSubGroup: 1}
gang negative {minMember: -1}
gang label {topology: {required: "not a label"}}
gang strategy {strategy: scatter}
gang preemptibility {preemptibility: sometimes}
gang sound
pods cycle 1 {subgroup: c}
pods sound 1
status
> sound: 0 on n0
> cycle: Pending, Invalid: spec.subGroups["a"].parent: its parents form a cycle
> groups-at-leaf: Pending, Invalid: spec.minSubGroup: there are no subgroups below it
> label: Pending, Invalid: spec.topology.required: "not a label" is not a node label's key
> members-above: Pending, Invalid: spec.minMember: there are subgroups below it, so it takes minSubGroup
> nameless: Pending, Invalid: spec.subGroups: an entry has no name
> negative: Pending, Invalid: spec.minMember: -1 is not from 0 to 1000000
> orphan: Pending, Invalid: spec.subGroups["a"].parent: there is no subgroup "nobody"
> own-parent: Pending, Invalid: spec.subGroups["a"].parent: its parents form a cycle
> preemptibility: Pending, Invalid: spec.preemptibility: "sometimes" is not preemptible, semi-preemptible or non-preemptible
> sound: Running
> strategy: Pending, Invalid: spec.strategy: "scatter" is neither pack nor spread
> too-many: Pending, Invalid: spec.minSubGroup: is 2, but the number of subgroups directly below it is 1
> too-many-below: Pending, Invalid: spec.subGroups["a"].minSubGroup: is 2, but the number of subgroups directly below it is 1
> twice: Pending, Invalid: spec.subGroups["a"]: the name is used twice

story Its pods say so, and start when it is mended
nodes n 1
gang train {minSubGroup: 2, subGroups: [{name: a}]}
pods train 1 {subgroup: a}
why train-0
> train-0: Invalid: spec.minSubGroup: is 2, but the number of subgroups directly below it is 1
gang train {subGroups: [{name: a}]}
schedule
> train: a/0 on n0

story A running gang that is made invalid keeps its room
nodes n 1 {gpu: 8}
gang train
pods train 1 {gpu: 8}
schedule
> train: 0 on n0
gang train {minMember: -1}
pods next 1 {gpu: 8, lone: true}
status
> next-0: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up
> train: Pending, Invalid: spec.minMember: -1 is not from 0 to 1000000

story Pods wait for their Gang, and again if it goes
nodes n 1
pods train 1
status
> train: Pending, GangNotFound: Gang "train" does not exist
gang train
schedule
> train: 0 on n0
delete gang train
pods train 1
why train-0 train-1
> train-0: does not wait
> train-1: GangNotFound: Gang "train" does not exist

story A gang waits for its queue
nodes n 1
gang train {queue: research}
pods train 1
pods lone 1 {lone: true, labels: {berth.dev/queue: research}}
status
> lone-0: Pending, QueueNotFound: Queue "research" does not exist
> train: Pending, QueueNotFound: Queue "research" does not exist
queue research
schedule
> train: 0 on n0
> lone-0: on n0
delete queue research
pods train 1
why train-1
> train-1: QueueNotFound: Queue "research" does not exist

story A gang waits for its priority class
nodes n 1
gang train {priorityClassName: high}
pods train 1
status
> train: Pending, PriorityClassNotFound: PriorityClass "high" does not exist
object {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
schedule
> train: 0 on n0
delete priorityclass high
pods train 1
why train-1
> train-1: PriorityClassNotFound: PriorityClass "high" does not exist

story Labels that make no sense hold their pods
nodes n 1
pods words 1 {owner: Job/words, labels: {berth.dev/min-member: four}}
pods ownerless 1 {lone: true, labels: {berth.dev/min-member: "2"}}
pods strategy 1 {lone: true, labels: {berth.dev/strategy: scatter}}
pods topology 1 {lone: true, annotations: {berth.dev/required-topology: "not a label"}}
why words-0 ownerless-0 strategy-0 topology-0
> words-0: Invalid: label berth.dev/min-member: "four" is not a whole number from 0 to 1000000
> ownerless-0: Invalid: label berth.dev/min-member: a pod with no controller also needs the label berth.dev/gang, to say which pods it starts with
> strategy-0: Invalid: label berth.dev/strategy: "scatter" is neither pack nor spread
> topology-0: Invalid: annotation berth.dev/required-topology: "not a label" is not a node label's key
