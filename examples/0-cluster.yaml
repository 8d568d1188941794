# Two racks of three 8-GPU nodes, and a queue to run in.
#
# The nodes are made up, for `berth simulate` and `make demo`. A real cluster needs only the Queue.
apiVersion: scheduling.berth.dev/v1alpha1
kind: Queue
metadata:
  name: research
spec:
  deserved:
    nvidia.com/gpu: 48
---
apiVersion: v1
kind: Node
metadata: {name: a1, labels: {kubernetes.io/hostname: a1, topology.example.com/rack: a}}
status: {allocatable: {nvidia.com/gpu: 8, cpu: 96, memory: 768Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: a2, labels: {kubernetes.io/hostname: a2, topology.example.com/rack: a}}
status: {allocatable: {nvidia.com/gpu: 8, cpu: 96, memory: 768Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: a3, labels: {kubernetes.io/hostname: a3, topology.example.com/rack: a}}
status: {allocatable: {nvidia.com/gpu: 8, cpu: 96, memory: 768Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: b1, labels: {kubernetes.io/hostname: b1, topology.example.com/rack: b}}
status: {allocatable: {nvidia.com/gpu: 8, cpu: 96, memory: 768Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: b2, labels: {kubernetes.io/hostname: b2, topology.example.com/rack: b}}
status: {allocatable: {nvidia.com/gpu: 8, cpu: 96, memory: 768Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: b3, labels: {kubernetes.io/hostname: b3, topology.example.com/rack: b}}
status: {allocatable: {nvidia.com/gpu: 8, cpu: 96, memory: 768Gi, pods: 110}}
