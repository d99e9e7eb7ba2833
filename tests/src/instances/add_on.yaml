# An add-on for a single etcd, in the manner of the published ones.
apiVersion: apps.kubeblocks.io/v1
kind: ComponentDefinition
metadata: {name: store-1.0.0}
spec:
  systemAccounts:
  - name: root
    initAccount: true
    passwordGenerationPolicy: {length: 20, numDigits: 5, numSymbols: 2, seed: same}
  vars:
  - {name: UID, valueFrom: {clusterVarRef: {clusterUID: Required}}}
  - {name: PASSWORD, valueFrom: {credentialVarRef: {name: root, password: Required}}}
  - {name: MEMBERS, valueFrom: {componentVarRef: {podNames: Required}}}
  - name: QUOTA
    valueFrom: {resourceVarRef: {storage: {name: data}}}
    expression: "{{ div .QUOTA 2 }}"
  configs: [{name: config, template: store-config, volumeName: config}]
  scripts: [{name: scripts, template: store-scripts, volumeName: scripts}]
  runtime:
    containers:
    - name: store
      command: [sh, scripts/start.sh]
      volumeMounts: [{name: config, mountPath: /config}, {name: scripts, mountPath: /scripts}, {name: data, mountPath: /data}]
---
apiVersion: apps.kubeblocks.io/v1
kind: ComponentVersion
metadata: {name: store}
spec:
  compatibilityRules: [{compDefs: [^store-], releases: [three]}]
  releases: [{name: three, serviceVersion: 3.0.0, images: {store: "etcd:3"}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: store-config}
data:
  etcd.yaml: |
    name: {{ .MEMBERS }}
    data-dir: data
    quota-backend-bytes: {{ .QUOTA }}
    initial-cluster-token: {{ .UID }}
    initial-cluster: {{ .MEMBERS }}=unix://localhost:2
    listen-peer-urls: unix://localhost:2
    initial-advertise-peer-urls: unix://localhost:2
    listen-client-urls: unix://localhost:1
    advertise-client-urls: unix://localhost:1
---
apiVersion: v1
kind: ConfigMap
metadata: {name: store-scripts}
data:
  start.sh: |
    test -n "$PASSWORD" && test -n "$MEMBERS" && exec etcd --config-file config/etcd.yaml
---
apiVersion: apps.kubeblocks.io/v1
kind: Cluster
metadata: {name: shop}
spec:
  componentSpecs:
  - name: a
    componentDef: store
    volumeClaimTemplates: [{name: data, spec: {resources: {requests: {storage: 1Gi}}}}]
  - {name: b, componentDef: store}
