# Dynamic resource allocation.

story Each member of a gang gets devices of its own, or none does
nodes n 2
devices h100 4 {on: [n0, n1]}
gang big {minMember: 3}
pods big 3 {devices: {class: h100, count: 3}}
gang train {minMember: 3}
pods train 3 {devices: {class: h100, count: 2}}
status
> train: 0..1 on n0, 2 on n1
> big: Pending, NoRoom: wants 9 h100.deviceclass.resource.k8s.io/devices; the nodes it may use have 2 free; it would not fit even if berth ran nothing else
> train: Running
claims
> big-0: no devices
> big-1: no devices
> big-2: no devices
> train-0: n0/h100-0, n0/h100-1
> train-1: n0/h100-2, n0/h100-3
> train-2: n1/h100-0, n1/h100-1

story A gang preempts another for its devices, and waits until their claims let them go
nodes n 2
devices h100 2 {on: [n0, n1]}
gang low {minMember: 2}
pods low 2 {devices: {class: h100, count: 2}}
schedule
> low: 0 on n0, 1 on n1
gang urgent {minMember: 3}
pods urgent 3 {priority: 9, devices: {class: h100}}
status urgent
> gang-preempt of low-0, low-1: preempted for default/urgent, which has a higher priority in Queue "default"; its gang goes whole
> urgent: Admitted, MakingRoom: room is held for it, and waits for 2 pods to end
pods small 1 {lone: true, devices: {class: h100, count: 2}}
schedule
> nothing
end
> urgent: 0..1 on n0, 2 on n1
claims
> low-0: no devices
> low-1: no devices
> small-0: no devices
> urgent-0: n0/h100-0
> urgent-1: n0/h100-1
> urgent-2: n1/h100-0

story A queue's limit counts devices by class
nodes n 1
devices h100 4 {on: [n0]}
devices a100 4 {on: [n0]}
queue default {limit: {h100.deviceclass.resource.k8s.io/devices: 2}}
pods fast 3 {lone: true, devices: {class: h100}}
pods slow 1 {lone: true, devices: {class: a100, count: 4}}
status fast-2
> fast-0: on n0
> fast-1: on n0
> slow-0: on n0
> fast-2: Pending, QueueLimit: wants 1 h100.deviceclass.resource.k8s.io/devices; Queue "default" is limited to 2, and uses or has promised 2
delete pod fast-0
schedule
> fast-2: on n0

story A queue reclaims the devices that it deserves
nodes n 1
devices h100 2 {on: [n0]}
queue owner {deserved: {h100.deviceclass.resource.k8s.io/devices: 1}}
queue guest {deserved: {h100.deviceclass.resource.k8s.io/devices: 0}}
pods guest 2 {lone: true, labels: {berth.dev/queue: guest}, devices: {class: h100}}
schedule
> guest-0: on n0
> guest-1: on n0
pods owner 1 {lone: true, labels: {berth.dev/queue: owner}, devices: {class: h100}}
schedule
> gang-reclaim of guest-0: reclaimed for default/owner-0: its Queue "owner" is promised the room, which this pod had borrowed
end
> owner-0: on n0

story Pods that share a claim go to its node, and its devices count once
nodes n 2 {cpu: 4}
devices h100 2 {on: [n0, n1]}
queue default
claim both {class: h100, count: 2}
gang pair {minMember: 2}
pods pair 2 {cpu: 2, claim: both}
schedule
> pair: 0..1 on n0
shares h100.deviceclass.resource.k8s.io/devices
> default: share 2, used 2
# They still count when the pod whose name sorts first has to wait.
pods another 1 {cpu: 2, lone: true, claim: both}
why another-0
> another-0: NoRoom: wants 2 CPUs; the nodes it may use have 0 free (1 node out of reach of its devices); room is reserved for it as it frees up
shares h100.deviceclass.resource.k8s.io/devices
> default: share 2, used 2

story A shared claim's devices come free only with the last of its pods
nodes n 1
devices h100 1 {on: [n0]}
claim both {class: h100}
pods low 2 {lone: true, claim: both}
schedule
> low-0: on n0
> low-1: on n0
pods urgent 1 {lone: true, priority: 9, devices: {class: h100}}
schedule
> gang-preempt of low-0, low-1: preempted for default/urgent-0, which has a higher priority in Queue "default"
end
> urgent-0: on n0

story Pods share one device by its capacity, and a victim's part comes free
nodes n 1
devices vgpu 1 {on: [n0], memory: 80Gi}
pods part 3 {lone: true, devices: {class: vgpu, memory: 30Gi}}
status part-2
> part-0: on n0
> part-1: on n0
> part-2: Admitted, NoRoom: wants 0.375 vgpu.deviceclass.resource.k8s.io/devices; the nodes it may use have 0.25 free; room is reserved for it as it frees up
delete pod part-2
pods urgent 1 {lone: true, priority: 9, devices: {class: vgpu, memory: 50Gi}}
schedule
> gang-preempt of part-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
end
> urgent-0: on n0

story A plain request is met by a device plugin or by a class, whichever a node has
node plugin {gpu: 1}
node dra
devices h100 2 {on: [dra], for: nvidia.com/gpu}
pods named 1 {lone: true, devices: {class: h100}}
pods plain 3 {gpu: 1, lone: true}
status plain-2
> named-0: on dra
> plain-0: on dra
> plain-1: on plugin
> plain-2: Admitted, NoRoom: wants 1 h100.deviceclass.resource.k8s.io/devices; the nodes it may use have 0 free; room is reserved for it as it frees up
claims
> named-0: dra/h100-0
> plain-0-extended-resources-56c463b5: dra/h100-1
delete pod named-0
schedule
> plain-2: on dra

story A placement that is abandoned gives its devices back
nodes n 1
devices h100 1 {on: [n0]}
pods first 1 {lone: true, devices: {class: h100}}
refuse first-0
schedule
> first-0: on n0
> first-0 is refused
> claim first-0 is given back
claims
> first-0: no devices
wait 2s
> after 1s, first-0: on n0
claims
> first-0: n0/h100-0

story A device that is withdrawn while in use does not take a sound one with it
nodes n 1
devices h100 2 {on: [n0]}
pods first 1 {lone: true, devices: {class: h100}}
schedule
> first-0: on n0
patch resourceslice n0-h100 {spec: {devices: [{name: h100-1}]}}
pods next 2 {lone: true, devices: {class: h100}}
schedule
> next-0: on n0
delete pod first-0
status next-1
> next-1: Admitted, NoRoom: wants 1 h100.deviceclass.resource.k8s.io/devices; the nodes it may use have 0 free; room is reserved for it as it frees up

story While a pod waits for its victim's device, the node's other devices are free to use
nodes n 1
devices h100 1 {on: [n0]}
devices a100 1 {on: [n0]}
pods low 1 {lone: true, devices: {class: h100}}
schedule
> low-0: on n0
pods urgent 1 {lone: true, priority: 9, devices: {class: h100}}
schedule
> gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
pods other 1 {lone: true, devices: {class: a100}}
schedule
> other-0: on n0
end
> urgent-0: on n0

story A claim that is released while its next pod's write is in flight keeps its device
nodes n 1
devices h100 1 {on: [n0]}
claim handed {class: h100}
pods first 1 {lone: true, claim: handed}
schedule
> first-0: on n0
delete pod first-0
pods next 1 {lone: true, claim: handed}
decide
> next-0: on n0
devices h100 2 {on: [n0]}
pods other 1 {lone: true, devices: {class: h100}}
claims
> other-0: on n0
> handed: n0/h100-0
> other-0: n0/h100-1
