resources: [a.yaml]
patches:
- path: patch.yaml
