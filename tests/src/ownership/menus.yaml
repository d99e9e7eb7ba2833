# What random manifests are drawn from. Few values per field make managers meet often.
metadata:
  labels?: {$one: [{a?: {$one: [x, z]}, b?: x, "c.d/e?": ""}, {}]}
  annotations?: {note?: {$one: [one, "<two> & é"]}, more?: x}
  finalizers?: {$some: [example.org/a, example.org/b, example.org/c]}
  creationTimestamp?: null

# `defaulted` names the fields that the server may add to what the local merge foresees.
kinds:
- versions: [v1]
  kind: ConfigMap
  menu:
    data?: {$one: [{a?: {$one: ["1", "2"]}, b?: {$one: ["1", ""]}, c?: "3"}, {a: "1"}, {}, null]}
    binaryData?: {z?: {$one: [AQI=, AwQ=]}}
    immutable?: false

- versions: [v1]
  kind: Secret
  defaulted: [type]
  menu:
    data?: {a?: {$one: [b25l, dHdv]}, b?: b25l}
    stringData?: {a?: {$one: [one, two]}, c?: {$one: [one, ""]}}
    type?: Opaque

- versions: [v1]
  kind: Service
  weight: 2
  defaulted: [protocol, targetPort, sessionAffinity, type, internalTrafficPolicy, clusterIP, clusterIPs, ipFamilies,
    ipFamilyPolicy, sessionAffinityConfig, status, loadBalancer]
  menu:
    spec:
      clusterIP: None
      selector?: {app: {$one: [shop, till]}, tier?: web}
      publishNotReadyAddresses?: {$one: [true, false]}
      ports?:
        $some:
        - {name: {$one: [http, web]}, port: 80, protocol?: TCP, targetPort?: {$one: [8080, http]}}
        - {name: dns, port: 53, appProtocol?: dns}
        - {name: udp, port: 53, protocol: UDP, targetPort?: 5353}
    status?: {loadBalancer: {}}

- versions: [apps/v1]
  kind: Deployment
  weight: 4
  subresources: [status, scale]
  defaulted: [replicas, strategy, type, rollingUpdate, maxSurge, maxUnavailable, revisionHistoryLimit, protocol,
    progressDeadlineSeconds, imagePullPolicy, resources, terminationMessagePath, terminationMessagePolicy, dnsPolicy,
    restartPolicy, schedulerName, securityContext, terminationGracePeriodSeconds, apiVersion, divisor, status,
    defaultMode, expirationSeconds, emptyDir, serviceAccountName, sources, lastTransitionTime, lastUpdateTime]
  menu:
    spec:
      replicas?: {$one: [0, 1, 3]}
      paused?: {$one: [true, false]}
      strategy?: {$one: [{}, {rollingUpdate: {maxSurge?: {$one: [1, 50%]}, maxUnavailable?: 1}}]}
      selector: {matchLabels: {app: shop}}
      template:
        metadata: {labels: {app: shop, tier?: {$one: [web, back]}}, creationTimestamp?: null}
        spec:
          automountServiceAccountToken?: {$one: [true, false]}
          serviceAccountName?: {$one: [shop, till]}
          nodeSelector?: {zone?: {$one: [a, b]}, disk?: ssd}
          tolerations?: {$some: [{key: a, operator: Exists, value?: ""}, {key: b, value: x}]}
          volumes?:
            $some:
            - {name: scratch, emptyDir: {sizeLimit?: {$one: [1Gi, 1024Mi]}}}
            - {name: token, projected: {sources: [{serviceAccountToken: {path: t, expirationSeconds?: 7200}}]}}
          containers:
            $some:
            - name: shop
              image: {$one: ["shop:1", "shop:1", "shop:2"]}
              args?: {$some: [a, b]}
              stdin?: false
              command?: {$one: [null, []]}
              securityContext?: {$one: [null, {}, {privileged: false}]}
              resources?: {limits?: {cpu?: {$one: [0.5, 500m, 1, "1"]}, memory?: {$one: [1Gi, 1024Mi]}}}
              ports?: {$some: [{containerPort: 80, name?: http, hostPort?: 0}, {containerPort: 80, protocol: UDP}]}
              env?:
                $some:
                - {name: A, value: {$one: [one, two, ""]}}
                - {name: B, value?: one}
                - {name: C, valueFrom: {fieldRef: {fieldPath: metadata.name, apiVersion?: v1}}}
                - {name: D, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor?: 1m}}}
                - {name: E, valueFrom: {secretKeyRef: {name: s, key: k, optional?: {$one: [true, false]}}}}
            - {name: proxy, image: "proxy:1", imagePullPolicy?: {$one: [Always, IfNotPresent]}}
            - {name: logs, image: "logs:1"}
    status?:
      collisionCount?: {$one: [1, 2]}
      conditions?: {$some: [{type: A, status: {$one: ["True", "False"]}}, {type: B, status: "True", reason?: Fine}]}

- versions: [apps/v1]
  kind: StatefulSet
  defaulted: [replicas, podManagementPolicy, updateStrategy, revisionHistoryLimit, persistentVolumeClaimRetentionPolicy,
    imagePullPolicy, resources, terminationMessagePath, terminationMessagePolicy, dnsPolicy, restartPolicy,
    schedulerName, securityContext, terminationGracePeriodSeconds, status, serviceName, apiVersion, kind, volumeMode]
  menu:
    spec:
      replicas?: {$one: [1, 2]}
      selector: {matchLabels: {app: db}}
      template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "db:1"}]}}
      volumeClaimTemplates:
      - metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], volumeMode?: Filesystem, resources: {requests: {storage: 1024Mi}}}

- versions: [rbac.authorization.k8s.io/v1]
  kind: RoleBinding
  defaulted: [apiGroup]
  menu:
    roleRef: {kind: Role, name: reader, apiGroup?: rbac.authorization.k8s.io}
    subjects?: {$some: [{kind: User, name: ada}, {kind: ServiceAccount, name: shop, namespace?: other, apiGroup?: ""}]}

- versions: [networking.k8s.io/v1]
  kind: NetworkPolicy
  defaulted: [protocol, policyTypes, podSelector, spec]
  menu:
    spec:
      podSelector: {matchLabels?: {app: {$one: [shop, till]}}}
      ingress?: {$some: [{ports: [{port: 80, protocol?: {$one: [TCP, UDP]}, endPort?: 90}]}, {}]}

- versions: [v1]
  kind: Endpoints
  defaulted: [protocol]
  menu:
    subsets?: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 80, protocol?: {$one: [TCP, UDP]}}]}]

- versions: [apps/v1]
  kind: ControllerRevision
  defaulted: [revision]
  menu: {revision: {$one: [1, 2]}, data: {spec: {a: 1}}}

- versions: [autoscaling/v2, autoscaling/v1]
  kind: HorizontalPodAutoscaler
  defaulted: [minReplicas, metrics, targetCPUUtilizationPercentage, status]
  menu:
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {$one: [shop, till]}}
      minReplicas?: {$one: [1, 2]}
      maxReplicas: {$one: [5, 5, 9]}

- versions: [example.org/v1]
  kind: Gadget
  weight: 4
  subresources: [status]
  defaulted: [protocol, weight, mode, maybe]
  menu: &custom
    spec?:
      size?: {$one: [1, 1, 2, 2, 0, 0, null]}
      ratio?: {$one: [0.5, 2, 2.0]}
      mode?: {$one: [fast, fast, safe, safe, null]}
      port?: {$one: [80, http]}
      maybe?: {$one: [x, null]}
      plain?: {$some: [a, b]}
      tags?: {$some: [a, b, "<c> \"é\"\t", "d\u00a0"]}
      numbers?: {$some: [1, 2, 3]}
      routes?: {$some: [{host: a, weight?: {$one: [1, 5]}}, {host: b, note?: x}]}
      ports?:
        $some:
        - {number: 80, protocol?: TCP, name?: {$one: [a, b]}, tags?: {$some: [a, b]}}
        - {number: 80, protocol: UDP, name?: c}
        - {number: 443, name?: d}
        - {number: 8080}
      sealed?: {$some: [{name: a, value?: {$one: [x, z]}}, {name: b}]}
      settings?: {a?: {$one: [x, z]}, b?: x}
      selector?: {a?: {$one: [x, z]}, b?: x}
      limits?: {low?: {$one: [1, 2]}, high?: 9}
      range?: {low?: {$one: [1, 2]}, high?: 9}
      groups?: {a?: {low?: {$one: [1, 2]}, high?: 9}, b?: {low?: 1}}
      free?:
        a?: {$one: [1, text, [1, 2], {b?: {$one: [1, 2]}, c?: {d?: 1}}, null]}
        e?: {f?: {$one: [true, false]}}
      mixed?: {known?: {$one: [x, z]}, other?: {g?: {$one: [1, 2]}}}
      embedded?:
        apiVersion: v1
        kind: Thing
        metadata?: {name?: inner, labels?: {a?: {$one: [x, z]}}, finalizers?: {$some: [example.org/a, example.org/b]}}
        spec?: {h?: {$one: [1, 2]}}
    status?: {phase?: {$one: [Ready, Failed]}, seen?: {$some: [a, b]}}

# The same, but its status is an ordinary field, and it has two versions.
- versions: [example.org/v1, example.org/v2]
  kind: Widget
  weight: 2
  defaulted: [protocol, weight, mode, maybe]
  menu: *custom

custom_schema:
  type: object
  properties:
    spec:
      type: object
      properties:
        size: {type: integer}
        ratio: {type: number}
        mode: {type: string, default: safe}
        port: {x-kubernetes-int-or-string: true}
        maybe: {type: string, nullable: true, default: x}
        plain: {type: array, items: {type: string}}
        tags: &set {type: array, items: {type: string}, x-kubernetes-list-type: set}
        numbers: {type: array, items: {type: integer}, x-kubernetes-list-type: set}
        routes:
          type: array
          x-kubernetes-list-type: atomic
          items:
            type: object
            properties: {host: {type: string}, note: {type: string}, weight: {type: integer, default: 1}}
        ports:
          type: array
          x-kubernetes-list-type: map
          x-kubernetes-list-map-keys: [protocol, number]
          items:
            type: object
            required: [number]
            properties:
              {number: {type: integer}, protocol: {type: string, default: TCP}, name: {type: string}, tags: *set}
        sealed:
          type: array
          x-kubernetes-list-type: map
          x-kubernetes-list-map-keys: [name]
          items:
            type: object
            x-kubernetes-map-type: atomic
            required: [name]
            properties: {name: {type: string}, value: {type: string}}
        settings: {type: object, additionalProperties: {type: string}}
        selector: {type: object, additionalProperties: {type: string}, x-kubernetes-map-type: atomic}
        limits: &bounds {type: object, properties: {low: {type: integer}, high: {type: integer}}}
        range: {<<: *bounds, x-kubernetes-map-type: atomic}
        groups: {type: object, additionalProperties: *bounds}
        free: {type: object, x-kubernetes-preserve-unknown-fields: true}
        mixed: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {known: {type: string}}}
        embedded: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
    status: {type: object, properties: {phase: {type: string}, seen: *set}}
