resources: [a.yaml]
validators:
- |
  apiVersion: builtin
  kind: LabelTransformer
  metadata: {name: mark}
  labels: {tier: mark}
  fieldSpecs: [{path: metadata/labels, create: true}]
