---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: queues.scheduling.berth.dev
spec:
  group: scheduling.berth.dev
  names:
    categories:
    - berth
    kind: Queue
    listKind: QueueList
    plural: queues
    singular: queue
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.parent
      name: Parent
      type: string
    - jsonPath: .status.runningGangs
      name: Running
      type: integer
    - jsonPath: .status.waitingGangs
      name: Waiting
      type: integer
    - jsonPath: .status.summary
      name: Used/Deserved
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.state
      name: State
      priority: 1
      type: string
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Queue is a team's place in the cluster. Gangs name it in spec.queue,
          and pods in the label berth.dev/queue.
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
            description: What the queue is promised.
            properties:
              defaultRuntime:
                anyOf:
                - type: integer
                - type: string
                description: The maxRuntime of gangs that set none, here and below.
                  The default is the parent's, or else the queue's maxRuntime.
                x-kubernetes-int-or-string: true
              deserved:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: |-
                  What the queue is promised. It is lent while idle, and taken back on demand.
                  Where a sibling names a resource here, a queue that omits it deserves none.
                maxProperties: 64
                type: object
                x-kubernetes-validations:
                - message: amounts cannot be negative
                  rule: 'self.all(r, type(self[r]) == int ? self[r] >= 0 : !self[r].startsWith(''-''))'
              evictionsPaused:
                description: 'For incidents: stops evictions from and for this queue
                  and those below it. Binding goes on.'
                type: boolean
              guarantee:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: What is kept for the queue even while it is idle.
                maxProperties: 64
                type: object
                x-kubernetes-validations:
                - message: amounts cannot be negative
                  rule: 'self.all(r, type(self[r]) == int ? self[r] >= 0 : !self[r].startsWith(''-''))'
              limit:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: What the queue never passes. A limit concerns only gangs
                  that ask for that resource.
                maxProperties: 64
                type: object
                x-kubernetes-validations:
                - message: amounts cannot be negative
                  rule: 'self.all(r, type(self[r]) == int ? self[r] >= 0 : !self[r].startsWith(''-''))'
              maxProtection:
                anyOf:
                - type: integer
                - type: string
                description: The longest that a gang's own protections hold, here
                  and below. The default is the parent's, or 1h.
                x-kubernetes-int-or-string: true
              maxRuntime:
                anyOf:
                - type: integer
                - type: string
                description: A gang's maxRuntime counts as no longer than this, here
                  and below.
                x-kubernetes-int-or-string: true
              minWait:
                anyOf:
                - type: integer
                - type: string
                description: A gang's maxWait counts as no shorter than this. The
                  default is 15m.
                x-kubernetes-int-or-string: true
              namespaceSelector:
                description: |-
                  The namespaces that may use the queue and those below it. If unset, any may. A gang that names no queue
                  goes to the only one whose selector is set and picks its namespace.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              nodeSelector:
                description: The only nodes that the queue's gangs may be placed on.
                  The default is the parent's, or all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              parent:
                description: The queue above this one, whose share it divides with
                  its siblings. Gangs go in queues with none below them.
                maxLength: 253
                type: string
              patience:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  How long a gang may wait for room to free by itself, where evicting would lose much work. With 0 it never waits.
                  It is the default for gangs in this queue and those below it.
                x-kubernetes-int-or-string: true
              perUser:
                description: What holds for each user. A gang's user is its label
                  berth.dev/user, or else its namespace.
                properties:
                  limit:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: What one user never passes, in the queue and those
                      below it together.
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: amounts cannot be negative
                      rule: 'self.all(r, type(self[r]) == int ? self[r] >= 0 : !self[r].startsWith(''-''))'
                type: object
              pools:
                description: The same three amounts for the nodes of one Pool. Those
                  above cover all nodes together.
                items:
                  description: QueuePool holds a queue's amounts for the nodes of
                    one Pool.
                  properties:
                    deserved:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      description: What the queue is promised there.
                      maxProperties: 64
                      type: object
                      x-kubernetes-validations:
                      - message: amounts cannot be negative
                        rule: 'self.all(r, type(self[r]) == int ? self[r] >= 0 : !self[r].startsWith(''-''))'
                    guarantee:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      description: What is kept for it there even while it is idle.
                      maxProperties: 64
                      type: object
                      x-kubernetes-validations:
                      - message: amounts cannot be negative
                        rule: 'self.all(r, type(self[r]) == int ? self[r] >= 0 : !self[r].startsWith(''-''))'
                    limit:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      description: What it never passes there.
                      maxProperties: 64
                      type: object
                      x-kubernetes-validations:
                      - message: amounts cannot be negative
                        rule: 'self.all(r, type(self[r]) == int ? self[r] >= 0 : !self[r].startsWith(''-''))'
                    name:
                      description: The Pool's name.
                      maxLength: 253
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              priority:
                description: Among siblings, a higher priority is served first. It
                  does not change any share.
                format: int32
                type: integer
              protection:
                description: The default for gangs in this queue and those below it.
                properties:
                  cooldown:
                    anyOf:
                    - type: integer
                    - type: string
                    description: How long after it was scheduled a pod is no victim.
                    x-kubernetes-int-or-string: true
                type: object
              state:
                description: |-
                  Open (the default) takes new gangs. Draining admits none, but those admitted go on as usual.
                  Closed starts no pod at all. Neither evicts anything, and both hold for the queues below.
                enum:
                - Open
                - Draining
                - Closed
                type: string
              weight:
                description: |-
                  The queue's part, among its siblings, of what is not promised or not wanted. The default is 1.
                  With 0 the queue is a scavenger, which borrows only what no queue with a weight wants.
                format: int32
                minimum: 0
                type: integer
            type: object
          status:
            description: What the queue uses.
            properties:
              borrowed:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: What it uses beyond its promise, of the resources that
                  are promised to it or to a sibling.
                type: object
              core:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: 'The part of its use that is never evicted: its gangs''
                  cores.'
                type: object
              deserved:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: What it is promised, as its spec says.
                type: object
              elastic:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: The rest of its use.
                type: object
              evictionsPaused:
                description: 'Whether evictions from it and for it are paused: by
                  its own spec, a parent''s, or berth''s configuration.'
                type: boolean
              message:
                description: What is wrong with the queue, if it cannot be used.
                type: string
              pastUse:
                description: Its past use, which decides who gets idle room first.
                properties:
                  average:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: The average, as of the time.
                    type: object
                  time:
                    description: When the queue's use last changed.
                    format: date-time
                    type: string
                  users:
                    additionalProperties:
                      format: int32
                      type: integer
                    description: The same for its heaviest users, in millionths of
                      the cluster. Each goes by a digest of its name.
                    type: object
                required:
                - time
                type: object
              pools:
                description: The same for each Pool, of the resources that any queue
                  names in it.
                items:
                  description: QueuePoolStatus says what a queue is due and what it
                    uses on the nodes of one Pool.
                  properties:
                    borrowed:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      description: What it uses there beyond its promise.
                      type: object
                    core:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      description: The part of that use which is never evicted.
                      type: object
                    deserved:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      description: What it is promised there.
                      type: object
                    name:
                      description: The Pool's name.
                      type: string
                    pastUse:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      description: The average of its use there, as of the time in
                        the queue's pastUse.
                      type: object
                    share:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      description: What it is due there at present.
                      type: object
                    used:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      description: What its pods hold there.
                      type: object
                    waiting:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      description: What its gangs want there and do not have.
                      type: object
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              runningGangs:
                description: How many of its gangs run.
                format: int32
                type: integer
              share:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: 'What it is due at present: what it deserves, up to its
                  demand, and its part of what is spare.'
                type: object
              summary:
                description: Used over deserved for each promised resource, on one
                  line.
                type: string
              used:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: What its pods hold on nodes.
                type: object
              waiting:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: What its gangs want and do not have.
                type: object
              waitingGangs:
                description: How many of its gangs have yet to start.
                format: int32
                type: integer
            type: object
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.parent
          message: a queue cannot be its own parent
          rule: '!has(self.spec) || !has(self.spec.parent) || self.spec.parent !=
            self.metadata.name'
    served: true
    storage: true
    subresources:
      status: {}
