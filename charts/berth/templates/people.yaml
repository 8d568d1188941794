{{- $to := "rbac.authorization.k8s.io/aggregate-to-" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "berth.clusterMeta" (list . "-metrics") }}
rules:
  - {nonResourceURLs: [/metrics], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "berth.clusterMeta" (list . "-profiles") }}
rules:
  - {nonResourceURLs: [/debug/pprof/*], verbs: [get]}
---
# What an operator needs for berth ui and berth snapshot.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "berth.clusterMeta" (list . "-observer") }}
rules:
  {{- include "berth.reads" . | nindent 2 }}
  - {apiGroups: ["", events.k8s.io], resources: [events], verbs: [list, watch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaimtemplates], verbs: [list]}
  {{- range .Files.Get "files/dialects.yaml" | fromYaml }}
  {{- include "berth.rules" .read }}
  {{- end }}
{{- if .Values.shadow }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "berth.clusterMeta" (list . "-summary") }}
rules:
  - {nonResourceURLs: [/shadow, /shadow.json], verbs: [get]}
{{- else }}
---
# What a tenant needs for berth explain. Bind it in the tenant's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "berth.clusterMeta" (list . "-explain" (.Values.rbac.aggregate | ternary (dict (print $to "view") "true") dict)) }}
rules:
  - {apiGroups: [scheduling.berth.dev], resources: [gangs], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods, events], verbs: [get, list]}
  - {apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [get, list]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list]}
  - {apiGroups: [scheduling.k8s.io, scheduling.run.ai, scheduling.volcano.sh, scheduling.x-k8s.io, scheduling.sigs.k8s.io], resources: [podgroups], verbs: [get, list]}
  - {apiGroups: [scheduling.k8s.io], resources: [compositepodgroups], verbs: [get, list]}
---
# A Gang's status is left out: it holds counts that berth trusts.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "berth.clusterMeta" (list . "-submit" (.Values.rbac.aggregate | ternary (dict (print $to "edit") "true") dict)) }}
rules:
  - {apiGroups: [scheduling.berth.dev], resources: [gangs], verbs: [get, list, watch, create, update, patch, delete, deletecollection]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "berth.clusterMeta" (list . "-queue-viewer") }}
rules:
  - {apiGroups: [scheduling.berth.dev], resources: [queues, pools], verbs: [get, list, watch]}
{{- with .Values.rbac.queueViewers }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "berth.clusterMeta" (list $ "-queue-viewer") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "berth.name" $ }}-queue-viewer}
subjects: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
