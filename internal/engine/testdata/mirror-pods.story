story A mirror pod is no victim, though it names berth
nodes n 2 {gpu: 8}
pods static 1 {gpu: 8, lone: true, on: [n0], annotations: {kubernetes.io/config.mirror: a1}}
pods batch 1 {gpu: 8, lone: true, priority: 1, on: [n1]}
pods urgent 2 {gpu: 8, lone: true, priority: 9}
schedule
> gang-preempt of batch-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
why urgent-1
> urgent-1: NoRoom: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up
