# Volumes, and what else a victim holds beside room.

story No volume is made until the whole gang has a placement
node a {gpu: 1, labels: {zone: a}}
object {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late}, provisioner: disks, volumeBindingMode: WaitForFirstConsumer}
gang train {minMember: 2}
pods train 2 {gpu: 1, volume: {class: late}}
claims
> train-0: no volume
> train-1: no volume
node b {gpu: 1, labels: {zone: b}}
claims
> train: 0 on a, 1 on b
> train-0: train-0-in-a
> train-1: train-1-in-b

story Two members are not given one local volume
nodes n 2
object {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
object {apiVersion: v1, kind: PersistentVolume, metadata: {name: disk0}, spec: {storageClassName: local, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [n0]}]}]}}}, status: {phase: Available}}
gang train {minMember: 2}
pods train 2 {volume: {class: local}}
status
> train: Admitted, NoRoom: has pods that fit apart, but not all together
object {apiVersion: v1, kind: PersistentVolume, metadata: {name: disk1}, spec: {storageClassName: local, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [n1]}]}]}}}, status: {phase: Available}}
claims
> train: 0 on n0, 1 on n1
> train-0: disk0
> train-1: disk1

story A gang's own volumes count against a node's limit
nodes n 2 {labels: {zone: a}}
object {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late}, provisioner: disks, volumeBindingMode: WaitForFirstConsumer}
object {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: n0}, spec: {drivers: [{name: disks, nodeID: n0, allocatable: {count: 2}}]}}
object {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: n1}, spec: {drivers: [{name: disks, nodeID: n1, allocatable: {count: 1}}]}}
gang train {minMember: 3}
pods train 3 {volume: {class: late}}
schedule
> train: 0..1 on n0, 2 on n1

story A pod waits for a driver that asks to be waited for
nodes n 1 {labels: {zone: a}}
object {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late}, provisioner: disks, volumeBindingMode: WaitForFirstConsumer}
object {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disks}, spec: {preventPodSchedulingIfMissing: true}}
pods early 1 {lone: true, volume: {class: late}}
status
> early-0: Admitted, NoRoom: wants 1 pod; the nodes it may use have room for 0 (1 node without its volume's CSI driver)
object {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: n0}, spec: {drivers: [{name: disks, nodeID: n0}]}}
schedule
> early-0: on n0

story A ReadWriteOncePod volume passes from one pod to the next
nodes n 2 {labels: {zone: a}}
pvc data {mode: ReadWriteOncePod, zone: a}
pods writer 2 {lone: true, pvc: data}
status writer-1
> writer-0: on n0
> writer-1: Admitted, NoRoom: wants 1 pod; the nodes it may use have room for 0 (2 nodes ruled out by another pod's use of its volume); room is reserved for it as it frees up
succeed pod writer-0
schedule
> writer-1: on n0

story A victim's ReadWriteOncePod volume comes free
nodes n 2 {labels: {zone: a}}
pvc data {mode: ReadWriteOncePod, zone: a}
pods low 1 {lone: true, pvc: data, on: [n1]}
pods bystander 1 {lone: true, on: [n0]}
pods urgent 1 {lone: true, priority: 9, pvc: data}
status urgent-0
> gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
> urgent-0: Admitted, MakingRoom: room is held for it, and waits for 1 pod to end
end
> urgent-0: on n0

story It comes free for another node than the victim's
node small {labels: {zone: a}}
node big {gpu: 1, labels: {zone: a}}
pvc data {mode: ReadWriteOncePod, zone: a}
pods low 1 {lone: true, pvc: data, on: [small]}
pods urgent 1 {gpu: 1, lone: true, priority: 9, pvc: data}
status urgent-0
> gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
> urgent-0: Admitted, MakingRoom: room is held for it, and waits for 1 pod to end
end
> urgent-0: on big

story A victim's attachment comes free
nodes n 1 {labels: {zone: a}}
object {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late}, provisioner: disks, volumeBindingMode: WaitForFirstConsumer}
object {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: n0}, spec: {drivers: [{name: disks, nodeID: n0, allocatable: {count: 1}}]}}
pods low 1 {lone: true, volume: {class: late}}
pods bystander 1 {lone: true}
schedule
> low-0: on n0
> bystander-0: on n0
pods urgent 1 {lone: true, priority: 9, volume: {class: late}}
schedule
> gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
end
> urgent-0: on n0

story A victim's host port comes free
nodes n 1
pods low 1 {lone: true, on: [n0], spec: {containers: [{name: main, ports: [{containerPort: 80, hostPort: 80}]}]}}
pods bystander 1 {lone: true, on: [n0]}
pods urgent 1 {lone: true, priority: 9, spec: {containers: [{name: main, ports: [{containerPort: 80, hostPort: 80}]}]}}
status urgent-0
> gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
> urgent-0: Admitted, MakingRoom: room is held for it, and waits for 1 pod to end
end
> urgent-0: on n0

story A pod waits for one that is leaving its own node, and for another that is leaving with its volume
node small {labels: {zone: a}}
node big {gpu: 1, labels: {zone: a}}
pvc data {mode: ReadWriteOncePod, zone: a}
pods writer 1 {lone: true, pvc: data, on: [small]}
pods low 1 {gpu: 1, lone: true, on: [big]}
terminate pod writer-0
pods urgent 1 {gpu: 1, lone: true, priority: 9, pvc: data}
status urgent-0
> gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
> urgent-0: Admitted, MakingRoom: room is held for it, and waits for 2 pods to end
end
> urgent-0: on big

story Room that is held for a pod whose volume is in use elsewhere does not close its node to other volumes
node small {labels: {zone: a}}
node big {gpu: 2, labels: {zone: a}}
object {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late}, provisioner: disks, volumeBindingMode: WaitForFirstConsumer}
pvc data {mode: ReadWriteOncePod, zone: a}
pods writer 1 {lone: true, pvc: data, on: [small]}
pods urgent 1 {gpu: 1, lone: true, priority: 9, pvc: data}
schedule
> gang-preempt of writer-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
pods other 1 {gpu: 1, lone: true, volume: {class: late}}
schedule
> other-0: on big
end
> urgent-0: on big

story A victim's volume is kept for the pod that it was evicted for, and not given to the victim's sibling
node small {labels: {zone: a}}
node big {gpu: 1, labels: {zone: a}}
pvc data {mode: ReadWriteOncePod, zone: a}
gang low {minMember: 1}
pods low 2 {pvc: data, on: [small]}
pods urgent 1 {gpu: 1, lone: true, priority: 9, pvc: data}
schedule
> gang-preempt of low-0: preempted for default/urgent-0, which has a higher priority in Queue "default"
end
> urgent-0: on big
