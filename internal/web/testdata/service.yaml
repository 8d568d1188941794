# Nodes in each kind of trouble, two whose taints only keep them for work, and queues with like names.
apiVersion: v1
kind: Node
metadata: {name: cordoned, labels: {gpu: h100}}
spec: {unschedulable: true}
status: {capacity: {nvidia.com/gpu: 8}, allocatable: {nvidia.com/gpu: 8, cpu: 96}}
---
apiVersion: v1
kind: Node
metadata: {name: failing, labels: {gpu: h100}}
status: {capacity: {nvidia.com/gpu: 8}, allocatable: {nvidia.com/gpu: 5, cpu: 96}}
---
apiVersion: v1
kind: Node
metadata: {name: tainted}
spec: {taints: [{key: example.com/repair, effect: NoSchedule}]}
status: {capacity: {nvidia.com/gpu: 8}, allocatable: {nvidia.com/gpu: 8, cpu: 96}}
---
apiVersion: v1
kind: Node
metadata: {name: unreachable}
status: {capacity: {nvidia.com/gpu: 8}, allocatable: {nvidia.com/gpu: 8, cpu: 96}, conditions: [{type: Ready, status: Unknown}]}
---
apiVersion: v1
kind: Node
metadata: {name: not-ready}
spec: {taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]}
status: {capacity: {nvidia.com/gpu: 8}, allocatable: {nvidia.com/gpu: 8, cpu: 96}}
---
apiVersion: v1
kind: Node
metadata: {name: for-gpus}
spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
status: {capacity: {nvidia.com/gpu: 8}, allocatable: {nvidia.com/gpu: 8, cpu: 96}}
---
apiVersion: v1
kind: Node
metadata: {name: for-a-team}
spec: {taints: [{key: team, value: a, effect: NoSchedule}]}
status: {capacity: {nvidia.com/gpu: 8}, allocatable: {nvidia.com/gpu: 8, cpu: 96}}
---
apiVersion: scheduling.berth.dev/v1alpha1
kind: Pool
metadata: {name: h100}
spec: {nodeSelector: {matchLabels: {gpu: h100}}}
---
apiVersion: scheduling.berth.dev/v1alpha1
kind: Queue
metadata: {name: computer-vision-research-group-europe-west-batch}
spec: {deserved: {nvidia.com/gpu: 0}, limit: {nvidia.com/gpu: 4000}}
---
apiVersion: scheduling.berth.dev/v1alpha1
kind: Queue
metadata: {name: computer-vision-research-group-europe-west-interactive}
spec: {deserved: {nvidia.com/gpu: 0}, limit: {nvidia.com/gpu: 0}, evictionsPaused: true}
---
apiVersion: v1
kind: Pod
metadata: {name: stranded}
spec: {schedulerName: berth, nodeName: unreachable, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 8}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: tolerant}
spec: {schedulerName: berth, nodeName: for-a-team, tolerations: [{key: team, value: a}], containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: prepare, labels: {berth.dev/queue: computer-vision-research-group-europe-west-batch}}
spec: {schedulerName: berth, containers: [{name: main, resources: {limits: {cpu: 4}}}]}
