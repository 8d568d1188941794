# prod takes back its promise, and lab asks for more than its limit.
apiVersion: scheduling.berth.dev/v1alpha1
kind: Gang
metadata: {namespace: prod, name: serve}
spec: {queue: prod, minMember: 2}
---
apiVersion: v1
kind: Pod
metadata: {namespace: prod, name: serve-0, labels: {berth.dev/gang: serve}}
spec: {schedulerName: berth, containers: [{name: main, image: pause, resources: {limits: {nvidia.com/gpu: 8}}}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: prod, name: serve-1, labels: {berth.dev/gang: serve}}
spec: {schedulerName: berth, containers: [{name: main, image: pause, resources: {limits: {nvidia.com/gpu: 8}}}]}
---
apiVersion: scheduling.berth.dev/v1alpha1
kind: Gang
metadata: {namespace: lab, name: huge}
spec: {queue: lab}
---
apiVersion: v1
kind: Pod
metadata: {namespace: lab, name: huge-0, labels: {berth.dev/gang: huge}}
spec: {schedulerName: berth, containers: [{name: main, image: pause, resources: {limits: {nvidia.com/gpu: 64}}}]}
