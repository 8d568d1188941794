story Among queues within their shares, the higher priority is served first
nodes n 2 {gpu: 8}
queue low
queue high {priority: 1}
pods low 1 {gpu: 8, lone: true, labels: {berth.dev/queue: low}}
pods high 1 {gpu: 8, lone: true, labels: {berth.dev/queue: high}}
schedule
> high-0: on n0
> low-0: on n1

story A queue within its share goes before a higher priority that is beyond its own
nodes n 2 {gpu: 8}
queue low
queue high {priority: 1}
pods high 2 {gpu: 8, lone: true, labels: {berth.dev/queue: high}}
pods low 2 {gpu: 8, lone: true, labels: {berth.dev/queue: low}}
schedule
> high-0: on n0
> low-0: on n1

story Equal queues take turns by dominant share
node n0 {gpu: 8, cpu: 64}
queue a
queue b
pods a 4 {gpu: 2, lone: true, labels: {berth.dev/queue: a}}
pods b 8 {gpu: 1, lone: true, labels: {berth.dev/queue: b}}
schedule
> a-0: on n0
> b-0: on n0
> b-1: on n0
> a-1: on n0
> b-2: on n0
> b-3: on n0

story Idle room goes to the queue that used less lately, also after a restart
node n0 {gpu: 8}
queue busy
queue quiet
pods past 1 {gpu: 8, lone: true, labels: {berth.dev/queue: busy}}
wait 1h
> past-0: on n0
succeed pod past-0
wait 1h
pods busy 1 {gpu: 8, lone: true, labels: {berth.dev/queue: busy}}
pods quiet 1 {gpu: 8, lone: true, labels: {berth.dev/queue: quiet}}
restart
schedule
> quiet-0: on n0

story Older use counts for less
configure {fairness: {halfLife: 1h}}
node n0 {gpu: 8}
queue long-ago
queue lately
pods past 1 {gpu: 8, lone: true, labels: {berth.dev/queue: long-ago}}
wait 10h
> past-0: on n0
succeed pod past-0
wait 5h
pods past 1 {gpu: 8, lone: true, labels: {berth.dev/queue: lately}}
wait 10m
> past-1: on n0
succeed pod past-1
pods lately 1 {gpu: 8, lone: true, labels: {berth.dev/queue: lately}}
pods long-ago 1 {gpu: 8, lone: true, labels: {berth.dev/queue: long-ago}}
schedule
> long-ago-0: on n0

story Past use never costs a queue its promise
node n0 {gpu: 8}
queue owner {deserved: {gpu: 8}}
queue guest
pods past 1 {gpu: 8, lone: true, labels: {berth.dev/queue: owner}}
wait 100h
> past-0: on n0
succeed pod past-0
pods guest 1 {gpu: 8, lone: true, labels: {berth.dev/queue: guest}}
pods owner 1 {gpu: 8, lone: true, labels: {berth.dev/queue: owner}}
schedule
> owner-0: on n0

story In a queue, gangs go by a deadline that has passed, then by priority, then by age
nodes n 5 {gpu: 8}
pods full 5 {gpu: 8, foreign: true, on: [n0, n1, n2, n3, n4]}
pods old 1 {gpu: 8, lone: true}
pods not-yet-due 1 {gpu: 8, lone: true, labels: {berth.dev/max-wait: 2h}}
pods urgent 1 {gpu: 8, lone: true, priority: 9}
pods due-second 1 {gpu: 8, lone: true, labels: {berth.dev/max-wait: 40m}}
pods due-first 1 {gpu: 8, lone: true, labels: {berth.dev/max-wait: 30m}}
wait 1h
delete pod full-0 full-1 full-2 full-3 full-4
schedule
> due-first-0: on n0
> due-second-0: on n1
> urgent-0: on n2
> old-0: on n3
> not-yet-due-0: on n4

story A maxWait of a second counts as the queue's minWait
node n0 {gpu: 8}
queue default {minWait: 10m}
pods job 3 {gpu: 8, lone: true}
pods pushy 1 {gpu: 8, lone: true, labels: {berth.dev/max-wait: 1s}}
wait 9m
> job-0: on n0
succeed pod job-0
wait 2m
> job-1: on n0
succeed pod job-1
schedule
> pushy-0: on n0
