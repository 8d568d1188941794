story A node selector and node affinity must both hold
node n0 {labels: {disk: ssd}}
node n1 {labels: {zone: b}}
node n2 {labels: {disk: ssd, zone: b}}
pods job 1 {lone: true, spec: {nodeSelector: {disk: ssd}, affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}, {matchExpressions: [{key: zone, operator: In, values: [b]}]}]}}}}}
schedule
> job-0: on n2

story A pod can be pinned by name, and an empty term matches nothing
nodes n 3
pods pinned 1 {lone: true, spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [n2]}]}]}}}}}
pods nowhere 1 {lone: true, spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}]}}}}}
why nowhere-0
> pinned-0: on n2
> nowhere-0: NoRoom: wants 1 pod; the nodes it may use have room for 0 (3 nodes outside its node selector or affinity); it would not fit even if berth ran nothing else

story Only NoSchedule and NoExecute taints keep pods out
node n0 {spec: {taints: [{key: a, effect: NoSchedule}]}}
node n1 {spec: {taints: [{key: b, effect: NoExecute}]}}
node n2 {spec: {taints: [{key: c, effect: PreferNoSchedule}]}}
pods plain 2 {cpu: 64, lone: true}
pods tolerant 1 {cpu: 64, lone: true, spec: {tolerations: [{key: b, operator: Exists}]}}
why plain-1
> plain-0: on n2
> tolerant-0: on n1
> plain-1: NoRoom: wants 64 CPUs; the nodes it may use have 0 free (2 nodes with a taint that it does not tolerate); room is reserved for it as it frees up

story A cordoned node takes only pods that tolerate that
node n0 {spec: {unschedulable: true}}
pods plain 1 {lone: true}
pods daemon 1 {lone: true, spec: {tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}]}}
why plain-0
> daemon-0: on n0
> plain-0: NoRoom: wants 1 pod; the nodes it may use have room for 0 (1 node cordoned); it would not fit even if berth ran nothing else
node n0
schedule
> plain-0: on n0

story A pod needs a node that declares the features that it uses
node n0
pods job 1 {lone: true, spec: {containers: [{name: main, restartPolicy: Never, restartPolicyRules: [{action: RestartAllContainers, exitCodes: {operator: In, values: [1]}}]}]}}
why job-0
> job-0: NoRoom: wants 1 pod; the nodes it may use have room for 0 (1 node without a feature that it needs); it would not fit even if berth ran nothing else
patch node n0 {status: {declaredFeatures: [RestartAllContainersOnContainerExits]}}
schedule
> job-0: on n0

story Members of a gang that take one host port go to different nodes
nodes n 2
gang train {minMember: 3}
pods train 3 {spec: {containers: [{name: main, ports: [{containerPort: 80, hostPort: 80}]}]}}
status
> train: Pending, NoRoom: wants 3 pods; the nodes it may use have room for 2; it would not fit even if berth ran nothing else
node n2
schedule
> train: 0 on n0, 1 on n1, 2 on n2

story Host ports clash by address and protocol, for sidecars but not other init containers
node n0
pods holder 1 {on: [n0], foreign: true, spec: {containers: [{name: main, ports: [{containerPort: 80, hostPort: 80, hostIP: 10.0.0.1}]}]}}
pods any-address 1 {lone: true, spec: {containers: [{name: main, ports: [{containerPort: 80, hostPort: 80, hostIP: 0.0.0.0, protocol: TCP}]}]}}
pods other-address 1 {lone: true, spec: {containers: [{name: main, ports: [{containerPort: 80, hostPort: 80, hostIP: 10.0.0.2}]}]}}
pods udp 1 {lone: true, spec: {containers: [{name: main, ports: [{containerPort: 80, hostPort: 80, protocol: UDP}]}]}}
pods init 1 {lone: true, spec: {initContainers: [{name: init, ports: [{containerPort: 80, hostPort: 80}]}]}}
pods sidecar 1 {lone: true, spec: {initContainers: [{name: side, restartPolicy: Always, ports: [{containerPort: 80, hostPort: 80}]}]}}
why any-address-0 sidecar-0
> other-address-0: on n0
> udp-0: on n0
> init-0: on n0
> any-address-0: NoRoom: wants 1 pod; the nodes it may use have room for 0 (1 node with its host port taken)
> sidecar-0: NoRoom: wants 1 pod; the nodes it may use have room for 0 (1 node with its host port taken)

story A gated pod holds up its gang until its gates are gone
nodes n 1
gang train {minMember: 2}
pods train 1
pods train 1 {spec: {schedulingGates: [{name: example.com/wait}]}}
status
> train: Pending, SchedulingGated: pod train-1: has scheduling gates
why train-0 train-1
> train-0: SchedulingGated: pod train-1: has scheduling gates
> train-1: SchedulingGated: has scheduling gates
patch pod train-1 {spec: {schedulingGates: null}}
schedule
> train: 0..1 on n0

story A pod that is deleted before it has a node is never bound
nodes n 1
pods job 1 {lone: true}
terminate pod job-0
schedule
> nothing

story A pod whose hard rule cannot be met or checked is never bound blind
nodes n 1
pods claim 1 {lone: true, spec: {resourceClaims: [{name: gpu, resourceClaimName: mine}]}}
pods volume 1 {lone: true, spec: {volumes: [{name: tmp, emptyDir: {}}, {name: data, persistentVolumeClaim: {claimName: data}}]}}
pods skew 1 {lone: true, spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]}}
pods soft 1 {lone: true, spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]}}
status
> soft-0: on n0
> claim-0: Pending, ClaimNotReady: ResourceClaim "mine" does not exist
> skew-0: Admitted, NoRoom: wants 1 pod; the nodes it may use have room for 0 (1 node ruled out by its topology spread)
> soft-0: Running
> volume-0: Pending, ClaimNotReady: PersistentVolumeClaim "data" does not exist

story Such a pod holds up its gang only if the minimum needs it
nodes n 1
gang train {minMember: 2}
pods train 1 {spec: {resourceClaims: [{name: gpu, resourceClaimName: mine}]}}
pods train 1
status
> train: Pending, ClaimNotReady: pod train-0: ResourceClaim "mine" does not exist
pods train 1
status
> train: 1..2 on n0
> train: Running, ClaimNotReady: runs, but its surplus waits: pod train-0: ResourceClaim "mine" does not exist
