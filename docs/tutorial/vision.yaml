# 48 GPUs, which is twice what vision is promised.
apiVersion: scheduling.berth.dev/v1alpha1
kind: Gang
metadata:
  name: detect
spec:
  queue: vision
  minMember: 4
---
apiVersion: batch/v1
kind: Job
metadata:
  name: detect
spec:
  parallelism: 4
  completions: 4
  template:
    metadata:
      labels:
        berth.dev/gang: detect
    spec:
      schedulerName: berth
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "600"]
          resources:
            limits: {nvidia.com/gpu: 8}
---
apiVersion: scheduling.berth.dev/v1alpha1
kind: Gang
metadata:
  name: segment
spec:
  queue: vision
  minMember: 2
---
apiVersion: batch/v1
kind: Job
metadata:
  name: segment
spec:
  parallelism: 2
  completions: 2
  template:
    metadata:
      labels:
        berth.dev/gang: segment
    spec:
      schedulerName: berth
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "600"]
          resources:
            limits: {nvidia.com/gpu: 8}
