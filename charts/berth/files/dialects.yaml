# The rights that each dialect needs. In shadow mode, only those under read are given.
kubernetes:
  read:
    - {apiGroups: [scheduling.k8s.io], resources: [podgroups, compositepodgroups], verbs: [list, watch]}
  write:
    - {apiGroups: [scheduling.k8s.io], resources: [podgroups, podgroups/status, compositepodgroups, compositepodgroups/status], verbs: [patch]}
volcano:
  read:
    - {apiGroups: [scheduling.volcano.sh], resources: [podgroups, queues], verbs: [list, watch]}
    - {apiGroups: [topology.volcano.sh], resources: [hypernodes], verbs: [list, watch]}
    - {apiGroups: [batch.volcano.sh], resources: [jobs], verbs: [get, list, watch]}
  write:
    - {apiGroups: [scheduling.volcano.sh], resources: [podgroups, queues, queues/status], verbs: [patch]}
    # For the Queues root and default, if they are missing.
    - {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [create]}
    - {apiGroups: [topology.volcano.sh], resources: [hypernodes], verbs: [patch]}
    # For the vGPU device plugin's lock, which is an annotation.
    - {apiGroups: [""], resources: [nodes], verbs: [patch]}
kai:
  read:
    - {apiGroups: [scheduling.run.ai], resources: [podgroups, queues, bindrequests], verbs: [list, watch]}
    - {apiGroups: [kai.scheduler], resources: [topologies], verbs: [list, watch]}
    # The owners of pods that have no PodGroup, besides the operators'.
    - {apiGroups: [apps], resources: [deployments, replicasets], verbs: [get, list, watch]}
    - {apiGroups: [batch], resources: [cronjobs], verbs: [get, list, watch]}
    - {apiGroups: [kubeflow.org], resources: [notebooks], verbs: [get, list, watch]}
    - {apiGroups: [argoproj.io], resources: [cronworkflows, workflows], verbs: [get, list, watch]}
  write:
    - {apiGroups: [scheduling.run.ai], resources: [podgroups, podgroups/status, queues], verbs: [patch]}
    - {apiGroups: [scheduling.run.ai], resources: [bindrequests], verbs: [create, delete]}
coscheduling:
  read:
    - {apiGroups: [scheduling.x-k8s.io, scheduling.sigs.k8s.io], resources: [podgroups], verbs: [list, watch]}
  write:
    - {apiGroups: [scheduling.x-k8s.io, scheduling.sigs.k8s.io], resources: [podgroups], verbs: [patch]}
autoscaler:
  read:
    - {apiGroups: [autoscaling.x-k8s.io], resources: [provisioningrequests], verbs: [list, watch]}
  write:
    - {apiGroups: [autoscaling.x-k8s.io], resources: [provisioningrequests], verbs: [create, delete]}
    - {apiGroups: [""], resources: [podtemplates], verbs: [create, delete]}
