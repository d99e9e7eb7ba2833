# Valid objects, from which random edits go on. The first entry holds what several of them share.
- template: &template
    metadata: {labels: {app: shop}}
    spec:
      containers:
      - name: a
        image: a
        env: [{name: a, value: a}, {name: b, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
        ports: [{containerPort: 80}, {containerPort: 80, protocol: UDP}, {containerPort: 443, name: a}]
        resources: {limits: {cpu: 1}}
      - {name: b, image: b, env: [{name: c, value: a}], readinessProbe: {tcpSocket: {port: 80}}}
      volumes: [{name: a, emptyDir: {}}, {name: b, configMap: {name: a}}]
  selector: &selector {matchLabels: {app: shop}}
- {apiVersion: v1, kind: PodTemplate, template: *template}
- {apiVersion: apps/v1, kind: Deployment, spec: {selector: *selector, template: *template, strategy: {type: RollingUpdate}}}
- {apiVersion: apps/v1, kind: DaemonSet, spec: {selector: *selector, template: *template}}
- {apiVersion: apps/v1, kind: StatefulSet, spec: {selector: *selector, template: *template, updateStrategy: {}}}
- apiVersion: batch/v1
  kind: CronJob
  spec:
    schedule: "@daily"
    jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a, env: [{name: a}]}]}}}}
- {apiVersion: v1, kind: Service, spec: {ports: [{name: a, port: 80}, {name: b, port: 80, protocol: UDP}], selector: {a: a}}}
- {apiVersion: v1, kind: Secret, data: {a: YQ==}, stringData: {b: b}}
- {apiVersion: v1, kind: ConfigMap, data: {a: a}, metadata: {finalizers: [example.org/a, example.org/b]}}
- {apiVersion: v1, kind: ServiceAccount, secrets: [{name: a}, {name: b}], imagePullSecrets: [{name: a}]}
- {apiVersion: v1, kind: ResourceQuota, spec: {hard: {cpu: 0.5}}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable: 1, selector: *selector}}
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  spec: {podSelector: *selector, ingress: [{ports: [{port: 80}], from: [{podSelector: *selector}]}]}
- {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: [{apiGroups: [a], resources: [a], verbs: [a]}]}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}
- {apiVersion: coordination.k8s.io/v1, kind: Lease, spec: {holderIdentity: a}}
