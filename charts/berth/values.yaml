image:
  repository: berth
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# One schedules, and the others stand by.
replicas: 2

# The values of spec.schedulerName to answer to. By default berth, and in shadow mode default-scheduler too.
schedulerNames: []

# The configuration file. A change takes effect without a restart.
config: {}

# Only record what berth would do: one replica, with no right to change anything.
shadow: false

# Install and upgrade the CRDs of Gang, Queue, Pool and Window. They are kept when the release is uninstalled.
# By default true, but false in shadow mode, which needs none.
crds:

# The APIs whose groups and queues berth may use. YuniKorn's labels need no rights.
dialects:
  kubernetes: true
  volcano: false
  kai: false
  coscheduling: false
  # cluster-autoscaler's ProvisioningRequests, where those are served.
  autoscaler: true

rbac:
  # Add Gangs to the built-in roles view, edit and admin.
  aggregate: true
  # Users, groups and service accounts that may read Queues, which belong to no namespace.
  queueViewers: []
  # More rules for berth itself.
  extraRules: []

# Give the Lease's requests the API server's priority level for leader election.
flowSchema: true

log:
  # text or json
  format: text
  verbose: false

metrics:
  # A Secret with tls.crt, tls.key and ca.crt, for the name RELEASE.NAMESPACE.svc. By default, berth signs its own certificate.
  tlsSecret: ""
  # These two need the Prometheus operator.
  serviceMonitor: false
  alerts: false
  # A ConfigMap with the label grafana_dashboard, for Grafana's sidecar.
  dashboard: false
  # Labels by which Prometheus and Grafana select those three.
  labels: {}

resources:
  requests: {cpu: 500m, memory: 512Mi}
  limits: {memory: 2Gi}

priorityClassName: system-cluster-critical
nodeSelector: {}
tolerations: []
# By default, replicas prefer different nodes.
affinity: {}
podAnnotations: {}
podLabels: {}
extraArgs: []
