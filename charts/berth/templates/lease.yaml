{{- if not .Values.shadow }}
{{- $name := include "berth.name" . }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "berth.meta" (list . "-lease") }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]} # RBAC cannot limit this one to a name
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ $name }}], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "berth.meta" (list . "-lease") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-lease}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
{{- if .Values.flowSchema }}
---
# Otherwise renewals of the Lease would queue behind berth's own binds.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
{{ include "berth.clusterMeta" (list . "-lease") }}
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 200
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - {kind: ServiceAccount, serviceAccount: {name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}}
      resourceRules:
        - {apiGroups: [coordination.k8s.io], resources: [leases], namespaces: [{{ .Release.Namespace | quote }}], verbs: [get, create, update]}
{{- end }}
{{- end }}
