{{- $name := include "berth.name" . -}}
{{- $replicas := .Values.shadow | ternary (min 1 .Values.replicas) .Values.replicas | int -}}
{{- $voters := include "berth.voters" . | fromJsonArray -}}
{{- if ne (len $voters) (len (uniq $voters)) }}{{ fail "config.admission.tiers: a voter may vote only once" }}{{ end -}}
apiVersion: v1
kind: ConfigMap
{{ include "berth.meta" (list . "") }}
data:
  berth.yaml: | {{- toYaml .Values.config | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "berth.meta" (list . "") }}
spec:
  replicas: {{ $replicas }}
  # An old replica goes only once a new one has read the cluster.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "berth.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "berth.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      {{- $optional := set (pick .Values "priorityClassName" "nodeSelector" "tolerations" "affinity") "imagePullSecrets" .Values.image.pullSecrets }}
      {{- range $field, $value := $optional }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if not .Values.affinity }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "berth.labels" . | nindent 20 }}
      {{- end }}
      # The image names the user, so that a platform which assigns its own can.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: berth
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --config=/etc/berth/config/berth.yaml
            - --listen=:8080
            - --secure-listen=:8443
            - --log-format={{ .Values.log.format }}
            {{- range .Values.schedulerNames }}
            - --scheduler-name={{ . }}
            {{- end }}
            {{- if .Values.shadow }}
            - --shadow
            {{- else }}
            - --lease-namespace={{ .Release.Namespace }}
            - --lease-name={{ $name }}
            {{- end }}
            {{- if .Values.metrics.tlsSecret }}
            - --tls-cert-file=/etc/berth/tls/tls.crt
            - --tls-key-file=/etc/berth/tls/tls.key
            {{- end }}
            {{- if .Values.log.verbose }}
            - --verbose
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
          ports:
            - {name: health, containerPort: 8080}
            - {name: metrics, containerPort: 8443}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            timeoutSeconds: 5
            periodSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/berth/config, readOnly: true}
            {{- if .Values.metrics.tlsSecret }}
            - {name: tls, mountPath: /etc/berth/tls, readOnly: true}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ $name }}}}
        {{- with .Values.metrics.tlsSecret }}
        - {name: tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
{{- if gt $replicas 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "berth.meta" (list . "") }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "berth.labels" . | nindent 6 }}
{{- end }}
