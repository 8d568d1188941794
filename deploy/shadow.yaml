---
# Generated from charts/berth by make manifests. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: berth-shadow
  labels: {pod-security.kubernetes.io/enforce: restricted}
  # YuniKorn's admission controller would have berth's own pods wait for berth.
  annotations: {yunikorn.apache.org/namespace.enableYuniKorn: "false"}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: berth-shadow
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-shadow"
  namespace: "berth-shadow"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: berth-shadow
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-shadow"
  namespace: "berth-shadow"
data:
  berth.yaml: |
    {}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-shadow-autoscaler
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-shadow"
rules:
  - {apiGroups: [autoscaling.x-k8s.io], resources: [provisioningrequests], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-shadow-kubernetes
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-shadow"
rules:
  - {apiGroups: [scheduling.k8s.io], resources: [podgroups, compositepodgroups], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-shadow-metrics
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-shadow"
rules:
  - {nonResourceURLs: [/metrics], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-shadow-profiles
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-shadow"
rules:
  - {nonResourceURLs: [/debug/pprof/*], verbs: [get]}
---
# What an operator needs for berth ui and berth snapshot.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-shadow-observer
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-shadow"
rules:
  - {apiGroups: [""], resources: [pods, persistentvolumes], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [nodes, namespaces, resourcequotas, persistentvolumeclaims], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments], verbs: [list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get, list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceslices, devicetaintrules], verbs: [list, watch]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
  - {apiGroups: [scheduling.berth.dev], resources: [gangs, queues, pools, windows], verbs: [list, watch]}
  # The owners by which operators' pods are grouped.
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [get, list, watch]}
  - {apiGroups: [kubeflow.org], resources: [jaxjobs, mpijobs, mxjobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs], verbs: [get, list, watch]}
  - {apiGroups: [leaderworkerset.x-k8s.io], resources: [leaderworkersets], verbs: [get, list, watch]}
  - {apiGroups: [ray.io], resources: [rayclusters, rayjobs, rayservices], verbs: [get, list, watch]}
  - {apiGroups: [sparkoperator.k8s.io], resources: [scheduledsparkapplications, sparkapplications], verbs: [get, list, watch]}
  - {apiGroups: [trainer.kubeflow.org], resources: [trainjobs], verbs: [get, list, watch]}
  - {apiGroups: ["", events.k8s.io], resources: [events], verbs: [list, watch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaimtemplates], verbs: [list]}
  - {apiGroups: [autoscaling.x-k8s.io], resources: [provisioningrequests], verbs: [list, watch]}
  - {apiGroups: [scheduling.x-k8s.io, scheduling.sigs.k8s.io], resources: [podgroups], verbs: [list, watch]}
  - {apiGroups: [scheduling.run.ai], resources: [podgroups, queues, bindrequests], verbs: [list, watch]}
  - {apiGroups: [kai.scheduler], resources: [topologies], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments, replicasets], verbs: [get, list, watch]}
  - {apiGroups: [batch], resources: [cronjobs], verbs: [get, list, watch]}
  - {apiGroups: [kubeflow.org], resources: [notebooks], verbs: [get, list, watch]}
  - {apiGroups: [argoproj.io], resources: [cronworkflows, workflows], verbs: [get, list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [podgroups, compositepodgroups], verbs: [list, watch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [podgroups, queues], verbs: [list, watch]}
  - {apiGroups: [topology.volcano.sh], resources: [hypernodes], verbs: [list, watch]}
  - {apiGroups: [batch.volcano.sh], resources: [jobs], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-shadow-summary
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-shadow"
rules:
  - {nonResourceURLs: [/shadow, /shadow.json], verbs: [get]}
---
# All that berth reads. It is enough for shadow mode.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-shadow-reader
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-shadow"
rules:
  - {apiGroups: [""], resources: [pods, persistentvolumes], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [nodes, namespaces, resourcequotas, persistentvolumeclaims], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments], verbs: [list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get, list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceslices, devicetaintrules], verbs: [list, watch]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
  - {apiGroups: [scheduling.berth.dev], resources: [gangs, queues, pools, windows], verbs: [list, watch]}
  # The owners by which operators' pods are grouped.
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [get, list, watch]}
  - {apiGroups: [kubeflow.org], resources: [jaxjobs, mpijobs, mxjobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs], verbs: [get, list, watch]}
  - {apiGroups: [leaderworkerset.x-k8s.io], resources: [leaderworkersets], verbs: [get, list, watch]}
  - {apiGroups: [ray.io], resources: [rayclusters, rayjobs, rayservices], verbs: [get, list, watch]}
  - {apiGroups: [sparkoperator.k8s.io], resources: [scheduledsparkapplications, sparkapplications], verbs: [get, list, watch]}
  - {apiGroups: [trainer.kubeflow.org], resources: [trainjobs], verbs: [get, list, watch]}
---
# To check who asks for metrics and profiles. A review stores nothing.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-shadow-reviewer
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-shadow"
rules:
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-shadow-autoscaler
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-shadow"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-shadow-autoscaler}
subjects:
  - {kind: ServiceAccount, name: berth-shadow, namespace: "berth-shadow"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-shadow-kubernetes
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-shadow"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-shadow-kubernetes}
subjects:
  - {kind: ServiceAccount, name: berth-shadow, namespace: "berth-shadow"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-shadow-reader
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-shadow"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-shadow-reader}
subjects:
  - {kind: ServiceAccount, name: berth-shadow, namespace: "berth-shadow"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-shadow-reviewer
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-shadow"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-shadow-reviewer}
subjects:
  - {kind: ServiceAccount, name: berth-shadow, namespace: "berth-shadow"}
---
apiVersion: v1
kind: Service
metadata:
  name: berth-shadow
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-shadow"
  namespace: "berth-shadow"
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-shadow"
  ports:
    - {name: metrics, port: 8443, targetPort: metrics, appProtocol: https}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: berth-shadow
  labels:
    app.kubernetes.io/name: berth
    app.kubernetes.io/instance: "berth-shadow"
  namespace: "berth-shadow"
spec:
  replicas: 1
  # An old replica goes only once a new one has read the cluster.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: berth
      app.kubernetes.io/instance: "berth-shadow"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: berth-shadow
        app.kubernetes.io/name: berth
    spec:
      serviceAccountName: berth-shadow
      priorityClassName: system-cluster-critical
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: berth
                    app.kubernetes.io/instance: "berth-shadow"
      # The image names the user, so that a platform which assigns its own can.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: berth
          image: "berth:dev"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --config=/etc/berth/config/berth.yaml
            - --listen=:8080
            - --secure-listen=:8443
            - --log-format=text
            - --shadow
          env:
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
          ports:
            - {name: health, containerPort: 8080}
            - {name: metrics, containerPort: 8443}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            timeoutSeconds: 5
            periodSeconds: 5
          resources:
            limits:
              memory: 2Gi
            requests:
              cpu: 500m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/berth/config, readOnly: true}
      volumes:
        - {name: config, configMap: {name: berth-shadow}}
