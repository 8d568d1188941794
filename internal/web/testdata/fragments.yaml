# Eleven GPUs are free, but no whole node.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {nvidia.com/gpu: 8}}
---
apiVersion: v1
kind: Node
metadata: {name: n2}
status: {allocatable: {nvidia.com/gpu: 8}}
---
apiVersion: v1
kind: Pod
metadata: {name: small, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: small, uid: small, controller: true}]}
spec: {schedulerName: berth, nodeName: n1, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: medium, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: medium, uid: medium, controller: true}]}
spec: {schedulerName: berth, nodeName: n2, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 4}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: big}
spec: {schedulerName: berth, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 8}}}]}
