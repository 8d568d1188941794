---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: windows.scheduling.berth.dev
spec:
  group: scheduling.berth.dev
  names:
    categories:
    - berth
    kind: Window
    listKind: WindowList
    plural: windows
    singular: window
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .spec.start
      name: Start
      type: string
    - jsonPath: .spec.end
      name: End
      type: string
    - jsonPath: .status.nodes
      name: Nodes
      type: integer
    - jsonPath: .status.message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'Window sets nodes aside for a time: for maintenance, or for
          a run that is booked ahead.'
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
            description: Which nodes are set aside, when, and for whom.
            properties:
              end:
                description: When they take any work again. With none, that is when
                  the Window is deleted.
                format: date-time
                type: string
              nodeSelector:
                description: The nodes that it may have. An empty selector is every
                  node.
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
              nodes:
                description: How many of those it has; all if unset. berth picks those
                  that cost least to clear, in one topology domain if it can.
                format: int32
                minimum: 1
                type: integer
              queues:
                description: The Queues that may use the nodes, with those below them.
                  With none, it is maintenance.
                items:
                  maxLength: 253
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: set
              start:
                description: When the nodes are to be clear.
                format: date-time
                type: string
            required:
            - nodeSelector
            - start
            type: object
            x-kubernetes-validations:
            - message: end must be after start
              rule: '!has(self.end) || self.end > self.start'
          status:
            description: Which nodes it has, and what stands in its way.
            properties:
              conditions:
                description: Clear is true while it is open, and nothing runs on its
                  nodes that may not.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              message:
                description: All of that as a sentence, with anything that is wrong
                  with its spec.
                type: string
              nodes:
                description: How many nodes it has.
                format: int32
                type: integer
              obstacles:
                description: The first 20 gangs, or other schedulers' pods, that berth
                  cannot evict in time.
                items:
                  description: WindowObstacle is work that keeps a Window's nodes
                    from being clear.
                  properties:
                    message:
                      description: What keeps it from being evicted.
                      type: string
                    name:
                      description: The gang's namespace and name, with a slash between,
                        or those of another scheduler's pod.
                      type: string
                    node:
                      description: One of the Window's nodes that it runs on.
                      type: string
                  required:
                  - message
                  - name
                  - node
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              phase:
                description: Upcoming, Open, Ended or Invalid.
                type: string
              picked:
                description: The nodes that berth has picked, if the spec gives a
                  number. They stay the same for as long as they are fit for it.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              pods:
                description: How many pods on its nodes have yet to go, not counting
                  those that end in time by themselves.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
