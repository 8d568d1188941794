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
    - jsonPath: .status.place
      name: Place
      priority: 1
      type: integer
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
                description: |-
                  The longest that the gang runs: after that, it is evicted. It lets the gang use reserved room that is
                  not needed before then.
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
              minNonPreemptible:
                description: |-
                  For a semi-preemptible gang: it needs minMember pods to start, but only this many are protected.
                  It may be trimmed down to them, and goes on running.
                format: int32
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
              patience:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  How long the gang may wait for room to free by itself, where evicting would lose much work.
                  With 0 it never waits. If unset, it is its queue's.
                x-kubernetes-int-or-string: true
              preemptibility:
                description: |-
                  How much of the gang may be evicted: all (preemptible, the default), only what is beyond its minimum
                  (semi-preemptible), or none (non-preemptible). What may not must fit within what its queue deserves.
                enum:
                - preemptible
                - semi-preemptible
                - non-preemptible
                type: string
              priorityClassName:
                description: The PriorityClass that ranks the gang. If unset, the
                  gang has the highest priority among its pods.
                maxLength: 253
                type: string
              protection:
                description: Holds off evictions for a time.
                properties:
                  checkpointTimeout:
                    anyOf:
                    - type: integer
                    - type: string
                    description: If set, the gang is asked to checkpoint before it
                      is evicted, and has this long to report that it has.
                    x-kubernetes-int-or-string: true
                  cooldown:
                    anyOf:
                    - type: integer
                    - type: string
                    description: How long after it was scheduled a pod is no victim.
                    x-kubernetes-int-or-string: true
                  maxEvictions:
                    description: Once the gang has lost pods to others this often,
                      it is protected for as long as its queue allows.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              queue:
                description: The Queue that the gang runs in.
                maxLength: 253
                type: string
              segmentSize:
                description: How many pods with consecutive indexes form a segment.
                  minMember must be a multiple of it.
                format: int32
                maximum: 1000000
                minimum: 1
                type: integer
              segmentTopology:
                description: Keeps the pods of each segment close together.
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
              spares:
                description: |-
                  While the gang runs, room for so many more of its largest members is held where it could use them, as far as there
                  is any. That counts in its queue, and is lent to work that the gang could evict at once.
                format: int32
                maximum: 1024
                minimum: 0
                type: integer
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
                    protection:
                      description: Holds off evictions of its pods for a time, in
                        place of the gang's setting.
                      properties:
                        cooldown:
                          anyOf:
                          - type: integer
                          - type: string
                          description: How long after it was scheduled a pod is no
                            victim.
                          x-kubernetes-int-or-string: true
                      type: object
                    segmentSize:
                      description: How many pods with consecutive indexes form a segment.
                        minMember must be a multiple of it.
                      format: int32
                      maximum: 1000000
                      minimum: 1
                      type: integer
                    segmentTopology:
                      description: Keeps the pods of each segment close together.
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
            - fieldPath: .minNonPreemptible
              message: minNonPreemptible is for a semi-preemptible gang with no subgroups
                or segments, and is at most minMember
              rule: '!has(self.minNonPreemptible) || (self.?preemptibility.orValue(''preemptible'')
                == ''semi-preemptible'' && self.?subGroups.orValue([]).size() == 0
                && !has(self.segmentSize) && self.minNonPreemptible <= self.?minMember.orValue(1))'
            - fieldPath: .minMember
              message: a semi-preemptible gang's minMember cannot rise
              rule: '!has(oldSelf.preemptibility) || oldSelf.preemptibility != ''semi-preemptible''
                || self.?subGroups.orValue([]).size() > 0 || (oldSelf.?subGroups.orValue([]).size()
                == 0 && self.?minMember.orValue(self.?segmentSize.orValue(1)) <= oldSelf.?minMember.orValue(oldSelf.?segmentSize.orValue(1)))'
            - fieldPath: .minNonPreemptible
              message: a semi-preemptible gang's minNonPreemptible cannot rise
              rule: '!has(oldSelf.preemptibility) || oldSelf.preemptibility != ''semi-preemptible''
                || !has(oldSelf.minNonPreemptible) || self.?minNonPreemptible.orValue(self.?minMember.orValue(1))
                <= oldSelf.minNonPreemptible'
            - fieldPath: .minSubGroup
              message: a semi-preemptible gang's minSubGroup cannot rise or be unset
              rule: '!has(oldSelf.preemptibility) || oldSelf.preemptibility != ''semi-preemptible''
                || !has(oldSelf.minSubGroup) || (has(self.minSubGroup) && self.minSubGroup
                <= oldSelf.minSubGroup)'
            - fieldPath: .subGroups
              message: a semi-preemptible gang's subgroups cannot be added, renamed
                or moved, and their minimums cannot rise
              rule: '!has(oldSelf.preemptibility) || oldSelf.preemptibility != ''semi-preemptible''
                || !has(self.subGroups) || size(self.subGroups) == 0 || (has(oldSelf.subGroups)
                && [oldSelf.subGroups.transformMapEntry(i, s, {s.name: i})].all(at,
                self.subGroups.all(s, s.name in at && [oldSelf.subGroups[at[s.name]]].all(old,
                (has(s.parent) ? has(old.parent) && s.parent == old.parent : !has(old.parent))
                && s.?minMember.orValue(s.?segmentSize.orValue(1)) <= old.?minMember.orValue(old.?segmentSize.orValue(1))
                && (!has(old.minSubGroup) || (has(s.minSubGroup) && s.minSubGroup
                <= old.minSubGroup))))))'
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
              claimedAt:
                description: When it first tried to make room for its next step. Other
                  gangs' leases and checkpoints count from then.
                format: date-time
                type: string
              core:
                description: The part of it that is never evicted, unless it is preemptible.
                properties:
                  parts:
                    description: How many pods of each leaf are in it.
                    items:
                      description: CorePart is the core's pods in one leaf.
                      properties:
                        pods:
                          description: How many of its pods.
                          format: int32
                          type: integer
                        subGroup:
                          description: The leaf, if the gang has subgroups or segments.
                          type: string
                      required:
                      - pods
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  resources:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: What the core holds.
                    type: object
                type: object
              elastic:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: What it holds beyond its core, unless it is preemptible.
                type: object
              endsBy:
                description: When it must have ended, since it was given reserved
                  room on the strength of its maxRuntime.
                format: date-time
                type: string
              evicting:
                description: The pods whose eviction is counted, and still under way.
                  Only a gang with maxEvictions has any.
                items:
                  description: |-
                    UID is a type that holds unique ID values, including UUIDs.  Because we
                    don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                    intent and helps make sure that UIDs and names do not get conflated.
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              evictions:
                description: How often it has lost pods to other gangs.
                format: int32
                type: integer
              expectedStart:
                description: When it is expected to start, if no other work comes
                  and each gang runs for its maxRuntime. Unset if that is not known.
                format: date-time
                type: string
              healBy:
                description: From when its remaining pods may be released, unless
                  it gets back to its minimum.
                format: date-time
                type: string
              lapses:
                description: How often in a row its admission has lapsed because its
                  pods did not come.
                format: int32
                type: integer
              lastEviction:
                description: The last time that it lost pods, to another gang or by
                  a release.
                properties:
                  claimant:
                    description: The gang that needed the room. A release has none.
                    properties:
                      name:
                        description: Its namespace and name, with a slash between.
                          berth writes this only in the claimant's own namespace.
                        type: string
                      outcome:
                        description: 'Whether it then started: Waiting, Started, DidNotStart,
                          or Unknown if it went while no berth was running.'
                        type: string
                      queue:
                        description: Its queue.
                        type: string
                      reference:
                        description: Stands for it without giving it away. Whoever
                          may read its namespace can resolve this with berth explain.
                        type: string
                    required:
                    - outcome
                    - reference
                    type: object
                  gpus:
                    description: How many GPUs, or other accelerators, they held.
                    format: int64
                    type: integer
                  heir:
                    description: The stronger gang that the room then went to, if
                      the claimant lost it before it could start.
                    properties:
                      name:
                        description: Its namespace and name, with a slash between.
                          berth writes this only in the claimant's own namespace.
                        type: string
                      outcome:
                        description: 'Whether it then started: Waiting, Started, DidNotStart,
                          or Unknown if it went while no berth was running.'
                        type: string
                      queue:
                        description: Its queue.
                        type: string
                      reference:
                        description: Stands for it without giving it away. Whoever
                          may read its namespace can resolve this with berth explain.
                        type: string
                    required:
                    - outcome
                    - reference
                    type: object
                  kind:
                    description: One of preempt, reclaim, required-node, move, window
                      and release.
                    type: string
                  message:
                    description: The same as a sentence, for people.
                    type: string
                  pods:
                    description: How many pods were evicted.
                    format: int32
                    type: integer
                  rule:
                    description: The ground for it, in one word such as LowerPriority,
                      Borrowed or NodeFailed.
                    type: string
                  time:
                    description: When the pods were evicted.
                    format: date-time
                    type: string
                required:
                - kind
                - message
                - pods
                - rule
                - time
                type: object
              message:
                description: 'Why the gang, or its surplus, waits: a sentence with
                  amounts, for people.'
                type: string
              phase:
                description: |-
                  Pending until its queue admits it, Admitted until its minimum is bound to nodes, then Running, and
                  Finished when its pods have ended. An operator may wait for it to leave Pending before making pods.
                type: string
              place:
                description: |-
                  Its place among the gangs of its queue that wait to start, from 1. From 10 on it is rounded down to 10, 20, 50,
                  100, 200 and so on, so that a long line is not rewritten whenever it moves. Unset if it cannot start as it is.
                format: int32
                type: integer
              queue:
                description: The queue that the gang is in.
                type: string
              reason:
                description: 'Why the gang, or its surplus, waits: one word, for programs.'
                type: string
              remedy:
                description: 'What would let it start: a sentence, for people.'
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
              warnings:
                description: Settings of the gang or its pods that do not hold as
                  they are written.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
