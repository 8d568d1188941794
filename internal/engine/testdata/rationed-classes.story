story A Gang gets no class that a quota denies its pods, until the quota goes
nodes n 1 {gpu: 8}
object {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
pods mid 1 {gpu: 8, lone: true, priority: 50, on: [n0]}
object {apiVersion: v1, kind: ResourceQuota, metadata: {namespace: default, name: ration}, spec: {hard: {pods: 0}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}}}
gang sly {priorityClassName: high}
pods sly 1 {gpu: 8}
wait 1m
record sly
> sly: evictions 0; priorityClassName: ResourceQuota "ration" rations the class "high", and does not count all of the gang's pods, so the priority is 0
delete resourcequota ration
wait 1m
> gang-preempt of mid-0: preempted for default/sly, which has a higher priority in Queue "default"

story A quota that comes later takes the class away
nodes n 1 {gpu: 8}
object {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
gang sly {priorityClassName: high}
pods sly 1 {gpu: 8}
wait 1m
> sly: 0 on n0
pods mid 1 {gpu: 8, lone: true, priority: 50}
wait 1m
object {apiVersion: v1, kind: ResourceQuota, metadata: {namespace: default, name: ration}, spec: {hard: {requests.nvidia.com/gpu: 4}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}}}
wait 1m
> gang-preempt of sly-0: preempted for default/mid-0, which has a higher priority in Queue "default"

story A Gang whose pods the quota counts has the class
nodes n 1 {gpu: 8}
object {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
pods mid 1 {gpu: 8, lone: true, priority: 50, on: [n0]}
object {apiVersion: v1, kind: ResourceQuota, metadata: {namespace: default, name: ration}, spec: {hard: {pods: 2}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}}}
gang fair {priorityClassName: high, minMember: 2}
pods fair 2 {gpu: 4, priority: 100, spec: {priorityClassName: high}}
wait 1m
> gang-preempt of mid-0: preempted for default/fair, which has a higher priority in Queue "default"

story One small pod of the class does not lend it to the rest
nodes n 1 {gpu: 8}
object {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
pods mid 1 {gpu: 8, lone: true, priority: 50, on: [n0]}
object {apiVersion: v1, kind: ResourceQuota, metadata: {namespace: default, name: ration}, spec: {hard: {pods: 1}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}}}
gang sly {minMember: 2}
pods sly 1 {cpu: 1, priority: 100, spec: {priorityClassName: high}}
pods sly 1 {gpu: 8}
wait 1m

story Any scope that covers the class and not the pods rations it
nodes n 1 {gpu: 8}
object {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
pods mid 1 {gpu: 8, lone: true, priority: 50, on: [n0]}
object {apiVersion: v1, kind: ResourceQuota, metadata: {namespace: default, name: ration}, spec: {hard: {pods: 1}, scopes: [PriorityClass, NotTerminating]}}
gang sly {priorityClassName: high}
pods sly 1 {gpu: 8}
wait 1m
delete pod sly-0
object {apiVersion: v1, kind: ResourceQuota, metadata: {namespace: default, name: ration}, spec: {hard: {pods: 1}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [low]}]}}}
pods sly 1 {gpu: 8, spec: {priorityClassName: low}}
wait 1m
object {apiVersion: v1, kind: ResourceQuota, metadata: {namespace: default, name: ration}, spec: {hard: {pods: 1}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [high]}]}}}
wait 1m
> gang-preempt of mid-0: preempted for default/sly, which has a higher priority in Queue "default"

story A quota in another namespace rations nothing here
nodes n 1 {gpu: 8}
object {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
pods mid 1 {gpu: 8, lone: true, priority: 50, on: [n0]}
object {apiVersion: v1, kind: ResourceQuota, metadata: {namespace: other, name: ration}, spec: {hard: {pods: 0}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}}}
gang train {priorityClassName: high}
pods train 1 {gpu: 8}
wait 1m
> gang-preempt of mid-0: preempted for default/train, which has a higher priority in Queue "default"
