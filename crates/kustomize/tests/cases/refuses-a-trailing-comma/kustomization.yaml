patches:
- {path: patch.json, target: {kind: Pod}}
