# What kwok does in place of kubelets.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: node-becomes-ready}
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExpressions:
      - {key: '.status.conditions.[] | select(.type == "Ready")', operator: DoesNotExist}
  next:
    statusTemplate: |
      conditions: [{type: Ready, status: "True", reason: KubeletReady}]
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: bound-pod-runs}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .status.phase, operator: In, values: [Pending]}
  next:
    statusTemplate: |
      phase: Running
      startTime: {{ Now | Quote }}
      conditions: [{type: Ready, status: "True", lastTransitionTime: {{ Now | Quote }}}]
---
# A pod runs for ever, unless this annotation gives a duration.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-succeeds}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .status.phase, operator: In, values: [Running]}
      - {key: '.metadata.annotations["testbed.berth.dev/run-for"]', operator: Exists}
  delay:
    durationMilliseconds: 0
    durationFrom: {expressionFrom: '.metadata.annotations["testbed.berth.dev/run-for"]'}
  next:
    statusTemplate: |
      phase: Succeeded
      conditions: [{type: Ready, status: "False", reason: PodCompleted, lastTransitionTime: {{ Now | Quote }}}]
---
# A Job's podFailurePolicy judges only pods that have failed. With this annotation, a pod is slow to stop.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: deleted-pod-stops}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: Exists}
      - {key: .status.phase, operator: In, values: [Running]}
      - {key: '.metadata.annotations["testbed.berth.dev/lingers"]', operator: DoesNotExist}
  next:
    statusTemplate: |
      phase: Failed
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: deleted-pod-goes}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: Exists}
      - {key: .status.phase, operator: NotIn, values: [Running]}
  next:
    delete: true
