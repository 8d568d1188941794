# Four GPUs, which a plain resource stands for too, beside NICs that the map leaves out.
apiVersion: v1
kind: Node
metadata: {name: a1}
status: {allocatable: {cpu: 96}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.example.com}
spec: {extendedResourceName: example.com/gpu, selectors: [{cel: {expression: device.driver == "gpu.example.com"}}]}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: nic.example.com}
spec: {selectors: [{cel: {expression: device.driver == "nic.example.com"}}]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: a1-gpus}
spec: {driver: gpu.example.com, nodeName: a1, pool: {name: a1, resourceSliceCount: 1}, devices: [{name: a}, {name: b}, {name: c}, {name: d}]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: a1-nics}
spec: {driver: nic.example.com, nodeName: a1, pool: {name: a1, resourceSliceCount: 1}, devices: [{name: a}, {name: b}, {name: c}, {name: d}, {name: e}]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: pair}
spec:
  spec:
    devices:
      requests:
        - {name: gpus, exactly: {deviceClassName: gpu.example.com, count: 2}}
        - {name: nic, exactly: {deviceClassName: nic.example.com}}
---
apiVersion: v1
kind: Pod
metadata: {name: plain, creationTimestamp: "2020-01-01T00:00:00Z"}
spec: {schedulerName: berth, containers: [{name: main, resources: {limits: {example.com/gpu: 1}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: claims, creationTimestamp: "2020-01-02T00:00:00Z"}
spec: {schedulerName: berth, containers: [{name: main}], resourceClaims: [{name: pair, resourceClaimTemplateName: pair}]}
---
apiVersion: v1
kind: Pod
metadata: {name: late, creationTimestamp: "2020-01-03T00:00:00Z"}
spec: {schedulerName: berth, containers: [{name: main}], resourceClaims: [{name: pair, resourceClaimTemplateName: pair}]}
