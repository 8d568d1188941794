{{- /* These are templates because Helm never upgrades what is in a chart's crds folder. */}}
{{- if kindIs "bool" .Values.crds | ternary .Values.crds (not .Values.shadow) }}
{{- range $_, $file := .Files.Glob "files/crds/*.yaml" }}
---
{{ merge (toString $file | fromYaml) (dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep"))) | toYaml }}
{{- end }}
{{- end }}
