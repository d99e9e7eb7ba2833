resources: [a.yaml]
validators:
- |
  apiVersion: builtin
  kind: LabelTransformer
  metadata: {name: mark}
  labels: {validated-by: mark}
  fieldSpecs: [{path: metadata/labels, create: true}]
