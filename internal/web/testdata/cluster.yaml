# Two racks, in which lab has borrowed what prod is promised.
apiVersion: v1
kind: Node
metadata: {name: a1, labels: {topology.example.com/rack: a}}
status: {allocatable: {nvidia.com/gpu: 8, cpu: 96, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: a2, labels: {topology.example.com/rack: a}}
status: {allocatable: {nvidia.com/gpu: 8, cpu: 96, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: b1, labels: {topology.example.com/rack: b}}
status: {allocatable: {nvidia.com/gpu: 8, cpu: 96, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: b2, labels: {topology.example.com/rack: b}}
status: {allocatable: {nvidia.com/gpu: 8, cpu: 96, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: b3, labels: {topology.example.com/rack: b}}
spec: {unschedulable: true}
status: {allocatable: {nvidia.com/gpu: 8, cpu: 96, pods: 110}}
---
apiVersion: v1
kind: Namespace
metadata: {name: lab}
---
apiVersion: v1
kind: Namespace
metadata: {name: prod}
---
apiVersion: scheduling.berth.dev/v1alpha1
kind: Queue
metadata: {name: prod}
spec: {deserved: {nvidia.com/gpu: 16}}
---
apiVersion: scheduling.berth.dev/v1alpha1
kind: Queue
metadata: {name: research}
spec: {deserved: {nvidia.com/gpu: 12}}
---
apiVersion: scheduling.berth.dev/v1alpha1
kind: Queue
metadata: {name: lab}
spec: {parent: research, deserved: {nvidia.com/gpu: 12}, limit: {nvidia.com/gpu: 32}}
---
apiVersion: scheduling.berth.dev/v1alpha1
kind: Gang
metadata: {namespace: lab, name: keep}
spec: {queue: lab, minMember: 2, preemptibility: non-preemptible}
---
apiVersion: v1
kind: Pod
metadata: {namespace: lab, name: keep-0, labels: {berth.dev/gang: keep}}
spec: {schedulerName: berth, nodeName: a1, containers: [{name: main, image: pause, resources: {limits: {nvidia.com/gpu: 8}}}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: lab, name: keep-1, labels: {berth.dev/gang: keep}}
spec: {schedulerName: berth, nodeName: a2, containers: [{name: main, image: pause, resources: {limits: {nvidia.com/gpu: 4}}}]}
---
apiVersion: scheduling.berth.dev/v1alpha1
kind: Gang
metadata: {namespace: lab, name: sweep}
spec: {queue: lab, minMember: 2}
---
apiVersion: v1
kind: Pod
metadata: {namespace: lab, name: sweep-0, labels: {berth.dev/gang: sweep}}
spec: {schedulerName: berth, nodeName: b1, containers: [{name: main, image: pause, resources: {limits: {nvidia.com/gpu: 8}}}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: lab, name: sweep-1, labels: {berth.dev/gang: sweep}}
spec: {schedulerName: berth, nodeName: b2, containers: [{name: main, image: pause, resources: {limits: {nvidia.com/gpu: 8}}}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: default, name: legacy}
spec: {schedulerName: default-scheduler, nodeName: a2, containers: [{name: main, image: pause, resources: {limits: {nvidia.com/gpu: 2}}}]}
