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

# Keeps the history for berth usage, explain and replay. It works in shadow mode too.
recorder:
  enabled: false
  # How many days or hours a run is kept after its end. With 0, for ever.
  retention: 400d
  # A million runs take about 300 MB. The claim is kept when the release is uninstalled.
  size: 10Gi
  # By default, the cluster's.
  storageClassName: ""
  # Serve the history through the API server. While the recorder is down, no namespace finishes being deleted.
  api: true
  # The group that owns the volume. Set it to null on a platform which assigns its own.
  fsGroup: 65532
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 2Gi}

# ValidatingAdmissionPolicies that bind tenants. They need Kubernetes 1.30.
policies:
  # The label berth.dev/user must name whoever writes it.
  user: false
  # A pod may not set spec.nodeName, nor ask another scheduler for an extended resource such as a GPU.
  placement: false
  # A pod's own credentials may change only signals on pods and Gangs, unless they may create those too.
  signals: false
  # The namespaces that they hold in. Those of Kubernetes and of this release are always left out.
  namespaceSelector: {}
  # Whom they do not bind, beside Kubernetes' own controllers and berth: admins, and operators that make pods.
  exemptGroups: [system:masters, kubeadm:cluster-admins]
