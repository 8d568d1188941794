# A Gang can ask for more. This one keeps its two whole-node pods within one rack.
apiVersion: scheduling.berth.dev/v1alpha1
kind: Gang
metadata:
  name: pretrain
spec:
  queue: research
  minMember: 2
  topology:
    required: topology.example.com/rack
---
apiVersion: batch/v1
kind: Job
metadata:
  name: pretrain
spec:
  parallelism: 2
  completions: 2
  template:
    metadata:
      labels:
        berth.dev/gang: pretrain
    spec:
      schedulerName: berth
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "600"]
          resources:
            limits: {nvidia.com/gpu: 8}
