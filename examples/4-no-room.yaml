# No rack has 16 GPUs left. This gang takes nothing while it waits, and says what it lacks.
apiVersion: scheduling.berth.dev/v1alpha1
kind: Gang
metadata:
  name: train
spec:
  queue: research
  minMember: 4
  topology:
    required: topology.example.com/rack
---
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  parallelism: 4
  completions: 4
  template:
    metadata:
      labels:
        berth.dev/gang: train
    spec:
      schedulerName: berth
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "600"]
          resources:
            limits: {nvidia.com/gpu: 4}
