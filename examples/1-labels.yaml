# Two labels make a gang of an ordinary Job: its three pods start together or not at all.
apiVersion: batch/v1
kind: Job
metadata:
  name: finetune
spec:
  parallelism: 3
  completions: 3
  template:
    metadata:
      labels:
        berth.dev/queue: research
        berth.dev/min-member: "3"
    spec:
      schedulerName: berth
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "600"]
          resources:
            limits: {nvidia.com/gpu: 4}
