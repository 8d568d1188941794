story A queue that deserves without bound, as with KAI's quota of -1, gives back what its parent has borrowed
node n0 {gpu: 8}
queue p {deserved: {gpu: 4}}
queue open {parent: p, deserved: {gpu: 1Pi}}
queue d {deserved: {gpu: 4}}
queue team {parent: d, deserved: {gpu: 1Pi}}
pods open 4 {gpu: 2, lone: true, labels: {berth.dev/queue: open}}
schedule
> open-0: on n0
> open-1: on n0
> open-2: on n0
> open-3: on n0
pods team 3 {gpu: 2, lone: true, labels: {berth.dev/queue: team}}
schedule
> gang-reclaim of open-0: reclaimed for default/team-0: its Queue "team" is promised the room, which this pod had borrowed
> gang-reclaim of open-1: reclaimed for default/team-1: its Queue "team" is promised the room, which this pod had borrowed

story Its CPU is no ground for eviction while its parent's has no bound either
node n0 {gpu: 8, cpu: 16}
queue p {deserved: {gpu: 4, cpu: 1Pi}}
queue modest {parent: p, deserved: {gpu: 2, cpu: 1Pi}}
queue greedy {parent: p, deserved: {gpu: 2, cpu: 1Pi}}
queue d {deserved: {gpu: 4, cpu: 1Pi}}
pods greedy 1 {gpu: 6, cpu: 1, lone: true, labels: {berth.dev/queue: greedy}}
wait 1h
> greedy-0: on n0
pods modest 1 {gpu: 2, cpu: 14, lone: true, labels: {berth.dev/queue: modest}}
schedule
> modest-0: on n0
pods owner 1 {gpu: 2, cpu: 2, lone: true, labels: {berth.dev/queue: d}}
schedule
> gang-reclaim of greedy-0: reclaimed for default/owner-0: its Queue "d" is promised the room, which this pod had borrowed

story It reclaims whatever a sibling has borrowed
node n0 {gpu: 8}
queue s {deserved: {gpu: 4}}
queue open {deserved: {gpu: 1Pi}}
pods six 1 {gpu: 6, lone: true, labels: {berth.dev/queue: s}}
schedule
> six-0: on n0
pods eight 1 {gpu: 8, lone: true, labels: {berth.dev/queue: open}}
schedule
> gang-reclaim of six-0: reclaimed for default/eight-0: its Queue "open" is promised the room, which this pod had borrowed

story It never takes a sibling's promised work, and among promises a queue's priority decides
node n0 {gpu: 8}
queue s {deserved: {gpu: 4}}
queue open {deserved: {gpu: 1Pi}, priority: 1}
pods first 1 {gpu: 4, lone: true, labels: {berth.dev/queue: s}}
schedule
> first-0: on n0
pods eight 1 {gpu: 8, lone: true, labels: {berth.dev/queue: open}}
schedule
> nothing
delete pod first-0
pods second 1 {gpu: 4, lone: true, labels: {berth.dev/queue: s}}
schedule
> eight-0: on n0
