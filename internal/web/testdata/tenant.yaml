# The user "tenant" may read the namespace lab, and list but not watch queues.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: lab, name: tenant}
rules: [{apiGroups: ["", scheduling.berth.dev], resources: [pods, events, gangs], verbs: [list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: lab, name: tenant}
roleRef: {kind: Role, name: tenant}
subjects: [{kind: User, name: tenant}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tenant}
rules: [{apiGroups: [scheduling.berth.dev], resources: [queues], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: tenant}
roleRef: {kind: ClusterRole, name: tenant}
subjects: [{kind: User, name: tenant}]
