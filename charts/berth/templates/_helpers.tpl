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

{{- define "berth.reads" -}}
- {apiGroups: [""], resources: [pods, persistentvolumes], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [nodes, namespaces, resourcequotas, persistentvolumeclaims], verbs: [list, watch]}
- {apiGroups: [apps], resources: [daemonsets], verbs: [list, watch]}
- {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
- {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
- {apiGroups: [storage.k8s.io], resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments], verbs: [list, watch]}
- {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get, list, watch]}
- {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceslices, devicetaintrules], verbs: [list, watch]}
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
- {apiGroups: [scheduling.berth.dev], resources: [gangs, queues, pools, windows], verbs: [list, watch]}
# The owners by which operators' pods are grouped.
- {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch]}
- {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [get, list, watch]}
- {apiGroups: [kubeflow.org], resources: [jaxjobs, mpijobs, mxjobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs], verbs: [get, list, watch]}
- {apiGroups: [leaderworkerset.x-k8s.io], resources: [leaderworkersets], verbs: [get, list, watch]}
- {apiGroups: [ray.io], resources: [rayclusters, rayjobs, rayservices], verbs: [get, list, watch]}
- {apiGroups: [sparkoperator.k8s.io], resources: [scheduledsparkapplications, sparkapplications], verbs: [get, list, watch]}
- {apiGroups: [trainer.kubeflow.org], resources: [trainjobs], verbs: [get, list, watch]}
{{- end }}

{{/* Writes rules one to a line. */}}
{{- define "berth.rules" }}
{{- range . }}
  - {apiGroups: [{{ join ", " .apiGroups | default `""` }}], resources: [{{ join ", " .resources }}], verbs: [{{ join ", " .verbs }}]}
{{- end }}
{{- end }}

{{/* The voters that the configuration names, as JSON. */}}
{{- define "berth.voters" }}
{{- $voters := list }}
{{- range dig "admission" "tiers" list .Values.config }}{{ $voters = concat $voters . }}{{ end }}
{{- toJson $voters }}
{{- end }}
