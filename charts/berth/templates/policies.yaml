{{- $schedulers := .Values.schedulerNames | default (list "berth") | join "', '" | printf "['%s']" }}
{{- $exempt := concat (.Values.policies.exemptGroups | default list) (list "system:nodes" "system:serviceaccounts:kube-system" (print "system:serviceaccounts:" .Release.Namespace)) }}
{{- $bound := printf "request.userInfo.username != 'system:kube-controller-manager' && !request.userInfo.groups.exists(group, group in %s)" (toJson $exempt) }}
{{- $outside := dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" (list "kube-system" .Release.Namespace) }}
{{- $namespaces := deepCopy .Values.policies.namespaceSelector }}
{{- $_ := set $namespaces "matchExpressions" (append ($namespaces.matchExpressions | default list) $outside) }}
{{- range $policy, $spec := .Files.Get "files/policies.yaml" | replace "SCHEDULERS" $schedulers | fromYaml }}
{{- if get $.Values.policies $policy }}
{{- $_ := set $spec "matchConditions" (prepend ($spec.matchConditions | default list) (dict "name" "not-exempt" "expression" $bound)) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "berth.clusterMeta" (list $ (print "-" $policy)) }}
spec: {{- toYaml $spec | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "berth.clusterMeta" (list $ (print "-" $policy)) }}
spec:
  policyName: {{ include "berth.name" $ }}-{{ $policy }}
  validationActions: [Deny]
  matchResources:
    namespaceSelector: {{ toJson $namespaces }}
{{- end }}
{{- end }}
