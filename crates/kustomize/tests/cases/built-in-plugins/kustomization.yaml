resources: [a.yaml]
buildMetadata: [originAnnotations, transformerAnnotations]
generators: [generators.yaml]
transformers:
- transformers
- |-
  apiVersion: builtin
  kind: PrefixSuffixTransformer
  metadata: {name: both}
  prefix: a-
  suffix: -z
  fieldSpecs: [{path: metadata/name}, {kind: Deployment, path: spec/alias, create: true}]
