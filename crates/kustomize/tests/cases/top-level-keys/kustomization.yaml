resources: [a.yaml]
patches:
- patch: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, 1: patched, 1.50: added}"
- target: {name: b}
  patch: "- {op: add, path: /data, value: {}}"
