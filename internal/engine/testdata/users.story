story a sweep does not bury a teammate's job
node a {gpu: 4}
pods sweep 6 {gpu: 1, lone: true, labels: {berth.dev/user: ada}}
pods late 1 {gpu: 1, lone: true, labels: {berth.dev/user: bo}}
schedule

story nor does it use up the queue's limit first
node a {gpu: 8}
queue default {limit: {gpu: 3}}
pods sweep 6 {gpu: 1, lone: true, labels: {berth.dev/user: ada}}
pods late 1 {gpu: 1, lone: true, labels: {berth.dev/user: bo}}
schedule

story with no label a namespace is a user, and priority comes first
node a {gpu: 3}
pods red/sweep 3 {gpu: 1, lone: true}
pods red/urgent 2 {gpu: 1, lone: true, priority: 5}
pods blue/late 1 {gpu: 1, lone: true}
schedule

story the next free GPU is the teammate's, however long the sweep has waited, and its place says so
node a {gpu: 2}
pods sweep 5 {gpu: 1, lone: true, labels: {berth.dev/user: ada}}
wait 1h
gang late {}
pods late 1 {gpu: 1, labels: {berth.dev/user: bo}}
wait 10s
outlook late
delete pod sweep-0
schedule

story of two who hold nothing, the one who has used less lately goes first, even after a restart
node a {gpu: 1}
queue default {}
pods old 1 {gpu: 1, lone: true, labels: {berth.dev/user: ada}}
wait 6h
delete pod old-0
schedule
restart
pods again 1 {gpu: 1, lone: true, labels: {berth.dev/user: ada}}
pods fresh 1 {gpu: 1, lone: true, labels: {berth.dev/user: bo}}
schedule

story a large gang keeps its turn once room gathers for it
node a {gpu: 5}
pods service 1 {gpu: 3, lone: true, labels: {berth.dev/user: ada}}
pods small 2 {gpu: 1, lone: true, labels: {berth.dev/user: bo}}
schedule
gang large {minMember: 2}
pods large 2 {gpu: 1, labels: {berth.dev/user: ada}}
wait 20m
delete pod small-0
schedule
pods small 1 {gpu: 1, lone: true, labels: {berth.dev/user: bo}}
schedule
delete pod small-1
schedule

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
why two-1 one-1 huge-0
delete pod one-0
schedule

story the limit bounds growth, and no one is evicted for a gang that is beyond it
node a {gpu: 4}
queue default {perUser: {limit: {gpu: 2}}}
gang elastic {minMember: 1}
pods elastic 4 {gpu: 1, labels: {berth.dev/user: ada}}
schedule
pods low 2 {gpu: 1, lone: true, priority: -1, labels: {berth.dev/user: bo}}
schedule
pods urgent 1 {gpu: 1, lone: true, priority: 9, labels: {berth.dev/user: ada}}
wait 10m
why urgent-0
queue default {perUser: {limit: {gpu: 3}}}
schedule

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
record greedy

story a default runtime lets a gang backfill
node a {gpu: 4}
queue default {defaultRuntime: 1h}
pods long 1 {gpu: 2, lone: true, labels: {berth.dev/max-runtime: 4h}}
schedule
pods large 1 {gpu: 4, lone: true}
schedule
pods small 1 {gpu: 1, lone: true}
schedule

story a gang on hold takes nothing and reserves nothing, and keeps its age
node a {gpu: 2}
gang held {minMember: 2}
patch gang held {metadata: {annotations: {berth.dev/hold: "true"}}}
pods held 2 {gpu: 1}
pods first 1 {gpu: 2, lone: true}
pods second 1 {gpu: 2, lone: true}
schedule
why held-0
patch gang held {metadata: {annotations: {berth.dev/hold: "false"}}}
delete pod first-0
schedule
patch gang held {metadata: {annotations: {berth.dev/hold: "true"}}}
delete pod held-0
pods held 1 {gpu: 1}
schedule

story a bump passes its user's gangs, and no one else's
node a {gpu: 1}
pods other 1 {gpu: 1, lone: true, labels: {berth.dev/user: bo}}
pods mine 3 {gpu: 1, lone: true, labels: {berth.dev/user: ada}}
patch pod mine-2 {metadata: {annotations: {berth.dev/bump: "true"}}}
schedule
delete pod other-0
schedule
delete pod mine-2
schedule
