image:
  # Required. No image is published: build one from the Dockerfile and push it to your registry.
  repository: ''
  # The chart's appVersion if empty.
  tag: ''
  # Pins the image, and overrides the tag.
  digest: ''
  # As in a pod.
  pullPolicy: IfNotPresent
  # Names of Secrets in the release's namespace.
  pullSecrets: []

# The same keys as podfit.yaml, which docs/configuration.md lists.
# A change rolls the pods. dryRunPods: true also lets podfit create pods, under a policy that allows only dry runs.
config: {}

# Requests that never reach podfit. kube-system and the release's namespace are always exempt.
exempt:
  # By name. A namespace can also exempt itself, with the label podfit.dev/mode=off.
  namespaces: []
  # By user name, such as system:serviceaccount:argocd:argocd-application-controller.
  users: []
  # By group, such as a break-glass group.
  groups: []

webhook:
  # With Ignore, podfit being down blocks nothing. With Fail, a failed call's error shows the secret path to its user.
  failurePolicy: Ignore
  # A review takes under a millisecond. This is what each request waits while podfit is unreachable.
  timeoutSeconds: 3

# Warns of the workloads that kubectl taint, label or cordon would strand. It never denies, and always fails open.
# It is off because some managed services object to webhooks on nodes.
nodeWarnings: false

tls:
  # podfit: it makes and renews its own. cert-manager: a Certificate from issuerRef. secret: your own, in secretName.
  source: podfit
  # For the podfit source: each certificate's life, 90 days. It is renewed with a third left.
  lifetimeSeconds: 7776000
  # For the cert-manager source. If empty, the chart makes a self-signed Issuer.
  issuerRef: {}
  # For the secret source: a kubernetes.io/tls Secret for the Service's name, <service>.<namespace>.svc.
  secretName: ''

# Two keep podfit answering through a drain or an upgrade.
replicas: 2

# 10250 is one of the two ports that a private GKE control plane may reach.
port: 10250

# For an API server that cannot reach pod addresses, as on EKS with a custom CNI. The kubelet holds 10250 on the host,
# so this needs another port, and one node for each replica.
hostNetwork: false

# From docs/performance.md: the request covers 100 nodes with 3,000 pods, and the limit 5,000 nodes with 150,000 pods.
# There is no cpu limit, since throttling would show as latency in every deploy.
resources:
  requests:
    cpu: 50m
    memory: 192Mi
  limits:
    memory: 512Mi

# As in a pod. The defaults let podfit run where the only node is a control plane.
tolerations:
  - key: node-role.kubernetes.io/control-plane
    operator: Exists
    effect: NoSchedule
  - key: node-role.kubernetes.io/master
    operator: Exists
    effect: NoSchedule

# As in a pod.
nodeSelector:
  kubernetes.io/os: linux

# As in a pod. The replicas are spread softly over hosts and zones whatever this holds.
affinity: {}

# None by default: podfit fails open, so it has no reason to preempt a workload.
priorityClassName: ''

# Added to the pods.
podLabels: {}

# Added to the pods.
podAnnotations: {}

# Needs the Prometheus Operator's CRDs.
serviceMonitor:
  # Adds a ServiceMonitor.
  enabled: false
  # With it, a PrometheusRule: cache stale, certificate expiring, stuck workloads, failing open.
  alerts: true
  # Added to both, for the selectors of your Prometheus.
  labels: {}
