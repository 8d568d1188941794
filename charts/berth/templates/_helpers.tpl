{{- define "berth.name" -}}
{{ contains "berth" .Release.Name | ternary .Release.Name (print .Release.Name "-berth") }}
{{- end }}

{{- define "berth.labels" -}}
app.kubernetes.io/name: berth
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The metadata of an object that belongs to no namespace. It takes the root, a suffix for the name, and any more labels. */}}
{{- define "berth.clusterMeta" -}}
metadata:
  name: {{ include "berth.name" (first .) }}{{ index . 1 }}
  labels:
    {{- include "berth.labels" (first .) | nindent 4 }}
    {{- range compact (slice . 2) }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}

{{- define "berth.meta" -}}
{{ include "berth.clusterMeta" . }}
  namespace: {{ (first .).Release.Namespace | quote }}
{{- end }}

{{/* Gives berth's service account the ClusterRole with a suffix. */}}
{{- define "berth.grant" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "berth.clusterMeta" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "berth.name" (first .) }}{{ index . 1 }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "berth.name" (first .) }}, namespace: {{ (first .).Release.Namespace | quote }}}
{{- end }}
