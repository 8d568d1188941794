story Any resource name counts, once a node offers it
nodes n 1
pods job 3 {resources: {example.com/fpga: 1}, lone: true}
why job-0
> job-0: NoRoom: wants 1 example.com/fpga; the nodes it may use have 0 free; it would not fit even if berth ran nothing else
node n0 {resources: {example.com/fpga: 2}}
schedule
> job-0: on n0
> job-1: on n0

story Millicores and bytes add up exactly
node n0 {cpu: 1, memory: 1Gi}
pods a 2 {cpu: 500m, memory: 512Mi, lone: true}
pods b 1 {cpu: 1m, lone: true}
pods c 1 {memory: 1Mi, lone: true}
status b-0 c-0
> a-0: on n0
> a-1: on n0
> b-0: Admitted, NoRoom: wants 0.001 CPUs; the nodes it may use have 0 free; room is reserved for it as it frees up
> c-0: Admitted, NoRoom: wants 1Mi of memory; the nodes it may use have 0 free

story Containers and sidecars add up, and an init container counts with the sidecars before it
node n0 {cpu: 1}
pods sum 1 {lone: true, spec: {initContainers: [{name: side, restartPolicy: Always, resources: {requests: {cpu: 1}}}], containers: [{name: a, resources: {requests: {cpu: 2}}}, {name: b, resources: {requests: {cpu: 4}}}]}}
pods before 1 {cpu: 1, lone: true, spec: {initContainers: [{name: side, restartPolicy: Always, resources: {requests: {cpu: 2}}}, {name: init, resources: {requests: {cpu: 8}}}]}}
pods after 1 {cpu: 1, lone: true, spec: {initContainers: [{name: init, resources: {requests: {cpu: 8}}}, {name: side, restartPolicy: Always, resources: {requests: {cpu: 2}}}]}}
why sum-0 before-0 after-0
> sum-0: NoRoom: wants 7 CPUs; the nodes it may use have 1 free; it would not fit even if berth ran nothing else
> before-0: NoRoom: wants 10 CPUs; the nodes it may use have 1 free; it would not fit even if berth ran nothing else
> after-0: NoRoom: wants 8 CPUs; the nodes it may use have 1 free; it would not fit even if berth ran nothing else

story Pod-level requests replace the containers', and overhead comes on top
node n0 {cpu: 1}
pods job 1 {cpu: 1, lone: true, spec: {resources: {requests: {cpu: 4}}, overhead: {cpu: 250m}}}
why job-0
> job-0: NoRoom: wants 4.25 CPUs; the nodes it may use have 1 free; it would not fit even if berth ran nothing else

story A pod that shrinks holds its old size until the node has acted
node n0 {cpu: 8}
pods old 1 {cpu: 2, on: [n0], foreign: true, status: {containerStatuses: [{name: main, allocatedResources: {cpu: 8}, resources: {requests: {cpu: 8}}}]}}
pods new 1 {cpu: 6, lone: true}
schedule
> nothing
patch pod old-0 {status: {containerStatuses: [{name: main, allocatedResources: {cpu: 2}, resources: {requests: {cpu: 2}}}]}}
schedule
> new-0: on n0

story A pod that grows holds its new size at once, unless that is infeasible
node n0 {cpu: 8}
pods old 1 {cpu: 100, on: [n0], foreign: true, status: {containerStatuses: [{name: main, allocatedResources: {cpu: 2}, resources: {requests: {cpu: 2}}}]}}
pods new 1 {cpu: 6, lone: true}
why new-0
> new-0: NoRoom: wants 6 CPUs; the nodes it may use have 0 free; it would not fit even if berth ran nothing else
patch pod old-0 {status: {conditions: [{type: PodResizePending, status: "True", reason: Infeasible}]}}
schedule
> new-0: on n0

story An overcommitted resource does not keep out pods that ask for none of it
node n0 {gpu: 8}
pods old 1 {gpu: 8, on: [n0], foreign: true}
node n0 {gpu: 7}
pods new 1 {cpu: 1, lone: true}
schedule
> new-0: on n0

story A pod with no requests still takes one of the node's slots
node n0 {resources: {pods: 2}}
pods job 3 {lone: true}
why job-2
> job-0: on n0
> job-1: on n0
> job-2: NoRoom: wants 1 pod; the nodes it may use have room for 0 (1 node short of pod slots); room is reserved for it as it frees up

story A terminating pod holds its room until it ends
node n0 {gpu: 8}
pods old 1 {gpu: 8, on: [n0], foreign: true}
pods new 1 {gpu: 8, lone: true}
terminate pod old-0
schedule
> nothing
fail pod old-0
schedule
> new-0: on n0

story Another scheduler's pods are left to it, and hold room once it binds them
node n0 {gpu: 8}
pods theirs 1 {gpu: 8, foreign: true}
schedule
> nothing
patch pod theirs-0 {spec: {nodeName: n0}}
pods ours 1 {gpu: 8, lone: true}
schedule
> nothing

story A pod may come before its node, and outlive it
pods old 1 {gpu: 8, on: [n0], foreign: true}
pods new 1 {gpu: 8, lone: true}
node n0 {gpu: 8}
schedule
> nothing
delete node n0
node n0 {gpu: 8}
schedule
> nothing
delete pod old-0
schedule
> new-0: on n0

story Amounts too large to count do not wrap around
node n0 {memory: 8Ei}
pods huge 1 {memory: 8Ei, lone: true}
gang many {minMember: 2}
pods many 2 {cpu: 1e12}
status
> huge-0: Pending, Invalid: resources.requests: the amount of "memory" is too large to count
> many: Pending, NoRoom: wants 2000000000000 CPUs; the nodes it may use have 64 free; it would not fit even if berth ran nothing else
