story A share is what is deserved up to demand, and a weighted part of the rest
nodes n 4 {gpu: 8}
queue a {deserved: {gpu: 16}}
queue b {deserved: {gpu: 4}, weight: 3}
queue c
gang a {queue: a}
gang b {queue: b}
gang c {queue: c}
pods a 10 {gpu: 1}
pods b 40 {gpu: 1}
pods c 40 {gpu: 1}
shares gpu
> a: 0..2 on n0, 3..9 on n1
> b: 0..3 on n0, 4..10 on n2, 11..16 on n3
> c: 0 on n0, 1 on n1, 2 on n2, 3..4 on n3
> a: deserved 16, share 10, used 10
> b: deserved 4, share 17.5, used 17, borrowed 13, waiting 23
> c: deserved 0, share 4.5, used 5, borrowed 5, waiting 35

story A resource that no sibling names is shared by weight, down the tree
node n0 {cpu: 60}
queue org {weight: 2}
queue a {parent: org}
queue b {parent: org, weight: 3}
queue c
gang a {queue: a}
gang b {queue: b}
gang c {queue: c}
pods a 12 {cpu: 5}
pods b 12 {cpu: 5}
pods c 12 {cpu: 5}
shares cpu
> a: 0..1 on n0
> c: 0..3 on n0
> b: 0..5 on n0
> a: share 10, used 10, waiting 50
> b: share 30, used 30, waiting 30
> c: share 20, used 20, waiting 40
> org: share 40, used 40, waiting 80

story What a queue leaves goes to its siblings before it goes to its cousins
nodes n 2 {gpu: 8}
queue org {deserved: {gpu: 12}}
queue a {parent: org, deserved: {gpu: 2}}
queue idle {parent: org, deserved: {gpu: 10}}
queue c {deserved: {gpu: 4}}
gang a {queue: a}
gang c {queue: c}
pods a 16 {gpu: 1}
pods c 16 {gpu: 1}
shares gpu
> a: 0..5 on n0, 6..11 on n1
> c: 0..1 on n0, 2..3 on n1
> a: deserved 2, share 12, used 12, borrowed 10, waiting 4
> c: deserved 4, share 4, used 4, waiting 12
> idle: deserved 10
> org: deserved 12, share 12, used 12, waiting 4

story Any resource can be promised
node n0 {resources: {example.com/fpga: 4}}
queue a {deserved: {example.com/fpga: 3}}
queue b {deserved: {example.com/fpga: 1}}
gang a {queue: a}
gang b {queue: b}
pods b 4 {resources: {example.com/fpga: 1}}
pods a 4 {resources: {example.com/fpga: 1}}
shares example.com/fpga
> a: 0..2 on n0
> b: 0 on n0
> a: deserved 3, share 3, used 3, waiting 1
> b: deserved 1, share 1, used 1, waiting 3

story Idle room is borrowed, and goes back to its owner as it frees up
configure {eviction: {paused: true}}
node n0 {gpu: 8}
queue owner {deserved: {gpu: 8}}
queue guest {priority: 9}
pods guest 3 {gpu: 4, lone: true, labels: {berth.dev/queue: guest}}
shares gpu
> guest-0: on n0
> guest-1: on n0
> guest: deserved 0, share 8, used 8, borrowed 8, waiting 4
> owner: deserved 8
pods owner 1 {gpu: 4, lone: true, labels: {berth.dev/queue: owner}}
shares gpu
> guest: deserved 0, share 4, used 8, borrowed 8, waiting 4
> owner: deserved 8, share 4, waiting 4
succeed pod guest-0
schedule
> owner-0: on n0

story A guarantee is never lent
configure {eviction: {paused: true}}
node n0 {gpu: 8}
queue owner {guarantee: {gpu: 3}}
queue guest
gang guest {queue: guest}
pods guest 8 {gpu: 1}
status guest
> guest: 0..4 on n0
> guest: Running, Withheld: runs, but its surplus waits: wants 1 GPU; of the 3 free, guarantees and holds, as for Queue "owner", keep 3; no surplus that it may evict would make room, and growth never breaks a gang's minimum
pods owner 1 {gpu: 3, lone: true, labels: {berth.dev/queue: owner}}
schedule
> owner-0: on n0
succeed pod owner-0
schedule
> nothing
queue owner {guarantee: {gpu: 1}}
schedule
> guest: 5..6 on n0

story A parent's guarantee is open to its children, and to no one else
node n0 {gpu: 8}
queue org {guarantee: {gpu: 6}}
queue a {parent: org}
queue b {parent: org, guarantee: {gpu: 2}}
queue guest
gang guest {queue: guest}
pods guest 8 {gpu: 1}
schedule
> guest: 0..1 on n0
gang a {queue: a}
pods a 8 {gpu: 1}
schedule
> a: 0..3 on n0

story A limit holds up the tree, for surplus too
configure {eviction: {paused: true}}
nodes n 2 {gpu: 8}
queue org {limit: {gpu: 6}}
queue a {parent: org, limit: {gpu: 4}}
queue b {parent: org}
gang a {queue: a}
pods a 8 {gpu: 1}
status a
> a: 0..3 on n0
> a: Running, QueueLimit: runs, but its surplus waits: wants 1 GPU; Queue "a" is limited to 4, and uses or has promised 4
gang b {queue: b}
pods b 8 {gpu: 1}
status b
> b: 0..1 on n0
> b: Running, QueueLimit: runs, but its surplus waits: wants 1 GPU; Queue "org" is limited to 6, and uses or has promised 6; evictions that would make room are blocked by a pause of evictions
shares gpu
> a: share 3, used 4, waiting 4
> b: share 3, used 2, waiting 6
> org: share 6, used 6, waiting 10
queue org {limit: {gpu: 7}}
schedule
> b: 2 on n0

story A limit that is lowered evicts nothing, and starts nothing until use is below it
node n0 {gpu: 8}
queue default
pods old 2 {gpu: 2, lone: true}
schedule
> old-0: on n0
> old-1: on n0
queue default {limit: {gpu: 2}}
pods new 1 {gpu: 1, lone: true}
status new-0
> new-0: Pending, QueueLimit: wants 1 GPU; Queue "default" is limited to 2, and uses or has promised 4
succeed pod old-0
schedule
> nothing
succeed pod old-1
schedule
> new-0: on n0

story A limit counts the pods that are chosen, not the smallest
node n0 {gpu: 8}
queue default {limit: {gpu: 4}}
gang mixed {minMember: 2}
pods mixed 1 {gpu: 4}
pods mixed 2 {gpu: 1}
status
> mixed: 1..2 on n0
> mixed: Running, QueueLimit: runs, but its surplus waits: wants 4 GPUs; Queue "default" is limited to 4, and uses or has promised 2

story One failed GPU stops no tenant, and the promises stay as written
nodes n 2 {gpu: 8}
queue a {deserved: {gpu: 12}, guarantee: {gpu: 12}}
queue b {deserved: {gpu: 4}, guarantee: {gpu: 4}}
node n1 {gpu: 7}
gang a {queue: a}
gang b {queue: b}
pods a 12 {gpu: 1}
pods b 4 {gpu: 1}
shares gpu
> a: 0..4 on n1, 5..10 on n0
> b: 0..1 on n1, 2..3 on n0
> a: deserved 12, share 11, used 11, waiting 1, its guarantee of 12 GPUs cannot hold: there is room to keep 11
> b: deserved 4, share 4, used 4, promises are oversold: with its siblings it deserves 16 GPUs, and the cluster has 15

story A GPU shortage does not stop CPU-only work
node n0 {gpu: 8}
queue default {limit: {gpu: 8}, minWait: 1s}
pods old 1 {gpu: 8, lone: true}
schedule
> old-0: on n0
pods train 1 {gpu: 8, lone: true}
gang later {minResources: {gpu: 8, cpu: 1}}
wait 1m
gang etl {minResources: {cpu: 8}}
schedule
> etl: admitted
pods etl 1 {cpu: 8}
status
> etl: 0 on n0
> etl: Running
> later: Pending, QueueLimit: wants 8 GPUs; Queue "default" is limited to 8, and uses or has promised 8
> old-0: Running
> train-0: Pending, QueueLimit: wants 8 GPUs; Queue "default" is limited to 8, and uses or has promised 8

story One bad queue stops only itself and those below it
node n0 {gpu: 8}
queue good
queue orphan {parent: nobody}
queue below {parent: orphan}
queue hen {parent: egg}
queue egg {parent: hen}
queue garbled {minWait: soon}
pods good 1 {gpu: 8, lone: true, labels: {berth.dev/queue: good}}
pods below 1 {lone: true, labels: {berth.dev/queue: below}}
pods hen 1 {lone: true, labels: {berth.dev/queue: hen}}
pods garbled 1 {lone: true, labels: {berth.dev/queue: garbled}}
status
> good-0: on n0
> below-0: Pending, BadQueue: Queue "orphan" cannot be used: spec.parent: Queue "nobody" does not exist
> garbled-0: Pending, BadQueue: Queue "garbled" cannot be used: spec.minWait: "soon" is not a length of time such as 90s, 10m, 1h30m, or bare seconds such as 600
> good-0: Running
> hen-0: Pending, BadQueue: Queue "hen" cannot be used: spec.parent: its parents form a cycle, or are more than 32 deep
queue nobody
schedule
> below-0: on n0

story A queue that cannot be used keeps no room from the others
node n0 {gpu: 8}
queue good
queue orphan {parent: nobody, guarantee: {gpu: 8}}
pods good 1 {gpu: 8, lone: true, labels: {berth.dev/queue: good}}
shares gpu
> good-0: on n0
> good: share 8, used 8
> orphan: Queue "orphan" cannot be used: spec.parent: Queue "nobody" does not exist

story Gangs go in leaves
node n0
queue org
queue team {parent: org}
pods job 1 {lone: true, labels: {berth.dev/queue: org}}
status
> job-0: Pending, BadQueue: Queue "org" cannot be used: it has queues below it, and gangs go in those
delete queue team
schedule
> job-0: on n0

story A draining queue admits no more, and a closed one starts nothing
node n0 {gpu: 8}
queue org
queue default {parent: org}
gang early {minResources: {gpu: 1}}
schedule
> early: admitted
queue org {state: Draining}
gang late {minResources: {gpu: 1}}
pods early 1 {gpu: 1}
pods lone 1 {gpu: 1, lone: true}
status
> early: 0 on n0
> early: Running
> late: Pending, QueueClosed: Queue "org" is draining
> lone-0: Pending, QueueClosed: Queue "org" is draining
queue org {state: Closed}
pods early 1 {gpu: 1}
status early
> early: Running, QueueClosed: runs, but its surplus waits: Queue "org" is closed
queue org {state: Open}
schedule
> late: admitted
> lone-0: on n0
> early: 1 on n0

story A namespaceSelector keeps tenants out, and gives a home to gangs that name no queue
node n0
object {apiVersion: v1, kind: Namespace, metadata: {name: red, labels: {team: red}}}
object {apiVersion: v1, kind: Namespace, metadata: {name: blue, labels: {team: blue}}}
queue red {namespaceSelector: {matchLabels: {team: red}}}
queue red-batch {parent: red}
queue red-home {parent: red, namespaceSelector: {}}
queue open
pods red/home 1 {lone: true}
pods blue/homeless 1 {lone: true}
pods blue/intruder 1 {lone: true, labels: {berth.dev/queue: red-batch}}
pods blue/guest 1 {lone: true, labels: {berth.dev/queue: open}}
status
> red/home-0: on n0
> blue/guest-0: on n0
> blue/guest-0: Running
> blue/homeless-0: Pending, QueueNotFound: names no queue, no one Queue picks its namespace, and there is no Queue "default"; set spec.queue or the label berth.dev/queue
> blue/intruder-0: Pending, QueueForbidden: Queue "red-batch" is not open to the namespace "blue"
> red/home-0: Running
usage red-home
> red-home: 1 running, 0 waiting, uses [1 pod slot], deserves map[]
queue default
schedule
> blue/homeless-0: on n0
patch namespace blue {metadata: {labels: {team: red}}}
schedule
> blue/intruder-0: on n0
