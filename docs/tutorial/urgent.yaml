# Urgent work needs 16 GPUs, and 8 are free. berth evicts the least that it can: the replica that serve can spare.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: urgent
value: 1000
---
apiVersion: scheduling.berth.dev/v1alpha1
kind: Gang
metadata:
  name: urgent
spec:
  queue: research
  minMember: 4
---
apiVersion: batch/v1
kind: Job
metadata:
  name: urgent
spec:
  parallelism: 4
  completions: 4
  template:
    metadata:
      labels:
        berth.dev/gang: urgent
    spec:
      schedulerName: berth
      priorityClassName: urgent
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "600"]
          resources:
            limits: {nvidia.com/gpu: 4}
