story Gangs have places by priority and then by age, admitted or not, and move up
queue main {limit: {gpu: 8}}
node n0 {gpu: 16}
pods old 1 {gpu: 8, lone: true, priority: 9, labels: {berth.dev/queue: main}}
schedule
> old-0: on n0
pods first 1 {gpu: 8, lone: true, labels: {berth.dev/queue: main}}
pods second 1 {gpu: 2, lone: true, labels: {berth.dev/queue: main}}
pods urgent 1 {gpu: 8, lone: true, priority: 5, labels: {berth.dev/queue: main}}
wait 10s
outlook urgent-0 first-0 second-0
> urgent-0: wants 8 GPUs; Queue "main" is limited to 8, and uses or has promised 8
>   place 1, starts when other work in Queue "main" gives up 8 GPUs, or the queue's limit is raised by as much
> first-0: wants 8 GPUs; Queue "main" is limited to 8, and uses or has promised 8
>   place 2, starts when other work in Queue "main" gives up 8 GPUs, or the queue's limit is raised by as much
> second-0: wants 2 GPUs; Queue "main" is limited to 8, and uses or has promised 8
>   place 3, starts when other work in Queue "main" gives up 2 GPUs, or the queue's limit is raised by as much
succeed pod old-0
wait 10s
> urgent-0: on n0
outlook first-0 second-0
> first-0: wants 8 GPUs; Queue "main" is limited to 8, and uses or has promised 8
>   place 1, starts when other work in Queue "main" gives up 8 GPUs, or the queue's limit is raised by as much
> second-0: wants 2 GPUs; Queue "main" is limited to 8, and uses or has promised 8
>   place 2, starts when other work in Queue "main" gives up 2 GPUs, or the queue's limit is raised by as much

story A gang that cannot start as it is has no place
node n0 {gpu: 8}
gang short {minMember: 3}
pods short 1 {gpu: 1}
pods vast 1 {gpu: 12, lone: true}
outlook short vast-0
> short: needs 3 pods to start and has 1
>   place 0, starts when it gets 2 more pods, or a lower minimum
> vast-0: wants 12 GPUs; the nodes it may use have 8 free; it would not fit even if berth ran nothing else
>   place 0, starts when it asks for less, or there are more nodes that it may use

story A reservation with a known end gives an expected start
node n0 {gpu: 8}
pods old 1 {gpu: 4, lone: true, labels: {berth.dev/max-runtime: 2h}}
pods large 1 {gpu: 8, lone: true}
outlook large-0
> old-0: on n0
> large-0: wants 8 GPUs; the nodes it may use have 4 free; room is reserved for it, due by 2030-01-01T02:00:00Z
>   place 1, starts when there is room for another 4 GPUs on nodes that it may use
>   expected at 02:00:00

story No maxRuntime lets a protected gang backfill, and it is told so
node n0 {gpu: 8}
pods old 1 {gpu: 4, lone: true, labels: {berth.dev/max-runtime: 2h}}
pods large 1 {gpu: 8, lone: true}
schedule
> old-0: on n0
pods long 1 {gpu: 2, lone: true, labels: {berth.dev/max-runtime: 3h}}
pods careful 1 {gpu: 2, lone: true, labels: {berth.dev/max-runtime: 5m, berth.dev/checkpoint-timeout: 1m}}
outlook long-0 careful-0
> long-0: wants 2 GPUs; the nodes it may use have 0 free; more is reserved for a gang ahead of it (default/large-0, in Queue "default"), and needs a maxRuntime short enough to borrow
>   place 2, starts when the gang ahead of it starts; or it has a maxRuntime that ends before the reserved room is due
> careful-0: wants 2 GPUs; the nodes it may use have 0 free; more is reserved for a gang ahead of it (default/large-0, in Queue "default"), which it cannot borrow because it is protected from eviction
>   place 3, starts when the gang ahead of it starts; or it gives up its protections, and has a maxRuntime that ends before the reserved room is due

story A cooldown gives an expected start, and then the victim's end does
node n0 {gpu: 8}
pods old 1 {gpu: 8, lone: true, labels: {berth.dev/cooldown: 10m, berth.dev/checkpoint-timeout: 2m}}
schedule
> old-0: on n0
pods urgent 1 {gpu: 8, lone: true, priority: 5}
outlook urgent-0
> urgent-0: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by a cooldown until 2030-01-01T00:10:00Z
>   place 1, starts when there is room for another 8 GPUs on nodes that it may use; or evictions are no longer blocked by a cooldown
>   expected at 00:10:00
wait 11m
> after 10m0s, old-0 is asked to checkpoint by 00:12:00
outlook urgent-0
> urgent-0: room is held for it, and waits for 1 pod to checkpoint and end, by 2030-01-01T00:12:00Z
>   place 1, starts when those pods have ended
>   expected at 00:12:00

story A gang within its promise is told why nothing is reclaimed for it
queue a {deserved: {gpu: 8}}
queue b {deserved: {gpu: 8}}
nodes n 2 {gpu: 8}
pods spread 2 {gpu: 4, lone: true, labels: {berth.dev/queue: b, berth.dev/strategy: spread}}
schedule
> spread-0: on n0
> spread-1: on n1
pods whole 1 {gpu: 8, lone: true, labels: {berth.dev/queue: a}}
outlook whole-0
> whole-0: wants 1 pod of 8 GPUs; the nodes it may use have room for 0 (2 nodes short of GPUs); room is reserved for it as it frees up; it is within what its queue deserves, but no queue borrows, so nothing is evicted
>   place 1, starts when there is room for 1 more of its pods on nodes that it may use
delete pod whole-0
pods patient 1 {gpu: 8, lone: true, labels: {berth.dev/queue: a}, spec: {preemptionPolicy: Never}}
outlook patient-0
> patient-0: wants 1 pod of 8 GPUs; the nodes it may use have room for 0 (2 nodes short of GPUs); room is reserved for it as it frees up; it is within what its queue deserves, but its preemptionPolicy is Never
>   place 1, starts when there is room for 1 more of its pods on nodes that it may use

story What is borrowed may be of no use to it
queue a {deserved: {gpu: 16}}
queue b {deserved: {gpu: 0}}
node n0 {gpu: 8, labels: {model: new}}
node n1 {gpu: 8}
pods own 1 {gpu: 8, lone: true, labels: {berth.dev/queue: a}, spec: {nodeSelector: {model: new}}}
pods borrower 1 {gpu: 8, lone: true, labels: {berth.dev/queue: b}}
schedule
> own-0: on n0
> borrower-0: on n1
pods picky 1 {gpu: 4, lone: true, labels: {berth.dev/queue: a}, spec: {nodeSelector: {model: new}}}
outlook picky-0
> picky-0: wants 4 GPUs; the nodes it may use have 0 free (1 node outside its node selector or affinity); room is reserved for it as it frees up; it is within what its queue deserves, but nothing that it may reclaim would make room
>   place 1, starts when there is room for another 4 GPUs on nodes that it may use

story What a plugin says of a victim stays in the victim's namespace
node n0 {gpu: 8}
filter guard {vetoes: [old-0]}
pods old 1 {gpu: 8, lone: true}
schedule
> old-0: on n0
pods near 1 {gpu: 8, lone: true, priority: 5}
pods other/far 1 {gpu: 8, lone: true, priority: 5, labels: {berth.dev/user: default}}
outlook near-0 other/far-0
> near-0: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by guard (hands off)
>   place 1, starts when there is room for another 8 GPUs on nodes that it may use; or evictions are no longer blocked by guard
> other/far-0: wants 8 GPUs; the nodes it may use have 0 free
>   place 2, starts when there is room for another 8 GPUs on nodes that it may use
delete pod near-0
wait 10s
outlook other/far-0
> other/far-0: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by guard
>   place 1, starts when there is room for another 8 GPUs on nodes that it may use; or evictions are no longer blocked by guard
status other/far-0
> other/far-0: Admitted, NoRoom: wants 8 GPUs; the nodes it may use have 0 free; room is reserved for it as it frees up; evictions that would make room are blocked by guard (hands off)
