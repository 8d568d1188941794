story A gang that does not heal is released, and a restart gives it no more time
nodes n 2 {gpu: 4}
gang train {minMember: 2}
pods train 2 {gpu: 4}
schedule
> train: 0 on n0, 1 on n1
fail pod train-1
gang next {minMember: 2}
pods next 2 {gpu: 4}
status train
> train: Admitted, TooFewPods: needs 2 pods to start and has 1; what still runs may be released at 2030-01-01T00:05:00Z
wait 3m
restart
wait 3m
> after 2m0s, release of train-0: released: too few of the pods that it runs with came back
record train
> train: evictions 0

story A gang that heals in time runs on
nodes n 2 {gpu: 4}
gang train {minMember: 2}
pods train 2 {gpu: 4}
schedule
> train: 0 on n0, 1 on n1
fail pod train-1
wait 4m
pods train 1 {gpu: 4}
wait 1h
> train: 2 on n1

story A gang that is finishing is never released
nodes n 2 {gpu: 4}
gang train {minMember: 3}
pods train 3 {gpu: 2}
schedule
> train: 0..1 on n0, 2 on n1
succeed pod train-0
fail pod train-1
gang next {minMember: 2}
pods next 2 {gpu: 4}
wait 1h

story Of a gang that keeps its minimum, only the broken subgroup is released
node n0 {gpu: 4}
gang serve {minSubGroup: 1, subGroups: [{name: a, minMember: 2}, {name: b, minMember: 2}]}
pods serve 2 {gpu: 1, subgroup: a}
pods serve 2 {gpu: 1, subgroup: b}
schedule
> serve: a/0..1 on n0, b/2..3 on n0
fail pod serve-3
pods next 1 {gpu: 2, lone: true, spec: {preemptionPolicy: Never}}
wait 6m
> after 5m0s, release of serve-2: released: too few of the pods that it runs with came back

story A gang is released at its maxRuntime, or when its protection ends after that
node n0 {gpu: 4}
gang plain {maxRuntime: 10m}
pods plain 1 {gpu: 1}
gang cool {maxRuntime: 10m, protection: {cooldown: 20m}}
pods cool 1 {gpu: 1}
gang core {maxRuntime: 10m, preemptibility: non-preemptible}
pods core 1 {gpu: 1}
wait 15m
> plain: 0 on n0
> cool: 0 on n0
> core: 0 on n0
> after 10m0s, release of plain-0: released: its gang has run for its maxRuntime
record cool core
> cool: evictions 0; release: it is due, but blocked by a cooldown until 2030-01-01T00:20:00Z
> core: evictions 0; core [{ 1}] of 1 GPUs, 0 elastic; maxRuntime: a core is never released, so the gang runs on and cannot use reserved room
restart
wait 1h
> after 5m0s, release of cool-0: released: its gang has run for its maxRuntime

story A release waits for a checkpoint
node n0 {gpu: 4}
gang train {maxRuntime: 10m, protection: {checkpointTimeout: 2m}}
pods train 1 {gpu: 1}
wait 11m
> train: 0 on n0
> after 10m0s, train-0 is asked to checkpoint by 00:12:00
restart
wait 2m
> after 1m0s, release of train-0: released: its gang has run for its maxRuntime

story A gang that the reserving gang could evict backfills its room, and a protected one does not
nodes n 2 {gpu: 4}
pods peer 1 {gpu: 4, priority: 9, lone: true, on: [n0]}
gang big {minMember: 2}
pods big 2 {gpu: 4, priority: 9}
schedule
> nothing
pods cool 1 {gpu: 2, lone: true, labels: {berth.dev/cooldown: 10m}}
schedule
> nothing
pods filler 1 {gpu: 2, lone: true}
schedule
> filler-0: on n1
delete pod peer-0
wait 5s
> gang-preempt of filler-0: preempted for default/big, which has a higher priority in Queue "default"
end
> big: 0 on n0, 1 on n1

story A gang that finds room while it checkpoints for its release heals, and is not released
nodes n 2 {gpu: 8}
gang train {minMember: 2, protection: {checkpointTimeout: 30m}}
pods train 2 {gpu: 4, on: [n0, n1]}
pods fixed 2 {gpu: 4, foreign: true, on: [n0, n1]}
pods other 1 {gpu: 4, lone: true}
schedule
> nothing
delete pod train-1
pods fixed 1 {gpu: 4, foreign: true, on: [n1]}
pods train 1 {gpu: 4}
wait 10m
> after 5m0s, train-0 is asked to checkpoint by 00:35:00
delete pod fixed-2
wait 1h
> train: 2 on n1
> train-0 is no longer asked to checkpoint
