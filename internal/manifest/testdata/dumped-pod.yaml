apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-01-05T10:00:00Z"
  generateName: train-
  labels:
    batch.kubernetes.io/job-name: train
    berth.dev/gang: train
  name: train-x7k2p
  namespace: research
  ownerReferences:
  - apiVersion: batch/v1
    blockOwnerDeletion: true
    controller: true
    kind: Job
    name: train
    uid: 0b7c1d52-6a0e-4a51-9d0c-3f1e5b8a7c11
  resourceVersion: "48213"
  uid: 5f0e3c1a-92b4-4c7d-8e65-1a2b3c4d5e6f
spec:
  containers:
  - command:
    - python
    - train.py
    env:
    - name: EPOCHS
      value: "90"
    image: registry.example.com/train:1.4
    imagePullPolicy: IfNotPresent
    name: main
    resources:
      limits:
        nvidia.com/gpu: "1"
      requests:
        cpu: "4"
        memory: 16Gi
        nvidia.com/gpu: "1"
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: gpu-1
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Never
  schedulerName: berth
  securityContext: {}
  serviceAccountName: default
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-01-05T10:00:01Z"
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: "2026-01-05T10:00:09Z"
    status: "True"
    type: Ready
  phase: Running
  qosClass: Burstable
  startTime: "2026-01-05T10:00:01Z"
