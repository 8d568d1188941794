# A node that a Volcano job and a KAI job fill, and a pod of KAI's whose gang is named after the owner of its owner.
apiVersion: v1
kind: Node
metadata: {name: a1}
status: {allocatable: {nvidia.com/gpu: 8}}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: vision}
spec: {deserved: {nvidia.com/gpu: 4}}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: detect}
spec: {minMember: 1, queue: vision}
---
apiVersion: v1
kind: Pod
metadata: {name: detect-0, annotations: {scheduling.k8s.io/group-name: detect}}
spec: {schedulerName: volcano, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 4}}}]}
---
apiVersion: scheduling.run.ai/v2
kind: Queue
metadata: {name: default-queue}
spec: {resources: {gpu: {quota: 4, limit: 6}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: tune}
spec:
  template:
    spec: {schedulerName: kai-scheduler, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 4}}}]}
---
apiVersion: example.com/v1
kind: Experiment
metadata: {name: search, uid: u}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: trial
  ownerReferences: [{apiVersion: example.com/v1, kind: Experiment, name: search, uid: u, controller: true}]
spec:
  template:
    spec: {schedulerName: kai-scheduler, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 8}}}]}
