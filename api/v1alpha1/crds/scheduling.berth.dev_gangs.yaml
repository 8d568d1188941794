---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: gangs.scheduling.berth.dev
spec:
  group: scheduling.berth.dev
  names:
    categories:
    - berth
    kind: Gang
    listKind: GangList
    plural: gangs
    singular: gang
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.queue
      name: Queue
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.bound
      name: Bound
      type: integer
    - jsonPath: .status.waiting
      name: Waiting
      type: integer
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Gang is a set of pods that start together or not at all.
          A pod joins it with the label berth.dev/gang, and a subgroup with berth.dev/subgroup.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: What the gang needs in order to start.
            properties:
              maxRuntime:
                anyOf:
                - type: integer
                - type: string
                description: The longest that the gang runs. It lets the gang use
                  reserved room that is not needed before then.
                x-kubernetes-int-or-string: true
              maxWait:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  How long the gang may wait. After that it goes to the front of its queue, is admitted to a full
                  cluster, and reserves room. It counts as no shorter than the queue's minWait.
                x-kubernetes-int-or-string: true
              minMember:
                description: |-
                  How many pods must start together, where there are no subgroups below. The default is 1.
                  Pods that have succeeded count toward it.
                format: int32
                maximum: 1000000
                minimum: 0
                type: integer
              minResources:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: |-
                  What the gang needs in all, so that it can be admitted before its pods exist. What it still lacks of
                  this once it has started is held for its later pods, for a while. If unset, it is taken from the pods.
                maxProperties: 64
                type: object
                x-kubernetes-validations:
                - message: amounts cannot be negative
                  rule: 'self.all(r, type(self[r]) == int ? self[r] >= 0 : !self[r].startsWith(''-''))'
              minSubGroup:
                description: How many of the subgroups directly below must start together.
                  The default is all of them.
                format: int32
                maximum: 1024
                minimum: 0
                type: integer
              preemptibility:
                description: Whether the gang's pods may be evicted to make room for
                  others. The default is preemptible.
                enum:
                - preemptible
                type: string
              priorityClassName:
                description: The PriorityClass that ranks the gang. If unset, the
                  gang has the highest priority among its pods.
                maxLength: 253
                type: string
              queue:
                description: The Queue that the gang runs in.
                maxLength: 253
                type: string
              strategy:
                description: |-
                  How to choose among nodes that fit: pack (the default) keeps whole nodes and racks free,
                  and spread gives each pod the emptiest node.
                enum:
                - pack
                - spread
                type: string
              subGroups:
                description: 'The gang''s parts: a tree, written as a flat list. Pods
                  belong to its leaves.'
                items:
                  description: SubGroup is a part of a gang that starts whole or not
                    at all.
                  properties:
                    minMember:
                      description: |-
                        How many pods must start together, where there are no subgroups below. The default is 1.
                        Pods that have succeeded count toward it.
                      format: int32
                      maximum: 1000000
                      minimum: 0
                      type: integer
                    minSubGroup:
                      description: How many of the subgroups directly below must start
                        together. The default is all of them.
                      format: int32
                      maximum: 1024
                      minimum: 0
                      type: integer
                    name:
                      description: The value of the label berth.dev/subgroup on its
                        pods.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                      type: string
                    parent:
                      description: The subgroup above this one. If unset, it is directly
                        below the gang.
                      maxLength: 63
                      type: string
                    priority:
                      description: Among siblings, a higher priority starts first.
                        Equal priorities rank in list order.
                      format: int32
                      type: integer
                    topology:
                      description: Keeps the pods of this subgroup, and of those below
                        it, close together.
                      properties:
                        preferred:
                          description: A node label. The pods are placed within one
                            of its domains if any has room, else in few of them.
                          maxLength: 317
                          type: string
                          x-kubernetes-validations:
                          - message: must be a node label's key, such as topology.example.com/rack
                            rule: size(self) == 0 || !format.qualifiedName().validate(self).hasValue()
                        required:
                          description: A node label. The pods are placed within one
                            of its domains, or wait.
                          maxLength: 317
                          type: string
                          x-kubernetes-validations:
                          - message: must be a node label's key, such as topology.example.com/rack
                            rule: size(self) == 0 || !format.qualifiedName().validate(self).hasValue()
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: a leaf takes minMember and any other subgroup minSubGroup,
                      never both
                    rule: '!has(self.minMember) || !has(self.minSubGroup)'
                  - fieldPath: .parent
                    message: a subgroup cannot be its own parent
                    rule: '!has(self.parent) || self.parent != self.name'
                maxItems: 1024
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              topology:
                description: Keeps all of the gang's pods close together.
                properties:
                  preferred:
                    description: A node label. The pods are placed within one of its
                      domains if any has room, else in few of them.
                    maxLength: 317
                    type: string
                    x-kubernetes-validations:
                    - message: must be a node label's key, such as topology.example.com/rack
                      rule: size(self) == 0 || !format.qualifiedName().validate(self).hasValue()
                  required:
                    description: A node label. The pods are placed within one of its
                      domains, or wait.
                    maxLength: 317
                    type: string
                    x-kubernetes-validations:
                    - message: must be a node label's key, such as topology.example.com/rack
                      rule: size(self) == 0 || !format.qualifiedName().validate(self).hasValue()
                type: object
            type: object
            x-kubernetes-validations:
            - fieldPath: .minMember
              message: a gang with subGroups takes minSubGroup; put minMember on its
                leaves
              rule: '!has(self.minMember) || !has(self.subGroups) || size(self.subGroups)
                == 0'
            - fieldPath: .minSubGroup
              message: minSubGroup is more than the number of subGroups that have
                no parent
              rule: '!has(self.minSubGroup) || (has(self.subGroups) && self.minSubGroup
                <= self.subGroups.filter(s, !has(s.parent) || size(s.parent) == 0).size())'
          status:
            description: What berth has done with the gang, and why any of its pods
              wait.
            properties:
              admittedAt:
                description: When a gang with minResources was last admitted.
                format: date-time
                type: string
              bound:
                description: How many of its pods are bound to nodes and have not
                  ended.
                format: int32
                type: integer
              lapses:
                description: How often in a row its admission has lapsed because its
                  pods did not come.
                format: int32
                type: integer
              message:
                description: 'Why the gang, or its surplus, waits: a sentence with
                  amounts, for people.'
                type: string
              phase:
                description: |-
                  Pending until its queue admits it, Admitted until its minimum is bound to nodes, then Running, and
                  Finished when its pods have ended. An operator may wait for it to leave Pending before making pods.
                type: string
              queue:
                description: The queue that the gang is in.
                type: string
              reason:
                description: 'Why the gang, or its surplus, waits: one word, for programs.'
                type: string
              startedAt:
                description: When it began to run.
                format: date-time
                type: string
              succeeded:
                description: Pods that have succeeded, as many as the minimums need.
                  They count also after they are deleted.
                items:
                  description: SucceededPods are members of one subgroup, with one
                    owner, that have succeeded.
                  properties:
                    endedAt:
                      description: When the last of them ended.
                      format: date-time
                      type: string
                    owner:
                      description: The UID of their controller, which tells one run
                        of a Job from the next.
                      type: string
                    pods:
                      description: Their names.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    subGroup:
                      description: Their subgroup, if the gang has any.
                      type: string
                  required:
                  - pods
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              waiting:
                description: How many of its pods wait for a node.
                format: int32
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
