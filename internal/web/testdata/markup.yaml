# The test puts markup in each place that is marked for it.
apiVersion: v1
kind: Node
metadata: {name: a1, labels: {rack: MARKUP}}
status: {allocatable: {nvidia.com/gpu: 8}}
---
apiVersion: scheduling.berth.dev/v1alpha1
kind: Queue
metadata: {name: lab}
status: {message: MARKUP}
---
apiVersion: scheduling.berth.dev/v1alpha1
kind: Gang
metadata: {name: train}
status:
  phase: Admitted
  queue: MARKUP
  reason: MARKUP
  message: MARKUP
  remedy: MARKUP
  warnings: [MARKUP]
  lastEviction: {time: "2020-01-01T00:00:00Z", kind: MARKUP, message: MARKUP, pods: 1, claimant: {name: MARKUP, outcome: Started}}
