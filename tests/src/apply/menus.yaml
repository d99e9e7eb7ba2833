# What the random histories are drawn from. They leave out the histories that docs/differences.md is about.
metadata:
  labels?: {$one: [{a?: {$one: [x, z, null]}, b?: x, "c.d/e?": ""}, {}]}
  annotations?: {note?: {$one: [one, "<two> & é"]}, more?: x}
  finalizers?: {$some: [example.org/a, example.org/b, example.org/c, example.org/d]}
  creationTimestamp?: null

pod: &pod
  metadata: {labels: {app: shop, tier?: {$one: [web, back]}}, creationTimestamp?: null}
  spec:
    automountServiceAccountToken?: {$one: [true, false]}
    hostNetwork?: false
    nodeSelector?: {disk?: {$one: [ssd, hdd]}, zone?: a}
    securityContext?: {runAsUser?: {$one: [0, 1000]}, supplementalGroups?: {$some: [1, 2]}}
    tolerations?: {$some: [{key: gpu, operator: Exists}, {key: spot, value?: "1", operator: Equal}]}
    imagePullSecrets?: {$some: [{name: a}, {name: b}, {name: c}]}
    volumes?:
      $some:
      - {$one: [{name: data}, {name: data, emptyDir: {medium?: Memory}}, {name: data, secret: {secretName: s}}]}
      - {name: conf, configMap: {name: conf, optional?: false}}
      - {name: info, downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}}
    initContainers?: {$some: [{name: first, image: "a:1"}, {name: second, image: "a:1"}, {name: third, image: "a:1"}]}
    containers:
    - name: main
      image: {$one: ["shop:1", "shop:2"]}
      args?: {$some: [-v, --port=1, -q]}
      stdin?: {$one: [true, false]}
      env?:
        $some:
        - {name: A, value?: {$one: ["1", "2", ""]}}
        - {name: B, value: b}
        - {name: C, valueFrom: {fieldRef: {fieldPath: {$one: [metadata.name, status.podIP]}}}}
        - {name: D, value: d}
        - {name: E, value: e}
      ports?: {$some: [{containerPort: 80, name?: http}, {containerPort: 53, protocol: UDP}, {containerPort: 9100}]}
      resources?: {limits?: {cpu?: {$one: [0.5, 500m, 1, 1000m]}, memory?: {$one: [1024Mi, 1.5Gi, 1e9, "1073741824"]}}}
      readinessProbe?: {httpGet: {port: {$one: [80, http]}, path?: /ready}, periodSeconds?: {$one: [0, 5]}}

kinds:
- apiVersion: v1
  kind: ConfigMap
  data?: {$one: [{a?: {$one: ["1", "2", null]}, b?: {$one: ["1", ""]}, c?: "3"}, {}, null]}
  binaryData?: {z?: {$one: [AQI=, AwQ=]}}
- apiVersion: v1
  kind: Secret
  data: {a?: {$one: [b25l, dHdv]}, b?: ""}
  stringData: {c: {$one: [one, two]}}
- apiVersion: v1
  kind: Service
  spec:
    clusterIP: None
    selector?: {app: {$one: [shop, till]}, tier?: web}
    publishNotReadyAddresses?: {$one: [true, false]}
    ports?:
      $some:
      - {name: {$one: [http, web]}, port: 80, protocol?: TCP, targetPort?: {$one: [8080, http]}}
      - {name: dns, port: 53, protocol: UDP}
      - {name: tls, port: 443}
- apiVersion: v1
  kind: ServiceAccount
  automountServiceAccountToken?: {$one: [true, false]}
  secrets?: {$some: [{name: a}, {name: b}, {name: c}]}
  imagePullSecrets?: {$some: [{name: a}, {name: b}]}
- apiVersion: apps/v1
  kind: Deployment
  spec:
    replicas?: {$one: [0, 1, 3]}
    paused?: {$one: [true, false]}
    strategy?: {$one: [{}, {type: Recreate}, {type: RollingUpdate}, {type: RollingUpdate, rollingUpdate: {maxSurge?: 50%}}]}
    selector: {matchLabels: {app: shop}}
    template: *pod
  status?: {}
- apiVersion: apps/v1
  kind: StatefulSet
  spec:
    updateStrategy?: {rollingUpdate: {partition: {$one: [0, 1]}}}
    selector: {matchLabels: {app: shop}}
    template: *pod
    volumeClaimTemplates: [{metadata: {name: disk}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}]
- apiVersion: apps/v1
  kind: DaemonSet
  spec:
    updateStrategy?: {type: {$one: [OnDelete, RollingUpdate]}}
    selector: {matchLabels: {app: shop}}
    template: *pod
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  spec:
    podSelector: {matchLabels?: {app?: shop, tier?: web}}
    ingress?: {$some: [{}, {ports: [{port: 80, protocol?: UDP}]}, {from: [{podSelector: {}}]}]}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  spec: {minAvailable?: {$one: [1, 50%]}, selector?: {matchLabels?: {app?: shop, tier?: web}}}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
  subjects?: {$some: [{kind: User, name: a}, {kind: ServiceAccount, name: b, apiGroup?: ""}]}
- apiVersion: example.org/v1
  kind: Widget
  spec?:
    size?: {$one: [1, 1.5, large, {x: 1}, null, false]}
    care?: {water?: {days?: {$one: [0, 7, null]}, litres?: 0.5}, light?: {}}
    containers?: {$some: [{name: a, size?: 1}, {name: b}]}
