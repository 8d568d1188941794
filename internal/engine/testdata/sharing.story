story A part is of one GPU, and takes the fullest that it fits
node n0 {gpu: 2}
pods large 3 {lone: true, annotations: {gpu-fraction: "0.6"}}
pods small 1 {lone: true, annotations: {gpu-fraction: "0.4"}}
cards
> large-0: on n0
> large-1: on n0
> small-0: on n0
> n0/0: large-0, small-0
> n0/1: large-1
why large-2
> large-2: NoRoom: wants 0.6 GPUs; the nodes it may use have 0.4 free; room is reserved for it as it frees up

story A GPU that is shared is not whole, after a restart either
node n0 {gpu: 2}
pods part 2 {lone: true, annotations: {gpu-fraction: "0.6"}}
schedule
> part-0: on n0
> part-1: on n0
delete pod part-0
pods tiny 1 {lone: true, annotations: {gpu-fraction: "0.1"}}
schedule
> tiny-0: on n0
restart
pods whole 2 {lone: true, gpu: 1}
cards
> whole-0: on n0
> n0/1: part-1, tiny-0

story A queue is charged the part, and one by memory by the GPU that it gets
node small {gpu: 1, labels: {nvidia.com/gpu.memory: "16000"}}
node large {gpu: 1, labels: {nvidia.com/gpu.memory: "80000"}}
queue team {limit: {gpu: 1}}
pods big 1 {lone: true, labels: {berth.dev/queue: team}, annotations: {gpu-memory: "20000"}}
usage team
> big-0: on large
> team: 1 running, 0 waiting, uses [0.25 GPUs 1 pod slot], deserves map[]
pods half 2 {lone: true, labels: {berth.dev/queue: team}, annotations: {gpu-fraction: "0.5"}}
usage team
> half-0: on small
> team: 2 running, 1 waiting, uses [0.75 GPUs 2 pod slots], deserves map[]
why half-1
> half-1: QueueLimit: wants 0.5 GPUs; Queue "team" is limited to 1, and uses or has promised 0.75
pods huge 1 {lone: true, annotations: {gpu-memory: "90000"}}
queue default
why huge-0
> huge-0: NoRoom: wants 1 GPU; the nodes it may use have 0 free (2 nodes without a GPU that is known to have the memory); it would not fit even if berth ran nothing else

story A gang of parts starts whole, and a part of several GPUs has so many
node n0 {gpu: 2}
gang pair {minMember: 3}
pods pair 3 {annotations: {gpu-fraction: "0.7"}}
pods wide 2 {lone: true, annotations: {gpu-fraction: "0.3", gpu-fraction-num-devices: "2"}}
cards
> wide-0: on n0
> wide-1: on n0
> n0/0: wide-0, wide-1
> n0/1: wide-0, wide-1
status pair
> pair: Pending, NoRoom: wants 2.1 GPUs; the nodes it may use have 0.8 free (1 node with the room spread over shared GPUs); it would not fit even if berth ran nothing else

story To free a GPU takes all who share it, on the GPU where that loses least
node n0 {gpu: 2}
pods old 1 {lone: true, annotations: {gpu-fraction: "0.6"}}
schedule
> old-0: on n0
skip 1h
pods young 2 {lone: true, annotations: {gpu-fraction: "0.45"}}
schedule
> young-0: on n0
> young-1: on n0
skip 1m
pods youngest 1 {lone: true, annotations: {gpu-fraction: "0.3"}}
cards
> youngest-0: on n0
> n0/0: old-0, youngest-0
> n0/1: young-0, young-1
pods urgent 1 {lone: true, gpu: 1, priority: 9}
schedule
> gang-preempt of young-0, young-1: preempted for default/urgent-0, which has a higher priority in Queue "default"
# What the victims leave of their GPU is held, and the rest of the other is not.
pods tiny 2 {lone: true, annotations: {gpu-fraction: "0.1"}}
schedule
> tiny-0: on n0
end
> urgent-0: on n0
cards
> n0/0: old-0, tiny-0, youngest-0

story A part evicts no more than it needs
node n0 {gpu: 1}
pods low 4 {lone: true, annotations: {gpu-fraction: "0.25"}}
schedule
> low-0: on n0
> low-1: on n0
> low-2: on n0
> low-3: on n0
pods urgent 1 {lone: true, priority: 9, annotations: {gpu-fraction: "0.5"}}
schedule
> gang-preempt of low-0, low-1: preempted for default/urgent-0, which has a higher priority in Queue "default"
end
> urgent-0: on n0

story A reservation for a whole GPU lets one GPU drain
node n0 {gpu: 2}
pods part 2 {lone: true, annotations: {gpu-fraction: "0.6"}}
schedule
> part-0: on n0
> part-1: on n0
pods whole 1 {lone: true, gpu: 1}
wait 10m
pods later 2 {lone: true, annotations: {gpu-fraction: "0.3"}}
cards
> later-0: on n0
> n0/0: part-0
> n0/1: later-0, part-1
delete pod part-0
schedule
> whole-0: on n0

story A reservation pod counts once, with those who share its GPU
node n0 {gpu: 2}
pods kai-resource-reservation/keeper 1 {foreign: true, gpu: 1, on: [n0], labels: {runai-gpu-group: g}}
pods first 1 {lone: true, on: [n0], labels: {runai-gpu-group: g}, annotations: {gpu-fraction: "0.5"}}
pods second 1 {lone: true, annotations: {gpu-fraction: "0.5"}}
pods whole 2 {lone: true, gpu: 1}
cards
> second-0: on n0
> whole-0: on n0
> n0/g: first-0, second-0, keeper-0

story A BindRequest holds its room across a restart, until it is gone
node n0 {gpu: 1}
pods first 1 {lone: true, annotations: {gpu-fraction: "0.6"}}
decide
> first-0: on n0
handover
restart
pods second 1 {lone: true, priority: 9, spec: {preemptionPolicy: Never}, annotations: {gpu-fraction: "0.6"}}
schedule
> nothing
delete bindrequest first-0
schedule
> second-0: on n0

story Volcano's parts go by memory, cores and the pods that a GPU takes
node v {resources: {volcano.sh/vgpu-number: 6, volcano.sh/vgpu-memory: 48000, volcano.sh/vgpu-cores: 300}}
pods early 1 {lone: true, resources: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 1000}}
why early-0
> early-0: NoRoom: wants 1 volcano.sh/vgpu; the nodes it may use have 0 free (1 node without Volcano's vGPU device plugin); it would not fit even if berth ran nothing else
patch node v {metadata: {annotations: {volcano.sh/node-vgpu-register: "a,2,16000,NVIDIA-T4,true,hami-core:b,2,16000,NVIDIA-T4,true,hami-core:sick,2,16000,NVIDIA-T4,false,hami-core:"}}}
schedule
> early-0: on v
pods alone 1 {lone: true, resources: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 1000, volcano.sh/vgpu-cores: 100}}
schedule
> alone-0: on v
pods half 2 {lone: true, resources: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory-percentage: 50}}
cards
> half-0: on v
> v/a: early-0, half-0
> v/b: alone-0

story A request that makes no sense says why
node n0 {gpu: 2}
pods many 1 {lone: true, annotations: {gpu-fraction: "1.5"}}
pods both 1 {lone: true, gpu: 1, annotations: {gpu-memory: "100"}}
pods bare 1 {lone: true, annotations: {gpu-fraction-num-devices: "2"}}
pods cores 1 {lone: true, resources: {volcano.sh/vgpu-cores: 10}}
why many-0 both-0 bare-0 cores-0
> many-0: Invalid: annotation gpu-fraction: "1.5" is not a number between 0 and 1
> both-0: Invalid: annotation gpu-memory: a pod cannot ask for whole GPUs too
> bare-0: Invalid: annotation gpu-fraction-num-devices: it needs gpu-fraction or gpu-memory
> cores-0: Invalid: resources: a part of a GPU needs volcano.sh/vgpu-number, on a container that is not an init container

story One amount can bound GPUs in every form
node plain {gpu: 8}
node mig {resources: {nvidia.com/mig-3g.20gb: 4}}
node dra
devices gpu 4 {on: [dra]}
queue team {limit: {berth.dev/gpus: 5.5}}
pods a 1 {lone: true, labels: {berth.dev/queue: team}, resources: {nvidia.com/mig-3g.20gb: 1}}
pods b 1 {lone: true, labels: {berth.dev/queue: team}, devices: {class: gpu}}
pods c 1 {lone: true, labels: {berth.dev/queue: team}, gpu: 1}
pods d 2 {lone: true, labels: {berth.dev/queue: team}, annotations: {gpu-fraction: "0.5"}}
why d-1
> a-0: on mig
> b-0: on dra
> c-0: on plain
> d-0: on plain
> d-1: QueueLimit: wants 0.5 GPUs; Queue "team" is limited to 5.5, and uses or has promised 5.5

story A claim for capacity takes the tightest device, and its queue is charged the part
node n0
devices gpu 2 {on: [n0], memory: 10}
queue default {limit: {gpu.deviceclass.resource.k8s.io/devices: 1.6}}
pods a 1 {lone: true, devices: {class: gpu, memory: 5}}
pods b 1 {lone: true, devices: {class: gpu, memory: 7}}
pods c 1 {lone: true, devices: {class: gpu, memory: 3}}
pods d 1 {lone: true, devices: {class: gpu, memory: 2}}
claims
> a-0: on n0
> b-0: on n0
> c-0: on n0
> a-0: n0/gpu-0
> b-0: n0/gpu-1
> c-0: n0/gpu-1
> d-0: no devices
restart
why d-0
> d-0: QueueLimit: wants 0.2 gpu.deviceclass.resource.k8s.io/devices; Queue "default" is limited to 1.6, and uses or has promised 1.5

story A claimant gets its GPUs although, without it, a smaller claim would be dealt one of them
node n0 {gpu: 2}
pods low 1 {lone: true, gpu: 2, on: [n0]}
gang pair {minMember: 2}
pods pair 2 {priority: 5, annotations: {gpu-fraction: "0.6"}}
pods one 1 {lone: true, priority: 3, annotations: {gpu-fraction: "0.3"}}
pods two 1 {lone: true, priority: 3, annotations: {gpu-fraction: "0.3"}}
schedule
> gang-preempt of low-0: preempted for default/pair, which has a higher priority in Queue "default"
end
> pair: 0..1 on n0
> one-0: on n0
> two-0: on n0
