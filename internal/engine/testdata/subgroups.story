story Every subgroup is needed unless minSubGroup says otherwise
nodes n 1 {gpu: 8}
gang train {subGroups: [{name: leader}, {name: workers, minMember: 2}]}
pods train 2 {gpu: 4, subgroup: workers}
status
> train: Pending, TooFewPods: subgroup "leader" needs 1 pod to start and has 0
pods train 1 {cpu: 1, subgroup: leader}
schedule
> train: workers/0..1 on n0, leader/2 on n0

story Spare pods of one subgroup do not make up for another
nodes n 1 {gpu: 8}
gang train {subGroups: [{name: a, minMember: 2}, {name: b, minMember: 2}]}
pods train 3 {gpu: 1, subgroup: a}
pods train 1 {gpu: 1, subgroup: b}
status
> train: Pending, TooFewPods: subgroup "b" needs 2 pods to start and has 1

story A tree three deep starts the minimum at every level
nodes n 3 {gpu: 2}
gang serve {subGroups: [{name: prefill, minSubGroup: 1}, {name: decode}, {name: p0, parent: prefill}, {name: p1, parent: prefill}, {name: p0-lead, parent: p0}, {name: p0-work, parent: p0, minMember: 2}, {name: p1-lead, parent: p1}, {name: p1-work, parent: p1, minMember: 2}]}
pods serve 1 {gpu: 1, subgroup: p0-lead}
pods serve 2 {gpu: 1, subgroup: p0-work}
pods serve 1 {gpu: 1, subgroup: p1-lead}
pods serve 2 {gpu: 1, subgroup: p1-work}
pods serve 1 {gpu: 1, subgroup: decode}
schedule
> serve: p0-lead/0 on n1, p0-work/1..2 on n0, decode/6 on n1
status
> serve: Running, NoRoom: runs, but its surplus waits: subgroup "p1" wants 3 GPUs; the nodes it may use have 2 free
node n3 {gpu: 1}
schedule
> serve: p1-lead/3 on n2, p1-work/4 on n3, p1-work/5 on n2

story A surplus subgroup starts whole or not at all
nodes n 1 {gpu: 7}
gang serve {minSubGroup: 1, subGroups: [{name: a, minMember: 4}, {name: b, minMember: 4}]}
pods serve 4 {gpu: 1, subgroup: a}
pods serve 4 {gpu: 1, subgroup: b}
schedule
> serve: a/0..3 on n0
why serve-4
> serve-4: NoRoom: runs, but its surplus waits: subgroup "b" wants 4 GPUs; the nodes it may use have 3 free
node n0 {gpu: 8}
schedule
> serve: b/4..7 on n0

story Subgroups rank by priority, then in list order
nodes n 1 {gpu: 2}
gang serve {minSubGroup: 2, subGroups: [{name: z}, {name: a}, {name: best, priority: 1}]}
pods serve 1 {gpu: 1, subgroup: a}
pods serve 1 {gpu: 1, subgroup: z}
pods serve 1 {gpu: 1, subgroup: best}
schedule
> serve: z/1 on n0, best/2 on n0

story A subgroup that cannot form does not use up a sibling's turn
nodes n 1 {gpu: 8}
gang serve {minSubGroup: 1, subGroups: [{name: short, minMember: 2}, {name: huge}, {name: a}, {name: b}]}
pods serve 1 {gpu: 1, subgroup: short}
pods serve 1 {gpu: 16, subgroup: huge}
pods serve 1 {gpu: 1, subgroup: a}
pods serve 1 {gpu: 1, subgroup: b}
schedule
> serve: a/2 on n0, b/3 on n0
why serve-0 serve-1
> serve-0: TooFewPods: subgroup "short" needs 2 pods to start and has 1
> serve-1: NoRoom: runs, but its surplus waits: subgroup "huge" wants 16 GPUs; the nodes it may use have 6 free; it would not fit even if berth ran nothing else

story The first subgroup is passed over if the minimum fits only without it
nodes n 1 {gpu: 8}
gang serve {minSubGroup: 2, subGroups: [{name: a}, {name: b}, {name: c}]}
pods serve 1 {gpu: 6, subgroup: a}
pods serve 1 {gpu: 4, subgroup: b}
pods serve 1 {gpu: 4, subgroup: c}
schedule
> serve: b/1 on n0, c/2 on n0

story A subgroup that greed would miss keeps its rank
node n0 {gpu: 4}
node n1 {gpu: 5}
gang serve {minSubGroup: 1, subGroups: [{name: hard, minMember: 4}, {name: easy}]}
pods serve 1 {gpu: 3, subgroup: hard}
pods serve 3 {gpu: 2, subgroup: hard}
pods serve 1 {gpu: 1, subgroup: easy}
schedule
> serve: hard/0 on n1, hard/1..2 on n0, hard/3 on n1

story Surplus subgroups come before surplus pods
nodes n 1 {gpu: 4}
gang serve {minSubGroup: 1, subGroups: [{name: a}, {name: b, minMember: 2}]}
pods serve 4 {gpu: 1, subgroup: a}
pods serve 2 {gpu: 1, subgroup: b}
schedule
> serve: a/0..1 on n0, b/4..5 on n0

story A subgroup that has begun is finished before a better one begins
nodes n 1 {gpu: 3}
gang serve {minSubGroup: 1, subGroups: [{name: a, minMember: 2}, {name: b, minMember: 2}]}
pods serve 2 {gpu: 1, subgroup: a}
pods serve 2 {gpu: 1, subgroup: b, on: [n0]}
schedule
> serve: b/3 on n0

story Pods below a subgroup that has not formed wait, whatever their own minimum
nodes n 1 {gpu: 8}
gang serve {minSubGroup: 1, subGroups: [{name: a}, {name: b}, {name: extra, parent: b, minMember: 0}, {name: core, parent: b}]}
pods serve 1 {gpu: 1, subgroup: a}
pods serve 1 {gpu: 1, subgroup: extra}
schedule
> serve: a/0 on n0
why serve-1
> serve-1: TooFewPods: subgroup "core" needs 1 pod to start and has 0
pods serve 1 {gpu: 1, subgroup: core}
schedule
> serve: extra/1 on n0, core/2 on n0

story A pod must name a leaf
nodes n 1 {gpu: 8}
gang train {subGroups: [{name: inner}, {name: leaf, parent: inner}]}
pods train 1
pods train 1 {subgroup: inner}
pods train 1 {subgroup: typo}
status
> train: Pending, SubGroupNotFound: pod train-0: its Gang has subgroups, and it names none in the label berth.dev/subgroup
why train-0 train-1 train-2
> train-0: SubGroupNotFound: its Gang has subgroups, and it names none in the label berth.dev/subgroup
> train-1: SubGroupNotFound: its Gang has no leaf subgroup "inner"
> train-2: SubGroupNotFound: its Gang has no leaf subgroup "typo"
pods train 1 {subgroup: leaf}
status
> train: leaf/3 on n0
> train: Running, SubGroupNotFound: runs, but its surplus waits: pod train-0: its Gang has subgroups, and it names none in the label berth.dev/subgroup

story Lowering a minimum starts the gang
nodes n 1 {gpu: 8}
gang serve {subGroups: [{name: a}, {name: b}]}
pods serve 1 {gpu: 8, subgroup: a}
pods serve 1 {gpu: 8, subgroup: b}
status
> serve: Pending, NoRoom: wants 16 GPUs; the nodes it may use have 8 free; it would not fit even if berth ran nothing else
patch gang serve {spec: {minSubGroup: 1}}
schedule
> serve: a/0 on n0
