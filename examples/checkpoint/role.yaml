# All that `berth signal` needs, for the pods of one service account.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: trainer
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: berth-signal
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: berth-signal
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: berth-signal}
subjects:
  - {kind: ServiceAccount, name: trainer}
