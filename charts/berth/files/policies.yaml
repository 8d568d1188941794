# The rules and checks of each ValidatingAdmissionPolicy. SCHEDULERS stands for the names that berth answers to.
user:
  matchConstraints:
    resourceRules:
      - {apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [pods, gangs, podgroups, jobs, cronjobs, deployments, replicasets, statefulsets, daemonsets, replicationcontrollers]}
  variables:
    # A label's value cannot hold the @ of an address, the colons of a service account, or the slashes of an issuer.
    - name: submitter
      expression: request.userInfo.username.replace('system:serviceaccount:', '').findAll('[-_.A-Za-z0-9]+').join('.')
    - name: before
      expression: >-
        oldObject == null ? ['', '', ''] : [oldObject.metadata.?labels['berth.dev/user'].orValue(''),
        oldObject.?spec.template.metadata.labels['berth.dev/user'].orValue(''),
        oldObject.?spec.jobTemplate.spec.template.metadata.labels['berth.dev/user'].orValue('')]
    - name: after
      expression: >-
        [object.metadata.?labels['berth.dev/user'].orValue(''),
        object.?spec.template.metadata.labels['berth.dev/user'].orValue(''),
        object.?spec.jobTemplate.spec.template.metadata.labels['berth.dev/user'].orValue('')]
  validations:
    - expression: "[0, 1, 2].all(i, variables.after[i] == variables.before[i] || (variables.before[i] == '' && variables.after[i] == variables.submitter && (oldObject == null || i > 0)))"
      messageExpression: "'the label berth.dev/user is set once, at submission, and must then be ' + variables.submitter"
placement:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
      - {apiGroups: [apps, batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [jobs, cronjobs, deployments, replicasets, statefulsets, daemonsets]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [replicationcontrollers]}
  variables:
    - name: pod
      expression: object.?spec.jobTemplate.spec.template.spec.orValue(object.?spec.template.spec.orValue(object.spec))
    # What is there already may still be scaled and deleted.
    - name: isOld
      expression: oldObject != null && variables.pod == oldObject.?spec.jobTemplate.spec.template.spec.orValue(oldObject.?spec.template.spec.orValue(oldObject.spec))
    - name: asksForDevices
      expression: >-
        has(variables.pod.resourceClaims) || (variables.pod.containers + variables.pod.?initContainers.orValue([])).exists(c,
        c.?resources.limits.orValue({}).exists(name, name.contains('/')))
  validations:
    - expression: variables.isOld || variables.pod.?nodeName.orValue('') == ''
      message: spec.nodeName would bypass the queues; use a nodeSelector
    - expression: variables.isOld || !variables.asksForDevices || variables.pod.?schedulerName.orValue('') in SCHEDULERS
      message: a pod that asks for GPUs or other devices must have a schedulerName in SCHEDULERS
signals:
  matchConstraints:
    resourceRules:
      - {apiGroups: ["", scheduling.berth.dev], apiVersions: ["*"], operations: [UPDATE], resources: [pods, gangs]}
  matchConditions:
    - name: from-a-pod
      expression: "has(request.userInfo.extra) && 'authentication.kubernetes.io/pod-name' in request.userInfo.extra"
    - name: may-not-create
      expression: "!authorizer.group(request.resource.group).resource(request.resource.resource).namespace(request.namespace).check('create').allowed()"
  variables:
    - {name: signals, expression: "['berth.dev/busy-until', 'berth.dev/checkpointed-at']"}
    - {name: before, expression: "oldObject.metadata.?annotations.orValue({})"}
    - {name: after, expression: "object.metadata.?annotations.orValue({})"}
  validations:
    - expression: >-
        object.?spec == oldObject.?spec && object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        [variables.before, variables.after].all(annotations, annotations.all(key, key in variables.signals || variables.before[?key] == variables.after[?key]))
      message: a pod may change only the annotations berth.dev/busy-until and berth.dev/checkpointed-at
