{{- range $dialect, $rights := .Files.Get "files/dialects.yaml" | fromYaml }}
{{- if get $.Values.dialects $dialect }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "berth.clusterMeta" (list $ (print "-" $dialect)) }}
rules:
  {{- range concat $rights.read ($.Values.shadow | ternary list $rights.write) }}
  - {apiGroups: [{{ join ", " .apiGroups }}], resources: [{{ join ", " .resources }}], verbs: [{{ join ", " .verbs }}]}
  {{- end }}
---
{{ include "berth.grant" (list $ (print "-" $dialect)) }}
{{- end }}
{{- end }}
