story If all abstain the gang is admitted, and a reject beats a permit in its tier
voter yes {permits: [contested]}
voter no {rejects: [contested]}
node n0 {gpu: 8}
gang plain {minResources: {gpu: 1}}
gang contested {minResources: {gpu: 1}}
status contested
> yes hears that plain is in default for 1 GPUs
> no hears that plain is in default for 1 GPUs
> plain: admitted
> contested: Pending, Rejected: rejected by no: never

story A permit admits without asking later tiers, and those still hear of it
voter yes {permits: [favoured]}
voter no {rejects: [favoured, plain]}
configure {admission: {tiers: [[yes], [no]]}}
node n0 {gpu: 8}
gang favoured {minResources: {gpu: 1}}
gang plain {minResources: {gpu: 1}}
status plain
> yes hears that favoured is in default for 1 GPUs
> no hears that favoured is in default for 1 GPUs
> favoured: admitted
> plain: Pending, Rejected: rejected by no: never

story A reject ends the vote, whatever later tiers would say
voter yes {permits: [contested]}
voter no {rejects: [contested]}
configure {admission: {tiers: [[no], [yes]]}}
node n0 {gpu: 8}
pods contested 1 {gpu: 1}
gang contested
status
> contested: Pending, Rejected: rejected by no: never
configure {admission: {tiers: [[yes], [no]]}}
schedule
> yes hears that contested is in default for 1 GPUs
> no hears that contested is in default for 1 GPUs
> contested: 0 on n0

story A permit passes overcommit, but a limit holds even where its voter is left out
voter yes {permits: [a, b]}
configure {admission: {tiers: [[yes], [overcommit]]}}
node n0 {gpu: 8}
queue default {limit: {gpu: 4}}
gang a {minResources: {gpu: 8}}
gang b {minResources: {gpu: 8}}
schedule
> yes hears that a is in default for 8 GPUs
> yes hears that b is in default for 8 GPUs
> a: admitted
> b: admitted
pods a 1 {gpu: 8}
status a
> a: Admitted, QueueLimit: wants 8 GPUs; Queue "default" is limited to 4, and uses or has promised 0

story A rejection is reconsidered when the voter says
voter night {rejects: [job], for: 8h}
node n0 {gpu: 8}
gang job
pods job 1 {gpu: 1}
status
> job: Pending, Rejected: rejected by night: not yet
wait 24h
> night hears that job is in default for 1 GPUs
> after 8h0m0s, job: 0 on n0

story A voter hears of each admission before the next vote, and of its end however that comes
voter door {seats: 1}
node n0 {gpu: 8}
gang succeeds
pods succeeds 1 {gpu: 1}
gang deleted {minResources: {gpu: 2}}
gang lapses {minResources: {gpu: 3}}
pods lone 1 {gpu: 4, lone: true}
status deleted
> door hears that succeeds is in default for 1 GPUs
> succeeds: 0 on n0
> deleted: Pending, Rejected: rejected by door: no seat is free
succeed pod succeeds-0
schedule
> door hears that succeeds is out
> door hears that deleted is in default for 2 GPUs
> deleted: admitted
delete gang deleted
schedule
> door hears that deleted is out
> door hears that lapses is in default for 3 GPUs
> lapses: admitted
wait 6m
> door hears that lapses is out
> door hears that lone-0 is in default for 4 GPUs
> after 5m0s, lone-0: on n0
delete pod lone-0
schedule
> door hears that lone-0 is out

story After a restart a voter hears of the gangs that were admitted before
node n0 {gpu: 8}
pods runs 1 {gpu: 1, lone: true}
gang promised {minResources: {gpu: 2}}
schedule
> promised: admitted
> runs-0: on n0
gang new {minResources: {gpu: 1}}
voter door {seats: 2}
status new
> door hears that promised is in default for 2 GPUs
> door hears that runs-0 is in default for 1 GPUs
> new: Pending, Rejected: rejected by door: no seat is free

story A gang that moves to another queue is released from the first
voter clerk
node n0 {gpu: 8}
queue a
queue b
gang job {queue: a, minResources: {gpu: 2}}
schedule
> clerk hears that job is in a for 2 GPUs
> job: admitted
gang job {queue: b, minResources: {gpu: 2}}
schedule
> clerk hears that job is out
> clerk hears that job is in b for 2 GPUs
> job: admitted
pods job 1 {gpu: 2}
schedule
> job: 0 on n0
gang job {queue: a, minResources: {gpu: 2}}
schedule
> clerk hears that job is out
> clerk hears that job is in a for 2 GPUs

story A quota on the number of pods rejects a minimum that could never be created
node n0 {gpu: 8}
object {apiVersion: v1, kind: ResourceQuota, metadata: {name: few, namespace: default}, spec: {hard: {pods: "2"}}}
gang train {minMember: 5, minResources: {nvidia.com/gpu: 5}}
status
> train: Pending, ResourceQuota: wants 5 pod slots; ResourceQuota "few" allows 2, and the namespace uses or was promised 0
