# A cluster in which names matter in every way that berth knows: by their order, length, digits and parts.
apiVersion: v1
kind: List
items:
# Racks are found by their label's name, and sort against the order of their nodes.
- &node
  apiVersion: v1
  kind: Node
  metadata:
    name: acme-n1
    labels: {acme.example/rack: acme-z, acme.example/memory: "81920", acme.example/account: "123456789012", topology.kubernetes.io/zone: acme-east}
    annotations: {acme.example/note: SECRET}
  spec: {providerID: SECRET}
  status:
    allocatable: {cpu: 64, nvidia.com/gpu: 8}
    addresses: [{type: InternalIP, address: SECRET}]
    images: [{names: [SECRET]}]
- {<<: *node, metadata: {name: acme-n10, labels: {acme.example/rack: acme-z, acme.example/memory: "40960", topology.kubernetes.io/zone: acme-east}}}
- {<<: *node, metadata: {name: acme-n2, labels: {acme.example/rack: acme-a, acme.example/memory: "40960", topology.kubernetes.io/zone: acme-west}}}
- {<<: *node, metadata: {name: acme-n3, labels: {acme.example/rack: acme-a, topology.kubernetes.io/zone: acme-north}}}
- {<<: *node, metadata: {name: acme-own, labels: {acme-pool: acme-own}}, spec: {taints: [{key: acme.example/team, value: acme-red, effect: NoSchedule}]}}
- {apiVersion: v1, kind: Namespace, metadata: {name: acme-ns, labels: {acme-team: acme-red}}}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: acme-high}, value: 10, description: SECRET}
- {apiVersion: v1, kind: Secret, metadata: {name: acme-token}, stringData: {token: SECRET}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: acme-settings}, data: {token: SECRET}}
- apiVersion: v1
  kind: ResourceQuota
  metadata: {name: acme-quota, namespace: acme-ns}
  spec: {hard: {requests.nvidia.com/gpu: 100, acme-fast.storageclass.storage.k8s.io/requests.storage: 1Ti}}
- apiVersion: scheduling.berth.dev/v1alpha1
  kind: Queue
  metadata: {name: acme.team-x}
  spec: {deserved: {nvidia.com/gpu: 24}, pools: [{name: acme-west, limit: {nvidia.com/gpu: 4}}], namespaceSelector: {matchLabels: {acme-team: acme-red}}}
  status: {message: acme is short of GPUs, pools: [{name: acme-west, used: {nvidia.com/gpu: 1}}]}
- apiVersion: scheduling.berth.dev/v1alpha1
  kind: Pool
  metadata: {name: acme-west}
  spec: {nodeSelector: {matchLabels: {topology.kubernetes.io/zone: acme-west}}}
  status: {nodes: 1, message: acme has another}
- apiVersion: scheduling.berth.dev/v1alpha1
  kind: Window
  metadata: {name: acme-launch}
  spec: {start: "2040-01-01T00:00:00Z", nodeSelector: {matchLabels: {topology.kubernetes.io/zone: acme-west}}, nodes: 1, queues: [acme.team-x]}
  status: {picked: [acme-n2], obstacles: [{name: acme-ns/acme-serve, node: acme-n2, message: acme's plugin}], message: acme is in the way}
- {apiVersion: scheduling.berth.dev/v1alpha1, kind: Queue, metadata: {name: default}, spec: {deserved: {nvidia.com/gpu: 16}}}

# A running pod as kubectl prints it, which an urgent one evicts.
- apiVersion: v1
  kind: Pod
  metadata:
    name: acme-running
    namespace: acme-ns
    uid: acme-uid-1
    creationTimestamp: "2030-01-31T08:00:00Z"
    finalizers: [SECRET]
    labels: {acme-app: acme-web}
    annotations: {kubectl.kubernetes.io/last-applied-configuration: SECRET, acme.example/token: SECRET, berth.dev/cooldown: "3600"}
    managedFields: [{manager: SECRET}]
  spec:
    schedulerName: berth
    nodeName: acme-own
    serviceAccountName: SECRET
    imagePullSecrets: [{name: SECRET}]
    initContainers: [{name: acme-init, image: SECRET, args: [SECRET]}]
    containers:
    - name: acme-main
      image: SECRET
      command: [SECRET]
      env: [{name: SECRET, value: SECRET}]
      envFrom: [{secretRef: {name: SECRET}}]
      ports: [{name: SECRET, containerPort: 80, hostPort: 80, hostIP: 10.1.2.3}]
      livenessProbe: {exec: {command: [SECRET]}}
      volumeMounts: [{name: SECRET, mountPath: /SECRET}]
      resources: {limits: {nvidia.com/gpu: 8}}
    ephemeralContainers: [{name: SECRET, image: SECRET}]
    volumes:
    - {name: SECRET, secret: {secretName: SECRET}}
    - {name: acme-disk, iscsi: {iqn: acme-iqn, targetPortal: SECRET, secretRef: {name: SECRET}}}
  status:
    phase: Running
    message: SECRET
    podIP: SECRET
    conditions:
    - {type: PodScheduled, status: "True", lastTransitionTime: "2030-01-31T08:00:00Z"}
    - {type: Ready, status: "True", message: SECRET}
    - {type: SECRET, status: "True"}
    - {type: berth.dev/Destinations, status: "True", message: '[{"pod": "acme-moved", "owner": "acme-owner", "node": "acme-node", "queue": "acme-queue"}]'}
    containerStatuses:
    - {name: acme-main, image: SECRET, imageID: SECRET, lastState: {terminated: {message: SECRET}}, state: {waiting: {message: SECRET}}}
- apiVersion: v1
  kind: Pod
  metadata: {name: acme-urgent, namespace: acme-ns, annotations: {berth.dev/outlook: '{"reason":"NoRoom","queue":"acme.team-x","remedy":"ask acme"}'}}
  spec:
    schedulerName: berth
    priorityClassName: acme-high
    nodeSelector: {acme-pool: acme-own}
    tolerations: [{key: acme.example/team, value: acme-red}]
    containers: &one [{name: acme-main, resources: {limits: {nvidia.com/gpu: 1}}}]
  status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: acme-own is full}]}
- apiVersion: events.k8s.io/v1
  kind: Event
  metadata:
    name: acme-gone.1
    namespace: acme-ns
    labels: {berth.dev/notice: victim, berth.dev/claimant: 0a1b2c3d4e5f}
    annotations:
      berth.dev/notice: >-
        {"time":"2030-01-31T11:00:00Z","kind":"preempt","message":"for acme-urgent","pods":1,"gang":"acme-gone","gangKind":"Pod","node":"acme-own",
        "claimant":{"name":"acme-ns/acme-urgent","reference":"0a1b2c3d4e5f","outcome":"Waiting"}}
  reportingController: berth
  reportingInstance: SECRET
  reason: Preempted
  note: preempted for acme-ns/acme-urgent
  regarding: {kind: Pod, namespace: acme-ns, name: acme-gone}
- {apiVersion: events.k8s.io/v1, kind: Event, metadata: {name: acme-other.1}, reportingController: kubelet, reason: Pulled, note: SECRET}

# Gangs named by a hash, with more than ten pods, and one in segments that go by the number in a name.
- apiVersion: batch/v1
  kind: Job
  metadata: {name: acme-train, namespace: acme-ns}
  spec:
    parallelism: 12
    template:
      metadata: {labels: {berth.dev/min-member: "11"}, annotations: {berth.dev/required-topology: acme.example/rack}}
      spec: {schedulerName: berth, containers: *one}
- apiVersion: scheduling.berth.dev/v1alpha1
  kind: Gang
  metadata: {name: acme-segments, namespace: acme-ns}
  spec: {subGroups: [{name: acme-workers, minMember: 4, segmentSize: 2, segmentTopology: {required: kubernetes.io/hostname}}]}
  status: {message: acme-segments waits, warnings: [acme]}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: acme-segment, namespace: acme-ns}
  spec:
    replicas: 4
    template:
      metadata: {labels: {berth.dev/gang: acme-segments, berth.dev/subgroup: acme-workers}}
      spec: {schedulerName: berth, containers: *one}

# Rules that compare numbers, select pods, and join names.
- apiVersion: v1
  kind: Pod
  metadata: {name: acme-picky, namespace: acme-ns}
  spec:
    schedulerName: berth
    containers: *one
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: acme.example/memory, operator: Gt, values: ["50000"]}]}]
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, namespaceSelector: {}, labelSelector: {matchLabels: {acme-app: acme-web}}}
    volumes:
    - name: acme-scratch
      ephemeral: {volumeClaimTemplate: {metadata: {annotations: {a: SECRET}}, spec: {storageClassName: acme-fast, resources: {requests: {storage: 1Gi}}}}}
- {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: acme-fast}, provisioner: csi.example.com, volumeBindingMode: WaitForFirstConsumer, parameters: {key: SECRET}}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: acme-volume, labels: {topology.kubernetes.io/zone: acme-north__acme-south}}
  spec: {csi: {driver: csi.example.com, volumeHandle: acme-handle, volumeAttributes: {key: SECRET}, nodeStageSecretRef: {name: SECRET}}}
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: acme-data, namespace: acme-ns}, spec: {volumeName: acme-volume, storageClassName: ""}}
- apiVersion: v1
  kind: Pod
  metadata: {name: acme-reader, namespace: acme-ns}
  spec: {schedulerName: berth, containers: *one, volumes: [{name: acme-in, persistentVolumeClaim: {claimName: acme-data}}]}

# Devices, of which one attribute is read by an expression.
- apiVersion: resource.k8s.io/v1
  kind: DeviceClass
  metadata: {name: nic.example.com}
  spec:
    selectors: [{cel: {expression: "device.attributes['nic.example.com'].model.startsWith('fast')"}}]
    config: [{opaque: {driver: nic.example.com, parameters: {key: SECRET}}}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: acme-slice}
  spec:
    driver: nic.example.com
    nodeName: acme-n10
    pool: {name: acme-n10, generation: 1, resourceSliceCount: 1}
    devices: [{name: acme-nic, attributes: {model: {string: fast-1}, serial: {string: acme-serial}}}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaimTemplate
  metadata: {name: acme-nics, namespace: acme-ns}
  spec: {spec: {devices: {requests: [{name: acme-request, exactly: {deviceClassName: nic.example.com}}], config: [{opaque: {parameters: {key: SECRET}}}]}}}
- apiVersion: v1
  kind: Pod
  metadata: {name: acme-router, namespace: acme-ns}
  spec: {schedulerName: berth, containers: *one, resourceClaims: [{name: acme-net, resourceClaimTemplateName: acme-nics}]}

# Volcano: a tier whose members are a pattern, and a record.
- apiVersion: topology.volcano.sh/v1alpha1
  kind: HyperNode
  metadata: {name: acme-leaf}
  spec: {tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: "^acme-n1"}}}]}
- apiVersion: scheduling.volcano.sh/v1beta1
  kind: PodGroup
  metadata:
    name: acme-group
    namespace: acme-ns
    uid: acme-uid-2
    annotations:
      berth.dev/warnings: acme-group ignores something
      berth.dev/record: '{"uid":"acme-uid-2","phase":"Running","succeeded":[{"endedAt":"2030-01-31T12:00:00Z","pods":["acme-done"]}]}'
  spec: {minMember: 2, networkTopology: {highestTierAllowed: 1}}
- apiVersion: v1
  kind: Pod
  metadata: {name: acme-member, namespace: acme-ns, annotations: {scheduling.k8s.io/group-name: acme-group}}
  spec: {schedulerName: volcano, containers: *one}

# KAI: a minimum and a queue that only the owner has. The gang is a pod short.
- apiVersion: kubeflow.org/v1
  kind: PyTorchJob
  metadata: {name: acme-torch, namespace: acme-ns, uid: acme-uid-3, labels: {kai.scheduler/queue: acme.team-x}, annotations: {note: SECRET}}
  spec:
    pytorchReplicaSpecs:
      Master: {template: {spec: {containers: [{image: SECRET}]}}}
      Worker: {replicas: 1, template: {spec: {containers: [{image: SECRET}]}}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: acme-torch-master-0
    namespace: acme-ns
    ownerReferences: [{apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: acme-torch, uid: acme-uid-3, controller: true}]
  spec: {schedulerName: kai-scheduler, containers: *one}

# YuniKorn: a queue's path, and task groups with a placeholder's template.
- apiVersion: v1
  kind: Pod
  metadata:
    name: acme-driver
    namespace: acme-ns
    labels: {applicationId: Acme_App, queue: root.Acme.Team_X}
    annotations:
      yunikorn.apache.org/user.info: SECRET
      yunikorn.apache.org/task-group-name: acme-tasks
      yunikorn.apache.org/task-groups: '[{"name":"acme-tasks","minMember":1,"minResource":{"cpu":"1"},"annotations":{"key":"SECRET"}}]'
  spec: {schedulerName: yunikorn, containers: *one}
