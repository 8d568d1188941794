story A member that has succeeded counts toward the minimum
nodes n 1 {gpu: 8}
gang train {minMember: 3}
pods train 3 {gpu: 1, owner: Job/train}
schedule
> train: 0..2 on n0
succeed pod train-0 train-1
status
> train: Running
fail pod train-2
pods train 1 {gpu: 1, owner: Job/train}
schedule
> train: 3 on n0
succeed pod train-3
status
> train: Finished

story It counts after it is deleted, and after a restart
nodes n 1 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 1, owner: Job/train}
schedule
> train: 0..1 on n0
succeed pod train-0
delete pod train-0
status
> train: Running
restart
fail pod train-1
pods train 1 {gpu: 1, owner: Job/train}
schedule
> train: 2 on n0

story It counts for a gang formed by labels, too
nodes n 1 {gpu: 8}
pods train 2 {gpu: 1, owner: Job/train, labels: {berth.dev/min-member: "2"}}
schedule
> train-29b02: train-0..1 on n0
succeed pod train-0
schedule
> nothing
delete pod train-0
restart
fail pod train-1
pods train 1 {gpu: 1, owner: Job/train, labels: {berth.dev/min-member: "2"}}
schedule
> train-29b02: train-2 on n0

story A member that has failed does not count
nodes n 1 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 1}
schedule
> train: 0..1 on n0
fail pod train-0 train-1
pods train 1 {gpu: 1}
status
> train: Pending, TooFewPods: needs 2 pods to start and has 1

story A Job that is made again does not inherit the successes of the last
nodes n 1 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 1, owner: Job/train}
schedule
> train: 0..1 on n0
succeed pod train-0 train-1
status
> train: Finished
delete pod train-0 train-1
status
> train: Finished
pods train 1 {gpu: 1, owner: Job/train@2}
status
> train: Pending, TooFewPods: needs 2 pods to start and has 1
restart
status
> train: Pending, TooFewPods: needs 2 pods to start and has 1
pods train 1 {gpu: 1, owner: Job/train@2}
schedule
> train: 2..3 on n0

story Nor does it while the pods of the last are still there
nodes n 1 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 1, owner: Job/train}
schedule
> train: 0..1 on n0
succeed pod train-0 train-1
pods train 1 {gpu: 1, owner: Job/train@2}
status
> train: Pending, TooFewPods: needs 2 pods to start and has 1

story Nor do its other subgroups
nodes n 1 {gpu: 8}
gang train {subGroups: [{name: leader}, {name: workers}]}
pods train 1 {subgroup: leader, owner: Job/leader}
pods train 1 {subgroup: workers, owner: Job/workers}
schedule
> train: leader/0 on n0, workers/1 on n0
succeed pod train-0 train-1
schedule
> nothing
delete pod train-0 train-1
pods train 1 {subgroup: workers, owner: Job/workers@2}
status
> train: Pending, TooFewPods: subgroup "leader" needs 1 pod to start and has 0

story A Gang that is made again starts from nothing
nodes n 1 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 1}
schedule
> train: 0..1 on n0
succeed pod train-0 train-1
delete pod train-0 train-1
delete gang train
gang train {minMember: 2}
status
> train: Pending, TooFewPods: needs 2 pods to start and has 0

story The Jobs of one gang count each other's successes
nodes n 1 {gpu: 8}
gang train {subGroups: [{name: setup}, {name: workers, minMember: 2}]}
pods train 1 {subgroup: setup, owner: Job/setup}
pods train 2 {gpu: 1, subgroup: workers, owner: Job/workers}
schedule
> train: setup/0 on n0, workers/1..2 on n0
succeed pod train-0
delete pod train-0
fail pod train-1 train-2
schedule
> nothing
pods train 2 {gpu: 1, subgroup: workers, owner: Job/workers}
schedule
> train: workers/3..4 on n0

story A pod that exits cleanly because it was deleted has not succeeded
nodes n 1 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 1, owner: Job/train}
schedule
> train: 0..1 on n0
terminate pod train-0 train-1
succeed pod train-0 train-1
delete pod train-0 train-1
pods train 1 {gpu: 1, owner: Job/train}
status
> train: Pending, TooFewPods: needs 2 pods to start and has 1

story A pod that is deleted once it has succeeded still counts
nodes n 1 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 1, owner: Job/train}
schedule
> train: 0..1 on n0
succeed pod train-0
terminate pod train-0
status
> train: Running

story A pod that runs again under its old name counts once
nodes n 1 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 1}
schedule
> train: 0..1 on n0
succeed pod train-0
delete pod train-0 train-1
object {apiVersion: v1, kind: Pod, metadata: {namespace: default, name: train-0, labels: {berth.dev/gang: train}}, spec: {schedulerName: berth}}
status
> train: Pending, TooFewPods: needs 2 pods to start and has 1

story Bare pods that use a finished Gang again start whole
nodes n 1 {gpu: 8}
gang train {minMember: 2}
pods train 2 {gpu: 1}
schedule
> train: 0..1 on n0
succeed pod train-0 train-1
delete pod train-0 train-1
status
> train: Finished
pods train 1 {gpu: 1}
status
> train: Pending, TooFewPods: needs 2 pods to start and has 1

story Successes do not wait for a Gang that does not exist
nodes n 1
pods train 2 {on: [n0]}
succeed pod train-0
schedule
> nothing
delete pod train-0
gang train {minMember: 2}
status
> train: Pending, TooFewPods: needs 2 pods to start and has 1

story A Job with more completions than parallelism goes on pod by pod
nodes n 1 {gpu: 2}
gang sweep {minMember: 2}
pods sweep 2 {gpu: 1, owner: Job/sweep}
schedule
> sweep: 0..1 on n0
succeed pod sweep-0 sweep-1
pods sweep 1 {gpu: 1, owner: Job/sweep}
schedule
> sweep: 2 on n0
