{{- $name := include "berth.name" . -}}
{{- $metrics := .Values.metrics -}}
{{- if and .Values.shadow (or $metrics.alerts $metrics.dashboard) }}
{{- fail "metrics.alerts and metrics.dashboard need a berth that schedules, and shadow is set" }}
{{- end -}}
apiVersion: v1
kind: Service
{{ include "berth.meta" (list . "") }}
spec:
  clusterIP: None
  selector: {{- include "berth.labels" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8443, targetPort: metrics, appProtocol: https}
{{- if $metrics.serviceMonitor }}
---
# Scrapes carry a token that can get /metrics and nothing else, and not Prometheus' own.
apiVersion: v1
kind: ServiceAccount
{{ include "berth.meta" (list . "-scraper") }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
{{ include "berth.meta" (list . "-scraper") }}
  annotations:
    kubernetes.io/service-account.name: {{ $name }}-scraper
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "berth.clusterMeta" (list . "-scraper") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-metrics}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}-scraper, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "berth.meta" (list . "" $metrics.labels) }}
spec:
  selector:
    matchLabels: {{- include "berth.labels" . | nindent 6 }}
  endpoints:
    - port: metrics
      scheme: https
      authorization:
        credentials: {name: {{ $name }}-scraper, key: token}
      tlsConfig:
        {{- with $metrics.tlsSecret }}
        serverName: {{ $name }}.{{ $.Release.Namespace }}.svc
        ca:
          secret: {name: {{ quote . }}, key: ca.crt}
        {{- else }}
        insecureSkipVerify: true
        {{- end }}
{{- end }}
{{- if $metrics.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "berth.meta" (list . "" $metrics.labels) }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if $metrics.dashboard }}
---
apiVersion: v1
kind: ConfigMap
{{ include "berth.meta" (list . "-dashboard" (merge dict $metrics.labels (dict "grafana_dashboard" "1"))) }}
data:
  berth.json: | {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
