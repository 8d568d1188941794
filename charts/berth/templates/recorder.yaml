{{- if .Values.recorder.enabled }}
{{- $name := print (include "berth.name" .) "-recorder" }}
{{- $labels := dict "app.kubernetes.io/name" "berth-recorder" "app.kubernetes.io/instance" .Release.Name }}
{{- $account := dict "kind" "ServiceAccount" "name" $name "namespace" .Release.Namespace | list }}
apiVersion: v1
kind: ServiceAccount
{{ include "berth.meta" (list . "-recorder") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "berth.clusterMeta" (list . "-recorder") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "berth.name" . }}-observer}
subjects: {{ toJson $account }}
---
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "berth.meta" (list . "-recorder") }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.recorder.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote .Values.recorder.size }}}
---
apiVersion: apps/v1
kind: Deployment
{{ include "berth.meta" (list . "-recorder") }}
spec:
  # A file takes one recorder at a time.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{ toJson $labels }}
  template:
    metadata:
      labels: {{ merge (deepCopy $labels) .Values.podLabels | toJson }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: {{ $name }}
      {{- range $field, $value := set (pick .Values "nodeSelector" "tolerations") "imagePullSecrets" .Values.image.pullSecrets }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        {{- with .Values.recorder.fsGroup }}
        fsGroup: {{ int . }}
        {{- end }}
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: recorder
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - record
            - --history=/var/lib/berth/history.db
            - --retention={{ .Values.recorder.retention }}
            - --log-format={{ .Values.log.format }}
            {{- if .Values.recorder.api }}
            - --secure-listen=:8443
          ports:
            - {name: api, containerPort: 8443}
          readinessProbe:
            httpGet: {path: /readyz, port: api, scheme: HTTPS}
            {{- end }}
          env:
            # Large sorts spill there.
            - {name: SQLITE_TMPDIR, value: /var/lib/berth}
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
          resources: {{ toJson .Values.recorder.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: history, mountPath: /var/lib/berth}
      volumes:
        - {name: history, persistentVolumeClaim: {claimName: {{ $name }}}}
{{- if .Values.recorder.api }}
---
apiVersion: v1
kind: Service
{{ include "berth.meta" (list . "-recorder") }}
spec:
  selector: {{ toJson $labels }}
  ports: [{name: api, port: 443, targetPort: api}]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1alpha1.history.berth.dev
  labels: {{- include "berth.labels" . | nindent 4 }}
spec:
  group: history.berth.dev
  version: v1alpha1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
  # The recorder signs its own certificate. It is sent no credentials, and checks the API server's certificate itself.
  insecureSkipTLSVerify: true
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "berth.clusterMeta" (list . "-recorder") }}
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects: {{ toJson $account }}
---
# Bound in a namespace, it opens that namespace's history, and bound in the cluster all of it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "berth.clusterMeta" (list . "-history" (.Values.rbac.aggregate | ternary (dict "rbac.authorization.k8s.io/aggregate-to-view" "true") dict)) }}
rules:
  - {apiGroups: [history.berth.dev], resources: [usage, notices, runs, machines], verbs: [list]}
{{- end }}
{{- end }}
