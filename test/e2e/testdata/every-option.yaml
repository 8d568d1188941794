image: {repository: registry.example.com/berth, tag: v1.2.3, pullPolicy: Always, pullSecrets: [{name: registry}]}
replicas: 3
schedulerNames: [berth, volcano]
config: {eviction: {rateLimit: 100}}
dialects: {volcano: true, kai: true, coscheduling: true}
rbac:
  aggregate: false
  queueViewers: [{kind: Group, name: researchers}]
  extraRules: [{apiGroups: [ray.io], resources: [rayjobs], verbs: [get]}]
flowSchema: false
log: {format: json, verbose: true}
metrics: {tlsSecret: berth-tls, serviceMonitor: true, alerts: true, dashboard: true, labels: {release: prometheus}}
resources: {limits: {memory: 4Gi}}
priorityClassName: ""
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app.kubernetes.io/name: berth}}}
podAnnotations: {example.com/owner: platform}
podLabels: {team: platform}
extraArgs: [--lease-duration=30s]
