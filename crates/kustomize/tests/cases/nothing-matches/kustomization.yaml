resources: [a.yaml]
images:
- {name: ngnix, newTag: "2"}
patches:
- target:
    kind: Deployment
    name: shpo
  patch: "- {op: add, path: /spec/paused, value: true}"
replacements:
- source: {kind: Deployment}
  targets:
  - select: {kind: Deploymnet}
