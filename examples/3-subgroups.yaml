# Three replicas of a model, each within a rack, of which any two are enough to start.
# The third is surplus: it starts whole or waits whole, even where one of its pods would fit.
apiVersion: scheduling.berth.dev/v1alpha1
kind: Gang
metadata:
  name: serve
spec:
  queue: research
  minSubGroup: 2
  subGroups:
    - {name: replica-1, minMember: 2, topology: {required: topology.example.com/rack}}
    - {name: replica-2, minMember: 2, topology: {required: topology.example.com/rack}}
    - {name: replica-3, minMember: 2, topology: {required: topology.example.com/rack}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: serve-1
spec:
  parallelism: 2
  completions: 2
  template:
    metadata:
      labels:
        berth.dev/gang: serve
        berth.dev/subgroup: replica-1
    spec:
      schedulerName: berth
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "600"]
          resources:
            limits: {nvidia.com/gpu: 4}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: serve-2
spec:
  parallelism: 2
  completions: 2
  template:
    metadata:
      labels:
        berth.dev/gang: serve
        berth.dev/subgroup: replica-2
    spec:
      schedulerName: berth
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "600"]
          resources:
            limits: {nvidia.com/gpu: 4}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: serve-3
spec:
  parallelism: 2
  completions: 2
  template:
    metadata:
      labels:
        berth.dev/gang: serve
        berth.dev/subgroup: replica-3
    spec:
      schedulerName: berth
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "600"]
          resources:
            limits: {nvidia.com/gpu: 4}
