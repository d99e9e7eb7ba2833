# The defaults. Override them with -f FILE or --set KEY=VALUE.

replicaCount: 1

image:
  repository: nginxinc/nginx-unprivileged
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent

# Such as [{name: registry-login}].
imagePullSecrets: []

# The name of all objects. Empty means the release's name and the chart's.
fullnameOverride: ""

# Where the container listens, and the path at which it answers once it is ready.
containerPort: 8080
healthPath: /

# Such as {LOG_LEVEL: debug}.
env: {}

# Such as {requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 128Mi}}.
resources: {}

service:
  type: ClusterIP
  port: 80

ingress:
  enabled: false
  className: ""
  host: chart.example.com
  # The Secret with the host's certificate. Empty means no TLS.
  tlsSecret: ""
  annotations: {}

serviceAccount:
  annotations: {}
  # Switch this on if the program talks to the Kubernetes API.
  automount: false

podLabels: {}
podAnnotations: {}

# These two meet the "restricted" Pod Security Standard.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

nodeSelector: {}
tolerations: []
affinity: {}
