story A gang takes the tightest rack that fits
nodes a 4 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
nodes c 1 {gpu: 8, rack: c}
gang train {minMember: 2, topology: {required: rack}}
pods train 2 {gpu: 8}
schedule
> train: 0 on b0, 1 on b1

story A required rack is never left, and nodes without the label are in none
nodes a 1 {gpu: 8, rack: a}
nodes b 2 {gpu: 6, rack: b}
nodes bare 4 {gpu: 8}
gang train {minMember: 16, topology: {required: rack}}
pods train 16 {gpu: 1}
status
> train: Pending, NoRoom: wants 16 GPUs in one rack; the best rack has 12 free (4 nodes without the topology label); it would not fit even if berth ran nothing else
patch node bare0 {metadata: {labels: {rack: a}}}
schedule
> train: 0..7 on a0, 8..15 on bare0

story A gang with surplus takes the rack that holds most of it
nodes a 1 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
gang train {minMember: 1, topology: {required: rack}}
pods train 3 {gpu: 8}
schedule
> train: 0 on b0, 1 on b1
status
> train: Running, NoRoom: runs, but its surplus waits: wants 8 GPUs in rack "b", where it runs; that has 0 free; no surplus that it may evict would make room, and growth never breaks a gang's minimum

story A half-bound gang is completed in its own rack
nodes a 1 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
gang train {minMember: 2, topology: {required: rack}}
pods train 2 {gpu: 8, on: [a0]}
status
> train: Admitted, NoRoom: wants 8 GPUs in rack "a", where it runs; that has 0 free; what still runs may be released at 2030-01-01T00:05:00Z
node a1 {gpu: 8, rack: a}
schedule
> train: 1 on a1

story A gang whose pods are all gone may move to another rack
nodes a 1 {gpu: 8, rack: a}
nodes b 1 {gpu: 8, rack: b}
gang train {minMember: 2, topology: {required: rack}}
pods train 2 {gpu: 4}
schedule
> train: 0..1 on a0
terminate pod train-0 train-1
pods train 2 {gpu: 4}
schedule
> train: 2..3 on b0

story The tightest rack is taken although greed would fail in it
node a0 {gpu: 4, rack: a}
node a1 {gpu: 5, rack: a}
nodes b 2 {gpu: 8, rack: b}
gang train {minMember: 4, topology: {required: rack}}
pods train 1 {gpu: 3}
pods train 3 {gpu: 2}
schedule
> train: 0 on a1, 1..2 on a0, 3 on a1

story A preferred rack is taken if one has room
nodes a 1 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
gang train {minMember: 2, topology: {preferred: rack}}
pods train 2 {gpu: 8}
schedule
> train: 0 on b0, 1 on b1

story If none has, the gang spans few
nodes a 1 {gpu: 8, rack: a}
nodes b 1 {gpu: 8, rack: b}
nodes c 3 {gpu: 8, rack: c}
nodes d 2 {gpu: 8, rack: d}
gang train {minMember: 5, topology: {preferred: rack}}
pods train 5 {gpu: 8}
schedule
> train: 0 on d0, 1 on d1, 2 on c0, 3 on c1, 4 on c2

story A preference never keeps a gang waiting
nodes a 1 {gpu: 8, rack: a}
nodes bare 1 {gpu: 8}
gang train {minMember: 2, topology: {preferred: rack}}
pods train 2 {gpu: 8}
schedule
> train: 0 on a0, 1 on bare0

story Surplus joins the rack that its gang prefers
nodes a 2 {gpu: 8, rack: a}
nodes b 1 {gpu: 4, rack: b}
gang train {topology: {preferred: rack}}
pods train 2 {gpu: 4, on: [a0]}
pods train 3 {gpu: 4}
schedule
> train: 1 on a0, 2..3 on a1, 4 on b0

story A required block and a preferred rack hold together
nodes a 1 {gpu: 8, rack: a, labels: {block: east}}
nodes b 1 {gpu: 8, rack: b, labels: {block: east}}
nodes c 2 {gpu: 8, rack: c, labels: {block: west}}
nodes d 1 {gpu: 8, rack: d, labels: {block: west}}
gang first {minMember: 2, topology: {required: block, preferred: rack}}
pods first 2 {gpu: 8}
gang second {minMember: 2, topology: {required: block, preferred: rack}}
pods second 2 {gpu: 8}
schedule
> first: 0 on c0, 1 on c1
> second: 0 on a0, 1 on b0

story Each subgroup keeps to a rack, and the gang to a block
nodes a 2 {gpu: 8, rack: a, labels: {block: east}}
nodes b 1 {gpu: 8, rack: b, labels: {block: east}}
nodes c 1 {gpu: 8, rack: c, labels: {block: east}}
nodes d 2 {gpu: 8, rack: d, labels: {block: west}}
gang train {topology: {required: block}, subGroups: [{name: x, minMember: 2, topology: {required: rack}}, {name: z, minMember: 2, topology: {required: rack}}]}
pods train 2 {gpu: 8, subgroup: x}
pods train 2 {gpu: 8, subgroup: z}
status
> train: Pending, NoRoom: has pods that fit apart, but not all together in one block; it would not fit even if berth ran nothing else
nodes e 2 {gpu: 8, rack: e, labels: {block: west}}
schedule
> train: x/0 on d0, x/1 on d1, z/2 on e0, z/3 on e1

story Racks of one name in two blocks are not one rack for a gang in a block
nodes e 1 {gpu: 8, rack: r1, labels: {block: east}}
nodes w 1 {gpu: 8, rack: r1, labels: {block: west}}
gang train {topology: {required: block}, subGroups: [{name: x, minMember: 2, topology: {required: rack}}]}
pods train 2 {gpu: 8, subgroup: x}
status
> train: Pending, NoRoom: wants 16 GPUs in one block; the best block has 8 free; it would not fit even if berth ran nothing else

story A subgroup gives up the tightest rack if a sibling needs it
nodes a 1 {gpu: 8, rack: a, labels: {fast: "true"}}
nodes b 2 {gpu: 8, rack: b}
gang train {subGroups: [{name: x, topology: {required: rack}}, {name: z, topology: {required: rack}}]}
pods train 1 {gpu: 8, subgroup: x}
pods train 1 {gpu: 4, subgroup: z, spec: {nodeSelector: {fast: "true"}}}
schedule
> train: x/0 on b0, z/1 on a0

story Subgroups each prefer a rack
nodes a 3 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
nodes c 1 {gpu: 8, rack: c}
gang train {subGroups: [{name: x, minMember: 2, topology: {preferred: rack}}, {name: z, minMember: 2, topology: {preferred: rack}}]}
pods train 2 {gpu: 8, subgroup: x}
pods train 2 {gpu: 8, subgroup: z}
schedule
> train: x/0 on b0, x/1 on b1, z/2 on a0, z/3 on a1

story A surplus subgroup stays in its gang's rack
nodes a 1 {gpu: 8, rack: a}
nodes b 1 {gpu: 8, rack: b}
gang serve {minSubGroup: 1, topology: {required: rack}, subGroups: [{name: x}, {name: z}]}
pods serve 1 {gpu: 8, subgroup: x}
pods serve 1 {gpu: 8, subgroup: z}
status
> serve: x/0 on a0
> serve: Running, NoRoom: runs, but its surplus waits: subgroup "z" wants 8 GPUs in rack "a", where it runs; that has 0 free

story A subgroup that has begun ties its parent to that rack
nodes a 1 {gpu: 8, rack: a}
nodes b 2 {gpu: 8, rack: b}
gang serve {subGroups: [{name: cell, topology: {required: rack}}, {name: x, parent: cell}, {name: z, parent: cell}]}
pods serve 1 {gpu: 8, subgroup: x, on: [a0]}
pods serve 1 {gpu: 8, subgroup: z}
status
> serve: Admitted, NoRoom: subgroup "z" wants 8 GPUs in rack "a", where it runs; that has 0 free; what still runs may be released at 2030-01-01T00:05:00Z
