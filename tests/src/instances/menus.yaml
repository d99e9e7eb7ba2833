# What a change may set. Several values are the same to the server, and must recreate nothing.
definition:
  image: {$one: ["db:1", "db:2"]}
  imagePullPolicy?: IfNotPresent
  terminationMessagePolicy?: File
  ports?: {$one: [[{containerPort: 80}], [{containerPort: 80, protocol: TCP}], [{containerPort: 81}]]}
component:
  env?: &env
    $some:
    - $one:
      - {name: LEVEL, value: info}
      - {name: LEVEL, value: debug}
      - {name: LEVEL, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
    - {name: REGION, value: {$one: [north, south]}}
  labels?: &labels {tier: {$one: [a, b]}}
  resources?: &resources {limits: {cpu: {$one: [1, 1000m, "2"]}}}
  schedulingPolicy?: &scheduling
    nodeSelector?: {zone: {$one: [a, b]}}
    schedulerName?: {$one: [default-scheduler, other]}
    tolerations?: [{key: spot, operator: Exists}]
  instanceUpdateStrategy?:
    $one: [{}, {}, {type: OnDelete}, {partition: {$one: [0, 1, 2]}}, {rollingUpdate: {replicas: 50%}}]
template:
  replicas?: {$one: [0, 1, 2, 2]}
  image?: {$one: ["db:1", "db:3"]}
  env?: *env
  labels?: *labels
  resources?: *resources
  schedulingPolicy?: *scheduling
  volumes?: [{$one: [{name: scratch, emptyDir: {}}, {name: scratch, configMap: {name: files}}]}]
