{{- range $dialect, $rights := .Files.Get "files/dialects.yaml" | fromYaml }}
{{- if get $.Values.dialects $dialect }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "berth.clusterMeta" (list $ (print "-" $dialect)) }}
rules:
  {{- include "berth.rules" (concat $rights.read ($.Values.shadow | ternary list $rights.write)) }}
---
{{ include "berth.grant" (list $ (print "-" $dialect)) }}
{{- end }}
{{- end }}
