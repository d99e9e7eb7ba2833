resources: [a.yaml]
patchesJson6902:
- target: {name: a}
  path: patch.json
