# Two teams, each promised half of the cluster.
apiVersion: scheduling.berth.dev/v1alpha1
kind: Queue
metadata:
  name: vision
spec:
  deserved:
    nvidia.com/gpu: 24
---
apiVersion: scheduling.berth.dev/v1alpha1
kind: Queue
metadata:
  name: speech
spec:
  deserved:
    nvidia.com/gpu: 24
