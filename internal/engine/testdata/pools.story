story A limit in one pool sends the rest to another
pool a100
pool h100
nodes h 2 {gpu: 8, labels: {pool: h100}}
node a0 {gpu: 8, labels: {pool: a100}}
queue team {pools: [{name: h100, limit: {gpu: 8}}]}
pods job 3 {lone: true, gpu: 8, labels: {berth.dev/queue: team}}
schedule
> job-0: on a0
> job-1: on h0
restart
why job-2
> job-2: QueueLimit: wants 8 GPUs in Pool "h100"; Queue "team" is limited to 8, and uses or has promised 8

story A promise in one pool does not shelter work in another
pool a100
pool h100
node h0 {gpu: 8, labels: {pool: h100}}
node a0 {gpu: 8, labels: {pool: a100}}
queue research {pools: [{name: h100, deserved: {gpu: 8}}]}
queue sales {pools: [{name: a100, deserved: {gpu: 8}}]}
gang guest {queue: sales}
pods guest 1 {gpu: 8, on: [h0]}
gang train {queue: research}
pods train 1 {gpu: 8, spec: {nodeSelector: {pool: h100}}}
schedule
> gang-reclaim of guest-0: reclaimed for default/train: its Queue "research" is promised the room, which this pod had borrowed
restart
recreate
> train: 0 on h0
> guest: 0 on a0

story Nor does it give a right to another
pool a100
pool h100
node h0 {gpu: 8, labels: {pool: h100}}
node a0 {gpu: 8, labels: {pool: a100}}
queue research {pools: [{name: h100, deserved: {gpu: 8}}]}
queue sales {pools: [{name: a100, deserved: {gpu: 8}}]}
gang train {queue: research}
pods train 1 {gpu: 8, on: [h0]}
gang want {queue: sales}
pods want 1 {gpu: 8, spec: {nodeSelector: {pool: h100}}}
wait 3h

story A gang goes where its queue has a promise left, and reclaims only there
pool a100
pool h100
nodes h 2 {gpu: 8, labels: {pool: h100}}
nodes a 2 {gpu: 8, labels: {pool: a100}}
queue research {pools: [{name: h100, deserved: {gpu: 16}}]}
queue guest
pods first 1 {lone: true, gpu: 8, labels: {berth.dev/queue: research}}
schedule
> first-0: on h0
pods guest 3 {lone: true, gpu: 8, labels: {berth.dev/queue: guest}}
wait 1h
> guest-0: on a0
> guest-1: on a1
> guest-2: on h1
pods second 1 {lone: true, gpu: 8, labels: {berth.dev/queue: research}}
schedule
> gang-reclaim of guest-2: reclaimed for default/second-0: its Queue "research" is promised the room, which this pod had borrowed
restart
end
> second-0: on h1

story A gang's accelerator pods stay in one pool, and later ones join those that run
pool a100
pool h100
nodes h 2 {gpu: 8, labels: {pool: h100}}
node a0 {gpu: 8, labels: {pool: a100}}
gang wide {minMember: 3}
pods wide 3 {gpu: 8}
status wide
> wide: Pending, NoRoom: wants 24 GPUs; the nodes it may use have 16 free (1 node in another pool); it would not fit even if berth ran nothing else
gang wide {minMember: 2}
schedule
> wide: 0 on h0, 1 on h1
restart
why wide-2
> wide-2: NoRoom: runs, but its surplus waits: wants 8 GPUs; the nodes it may use have 0 free (1 node in another pool)

story Unless their own selectors say otherwise
pool a100
pool h100
node h0 {gpu: 8, labels: {pool: h100}}
node a0 {gpu: 8, labels: {pool: a100}}
gang mixed {minMember: 2}
pods mixed 1 {gpu: 8, spec: {nodeSelector: {pool: h100}}}
pods mixed 1 {gpu: 8, spec: {nodeSelector: {pool: a100}}}
schedule
> mixed: 0 on h0, 1 on a0

story A guarantee in a pool keeps room there, and nowhere else
pool a100
pool h100
node h0 {gpu: 8, labels: {pool: h100}}
node a0 {gpu: 8, labels: {pool: a100}}
queue serving {pools: [{name: h100, deserved: {gpu: 8}, guarantee: {gpu: 8}}]}
queue team
pods job 2 {lone: true, gpu: 8, labels: {berth.dev/queue: team}}
why job-1
> job-0: on a0
> job-1: Withheld: wants 8 GPUs in Pool "h100"; of the 8 free, guarantees and holds, as for Queue "serving", keep 8
restart
pods serve 1 {lone: true, gpu: 8, labels: {berth.dev/queue: serving}}
schedule
> serve-0: on h0

story A promise at the top and one in a pool both cover the work there
pool h100
nodes h 2 {gpu: 8, labels: {pool: h100}}
node other {gpu: 8}
queue a {deserved: {gpu: 16}, pools: [{name: h100, deserved: {gpu: 8}}]}
queue b {deserved: {gpu: 8}, pools: [{name: h100, deserved: {gpu: 8}}]}
pods a 2 {lone: true, gpu: 8, labels: {berth.dev/queue: a}, on: [h0, h1]}
pods b 1 {lone: true, gpu: 8, labels: {berth.dev/queue: b}, spec: {nodeSelector: {pool: h100}}}
schedule
> gang-reclaim of a-0: reclaimed for default/b-0: its Queue "b" is promised the room, which this pod had borrowed
recreate
> b-0: on h0
> a-0: on other

story Work counts in the pool that its node is in now
pool a100
pool h100
nodes n 2 {gpu: 8, labels: {pool: a100}}
queue team {pools: [{name: h100, limit: {gpu: 8}}]}
pods old 1 {lone: true, gpu: 8, labels: {berth.dev/queue: team}, on: [n0]}
schedule
> nothing
patch node n0 n1 {metadata: {labels: {pool: h100}}}
pods new 1 {lone: true, gpu: 8, labels: {berth.dev/queue: team}}
why new-0
> new-0: QueueLimit: wants 8 GPUs in Pool "h100"; Queue "team" is limited to 8, and uses or has promised 8
delete pool h100
schedule
> new-0: on n1
shares gpu
> team: share 16, used 16, spec.pools: Pool "h100" does not exist

story With or without pools, a pod keeps off the nodes that waiting work needs more
node n0 {gpu: 8, labels: {pool: a}}
node n1 {gpu: 8, labels: {pool: b}}
pods any 1 {lone: true, gpu: 8}
pods choosy 1 {lone: true, gpu: 8, spec: {nodeSelector: {pool: a}}}
schedule
> any-0: on n1
> choosy-0: on n0
delete pod any-0 choosy-0
pool a
pool b
pods any 1 {lone: true, gpu: 8}
pods choosy 1 {lone: true, gpu: 8, spec: {nodeSelector: {pool: a}}}
schedule
> any-1: on n1
> choosy-1: on n0

story Among pools where it is promised as much, a gang goes to the one that it prefers
pool a100
pool h100
node a0 {gpu: 8, labels: {pool: a100}}
node h0 {gpu: 8, labels: {pool: h100}}
pods fast 2 {lone: true, gpu: 8, spec: {affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: pool, operator: In, values: [h100]}]}}]}}}}
schedule
> fast-0: on h0
> fast-1: on a0

story A claim does not make its queue's promised work borrowed
pool h100
nodes h 2 {gpu: 8, labels: {pool: h100}}
queue sales {pools: [{name: h100, deserved: {gpu: 6}}]}
queue research {pools: [{name: h100, deserved: {gpu: 8}}]}
gang web {queue: sales, minMember: 2}
pods web 3 {gpu: 2, priority: 1, on: [h0, h0, h1]}
gang sweep {queue: research, minMember: 1}
pods sweep 2 {gpu: 4, priority: 1, on: [h0, h1]}
gang report {queue: sales}
pods report 1 {gpu: 4, priority: 1}
gang train {queue: research}
pods train 1 {gpu: 8, priority: 2}
schedule
> nothing

story To give up what it borrows in one pool earns a queue no promise in another
pool a
pool b
node a0 {gpu: 8, labels: {pool: a}}
node b0 {gpu: 8, labels: {pool: b}}
queue owner {deserved: {gpu: 8}, pools: [{name: a, deserved: {gpu: 4}}]}
queue left {}
queue right {}
gang small {queue: left}
pods small 1 {gpu: 8, on: [a0]}
gang theirs {queue: right}
pods theirs 1 {gpu: 8, priority: 5, on: [b0]}
skip 1h
gang urgent {queue: left}
pods urgent 1 {gpu: 8, priority: 5, spec: {nodeSelector: {pool: b}}}
schedule
> nothing

story A core that no pool's promise can hold says so, and neither reserves room nor uses up a limit
pool a
node a0 {gpu: 8, labels: {pool: a}}
queue team {deserved: {gpu: 8}, limit: {gpu: 8}, pools: [{name: a, deserved: {gpu: 0}}]}
gang first {queue: team}
pods first 1 {gpu: 4, on: [a0]}
gang core {queue: team, preemptibility: non-preemptible}
pods core 1 {gpu: 4, priority: 5}
gang small {queue: team}
pods small 1 {gpu: 4}
schedule
> small: 0 on a0
why core-0
> core-0: CoreQuota: wants 4 GPUs in Pool "a"; of work that cannot be evicted, Queue "team" may run 0, and runs 0

story Room that is freeing up in one pool spares victims in another, whatever is held for weaker gangs
pool a
pool b
node a0 {gpu: 4, labels: {pool: a}}
node b0 {gpu: 4, labels: {pool: b}}
node b1 {gpu: 2, labels: {pool: b}}
pods ending 1 {gpu: 4, lone: true, priority: 9, on: [a0]}
pods low 1 {gpu: 4, lone: true, on: [b0]}
gang keeper {minMember: 1, spares: 1}
pods keeper 1 {gpu: 1, on: [b1]}
schedule
> nothing
terminate pod ending-0
pods urgent 1 {gpu: 4, lone: true, priority: 5}
schedule
> nothing
end
> urgent-0: on a0
