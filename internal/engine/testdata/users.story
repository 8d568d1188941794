story a sweep does not bury a teammate's job
node a {gpu: 4}
pods sweep 6 {gpu: 1, lone: true, labels: {berth.dev/user: ada}}
pods late 1 {gpu: 1, lone: true, labels: {berth.dev/user: bo}}
schedule
> sweep-0: on a
> late-0: on a
> sweep-1: on a
> sweep-2: on a

story nor does it use up the queue's limit first
node a {gpu: 8}
queue default {limit: {gpu: 3}}
pods sweep 6 {gpu: 1, lone: true, labels: {berth.dev/user: ada}}
pods late 1 {gpu: 1, lone: true, labels: {berth.dev/user: bo}}
schedule
> sweep-0: on a
> late-0: on a
> sweep-1: on a

story with no label a namespace is a user, and priority comes first
node a {gpu: 3}
pods red/sweep 3 {gpu: 1, lone: true}
pods red/urgent 2 {gpu: 1, lone: true, priority: 5}
pods blue/late 1 {gpu: 1, lone: true}
schedule
> red/urgent-0: on a
> red/urgent-1: on a
> blue/late-0: on a

story the next free GPU is the teammate's, however long the sweep has waited, and its place says so
node a {gpu: 2}
pods sweep 5 {gpu: 1, lone: true, labels: {berth.dev/user: ada}}
wait 1h
> sweep-0: on a
> sweep-1: on a
gang late {}
pods late 1 {gpu: 1, labels: {berth.dev/user: bo}}
wait 10s
outlook late
> late: wants 1 GPU; the nodes it may use have 0 free; room is reserved for it as it frees up
>   place 1, starts when there is room for another 1 GPU on nodes that it may use
delete pod sweep-0
schedule
> late: 0 on a

story of two who hold nothing, the one who has used less lately goes first, even after a restart
node a {gpu: 1}
queue default {}
pods old 1 {gpu: 1, lone: true, labels: {berth.dev/user: ada}}
wait 6h
> old-0: on a
delete pod old-0
schedule
> nothing
restart
pods again 1 {gpu: 1, lone: true, labels: {berth.dev/user: ada}}
pods fresh 1 {gpu: 1, lone: true, labels: {berth.dev/user: bo}}
schedule
> fresh-0: on a

story a large gang keeps its turn once room gathers for it
node a {gpu: 5}
pods service 1 {gpu: 3, lone: true, labels: {berth.dev/user: ada}}
pods small 2 {gpu: 1, lone: true, labels: {berth.dev/user: bo, berth.dev/max-runtime: 2h}}
schedule
> service-0: on a
> small-0: on a
> small-1: on a
gang large {minMember: 2}
pods large 2 {gpu: 1, labels: {berth.dev/user: ada}}
wait 20m
delete pod small-0
schedule
> nothing
pods small 1 {gpu: 1, lone: true, labels: {berth.dev/user: bo}}
schedule
> nothing
delete pod small-1
schedule
> large: 0..1 on a

story a user's limit stops that user alone, in all queues below
node a {gpu: 16}
queue lab {perUser: {limit: {gpu: 3}}}
queue x {parent: lab}
queue z {parent: lab}
pods one 2 {gpu: 1, lone: true, labels: {berth.dev/user: ada, berth.dev/queue: x}}
pods two 2 {gpu: 1, lone: true, labels: {berth.dev/user: ada, berth.dev/queue: z}}
pods huge 1 {gpu: 4, lone: true, labels: {berth.dev/user: bo, berth.dev/queue: z}}
pods other 1 {gpu: 3, lone: true, labels: {berth.dev/user: bo, berth.dev/queue: z}}
schedule
> one-0: on a
> two-0: on a
> one-1: on a
> other-0: on a
why two-1 one-1 huge-0
> two-1: UserLimit: wants 1 GPU; Queue "lab" limits each user to 3, and its user has or was promised 3
> one-1: does not wait
> huge-0: UserLimit: wants 4 GPUs; Queue "lab" limits each user to 3, and its user has or was promised 3
delete pod one-0
schedule
> two-1: on a

story the limit bounds growth, and no one is evicted for a gang that is beyond it
node a {gpu: 4}
queue default {perUser: {limit: {gpu: 2}}}
gang elastic {minMember: 1}
pods elastic 4 {gpu: 1, labels: {berth.dev/user: ada}}
schedule
> elastic: 0..1 on a
pods low 2 {gpu: 1, lone: true, priority: -1, labels: {berth.dev/user: bo}}
schedule
> low-0: on a
> low-1: on a
pods urgent 1 {gpu: 1, lone: true, priority: 9, labels: {berth.dev/user: ada}}
wait 10m
why urgent-0
> urgent-0: UserLimit: wants 1 GPU; Queue "default" limits each user to 2, and its user has or was promised 2
queue default {perUser: {limit: {gpu: 3}}}
schedule
> gang-preempt of elastic-1: preempted for default/urgent-0, which has a higher priority in Queue "default"

story a queue gives a runtime to gangs that have none, and cuts one that is too long
node a {gpu: 4}
queue lab {maxRuntime: 2d}
queue default {parent: lab, defaultRuntime: 8h}
queue bare {parent: lab}
pods plain 1 {gpu: 1, lone: true}
pods bare 1 {gpu: 1, lone: true, labels: {berth.dev/queue: bare}}
gang greedy {maxRuntime: 7d}
pods greedy 1 {gpu: 1}
pods own 1 {gpu: 1, lone: true, labels: {berth.dev/max-runtime: 1d2h}}
wait 72h
> plain-0: on a
> bare-0: on a
> greedy: 0 on a
> own-0: on a
> after 8h0m0s, release of plain-0: released: its gang has run for its maxRuntime
> after 26h0m0s, release of own-0: released: its gang has run for its maxRuntime
> after 48h0m0s, release of bare-0: released: its gang has run for its maxRuntime
> after 48h0m0s, release of greedy-0: released: its gang has run for its maxRuntime
record greedy
> greedy: evictions 0; maxRuntime: it is longer than its queue allows, and counts as 48h0m0s

story a default runtime lets a gang backfill
node a {gpu: 4}
queue default {defaultRuntime: 1h}
pods long 1 {gpu: 2, lone: true, labels: {berth.dev/max-runtime: 4h}}
schedule
> long-0: on a
pods large 1 {gpu: 4, lone: true}
schedule
> nothing
pods small 1 {gpu: 1, lone: true}
schedule
> small-0: on a

story a gang on hold takes nothing and reserves nothing, and keeps its age
node a {gpu: 2}
gang held {minMember: 2}
patch gang held {metadata: {annotations: {berth.dev/hold: "true"}}}
pods held 2 {gpu: 1}
pods first 1 {gpu: 2, lone: true}
pods second 1 {gpu: 2, lone: true}
schedule
> first-0: on a
why held-0
> held-0: OnHold: is on hold, by the annotation berth.dev/hold
patch gang held {metadata: {annotations: {berth.dev/hold: "false"}}}
delete pod first-0
schedule
> held: 0..1 on a
patch gang held {metadata: {annotations: {berth.dev/hold: "true"}}}
delete pod held-0
pods held 1 {gpu: 1}
schedule
> held: 2 on a

story a bump passes its user's gangs, and no one else's
node a {gpu: 1}
pods other 1 {gpu: 1, lone: true, labels: {berth.dev/user: bo}}
pods mine 3 {gpu: 1, lone: true, labels: {berth.dev/user: ada}}
patch pod mine-2 {metadata: {annotations: {berth.dev/bump: "true"}}}
schedule
> other-0: on a
delete pod other-0
schedule
> mine-2: on a
delete pod mine-2
schedule
> mine-0: on a

story a light user reserves the soonest room, though a heavy one had reserved it first
nodes n 2 {gpu: 2}
pods long 1 {gpu: 2, lone: true, labels: {berth.dev/user: ada, berth.dev/max-runtime: 10h}}
schedule
> long-0: on n0
pods sweep 4 {gpu: 1, lone: true, labels: {berth.dev/user: bo, berth.dev/max-runtime: 1h}}
wait 5m
> sweep-0: on n1
> sweep-1: on n1
pods late 1 {gpu: 2, lone: true, labels: {berth.dev/user: cy, berth.dev/max-runtime: 1h}}
wait 5m
succeed pod sweep-0
schedule
> nothing
succeed pod sweep-1
schedule
> late-0: on n1
