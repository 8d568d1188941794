# 16 GPUs, which is within what speech is promised.
apiVersion: scheduling.berth.dev/v1alpha1
kind: Gang
metadata:
  name: transcribe
spec:
  queue: speech
  minMember: 2
---
apiVersion: batch/v1
kind: Job
metadata:
  name: transcribe
spec:
  parallelism: 2
  completions: 2
  template:
    metadata:
      labels:
        berth.dev/gang: transcribe
    spec:
      schedulerName: berth
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "600"]
          resources:
            limits: {nvidia.com/gpu: 8}
