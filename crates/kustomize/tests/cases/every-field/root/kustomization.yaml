resources: [../base]
namespace: prod
namePrefix: prod-
labels:
- pairs:
    tier: front
images:
- name: shop
  newTag: "1.1"
replicas:
- name: shop
  count: 3
configMapGenerator:
- name: settings
  behavior: merge
  literals:
  - MODE=fast
patches:
- path: memory.yaml
- target:
    kind: Deployment
  patch: |-
    - op: add
      path: /spec/minReadySeconds
      value: 10
replacements:
- source:
    kind: ConfigMap
    fieldPath: data.MODE
  targets:
  - select:
      kind: Deployment
    fieldPaths:
    - metadata.annotations.mode
    options:
      create: true
