# Generated from charts/berth by make manifests. Do not edit.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-kai
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
rules:
  - {apiGroups: [scheduling.run.ai], resources: [podgroups, queues, bindrequests], verbs: [list, watch]}
  - {apiGroups: [kai.scheduler], resources: [topologies], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments, replicasets], verbs: [get, list, watch]}
  - {apiGroups: [batch], resources: [cronjobs], verbs: [get, list, watch]}
  - {apiGroups: [kubeflow.org], resources: [notebooks], verbs: [get, list, watch]}
  - {apiGroups: [argoproj.io], resources: [cronworkflows, workflows], verbs: [get, list, watch]}
  - {apiGroups: [scheduling.run.ai], resources: [podgroups, podgroups/status, queues], verbs: [patch]}
  - {apiGroups: [scheduling.run.ai], resources: [bindrequests], verbs: [create, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-kai
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-kai}
subjects:
  - {kind: ServiceAccount, name: berth, namespace: "berth-system"}
