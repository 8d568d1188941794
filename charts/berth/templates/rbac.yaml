apiVersion: v1
kind: ServiceAccount
{{ include "berth.meta" (list . "") }}
---
# All that berth reads. It is enough for shadow mode.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "berth.clusterMeta" (list . "-reader") }}
rules:
  {{- include "berth.reads" . | nindent 2 }}
---
{{ include "berth.grant" (list . "-reader") }}
---
# To check who asks for metrics and profiles. A review stores nothing.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "berth.clusterMeta" (list . "-reviewer") }}
rules:
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
---
{{ include "berth.grant" (list . "-reviewer") }}
{{- if not .Values.shadow }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "berth.clusterMeta" (list . "-writer") }}
rules:
  - {apiGroups: [""], resources: [pods/binding, pods/eviction], verbs: [create]}
  - {apiGroups: [""], resources: [pods, pods/status, persistentvolumeclaims], verbs: [patch]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [update]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [create, update, delete]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims/status, resourceclaims/binding], verbs: [update]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
  # berth deletes no Gang. With OwnerReferencesPermissionEnforcement, changing the owner of one takes that right.
  - {apiGroups: [scheduling.berth.dev], resources: [gangs], verbs: [create, update, delete]}
  - {apiGroups: [scheduling.berth.dev], resources: [gangs/status, queues/status, pools/status, windows/status], verbs: [patch]}
---
{{ include "berth.grant" (list . "-writer") }}
{{- end }}
{{- with .Values.rbac.extraRules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "berth.clusterMeta" (list $ "-extra") }}
rules: {{- toYaml . | nindent 2 }}
---
{{ include "berth.grant" (list $ "-extra") }}
{{- end }}
