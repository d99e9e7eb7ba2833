resources: [a.yaml]
replacements:
- path: replacements.yaml
